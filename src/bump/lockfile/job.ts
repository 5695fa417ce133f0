import type { Files } from '../../plugin/files.ts'
import type { Registry } from '../../registry/registry.ts'
import { HOST_SCOPE } from '../../registry/versions.ts'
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
  /** What the package manager's settings need in order to install it. */
  settings?: FileEdits
}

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

/** Both maps go from `<package folder> <dependency>` to the version that is locked. */
export function refuseUnrelated(before: Map<string, string>, after: Map<string, string>): void {
  for (const [key, version] of before) {
    const name = key.slice(key.lastIndexOf(' ') + 1)
    if (after.get(key) === version || name.startsWith(HOST_SCOPE)) continue
    throw new LockfileError(`that would also change ${name}, which has nothing to do with the host`)
  }
}
