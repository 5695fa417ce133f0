// The check: each plugin, on each of its hosts.

import { availableParallelism, tmpdir } from 'node:os'
import pLimit from 'p-limit'
import { HalfPublished } from '../host/host.ts'
import { NodeTooOld } from '../host/node.ts'
import { evaluateGate } from '../plugin/gate.ts'
import { DECLARED, resolveHosts, writtenHosts } from '../plugin/hosts.ts'
import type { Subject } from '../plugin/subjects.ts'
import { finding } from '../report/findings.ts'
import type { Report, Result } from '../report/schema.ts'
import { cachePath } from '../system/cache.ts'
import { lazyBrowser } from '../system/chrome.ts'
import { fullDisk, scratchFolder } from '../system/cleanup.ts'
import { findConfinement } from '../system/confinement.ts'
import { DiskFull, InputError, isDiskFull, messageOf, RegistryError } from '../system/errors.ts'
import type { Observation } from './attempt/record.ts'
import { Recorder } from './attempt/record.ts'
import { stopped, type Tries } from './blame.ts'
import { type Candidate, prepareCandidate } from './candidate.ts'
import { Examiner } from './examine.ts'
import { BuildFailure, createBuilder } from './pack/build.ts'
import { type CheckOptions, createRuntimes } from './runtimes.ts'
import { type Examination, resultOf } from './verdict.ts'

/** A starting host keeps a core busy, and takes about 300 MB. */
const MAX_HOSTS_AT_ONCE = Math.min(availableParallelism(), 8)

export interface CheckRequest {
  subject: Subject
  /** Versions, dist-tags or `declared`. */
  hosts: string[]
}

/** Throws InputError for an unknown host or unusable settings. */
export async function check(requests: CheckRequest[], options: CheckOptions): Promise<Report> {
  const { onProgress = () => {} } = options
  const runtimes = createRuntimes(options)
  const targets = await Promise.all(
    requests.map(({ subject, hosts }) => resolveHosts(hosts, runtimes.registry, subject.published)),
  )
  findConfinement().catch(() => {})
  // No plugin or build code runs until every host is in place and saved.
  const hostsReady = (async () => {
    for (const version of new Set(targets.flat())) await runtimes.prepare(version, true).catch(throwBadInput)
  })()

  await using browser = lazyBrowser()

  using scratches = new DisposableStack()
  const builder = scratches.use(createBuilder(options.registry, hostsReady, onProgress))
  let tarballs: string | undefined
  const candidates = requests.map(async ({ subject }) => {
    tarballs ??= scratches.use(scratchFolder()).path
    return prepareCandidate(subject, { registry: options.registry, builder, folder: tarballs }, browser.open)
  })
  // Bad input is reported before anything runs. Any other failure becomes a result.
  for (const one of await Promise.allSettled([hostsReady, ...candidates]))
    if (one.status === 'rejected') throwBadInput(one.reason)

  const limit = pLimit(MAX_HOSTS_AT_ONCE)
  const perRequest = requests.map(async ({ subject, hosts }, index) => {
    if (hosts.includes(DECLARED) && writtenHosts(subject.published).length === 0) {
      onProgress(`${subject.name} names no dsh version, so "declared" means "latest". Name another with --dsh`)
    }
    const examiner = new Examiner(subject, candidates[index] as Promise<Candidate>, runtimes, options)
    const results = await limit.map(targets[index] ?? [], (version) => {
      onProgress(`Checking ${subject.name} on dsh ${version}`)
      return resultOn(subject, version, async () => {
        const examination = await examiner.examine(version).catch(async (error): Promise<Examination> => {
          if (!(error instanceof BuildFailure)) throw error
          // Its source can still be read.
          const { HostComparer } = await import('./changes.ts')
          const read = await new HostComparer(runtimes, browser.open)
            .changesFor(subject, version)
            .catch(() => undefined)
          const { attempt } = new Recorder()
          attempt.observations.push(...((read?.findings ?? []) as Observation[]))
          return { gate: evaluateGate(subject.published, version), tries: obstacleOf(error), more: [attempt] }
        })
        const { source, published } = subject
        if (!options.scripts || source.kind !== 'folder' || !examination.host) return examination
        const { scriptsStage } = await import('./scripts.ts')
        const baseline = (): Promise<string | undefined> =>
          runtimes.baseline(published, version).then((found) => (found?.isAvailable ? found.dsh : undefined))
        const scripts = await scriptsStage({ ...source, dsh: version, builder, registry: options.registry, baseline })
        return { ...examination, more: [...(examination.more ?? []), scripts] }
      })
    })
    const named = await resolveHosts(
      hosts.filter((typed) => typed !== DECLARED),
      runtimes.registry,
    )
    return excuseOldestHost(results, named)
  })
  return { schema: 1, results: (await Promise.all(perRequest)).flat() }
}

function throwBadInput(error: unknown): void {
  if (error instanceof InputError) throw error
}

async function resultOn(subject: Subject, dsh: string, examine: () => Promise<Examination>): Promise<Result> {
  const stoppedBy = (error: unknown): Examination => ({
    gate: evaluateGate(subject.published, dsh),
    tries: obstacleOf(error),
  })
  const result = resultOf(subject, dsh, await examine().catch(stoppedBy))
  // On a full disk anything can fail, and a control that passed some other day says nothing.
  const disk = ['broken', 'inconclusive'].includes(result.verdict) && fullDisk([tmpdir(), cachePath()])
  return disk ? resultOf(subject, dsh, stoppedBy(new DiskFull(disk))) : result
}

function obstacleOf(error: unknown): Tries {
  if (error instanceof BuildFailure) return stopped(error.code, error.message, error.log)
  if (error instanceof HalfPublished) return stopped('host-half-published', error.message)
  if (error instanceof NodeTooOld) return stopped('node-too-old', error.message)
  if (error instanceof RegistryError) return stopped('registry-error', error.message)
  if (isDiskFull(error)) return stopped('disk-full', messageOf(error))
  throw error
}

/** An oldest declared host that can no longer be installed is only a warning on the others, unless it was named. */
function excuseOldestHost(results: Result[], named: string[]): Result[] {
  const [oldest, next, ...rest] = results
  const obstacle = oldest?.findings.find(({ code }) => code === 'host-half-published' || code === 'host-broken')
  if (!oldest || !next || !obstacle || named.includes(oldest.dsh)) return results
  return [
    { ...next, findings: [...next.findings, finding('install', 'oldest-host-unavailable', obstacle.message)] },
    ...rest,
  ]
}
