// What reconcile asks the Action to smoke-load. It travels as a workflow input, or in our pull request's marker.
import * as v from 'valibot'
import type { Pair } from './state.ts'

export const BUMP_BRANCH = 'dsh-lockstep-bump'
/** Beyond this, a list of paths that names every plugin is left out, to save room in the body. */
const MOST_PATHS = 50

const groupSchema = v.object({
  hosts: v.array(v.string()),
  /** Plugins of the checkout, by folder. Absent for all of them. */
  paths: v.optional(v.array(v.string())),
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

/** `withdrawn`: we closed it, so its hosts may be proposed again. */
export const pullMarkerSchema = v.object({ ...requestSchema.entries, withdrawn: v.optional(v.boolean()) })

export type Request = v.InferOutput<typeof requestSchema>
type Group = Request['checks'][number]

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

export function folderChecks(pairs: Pair[], pluginCount: number): Group[] {
  return grouped(pairs).map(({ hosts, paths }) =>
    paths.length === pluginCount && pluginCount > MOST_PATHS ? { hosts } : { hosts, paths },
  )
}

export function npmChecks(pairs: Pair[], versionAt: (path: string) => string): Group[] {
  return grouped(pairs).map(({ hosts, paths }) => ({
    hosts,
    paths: [],
    npm: paths.map((path) => [path, versionAt(path)]),
  }))
}

export function pairsIn({ checks }: Request, everyPath: string[]): Pair[] {
  return checks.flatMap(({ hosts, paths = everyPath }) =>
    paths.flatMap((path) => hosts.map((host) => ({ path, host }))),
  )
}
