// pnpm keeps whatever still fits, so it is handed a lockfile without the packages that should move.
import { isLockstepName } from '../../releases/versions.ts'
import { movePin } from '../ranges.ts'
import type { Offer } from './offer.ts'
import { entriesOf, GROUPS, keyOf, type PnpmLock, parseKey } from './pnpm-lock.ts'

export interface Unlocked {
  lock: PnpmLock
  /** `name@version` of each package that lags behind the host, to the peers that pnpm is told it has. */
  relaxedPeers: Map<string, Record<string, string>>
}

export function unlock(locked: PnpmLock, { arriving }: Offer, moving: Set<string>): Unlocked {
  const lock = structuredClone(locked)
  const { importers = {}, packages = {}, snapshots = {}, catalogs = {} } = lock
  const kept = usedBy(
    lock,
    Object.keys(importers).filter((folder) => !moving.has(folder)),
  )
  const relaxedPeers: Unlocked['relaxedPeers'] = new Map()
  for (const [id, entry] of Object.entries(packages).filter(([id]) => !kept.has(id))) {
    // Given two hosts' ranges for one peer, pnpm fails or leaves the peer out. So both are made to ask for the new host.
    const lagging = Object.entries(entry.peerDependencies ?? {}).flatMap(([name, range]) => {
      const version = isLockstepName(name) && arriving.get(name)?.at(-1)
      return version ? [[name, movePin(range, version)] as const] : []
    })
    if (lagging.length === 0) continue
    entry.peerDependencies = { ...entry.peerDependencies, ...Object.fromEntries(lagging) }
    relaxedPeers.set(id, entry.peerDependencies)
  }

  const moves = (key: string): boolean => arriving.has(parseKey(key)[0])
  for (const section of [packages, snapshots]) {
    for (const key of Object.keys(section)) if (moves(key) && !kept.has(parseKey(key).join('@'))) delete section[key]
  }
  for (const folder of moving) {
    for (const dependencies of GROUPS.map((group) => importers[folder]?.[group] ?? {})) {
      for (const [alias, { version }] of Object.entries(dependencies))
        if (moves(keyOf(alias, version))) delete dependencies[alias]
    }
  }
  for (const catalog of Object.values(catalogs)) for (const name of arriving.keys()) delete catalog[name]
  return { lock, relaxedPeers }
}

/** `name@version` of everything that these packages of the workspace install. */
function usedBy({ importers, snapshots }: PnpmLock, folders: string[]): Set<string> {
  const direct = folders.flatMap((folder) => entriesOf(importers?.[folder]))
  const keys = new Set(direct.map(([alias, { version }]) => keyOf(alias, version)))
  for (const key of keys) for (const [name, reference] of entriesOf(snapshots?.[key])) keys.add(keyOf(name, reference))
  return new Set([...keys].map((key) => parseKey(key).join('@')))
}

/** Puts back the true description of each package whose peers were relaxed. */
export function withTruePeers(made: string, original: string, { relaxedPeers }: Unlocked): string {
  const idOf = (block: string): string => /^ {2}'?(.+?)'?:\n {4}resolution:/.exec(block)?.[1] ?? ''
  const originals = new Map(original.split('\n\n').map((block) => [idOf(block), block]))
  return made
    .split('\n\n')
    .map((block) => (relaxedPeers.has(idOf(block)) && originals.get(idOf(block))) || block)
    .join('\n\n')
}
