// Probot, with its own throttling and retries turned off: those sleep inside a request, and a job is rescheduled instead.
import pLimit from 'p-limit'
import type { Logger } from 'pino'
import { Probot, ProbotOctokit } from 'probot'
import type { Config, Credentials } from '../config.ts'
import type { Job } from '../jobs/job.ts'
import type { Metrics } from '../metrics.ts'
import { APP } from '../store/tasks.ts'
import type { Pacer } from './pacer.ts'
import { type Answer, rateLimitIn } from './rate-limit.ts'

/** GitHub allows a hundred, which three processes can share. */
const MOST_REQUESTS_AT_ONCE = 32

export function createProbot(config: Config, credentials: Credentials, log: Logger): Probot {
  /** Reads the body here, because Octokit takes one that breaks off for an empty one. */
  async function fetchWhole(url: string, options: RequestInit): Promise<Response> {
    const response = await fetch(url, { ...options, signal: AbortSignal.timeout(config.GITHUB_TIMEOUT_SECONDS * 1000) })
    const text = await response.text()
    return Object.assign(response, { text: async () => text })
  }
  return new Probot({
    ...credentials,
    // At `debug`, Probot logs the bodies of requests and webhooks.
    log: log.child({}, { level: log.level === 'debug' ? 'info' : log.level }),
    baseUrl: config.GITHUB_API_URL,
    request: { fetch: fetchWhole },
    Octokit: ProbotOctokit.defaults({ throttle: { enabled: false }, retry: { enabled: false } }),
  })
}

/** A client for one job: as its installation, or as the App. */
export type Connect = (job: Job, installation: number) => Promise<ProbotOctokit>

export function connector(probot: Probot, pacer: Pacer, metrics: Metrics, isDryRun: boolean): Connect {
  const limit = pLimit(MOST_REQUESTS_AT_ONCE)
  return async (job, installation) => {
    const app = await probot.auth()
    const client = installation === APP ? new (app.constructor as typeof ProbotOctokit)() : await probot.auth(installation)

    async function account(kind: string, answer: Answer | undefined): Promise<void> {
      metrics.requests.inc({ kind, status: answer?.status ?? 0 })
      const rateLimit = answer && rateLimitIn(answer)
      if (rateLimit) throw await pacer.obey(installation, rateLimit)
    }

    client.hook.wrap('request', async (request, options) => {
      const reads = options.url === '/graphql' ? !/^\s*mutation\b/.test(String(options.query)) : options.method === 'GET'
      const kind = reads ? 'read' : 'write'
      if (!reads && isDryRun) throw new Error(`A dry run tried to write: ${options.method} ${options.url}`)
      if (!reads) await pacer.beforeWrite(installation, job)
      const answer = await limit(async () => {
        job.checkLease()
        pacer.check(installation)
        try {
          return await request(options)
        } catch (error) {
          await account(kind, (error as { response?: Answer }).response)
          throw error
        }
      })
      await account(kind, answer)
      return answer
    })
    return client
  }
}
