// Subscriptions always come from GitHub's own lists. A webhook only says when to look, so order does not matter.
import { ignoring } from '../../src/github/client.ts'
import { isAllowed } from '../process/config.ts'
import { APP, CHANGED, PRIORITY, requestTasks, type TaskRequest } from '../queue/tasks.ts'
import type { Job, JobOutcome } from '../queue/worker.ts'
import { knownInstallations, type ListedRepo, saveSubscriptions, subscriptionsOf } from '../store/subscriptions.ts'
import type { BotContext } from './context.ts'

/** `pushed_at` has whole seconds, so a second push this soon after a listing may not move it. */
const SAME_SECOND_MS = 2000

export const APP_TASK: TaskRequest = { kind: 'app', id: APP, installation: APP, priority: PRIORITY.event }

export function installationTask(id: number, priority: number): TaskRequest {
  return { kind: 'installation', id, installation: id, priority }
}

export async function sweepApp({ config, database, github }: BotContext, job: Job): Promise<JobOutcome> {
  const listed = await (await github.client(job, APP)).paginate(
    'GET /app/installations',
    { per_page: 100 },
    ({ data }) => data.filter(({ account }) => isAllowed(config, account?.login)).map(({ id }) => id),
  )
  const known = new Set(await knownInstallations(database))
  const all = [...known.union(new Set(listed))].filter((id) => id !== APP)
  const requests = all.map((id) => installationTask(id, known.has(id) ? PRIORITY.routine : PRIORITY.event))
  await requestTasks(database, requests)
  return new Date(Date.now() + config.SWEEP_MINUTES * 60_000)
}

/** By id. Undefined when the installation is removed, suspended or not on the allow-list. */
async function listRepositories(
  { config, github }: BotContext,
  job: Job,
): Promise<Map<number, ListedRepo> | undefined> {
  const app = await github.client(job, APP)
  const route = 'GET /app/installations/{installation_id}'
  const { data: found } = (await app.request(route, { installation_id: job.id }).catch(ignoring(404))) ?? {}
  if (!found || found.suspended_at || !isAllowed(config, (found.account as { login?: string })?.login)) return undefined
  const client = await github.client(job, job.id)
  // A repository that is created while we page makes another show twice.
  const listed = new Map<number, ListedRepo>()
  for await (const { data, headers } of client.paginate.iterator('GET /installation/repositories', { per_page: 100 })) {
    const listedAt = Date.parse(headers.date ?? '') || Date.now()
    for (const { id, full_name: name, private: isPrivate, has_issues, ...repository } of data) {
      // Most forks only carry a patch upstream. One that is a project of its own has its issues turned on.
      if (repository.archived || repository.disabled || (repository.fork && !has_issues)) continue
      const pushedAt = new Date(repository.pushed_at ?? 0)
      const mayMissPush = listedAt - +pushedAt < SAME_SECOND_MS && listedAt
      const fingerprint = JSON.stringify([
        name,
        isPrivate,
        repository.default_branch,
        has_issues,
        +pushedAt,
        mayMissPush,
      ])
      listed.set(id, { id, name, isPrivate, pushedAt, fingerprint })
    }
  }
  return listed
}

export async function sweepInstallation(context: BotContext, job: Job): Promise<JobOutcome> {
  const { database, statuses } = context
  const listed = await listRepositories(context, job)
  const known = new Map((await subscriptionsOf(database, job.id)).map((one) => [one.id, one]))
  const changed = [...(listed?.values() ?? [])].filter((one) => known.get(one.id)?.fingerprint !== one.fingerprint)
  const gone = [...known.keys()].filter((id) => !listed?.has(id))
  for (const { id, name, isPrivate } of changed) {
    const before = known.get(id)
    if (before && before.name !== name) await statuses.rename(id, name)
    if (before && !before.isPrivate && isPrivate) await statuses.hide(id)
  }
  for (const id of gone) await statuses.hide(id)
  const task = { kind: 'repository', installation: job.id, priority: PRIORITY.release, event: CHANGED } as const
  const requests = [...changed.map(({ id }) => id), ...gone].map((id) => ({ ...task, id }))
  if (requests.length > 0) {
    await database.transaction(async (sql) => {
      await saveSubscriptions(sql, job.id, changed, gone)
      await requestTasks(sql, requests)
    })
  }
  if (listed) return undefined
  await database.query('DELETE FROM rate_limits WHERE installation = $1', [job.id])
  return 'gone'
}
