// The host's version gate: which declarations it reads, and which hosts they admit.

import { LRUCache } from 'lru-cache'
import gt from 'semver/functions/gt.js'
import gte from 'semver/functions/gte.js'
import satisfies from 'semver/functions/satisfies.js'
import minVersion from 'semver/ranges/min-version.js'
import validRange from 'semver/ranges/valid.js'
import { type Manifest, specsOf } from '../registry/manifest.ts'
import type { Packument, PublishedManifest } from '../registry/registry.ts'
import { exactVersion, isLockstepName, sortVersions } from '../registry/versions.ts'
import { finding } from '../report/findings.ts'
import type { Finding, Gate, GateResult } from '../report/schema.ts'
import { unmetSentence } from '../report/wording.ts'
import { isRecord, valueAt } from '../system/values.ts'

export const ENGINES_KEY = 'engines.dsh'
const WORKSPACE_SHORTHANDS = ['workspace:^', 'workspace:~', 'workspace:*']

export type GateEra = 'none' | 'peers' | 'engines'

/** What decides admission: nothing, every dsh peer, or `engines.dsh` when it is present. */
export function gateEra(host: string): GateEra {
  if (gte(host, '0.2.1-alpha.4')) return 'engines'
  return gte(host, '0.1.7-rc.1') ? 'peers' : 'none'
}

/** Whether a range admits a host in the way that the gate tests it, which differs from npm on prereleases. */
export function admits(range: string, host: string): boolean {
  return range.trim() !== '' && satisfies(host, range, { includePrerelease: true })
}

/** Every range that some era's gate reads: each dsh peer by its name, and `engines.dsh`. */
export function requirementsOf(manifest: Manifest): Record<string, string> {
  const engines = valueAt(manifest, 'engines', 'dsh')
  return {
    ...Object.fromEntries(specsOf(manifest.peerDependencies).filter(([name]) => isLockstepName(name))),
    ...(typeof engines === 'string' && { [ENGINES_KEY]: engines }),
  }
}

export function meets(name: string, range: string, host: string): boolean {
  return (name !== ENGINES_KEY && WORKSPACE_SHORTHANDS.includes(range)) || admits(range, host)
}

/** What this host's gate makes of a published manifest. A host without a gate is given the newest rule, as advice. */
export function evaluateGate(manifest: Manifest, host: string): Gate {
  const era = gateEra(host)
  const enforced = era !== 'none'
  const enginesDecide = era !== 'peers' && valueAt(manifest, 'engines', 'dsh') !== undefined
  const invalid = (era !== 'peers' && invalidEngines(manifest)) || (!enginesDecide && invalidPeers(manifest))
  if (invalid) return { covered: false, enforced, unmet: {}, invalid }
  const unmet = Object.entries(requirementsOf(manifest)).filter(
    ([name, range]) => (name === ENGINES_KEY) === enginesDecide && !meets(name, range, host),
  )
  return { covered: unmet.length === 0, enforced, unmet: Object.fromEntries(unmet) }
}

function invalidEngines({ engines }: Manifest): string | undefined {
  if (engines === undefined) return undefined
  if (!isRecord(engines)) return '"engines" must be an object'
  return engines.dsh === undefined || typeof engines.dsh === 'string' ? undefined : '"engines.dsh" must be text'
}

function invalidPeers({ peerDependencies: peers }: Manifest): string | undefined {
  if (peers === undefined) return undefined
  if (!isRecord(peers)) return '"peerDependencies" must be an object'
  const name = Object.keys(peers).find((peer) => typeof peers[peer] !== 'string')
  return name && `the range of the peer "${name}" must be text`
}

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

export function gateFindings(gate: Gate, host: string): Finding[] {
  if (gate.covered) return []
  if (gate.invalid) return [finding('declarations', 'invalid-declarations', `In package.json, ${gate.invalid}.`)]
  const uncovered = finding('declarations', 'not-covered', `dsh ${host} is not covered: ${unmetSentence(gate)}.`)
  return [{ ...uncovered, fix: uncovered.fix?.replace('<version>', host) }]
}

export function gateResult(
  plugin: { name: string; version: string; published: Manifest },
  dsh: string,
  path?: string,
): GateResult {
  const gate = evaluateGate(plugin.published, dsh)
  return { plugin: plugin.name, version: plugin.version, dsh, path, gate, findings: gateFindings(gate, dsh) }
}

/** Newest first, under any dist-tag. An older version counts only for a host that `current` has dropped: it cannot know a new one. */
export function updatesCovering({ versions }: Packument, current: Manifest, host: string): PublishedManifest[] {
  const floor = isBelowFloor(current, host) ? undefined : exactVersion(current.version ?? '')
  const others = Object.keys(versions).filter(
    (version) => exactVersion(version) === version && version !== current.version && (!floor || gt(version, floor)),
  )
  return sortVersions(others)
    .reverse()
    .flatMap((version) => versions[version] ?? [])
    .filter((manifest) => !manifest.deprecated && evaluateGate(manifest, host).covered)
}
