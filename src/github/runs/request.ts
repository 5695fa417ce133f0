// What reconcile asks the Action to smoke-load. It travels as a workflow input, or in our pull request's marker.
import * as v from 'valibot'
import type { KnownPlugin, Pair } from '../repository/state.ts'

export const BUMP_BRANCH = 'dsh-lockstep-bump'
/** Beyond this, the plugins that are left out are listed instead, when that saves room in the body. */
const MOST_PATHS = 50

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

export function folderChecks(pairs: Pair[], plugins: KnownPlugin[]): Group[] {
  return grouped(pairs).map(({ hosts, paths }) => {
    const except = [...new Set(plugins.map(({ path }) => path)).difference(new Set(paths))]
    return paths.length > Math.max(MOST_PATHS, except.length) ? { hosts, except } : { hosts, paths }
  })
}

export function npmChecks(pairs: Pair[], versionAt: (path: string) => string): Group[] {
  return grouped(pairs).map(({ hosts, paths }) => ({
    hosts,
    paths: [],
    npm: paths.map((path) => [path, versionAt(path)]),
  }))
}

/** The hosts that a request names for the checkout's plugin in this folder. */
export function hostsFor({ checks }: Request, path: string): string[] {
  return checks.flatMap(({ hosts, paths, except }) => ((paths?.includes(path) ?? !except?.includes(path)) ? hosts : []))
}
