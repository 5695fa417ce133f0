import type { Files } from '../../plugin/files.ts'
import { registryFor } from '../../registry/npm-config.ts'
import type { Registry } from '../../registry/registry.ts'
import { HOST_PACKAGE, HOST_SCOPE } from '../../registry/versions.ts'
import type { BumpPlan } from '../model.ts'

export interface LockfileJob {
  file: string
  folder: string
  /** The lockfile, without a byte order mark and with `\n` line ends. */
  text: string
  /** The repository, with the bump's edits made. */
  files: Files
  /** The hosts that it moves to, oldest first. With none, it stays on the locked host. */
  hosts: string[]
  /** The packages that move, by their path from `folder`. */
  moving: Set<string>
  registry: Registry
  now: Date
}

export type FileEdits = Pick<BumpPlan, 'edits' | 'changes'>

export interface UpdatedLockfile {
  text: string
  upgraded: DirectVersions
  /** What the package manager's settings need in order to install it. */
  settings?: FileEdits
}

/** What each package of the project has locked. `alias` is the name in its manifest. */
export type DirectVersions = { folder: string; alias: string; name: string; version: string }[]

/** A package's name, to each of its versions in a lockfile. */
export type LockedVersions = Map<string, string[]>

/** The lockfile cannot be made safely. The message says why, as a clause. */
export class LockfileError extends Error {
  override name = 'LockfileError'
}

export function lockedVersions(entries: [name: string, version: string][]): LockedVersions {
  const groups = Map.groupBy(entries, ([name]) => name)
  return new Map([...groups].map(([name, group]) => [name, [...new Set(group.map(([, version]) => version))]]))
}

/** `name@1.0.0`, and pnpm's `name@1.0.0(peer@2.0.0)`, is `name` at `1.0.0`. */
export function parseId(id: string): [name: string, version: string] {
  const at = id.indexOf('@', 1)
  return [id.slice(0, at), id.slice(at + 1).replace(/\(.*/s, '')]
}

/** The direct dependencies whose version changes. It is an error if one of them is not the host's. */
export function upgraded(before: DirectVersions, after: DirectVersions): DirectVersions {
  const versions = new Map(after.map(({ folder, alias, version }) => [`${folder} ${alias}`, version]))
  return before.flatMap((old) => {
    const version = versions.get(`${old.folder} ${old.alias}`)
    if (version === old.version) return []
    if (old.name.startsWith(HOST_SCOPE)) return version ? [{ ...old, version }] : []
    throw new LockfileError(`that would also change ${old.name}, which has nothing to do with the host`)
  })
}

/** The registry that most of a lockfile's tarballs come from, or else ours. */
export function registryAddress({ registry }: LockfileJob, tarballs: string[]): string {
  const addresses = tarballs.flatMap((url) => /^(https?:.*?\/)(@[^/]+\/)?[^/@]+\/-\//.exec(url)?.[1] ?? [])
  const commonest = [...Map.groupBy(addresses, String).values()].sort((a, b) => b.length - a.length)[0]?.[0]
  return commonest ?? registryFor(registry.config, HOST_PACKAGE)
}
