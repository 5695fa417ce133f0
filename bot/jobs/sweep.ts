// Subscriptions always come from GitHub's own lists. A webhook only says when to look, so order does not matter.
import { ignoring } from '../../src/github/api/client.ts'
import { isAllowed } from '../config.ts'
import type { Connect } from '../github/clients.ts'
import type { Services } from '../services.ts'
import { forgetPace } from '../store/paces.ts'
import { knownInstallations, type Listed, saveSubscriptions, subscriptionsOf } from '../store/subscriptions.ts'
import { APP, PRIORITY, type Request, requestTasks } from '../store/tasks.ts'
import type { Handler, Job } from './job.ts'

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
const UNSETTLED_MS = 2000

export const SWEEP: Request = { kind: 'app', id: APP, installation: APP, priority: PRIORITY.event }

export function lookAtInstallation(id: number, priority: number): Request {
  return { kind: 'installation', id, installation: id, priority }
}

/** Most forks only carry a patch upstream. One that is a project of its own has its issues turned on. */
function isServed({ archived, disabled, fork, has_issues }: Repository): boolean {
  return !archived && !disabled && (!fork || has_issues)
}

function asListed(repository: Repository, listedAt: number): Listed {
  const { id, full_name: name, private: isPrivate, default_branch, has_issues } = repository
  const pushedAt = new Date(repository.pushed_at ?? 0)
  const unsettled = listedAt - +pushedAt < UNSETTLED_MS && listedAt
  const fingerprint = JSON.stringify([name, isPrivate, default_branch, has_issues, +pushedAt, unsettled])
  return { id, name, isPrivate, pushedAt, fingerprint }
}

export function sweepApp({ config, database }: Services, connect: Connect): Handler {
  return async (job) => {
    const app = await connect(job, APP)
    const listed = await app.paginate('GET /app/installations', { per_page: 100 }, ({ data }) =>
      data.filter(({ account }) => isAllowed(config, account?.login)).map(({ id }) => id),
    )
    const known = new Set(await knownInstallations(database))
    const requests = [...new Set([...listed, ...known])].map((id) =>
      lookAtInstallation(id, known.has(id) ? PRIORITY.routine : PRIORITY.event),
    )
    await requestTasks(database, requests)
    return new Date(Date.now() + config.SWEEP_MINUTES * 60_000)
  }
}

export function sweepInstallation({ config, database, statuses }: Services, connect: Connect): Handler {
  /** Undefined when the installation is removed, suspended or not on the allow-list. */
  async function list(job: Job): Promise<Listed[] | undefined> {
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
    const changed: Listed[] = []
    for (const repository of listed ?? []) {
      const known = gone.get(repository.id)
      gone.delete(repository.id)
      if (known?.fingerprint !== repository.fingerprint) changed.push(repository)
      if (known && known.name !== repository.name) await statuses.rename(repository.id, repository.name)
      if (known && !known.isPrivate && repository.isPrivate) await statuses.hide(repository.id)
    }
    for (const id of gone.keys()) await statuses.hide(id)
    const touched = [...changed.map(({ id }) => id), ...gone.keys()]
    if (touched.length > 0) {
      const request = {
        kind: 'repository',
        installation: job.id,
        priority: PRIORITY.release,
        hint: { changed: true },
      } as const
      await database.transaction(async (sql) => {
        await saveSubscriptions(sql, job.id, changed, [...gone.keys()])
        await requestTasks(
          sql,
          touched.map((id) => ({ ...request, id })),
        )
      })
    }
    if (listed) return undefined
    await forgetPace(database, job.id)
    return 'gone'
  }
}
