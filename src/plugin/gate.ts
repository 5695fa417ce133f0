import satisfies from 'semver/functions/satisfies.js'
import { gateEra } from '../host/eras.ts'
import { isLockstepName } from '../releases/versions.ts'
import type { Gate } from '../report/schema.ts'
import { isRecord, type Manifest, specsOf, valueAt } from './manifest.ts'

export const ENGINES_KEY = 'engines.dsh'
const WORKSPACE_SHORTHANDS = ['workspace:^', 'workspace:~', 'workspace:*']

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
