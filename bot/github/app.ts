// The GitHub App. Every request of a job passes through `client`, to be spaced out, counted and rate-limited.
import { LRUCache } from 'lru-cache'
import pLimit from 'p-limit'
import type { Logger } from 'pino'
import { Probot, ProbotOctokit } from 'probot'
import { isRefusal } from '../../src/github/client.ts'
import { InputError } from '../../src/system/errors.ts'
import type { Config, Credentials } from '../process/config.ts'
import { metrics } from '../process/metrics.ts'
import { APP, PRIORITY } from '../queue/tasks.ts'
import type { Job } from '../queue/worker.ts'
import type { GitHubResponse, Throttle } from './throttle.ts'

/** GitHub allows a hundred, which three processes can share. */
const MAX_REQUESTS_AT_ONCE = 32
/** Octokit's own throttling and retries sleep inside a request. We reschedule the job instead. */
export const NO_WAITING = { throttle: { enabled: false }, retry: { enabled: false } } as const

export class GitHubApp {
  readonly probot: Probot
  /** A token lasts an hour. */
  readonly #tokens = new LRUCache<string, string>({ max: 20_000, ttl: 55 * 60_000 })
  readonly #limit = pLimit(MAX_REQUESTS_AT_ONCE)
  readonly #throttle: Throttle
  readonly #isDryRun: boolean

  constructor(config: Config, credentials: Credentials, throttle: Throttle, log: Logger) {
    /** Reads the body here, because Octokit takes one that breaks off for an empty one. */
    async function fetchWhole(url: string, options: RequestInit): Promise<Response> {
      const signal = AbortSignal.timeout(Math.ceil(config.GITHUB_TIMEOUT_SECONDS * 1000))
      const response = await fetch(url, { ...options, signal })
      const text = await response.text()
      return Object.assign(response, { text: async () => text })
    }
    const cache = this.#tokens
    this.#throttle = throttle
    this.#isDryRun = config.dryRun
    this.probot = new Probot({
      ...credentials,
      // At `debug`, Probot logs the bodies of requests and webhooks.
      log: log.child({}, { level: log.level === 'debug' ? 'info' : log.level }),
      baseUrl: config.GITHUB_API_URL,
      request: { fetch: fetchWhole },
      Octokit: ProbotOctokit.defaults((own: { auth?: object }) => ({
        ...own,
        ...NO_WAITING,
        auth: { ...own.auth, cache },
      })),
    })
  }

  /** The account that our writes appear under. An outage of GitHub's does not keep the bot from starting. */
  async login(): Promise<string | undefined> {
    try {
      return `${(await (await this.probot.auth()).request('GET /app')).data?.slug}[bot]`
    } catch (err) {
      if (isRefusal(err, 401, 404)) throw new InputError('GitHub does not accept this APP_ID with this PRIVATE_KEY.')
      return void this.probot.log.warn({ err }, 'GitHub did not answer.')
    }
  }

  /** A client for one job: as an installation, or as the App. */
  async client(job: Job, installation: number): Promise<ProbotOctokit> {
    const throttle = this.#throttle
    throttle.check(installation, job.pausedUntil)
    // A token that we hold may predate a newly granted repository or permission.
    const mayBeStale = job.failures > 0 || (job.kind === 'installation' && job.priority >= PRIORITY.event)
    if (mayBeStale) this.#tokens.delete(String(installation))
    const given = await this.probot.auth(installation === APP ? undefined : installation)
    // Probot shares one client for the App, and the hook below is for this job only.
    const client = installation === APP ? new (given.constructor as typeof ProbotOctokit)() : given
    client.hook.wrap('request', async (request, options) => {
      const { method, url, query } = options
      // A token is fetched inside the request that needs it, which has already waited its turn.
      if (url.endsWith('/access_tokens')) return request(options)
      // On an Enterprise Server, it is a whole address.
      const isWrite = url.endsWith('/graphql') ? /^\s*mutation\b/.test(String(query)) : method !== 'GET'
      if (isWrite && this.#isDryRun) throw new Error(`A dry run tried to write: ${method} ${url}`)
      if (isWrite) await throttle.beforeWrite(installation, job)
      return this.#limit(async () => {
        job.checkLease()
        throttle.check(installation)
        const [sent] = await Promise.allSettled([request(options)])
        const response: GitHubResponse | undefined = sent.status === 'fulfilled' ? sent.value : sent.reason.response
        metrics.requests.inc({ kind: isWrite ? 'write' : 'read', status: response?.status ?? 0 })
        if (response) await throttle.afterResponse(installation, response)
        if (sent.status === 'rejected') throw sent.reason
        return sent.value
      })
    })
    return client
  }
}
