// Reads pnpm-lock.yaml. pnpm keeps whatever still fits, so it is handed one without the packages that should move.

import { isLockstepName } from '../../registry/versions.ts'
import { valueAt } from '../../system/values.ts'
import { movePin } from '../ranges.ts'
import type { DirectVersions } from './job.ts'
import { type LockedVersions, LockfileError, lockedVersions, parseId } from './job.ts'
import { parseLockfileYaml } from './lockfile-yaml.ts'
import type { AllowedVersions } from './registry-proxy.ts'

const GROUPS = ['dependencies', 'devDependencies', 'optionalDependencies'] as const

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
export function splitDocuments(text: string): { preamble: string; project: string } {
  const end = text.lastIndexOf('\n---\n')
  const start = end < 0 ? 0 : end + '\n---\n'.length
  return { preamble: text.slice(0, start), project: text.slice(start) }
}

export function parseLock(project: string): PnpmLock {
  const lock = parseLockfileYaml(project) as PnpmLock
  const format = valueAt(lock, 'lockfileVersion')
  if (format !== '9.0') throw new LockfileError(`it is in format ${format}, and only 9.0 is supported`)
  if (lock.pnpmfileChecksum) throw new LockfileError("it depends on the repository's pnpmfile, which is never run")
  return lock
}

/** An alias is locked as the whole key of what it stands for. */
function keyOf(name: string, reference: string): string {
  return /^\d[^@]*(\(|$)/.test(reference) ? `${name}@${reference}` : reference
}

export function versionsOf(lock: PnpmLock): LockedVersions {
  return lockedVersions(Object.keys(lock.packages ?? {}).map(parseId))
}

function entriesOf<Entry>(owner: Dependencies<Entry> | undefined): [string, Entry][] {
  return GROUPS.flatMap((group) => Object.entries(owner?.[group] ?? {}))
}

export function directVersions({ importers = {} }: PnpmLock): DirectVersions {
  return Object.entries(importers).flatMap(([folder, importer]) =>
    entriesOf(importer).map(([alias, { version: reference }]) => {
      const [name, version] = reference.includes(':')
        ? [alias, reference.replace(/\(.*/s, '')]
        : parseId(keyOf(alias, reference))
      return { folder, alias, name, version }
    }),
  )
}

interface Unlocked {
  lock: PnpmLock
  /** `name@version` of each package that lags behind the host, to the ranges that pnpm is told its peers have. */
  relaxedPeers: Map<string, Record<string, string>>
}

export function unlock(locked: PnpmLock, { upgrades }: AllowedVersions, moving: Set<string>): Unlocked {
  const lock = structuredClone(locked)
  const { importers = {}, packages = {}, snapshots = {}, catalogs = {} } = lock
  const freed = freedKeys(lock, (name) => upgrades.has(name), moving)
  const relaxedPeers = new Map(
    [...freed].map(idOf).map((id) => [id, relaxed(packages[id]?.peerDependencies, upgrades)]),
  )
  for (const key of freed) delete snapshots[key]
  const remaining = new Set(Object.keys(snapshots).map(idOf))
  for (const id of Object.keys(packages)) if (!remaining.has(id)) delete packages[id]
  for (const [folder, importer] of Object.entries(importers)) {
    const isFreed = (key: string): boolean => freed.has(key) || (moving.has(folder) && upgrades.has(parseId(key)[0]))
    for (const [alias, { version }] of entriesOf(importer)) {
      if (isFreed(keyOf(alias, version))) for (const group of GROUPS) delete importer[group]?.[alias]
    }
  }
  for (const catalog of Object.values(catalogs)) for (const name of upgrades.keys()) delete catalog[name]
  return { lock, relaxedPeers }
}

function idOf(key: string): string {
  return parseId(key).join('@')
}

/** What moves and all that depends on it, except what is used by a package of the workspace that stays behind. */
function freedKeys(
  { importers = {}, snapshots = {} }: PnpmLock,
  moves: (name: string) => boolean,
  moving: Set<string>,
): Set<string> {
  const needsOf = (key: string): string[] =>
    entriesOf(snapshots[key]).map(([name, reference]) => keyOf(name, reference))
  const staying = Object.entries(importers).flatMap(([folder, importer]) =>
    moving.has(folder) ? [] : entriesOf(importer),
  )
  const kept = new Set(staying.map(([alias, { version }]) => keyOf(alias, version)))
  for (const key of kept) for (const needed of needsOf(key)) kept.add(needed)

  const others = Object.keys(snapshots).filter((key) => !kept.has(key))
  const edges = Map.groupBy(
    others.flatMap((key) => needsOf(key).map((needed) => ({ key, needed }))),
    ({ needed }) => needed,
  )
  const freed = new Set(others.filter((key) => moves(parseId(key)[0])))
  for (const key of freed) for (const edge of edges.get(key) ?? []) freed.add(edge.key)
  return freed
}

/** Given two hosts' ranges for one peer, pnpm fails or leaves the peer out. So both are made to ask for the new host. */
function relaxed(peers: Record<string, string> = {}, upgrades: AllowedVersions['upgrades']): Record<string, string> {
  const lagging = Object.entries(peers).flatMap(([name, range]) => {
    const version = isLockstepName(name) && upgrades.get(name)?.at(-1)
    return version && range !== '*' ? [[name, movePin(range, version)]] : []
  })
  return Object.fromEntries(lagging)
}

/** Puts back the true description of each package whose peers were relaxed. */
export function withTruePeers(made: string, original: string, { relaxedPeers }: Unlocked): string {
  const idIn = (block: string): string => /^ {2}'?(.+?)'?:\n {4}resolution:/.exec(block)?.[1] ?? ''
  const originals = new Map(original.split('\n\n').map((block) => [idIn(block), block]))
  return made
    .split('\n\n')
    .map((block) => (relaxedPeers.has(idIn(block)) && originals.get(idIn(block))) || block)
    .join('\n\n')
}
