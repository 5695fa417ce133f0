// pnpm keeps whatever still fits, so it is handed a lockfile without the packages that should move.
import { isLockstepName } from '../../registry/versions.ts'
import { movePin } from '../ranges.ts'
import type { Offer } from './offer.ts'
import { entriesOf, GROUPS, keyOf, type PnpmLock, parseKey } from './pnpm-lock.ts'

export interface Unlocked {
  lock: PnpmLock
  /** `name@version` of each package that lags behind the host, to the ranges that pnpm is told its peers have. */
  relaxedPeers: Map<string, Record<string, string>>
}

export function unlock(locked: PnpmLock, { arriving }: Offer, moving: Set<string>): Unlocked {
  const lock = structuredClone(locked)
  const { importers = {}, packages = {}, snapshots = {}, catalogs = {} } = lock
  const freed = freedKeys(lock, (name) => arriving.has(name), moving)
  const relaxedPeers = new Map(
    [...freed].map(idOf).map((id) => [id, relaxed(packages[id]?.peerDependencies, arriving)]),
  )
  for (const key of freed) delete snapshots[key]
  const remaining = new Set(Object.keys(snapshots).map(idOf))
  for (const id of Object.keys(packages)) if (!remaining.has(id)) delete packages[id]
  for (const [folder, importer] of Object.entries(importers)) {
    const isFreed = (key: string): boolean => freed.has(key) || (moving.has(folder) && arriving.has(parseKey(key)[0]))
    for (const [alias, { version }] of entriesOf(importer)) {
      if (isFreed(keyOf(alias, version))) for (const group of GROUPS) delete importer[group]?.[alias]
    }
  }
  for (const catalog of Object.values(catalogs)) for (const name of arriving.keys()) delete catalog[name]
  return { lock, relaxedPeers }
}

function idOf(key: string): string {
  return parseKey(key).join('@')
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
  const freed = new Set(others.filter((key) => moves(parseKey(key)[0])))
  for (const key of freed) for (const edge of edges.get(key) ?? []) freed.add(edge.key)
  return freed
}

/** Given two hosts' ranges for one peer, pnpm fails or leaves the peer out. So both are made to ask for the new host. */
function relaxed(peers: Record<string, string> = {}, arriving: Offer['arriving']): Record<string, string> {
  const lagging = Object.entries(peers).flatMap(([name, range]) => {
    const version = isLockstepName(name) && arriving.get(name)?.at(-1)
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
