// What reconcile asks the Action to check. It travels as a workflow input, or in our pull request's marker.
import * as v from 'valibot'
import { exactVersion } from '../registry/versions.ts'

export const BUMP_BRANCH = 'dsh-lockstep-bump'
/** Beyond this, the plugins that are left out are listed instead, when that saves room in the body. */
const MAX_PATHS = 50

const groupSchema = v.object({
  hosts: v.array(v.string()),
  /** Plugins of the checkout, by folder. When absent, all of them but `except`. */
  paths: v.optional(v.array(v.string())),
  except: v.optional(v.array(v.string())),
  /** Plugins to take from the registry: the folder, and the version. */
  npm: v.optional(v.array(v.tuple([v.string(), v.string()]))),
})

export const requestSchema = v.object({
  format: v.literal(1),
  checks: v.array(groupSchema),
  /** The run is for our pull request: test the declared hosts too, and fail unless it passes. */
  bump: v.optional(v.boolean()),
  /** The report goes to a later job of the same run, so it needs no annotations. */
  inline: v.optional(v.boolean()),
})

/** The pairs that no range may take in. It is kept in our markers, so that it outlives the stored state. */
export const brokenSchema = v.optional(v.array(groupSchema))

export const pullMarkerSchema = v.object({
  ...requestSchema.entries,
  broken: brokenSchema,
  triedRepairs: v.optional(v.array(v.string())),
})

export type RunRequest = v.InferOutput<typeof requestSchema>
export type PullMarker = v.InferOutput<typeof pullMarkerSchema>
/** Some plugins, each on all of some hosts. */
export type PairGroup = RunRequest['checks'][number]

/** One plugin, by its path, on one host. */
export interface Pair {
  path: string
  host: string
}

/** `dsh-lockstep-bump`, or `dsh-lockstep-bump-2` and so on when a person's commits occupy it. */
export function isBumpBranch(name: string): boolean {
  return new RegExp(`^${BUMP_BRANCH}(-\\d+)?$`).test(name)
}

/** Hosts that share their plugins, together. */
function grouped(pairs: Pair[]): { hosts: string[]; paths: string[] }[] {
  const byHost = [...Map.groupBy(pairs, ({ host }) => host)].map(([host, own]) => ({
    host,
    paths: own.map(({ path }) => path),
  }))
  return [...Map.groupBy(byHost, ({ paths }) => JSON.stringify(paths)).values()].map((alike) => ({
    hosts: alike.map(({ host }) => host),
    paths: alike[0]?.paths ?? [],
  }))
}

export function folderChecks(pairs: Pair[], plugins: { path: string }[]): PairGroup[] {
  return grouped(pairs).map(({ hosts, paths }) => {
    const except = [...new Set(plugins.map(({ path }) => path)).difference(new Set(paths))]
    return paths.length > Math.max(MAX_PATHS, except.length) ? { hosts, except } : { hosts, paths }
  })
}

/** `revision` is the version on npm. */
export function npmChecks(pairs: (Pair & { revision: string })[]): PairGroup[] {
  const versions = new Map(pairs.map(({ path, revision }) => [path, revision]))
  return grouped(pairs).map(({ hosts, paths }) => ({
    hosts,
    paths: [],
    npm: paths.map((path) => [path, versions.get(path) ?? '']),
  }))
}

export function requestForPull(pairs: Pair[], plugins: { path: string }[]): RunRequest {
  return { format: 1, bump: true, checks: folderChecks(pairs, plugins) }
}

/** The hosts that a request names for the checkout's plugin in this folder. */
export function hostsFor({ checks }: Pick<RunRequest, 'checks'>, path: string): string[] {
  return checks.flatMap(({ hosts, paths, except }) => ((paths?.includes(path) ?? !except?.includes(path)) ? hosts : []))
}

/** The reverse of `folderChecks`. A person can edit a marker, so only exact versions count. */
export function pairsIn(checks: PairGroup[], plugins: { path: string }[]): Pair[] {
  const pairs = plugins.flatMap(({ path }) => [...new Set(hostsFor({ checks }, path))].map((host) => ({ path, host })))
  return pairs.filter(({ host }) => exactVersion(host) === host)
}
