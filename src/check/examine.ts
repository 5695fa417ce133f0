// One subject on one host, from its declarations to its result.

import { release } from 'node:os'
import lt from 'semver/functions/lt.js'
import { askHostGate } from '../host/features.ts'
import { HostUnavailable } from '../host/host.ts'
import { evaluateGate } from '../plugin/gate.ts'
import { writtenHosts } from '../plugin/hosts.ts'
import type { Subject } from '../plugin/subjects.ts'
import type { Manifest } from '../registry/manifest.ts'
import type { Gate, Result } from '../report/schema.ts'
import { RegistryError } from '../system/errors.ts'
import { fitsPlatform } from '../system/platform.ts'
import { remembered, valueAt } from '../system/values.ts'
import { tryFairly } from './blame.ts'
import type { Candidate } from './candidate.ts'
import { Notes } from './notes.ts'
import { BuildFailure } from './pack/build.ts'
import { type Evidence, resultOf, verdictOf } from './result.ts'
import type { Runtimes } from './runtimes.ts'
import type { Runtime } from './sandbox.ts'
import type { Trial } from './trial.ts'

export interface Examiner {
  /** The result on this host. */
  result(version: string): Promise<Result>
}

/** Each host is tried once, whether it is asked for or serves as a baseline. */
export function createExaminer(
  subject: Subject,
  candidate: Promise<Candidate>,
  runtimes: Runtimes,
  browser: Trial['browser'],
): Examiner {
  const gathered = new Map<string, Promise<Evidence>>()

  function evidenceOn(version: string): Promise<Evidence> {
    return remembered(gathered, version, () => gather(version))
  }

  async function gather(version: string): Promise<Evidence> {
    const evidence: Evidence = { notes: new Notes(), gate: evaluateGate(subject.published, version) }
    try {
      const runtime = await runtimes.target(version)
      Object.assign(evidence, { host: runtime.host, node: runtime.node.version })
      const ready = await candidate
      if (isForThisMachine(ready.plugin.manifest)) return { ...evidence, ...(await tryOn(runtime, ready, browser)) }
      evidence.notes.add(
        'install',
        'other-platform',
        `${subject.name} does not support ${process.platform} on ${process.arch}.`,
      )
    } catch (error) {
      if (error instanceof HostUnavailable) evidence.notes.add('install', error.code, error.message)
      else if (error instanceof BuildFailure)
        evidence.notes.add('install', error.code, error.message, { log: error.log })
      else if (error instanceof RegistryError) evidence.notes.add('install', 'registry-error', error.message)
      else throw error
    }
    return evidence
  }

  async function baselineFor(version: string): Promise<Result['baseline']> {
    const dsh = writtenHosts(subject.published).findLast((written) => lt(written, version))
    if (!dsh) return undefined
    const evidence = (await runtimes.baseline(dsh)) && (await evidenceOn(dsh))
    const verdict = evidence ? verdictOf(evidence.notes, evidence.gate) : 'inconclusive'
    return {
      dsh,
      outcome: verdict === 'inconclusive' ? 'unavailable' : verdict === 'broken' ? 'already-broken' : 'regression',
    }
  }

  return {
    async result(version) {
      const evidence = await evidenceOn(version)
      const result = resultOf(subject, version, evidence)
      // A plugin that was never packed failed for a reason that no host has a part in.
      return result.verdict === 'broken' && evidence.integrity
        ? { ...result, baseline: await baselineFor(version) }
        : result
    },
  }
}

async function tryOn(runtime: Runtime, candidate: Candidate, browser: Trial['browser']): Promise<Evidence> {
  const { plugin, companions } = candidate
  const own = await askHostGate(runtime.host, runtime.node, plugin.manifest)
  const gate = own ?? evaluateGate(plugin.manifest, runtime.host.version)
  const exempt = own && !own.covered ? [`${plugin.name}@${plugin.version}`] : []
  const notes = await tryFairly({ ...candidate, runtime, browser, exempt })
  // The gate also judges the packages that the bundle's rows name.
  const refused = [...notes.turnedAway].filter(([id]) => !companions.some(({ name }) => id.startsWith(`${name}@`)))
  const unmet = refused.flatMap(([id, ranges]) =>
    Object.entries(ranges).map(([name, range]) => [id.startsWith(`${plugin.name}@`) ? name : `${id} > ${name}`, range]),
  )
  const widened: Gate = { covered: false, enforced: true, unmet: { ...gate.unmet, ...Object.fromEntries(unmet) } }
  return { notes, gate: refused.length > 0 ? widened : gate, integrity: plugin.integrity }
}

function isForThisMachine(manifest: Manifest): boolean {
  const platforms = valueAt(manifest, 'dsh', 'bundle', 'platforms')
  const here = [process.platform, ...(process.platform === 'linux' && /microsoft/i.test(release()) ? ['wsl'] : [])]
  const isListed = !Array.isArray(platforms) || platforms.length === 0 || platforms.some((name) => here.includes(name))
  return isListed && fitsPlatform(manifest)
}
