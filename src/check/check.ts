import { availableParallelism } from 'node:os'
import pLimit from 'p-limit'
import { DECLARED, resolveHosts } from '../plugin/hosts.ts'
import type { Subject } from '../plugin/subjects.ts'
import type { Registry } from '../registry/registry.ts'
import { finding } from '../report/findings.ts'
import type { Report, Result } from '../report/schema.ts'
import { scratchFolder } from '../system/cleanup.ts'
import { InputError } from '../system/errors.ts'
import { type Browser, launchBrowser } from './browser/chrome.ts'
import { prepareCandidate } from './candidate.ts'
import { createExaminer } from './examine.ts'
import { createBuilder } from './pack/build.ts'
import { createRuntimes } from './runtimes.ts'
import { hasBrowserHalf } from './stages/install.ts'

/** A starting host keeps a core busy, and takes about 300 MB. */
const HOSTS_AT_ONCE = Math.min(availableParallelism(), 8)

export interface CheckRequest {
  subject: Subject
  /** Versions, dist-tags or `declared`. */
  hosts: string[]
}

/** Somewhere that keeps folders of our cache between machines, such as the Actions cache. */
export interface RemoteCache {
  restore(folder: string, key: string): Promise<void>
  /** Only ever called before any plugin or build code has run. */
  save(folder: string, key: string): Promise<void>
}

export interface CheckOptions {
  registry: Registry
  onProgress?: (message: string) => void
  remoteCache?: RemoteCache
}

/** Smoke-loads each subject on each of its hosts. Throws InputError for an unknown host or unusable settings. */
export async function check(requests: CheckRequest[], options: CheckOptions): Promise<Report> {
  const { registry, onProgress = () => {} } = options
  const targets = await Promise.all(
    requests.map(({ subject, hosts }) => resolveHosts(hosts, registry, subject.published)),
  )
  const runtimes = createRuntimes(options)
  // No plugin or build code runs until every host is in place and saved.
  const hostsReady = (async () => {
    for (const version of new Set(targets.flat())) {
      await runtimes.target(version).catch((error) => {
        if (error instanceof InputError) throw error
      })
    }
  })()

  let browser: Promise<Browser> | undefined
  const openBrowser = (): Promise<Browser> => (browser ??= launchBrowser())
  await using _ = { [Symbol.asyncDispose]: async () => (await browser?.catch(() => undefined))?.[Symbol.dispose]() }
  if (requests.some(({ subject }) => subject.settings.browser !== false && hasBrowserHalf(subject.published))) {
    openBrowser().catch(() => {})
  }

  using tarballs = scratchFolder()
  using builder = createBuilder(registry, hostsReady, onProgress)
  const candidates = requests.map(({ subject }) =>
    prepareCandidate(subject, { registry, builder, folder: tarballs.path }),
  )
  // Bad input is reported before anything runs. Any other failure becomes a result.
  const settled = await Promise.allSettled([hostsReady, ...candidates])
  const badInput = settled.find((one) => one.status === 'rejected' && one.reason instanceof InputError)
  if (badInput?.status === 'rejected') throw badInput.reason

  const limit = pLimit(HOSTS_AT_ONCE)
  const perRequest = requests.map(async (request, index) => {
    const { subject } = request
    const candidate = candidates[index] as (typeof candidates)[0]
    const examiner = createExaminer(
      subject,
      candidate,
      runtimes,
      subject.settings.browser === false ? undefined : openBrowser,
    )
    const results = limit.map(targets[index] ?? [], (version) => {
      onProgress(`Loading ${subject.name} on dsh ${version}`)
      return examiner.result(version)
    })
    return excuseOldestHost(await results, request, registry)
  })
  return { schema: 1, results: (await Promise.all(perRequest)).flat() }
}

/** Under `declared`, an oldest host that can no longer be installed is only a warning on the others. */
async function excuseOldestHost(results: Result[], { hosts }: CheckRequest, registry: Registry): Promise<Result[]> {
  const [oldest, next, ...rest] = results
  const obstacle = oldest?.findings.find(({ code }) => code === 'host-half-published' || code === 'host-broken')
  if (!oldest || !next || !obstacle || !hosts.includes(DECLARED)) return results
  const named = await resolveHosts(
    hosts.filter((typed) => typed !== DECLARED),
    registry,
  )
  if (named.includes(oldest.dsh)) return results
  const warning = finding('install', 'oldest-host-unavailable', obstacle.message)
  return [{ ...next, findings: [...next.findings, warning] }, ...rest]
}
