import { LRUCache } from 'lru-cache'
import gt from 'semver/functions/gt.js'
import minVersion from 'semver/ranges/min-version.js'
import validRange from 'semver/ranges/valid.js'
import { admits, ENGINES_KEY, evaluateGate, requirementsOf } from '../plugin/gate.ts'
import type { Manifest } from '../plugin/manifest.ts'

const MAX_RANGE_CHARACTERS = 10_000
const AS_THE_GATE = { loose: false, includePrerelease: true }
/** A workspace repeats a few ranges thousands of times, and semver is slow to find a floor. */
const floors = new LRUCache<string, string>({
  max: 1000,
  memoMethod: (range) => minVersion(range, AS_THE_GATE)?.version ?? '',
})

export function isRange(spec: string): boolean {
  return spec.length <= MAX_RANGE_CHARACTERS && spec.trim() !== '' && validRange(spec) !== null
}

/** The lowest version that a range admits, or undefined when it admits none. */
export function floorOf(range: string): string | undefined {
  return (isRange(range) && floors.memo(range)) || undefined
}

export function startsAbove(range: string, host: string): boolean {
  const floor = floorOf(range)
  return floor !== undefined && gt(floor, host) && !admits(range, host)
}

/** Whether a range names a version of the kind that the host releases, which a third party's rarely does. */
export function namesHostRelease(range: string): boolean {
  return /\d-(alpha|beta|rc|canary)\.\d/.test(range)
}

/** Whether the author has chosen to start above this host. It then gets no edit, no pull request and no issue. */
export function isBelowFloor(manifest: Manifest, host: string): boolean {
  const requirements = requirementsOf(manifest)
  if (startsAbove(requirements[ENGINES_KEY] ?? '', host)) return true
  const above = Object.values(evaluateGate(manifest, host).unmet).filter((range) => startsAbove(range, host))
  // The gate needs every peer, so one floor is enough, unless that peer may be a third party's with its own numbers.
  return above.some(namesHostRelease) || (above.length > 0 && above.length === Object.keys(requirements).length)
}
