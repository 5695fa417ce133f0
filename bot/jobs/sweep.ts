// Subscriptions always come from GitHub's own lists. A webhook only says when to look, so order does not matter.

import { ignoring } from '../../src/github/client.ts'
import type { Connect } from '../github/client.ts'
import { isAllowed } from '../process/config.ts'
import { APP, CHANGED, PRIORITY, requestTasks, type TaskRequest } from '../queue/tasks.ts'
import type { Job, JobHandler } from '../queue/worker.ts'
import {
  knownInstallations,
  type ListedRepository,
  saveSubscriptions,
  subscriptionsOf,
} from '../store/subscriptions.ts'
import type { BotContext } from './context.ts'

interface Repository {
  id: number
  full_name: string
  private: boolean
  fork: boolean
  archived: boolean
  disabled: boolean
  has_issues: boolean
  default_branch: string
  pushed_at: string | null
}

/** `pushed_at` has whole seconds, so a second push this soon after a listing may not move it. */
const SAME_SECOND_MS = 2000

export const APP_TASK: TaskRequest = { kind: 'app', id: APP, installation: APP, priority: PRIORITY.event }

export function installationTask(id: number, priority: number): TaskRequest {
  return { kind: 'installation', id, installation: id, priority }
}

/** Most forks only carry a patch upstream. One that is a project of its own has its issues turned on. */
function isServed({ archived, disabled, fork, has_issues }: Repository): boolean {
  return !archived && !disabled && (!fork || has_issues)
}

function asListed(repository: Repository, listedAt: number): ListedRepository {
  const { id, full_name: name, private: isPrivate, default_branch, has_issues } = repository
  const pushedAt = new Date(repository.pushed_at ?? 0)
  const mayMissPush = listedAt - +pushedAt < SAME_SECOND_MS && listedAt
  const fingerprint = JSON.stringify([name, isPrivate, default_branch, has_issues, +pushedAt, mayMissPush])
  return { id, name, isPrivate, pushedAt, fingerprint }
}

export function sweepApp({ config, database }: BotContext, connect: Connect): JobHandler {
  return async (job) => {
    const app = await connect(job, APP)
    const listed = await app.paginate('GET /app/installations', { per_page: 100 }, ({ data }) =>
      data.filter(({ account }) => isAllowed(config, account?.login)).map(({ id }) => id),
    )
    const known = new Set(await knownInstallations(database))
    known.delete(APP)
    const requests = [...new Set([...listed, ...known])].map((id) =>
      installationTask(id, known.has(id) ? PRIORITY.routine : PRIORITY.event),
    )
    await requestTasks(database, requests)
    return new Date(Date.now() + config.SWEEP_MINUTES * 60_000)
  }
}

export function sweepInstallation({ config, database, statuses }: BotContext, connect: Connect): JobHandler {
  /** Undefined when the installation is removed, suspended or not on the allow-list. */
  async function list(job: Job): Promise<ListedRepository[] | undefined> {
    const app = await connect(job, APP)
    const found = await app
      .request('GET /app/installations/{installation_id}', { installation_id: job.id })
      .catch(ignoring(404))
    if (!found || found.data.suspended_at || !isAllowed(config, (found.data.account as { login?: string })?.login))
      return undefined
    const client = await connect(job, job.id)
    const listed = await client.paginate('GET /installation/repositories', { per_page: 100 }, ({ data, headers }) =>
      data.filter(isServed).map((repository) => asListed(repository, Date.parse(headers.date ?? '') || Date.now())),
    )
    // A repository that is created while we page makes another show twice.
    return [...new Map(listed.map((repository) => [repository.id, repository])).values()]
  }

  return async (job) => {
    const listed = await list(job)
    const gone = new Map((await subscriptionsOf(database, job.id)).map((known) => [known.id, known]))
    const changed: ListedRepository[] = []
    for (const repository of listed ?? []) {
      const known = gone.get(repository.id)
      gone.delete(repository.id)
      if (known?.fingerprint !== repository.fingerprint) changed.push(repository)
      if (known && known.name !== repository.name) await statuses.rename(repository.id, repository.name)
      if (known && !known.isPrivate && repository.isPrivate) await statuses.hide(repository.id)
    }
    for (const id of gone.keys()) await statuses.hide(id)
    const requests = [...changed, ...gone.values()].map(
      ({ id }): TaskRequest => ({
        kind: 'repository',
        id,
        installation: job.id,
        priority: PRIORITY.release,
        event: CHANGED,
      }),
    )
    if (requests.length > 0) {
      await database.transaction(async (sql) => {
        await saveSubscriptions(sql, job.id, changed, [...gone.keys()])
        await requestTasks(sql, requests)
      })
    }
    if (listed) return undefined
    await database.query('DELETE FROM rate_limits WHERE installation = $1', [job.id])
    return 'gone'
  }
}
