import { parse } from 'yaml'
import { valueAt } from '../../system/values.ts'
import { type LockedVersions, LockfileError, lockedVersions } from './job.ts'

export const GROUPS = ['dependencies', 'devDependencies', 'optionalDependencies'] as const

type Dependencies<Entry> = Partial<Record<(typeof GROUPS)[number], Record<string, Entry>>>

export interface PnpmLock {
  lockfileVersion: string
  settings?: Record<string, unknown>
  catalogs?: Record<string, Record<string, unknown>>
  importers?: Record<string, Dependencies<{ specifier: string; version: string }>>
  packages?: Record<string, { peerDependencies?: Record<string, string> }>
  snapshots?: Record<string, Dependencies<string>>
  [section: string]: unknown
}

/** pnpm 12 puts a document about itself first. It has no bearing on the project's, so it is carried over as text. */
export function splitDocuments(saved: string): { preamble: string; project: string } {
  const text = saved.replace(/^\uFEFF/, '').replaceAll('\r\n', '\n')
  const end = text.lastIndexOf('\n---\n')
  const start = end < 0 ? 0 : end + '\n---\n'.length
  return { preamble: text.slice(0, start), project: text.slice(start) }
}

export function parseLock(project: string): PnpmLock {
  const lock = parse(project, { uniqueKeys: false, logLevel: 'error' }) as PnpmLock
  const format = valueAt(lock, 'lockfileVersion')
  if (format !== '9.0') throw new LockfileError(`it is in format ${format}, and only 9.0 is supported`)
  if (lock.pnpmfileChecksum) throw new LockfileError("it depends on the repository's pnpmfile, which is never run")
  return lock
}

/** `name@1.0.0(peer@2.0.0)` is `name` at `1.0.0`. */
export function parseKey(key: string): [name: string, version: string] {
  const at = key.indexOf('@', 1)
  return [key.slice(0, at), key.slice(at + 1).replace(/\(.*/s, '')]
}

/** An alias is locked as the whole key of what it stands for. */
export function keyOf(name: string, reference: string): string {
  return /^\d[^@]*(\(|$)/.test(reference) ? `${name}@${reference}` : reference
}

export function versionsOf(lock: PnpmLock): LockedVersions {
  return lockedVersions(Object.keys(lock.packages ?? {}).map(parseKey))
}

export function entriesOf<Entry>(owner: Dependencies<Entry> | undefined): [string, Entry][] {
  return GROUPS.flatMap((group) => Object.entries(owner?.[group] ?? {}))
}

export function directVersions({ importers = {} }: PnpmLock): Map<string, string> {
  const entries = Object.entries(importers).flatMap(([folder, importer]) =>
    entriesOf(importer).map(([alias, { version: reference }]) => {
      const [name, version] = reference.includes(':')
        ? [alias, reference.replace(/\(.*/s, '')]
        : parseKey(keyOf(alias, reference))
      return [`${folder} ${alias} ${name}`, version] as const
    }),
  )
  return new Map(entries)
}
