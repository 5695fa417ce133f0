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
import { type Browser, launchBrowser } from '../system/chrome.ts'
import { fullDisk, scratchFolder } from '../system/cleanup.ts'
import { DiskFull, InputError, isDiskFull, messageOf, RegistryError } from '../system/errors.ts'
import { remembered } from '../system/values.ts'
import { hasBrowserHalf } from './attempt/install.ts'
import { type Candidate, prepareCandidate } from './candidate.ts'
import { examine } from './examine.ts'
import { BuildFailure, createBuilder } from './pack/build.ts'
import { type CheckOptions, createRuntimes, type Runtimes } from './runtimes.ts'
import { type Examination, resultOf, stopped, type Tries } from './verdict.ts'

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
  // No plugin or build code runs until every host is in place and saved.
  const hostsReady = (async () => {
    for (const version of new Set(targets.flat())) await runtimes.prepare(version, true).catch(throwBadInput)
  })()

  let browser: Promise<Browser> | undefined
  const openBrowser = (): Promise<Browser> => (browser ??= launchBrowser())
  await using _ = { [Symbol.asyncDispose]: async () => (await browser?.catch(() => undefined))?.[Symbol.dispose]() }
  if (requests.some(({ subject }) => subject.settings.browser !== false && hasBrowserHalf(subject.published))) {
    openBrowser().catch(() => {})
  }

  using scratches = new DisposableStack()
  const builder = scratches.use(createBuilder(options.registry, hostsReady, onProgress))
  let tarballs: string | undefined
  const candidates = requests.map(async ({ subject }) => {
    tarballs ??= scratches.use(scratchFolder()).path
    return prepareCandidate(subject, { registry: options.registry, builder, folder: tarballs }, openBrowser)
  })
  // Bad input is reported before anything runs. Any other failure becomes a result.
  for (const one of await Promise.allSettled([hostsReady, ...candidates]))
    if (one.status === 'rejected') throwBadInput(one.reason)

  const limit = pLimit(MAX_HOSTS_AT_ONCE)
  const perRequest = requests.map(async ({ subject, hosts }, index) => {
    if (hosts.includes(DECLARED) && writtenHosts(subject.published).length === 0) {
      onProgress(`${subject.name} names no dsh version, so "declared" means "latest". Name another with --dsh`)
    }
    const resultOn = pluginChecker(subject, candidates[index] as Promise<Candidate>, runtimes)
    const results = await limit.map(targets[index] ?? [], (version) => {
      onProgress(`Checking ${subject.name} on dsh ${version}`)
      return resultOn(version)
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

/** Each host is tried once, whether it is asked for or serves as a baseline. */
function pluginChecker(
  subject: Subject,
  candidate: Promise<Candidate>,
  runtimes: Runtimes,
): (dsh: string) => Promise<Result> {
  const results = new Map<string, Promise<Result>>()
  async function examineOn(dsh: string): Promise<Examination> {
    try {
      return await runtimes.use(dsh, async (runtime) => examine(await candidate, runtime))
    } catch (error) {
      return { gate: evaluateGate(subject.published, dsh), tries: obstacleOf(error) }
    }
  }
  const resultOn = (dsh: string): Promise<Result> =>
    remembered(results, dsh, async () => {
      const examination = await examineOn(dsh)
      const result = resultOf(subject, dsh, examination)
      // On a full disk anything can fail, and a control that passed some other day says nothing.
      const disk =
        result.verdict !== 'compatible' && result.verdict !== 'needs-bump' && fullDisk([tmpdir(), cachePath()])
      return disk
        ? resultOf(subject, dsh, { ...examination, codeMode: undefined, tries: obstacleOf(new DiskFull(disk)) })
        : result
    })

  return async (dsh) => {
    const result = await resultOn(dsh)
    // A plugin that was never packed failed for a reason that no host has a part in.
    const baseline =
      result.verdict === 'broken' && result.integrity && (await runtimes.baseline(subject.published, dsh))
    if (!baseline) return result
    const verdict = baseline.isAvailable ? (await resultOn(baseline.dsh)).verdict : 'inconclusive'
    const outcome = verdict === 'inconclusive' ? 'unavailable' : verdict === 'broken' ? 'already-broken' : 'regression'
    return { ...result, baseline: { dsh: baseline.dsh, outcome } }
  }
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
