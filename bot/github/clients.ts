// Every request of a job passes through here, to be paced, counted and stopped by a rate limit.
import pLimit from 'p-limit'
import type { ProbotOctokit } from 'probot'
import type { Job } from '../jobs/job.ts'
import type { Metrics } from '../metrics.ts'
import { APP, PRIORITY } from '../store/tasks.ts'
import type { App } from './app.ts'
import type { Pacer } from './pacer.ts'
import { type Answer, rateLimitIn } from './rate-limit.ts'

/** GitHub allows a hundred, which three processes can share. */
const MOST_REQUESTS_AT_ONCE = 32

/** A client for one job: as an installation, or as the App. */
export type Connect = (job: Job, installation: number) => Promise<ProbotOctokit>

export function connector({ probot, forgetToken }: App, pacer: Pacer, metrics: Metrics, isDryRun: boolean): Connect {
  const limit = pLimit(MOST_REQUESTS_AT_ONCE)

  async function newClient(job: Job, installation: number): Promise<ProbotOctokit> {
    // Probot shares one client for the App, and the hook below is for this job only.
    if (installation === APP) return new ((await probot.auth()).constructor as typeof ProbotOctokit)()
    // A token that we hold may predate a newly granted repository or permission.
    if (job.failures > 0 || (job.kind === 'installation' && job.priority >= PRIORITY.event)) forgetToken(installation)
    return probot.auth(installation)
  }

  return async (job, installation) => {
    async function account(kind: string, answer: Answer | undefined): Promise<void> {
      metrics.requests.inc({ kind, status: answer?.status ?? 0 })
      const rateLimit = answer && rateLimitIn(answer)
      if (rateLimit) throw await pacer.obey(installation, rateLimit)
    }

    const client = await newClient(job, installation)
    client.hook.wrap('request', async (request, options) => {
      // A token is fetched inside the request that needs it, which has already waited its turn.
      if (options.url.endsWith('/access_tokens')) return request(options)
      const isRead =
        options.url === '/graphql' ? !/^\s*mutation\b/.test(String(options.query)) : options.method === 'GET'
      const kind = isRead ? 'read' : 'write'
      if (!isRead && isDryRun) throw new Error(`A dry run tried to write: ${options.method} ${options.url}`)
      if (!isRead) await pacer.beforeWrite(installation, job)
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
