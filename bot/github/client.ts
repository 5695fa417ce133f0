// Probot, and the client that every request of a job passes through, to be spaced out, counted and rate-limited.
import { LRUCache } from 'lru-cache'
import pLimit from 'p-limit'
import type { Logger } from 'pino'
import { Probot, ProbotOctokit } from 'probot'
import type { Config, Credentials } from '../process/config.ts'
import type { Metrics } from '../process/metrics.ts'
import { APP, PRIORITY } from '../queue/tasks.ts'
import type { Job } from '../queue/worker.ts'
import type { GitHubResponse, Throttle } from './throttle.ts'

/** GitHub allows a hundred, which three processes can share. */
const MAX_REQUESTS_AT_ONCE = 32
/** A token lasts an hour. */
const TOKEN_TTL_MS = 55 * 60_000

interface GitHubApp {
  probot: Probot
  /** The installation's next request gets a new token. */
  forgetToken(installation: number): void
}

/** Probot's own throttling and retries are off: they sleep inside a request, and we reschedule the job. */
export function createApp(config: Config, credentials: Credentials, log: Logger): GitHubApp {
  /** Reads the body here, because Octokit takes one that breaks off for an empty one. */
  async function fetchWhole(url: string, options: RequestInit): Promise<Response> {
    const response = await fetch(url, {
      ...options,
      signal: AbortSignal.timeout(Math.ceil(config.GITHUB_TIMEOUT_SECONDS * 1000)),
    })
    const text = await response.text()
    return Object.assign(response, { text: async () => text })
  }
  const cache = new LRUCache<string, string>({ max: 20_000, ttl: TOKEN_TTL_MS })
  const probot = new Probot({
    ...credentials,
    // At `debug`, Probot logs the bodies of requests and webhooks.
    log: log.child({}, { level: log.level === 'debug' ? 'info' : log.level }),
    baseUrl: config.GITHUB_API_URL,
    request: { fetch: fetchWhole },
    Octokit: ProbotOctokit.defaults((options: { auth?: object }) => ({
      ...options,
      auth: { ...options.auth, cache },
      throttle: { enabled: false },
      retry: { enabled: false },
    })),
  })
  return { probot, forgetToken: (installation) => void cache.delete(String(installation)) }
}

/** A client for one job: as an installation, or as the App. */
export type Connect = (job: Job, installation: number) => Promise<ProbotOctokit>

export function connector(app: GitHubApp, throttle: Throttle, metrics: Metrics, isDryRun: boolean): Connect {
  const limit = pLimit(MAX_REQUESTS_AT_ONCE)

  async function newClient(job: Job, installation: number): Promise<ProbotOctokit> {
    // Probot shares one client for the App, and the hook below is for this job only.
    if (installation === APP) return new ((await app.probot.auth()).constructor as typeof ProbotOctokit)()
    // A token that we hold may predate a newly granted repository or permission.
    const mayBeStale = job.failures > 0 || (job.kind === 'installation' && job.priority >= PRIORITY.event)
    if (mayBeStale) app.forgetToken(installation)
    return app.probot.auth(installation)
  }

  return async (job, installation) => {
    async function record(kind: string, response: GitHubResponse | undefined): Promise<void> {
      metrics.requests.inc({ kind, status: response?.status ?? 0 })
      if (response) await throttle.afterResponse(installation, response)
    }

    throttle.check(installation, job.pausedUntil)
    const client = await newClient(job, installation)
    client.hook.wrap('request', async (request, options) => {
      // A token is fetched inside the request that needs it, which has already waited its turn.
      if (options.url.endsWith('/access_tokens')) return request(options)
      const isRead =
        options.url === '/graphql' ? !/^\s*mutation\b/.test(String(options.query)) : options.method === 'GET'
      const kind = isRead ? 'read' : 'write'
      if (!isRead && isDryRun) throw new Error(`A dry run tried to write: ${options.method} ${options.url}`)
      if (!isRead) await throttle.beforeWrite(installation, job)
      const response = await limit(async () => {
        job.checkLease()
        throttle.check(installation)
        try {
          return await request(options)
        } catch (error) {
          await record(kind, (error as { response?: GitHubResponse }).response)
          throw error
        }
      })
      await record(kind, response)
      return response
    })
    return client
  }
}
