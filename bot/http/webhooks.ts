// A webhook only makes a task due. Whatever is lost, repeated or late, the task reads the truth from GitHub.
import { isRetryCommand } from '../../src/github/issues.ts'
import { isBumpBranch } from '../../src/github/request.ts'
import type { BotContext } from '../jobs/context.ts'
import { installationTask } from '../jobs/sweep.ts'
import { metrics } from '../process/metrics.ts'
import { CHANGED, PRIORITY, requestTasks, type TaskEvent } from '../queue/tasks.ts'
import { findInstallation, subscriptionsOf } from '../store/subscriptions.ts'
import { at, type Route, reply } from './server.ts'

export const WEBHOOK_PATH = '/api/github/webhooks'
/** GitHub sends none larger. */
const MAX_WEBHOOK_BYTES = 25 * 2 ** 20

export async function webhookRoute(context: BotContext, ownLogin: string | undefined): Promise<Route> {
  listen(context, ownLogin)
  const receive = await context.github.probot.getNodeMiddleware({ path: WEBHOOK_PATH })
  return at('POST', WEBHOOK_PATH, async (request, response) => {
    // Probot holds the whole body before it checks the signature.
    let bytes = 0
    request.on('data', (chunk: Buffer) => {
      bytes += chunk.length
      if (bytes > MAX_WEBHOOK_BYTES) request.destroy(new Error('The webhook is too large.'))
    })
    if (Number(request.headers['content-length']) > MAX_WEBHOOK_BYTES) reply(response, 413, 'Too large\n')
    else await receive(request, response)
    metrics.webhooks.inc({ status: response.statusCode })
  })
}

/** `ownLogin` is the App's, whose own writes need no second look. */
function listen({ github: { probot }, database, statuses, wake }: BotContext, ownLogin: string | undefined): void {
  async function requestRepository(id: number, event?: TaskEvent, wasPushed = false): Promise<void> {
    const installation = await findInstallation(database, id, wasPushed)
    if (!installation) return
    await requestTasks(database, [{ kind: 'repository', id, installation, priority: PRIORITY.event, event }])
    wake()
  }

  /** Repositories that may no longer be shown are hidden at once. If the event is out of date, they come back. */
  async function requestInstallation(id: number | undefined, withdrawn: { id?: number }[] = []): Promise<void> {
    for (const repository of withdrawn.flatMap(({ id }) => id ?? [])) {
      await statuses.hide(repository)
      await requestRepository(repository, CHANGED)
    }
    if (!id) return
    await requestTasks(database, [installationTask(id, PRIORITY.event)])
    wake()
  }

  probot.on('installation', async ({ payload: { action, installation } }) => {
    const isWithdrawn = action === 'deleted' || action === 'suspend'
    await requestInstallation(installation.id, isWithdrawn ? await subscriptionsOf(database, installation.id) : [])
  })
  probot.on('installation_repositories', ({ payload }) =>
    requestInstallation(payload.installation.id, payload.repositories_removed),
  )
  probot.on('installation_target', ({ payload }) => requestInstallation(payload.installation.id))
  probot.on('repository', ({ payload: { action, installation, repository } }) =>
    requestInstallation(installation?.id, action === 'privatized' || action === 'deleted' ? [repository] : []),
  )

  probot.on('push', async ({ payload: { ref, repository, sender } }) => {
    const branch = ref.replace(/^refs\/heads\//, '')
    const isOnOurBranch = isBumpBranch(branch) && sender?.login !== ownLogin
    if (isOnOurBranch || branch === repository.default_branch) await requestRepository(repository.id, CHANGED, true)
    // A tag often starts a publish.
    else if (ref.startsWith('refs/tags/')) await requestRepository(repository.id, undefined, true)
  })
  probot.on(['pull_request.closed', 'pull_request.reopened'], async ({ payload }) => {
    const { ref, repo } = payload.pull_request.head
    const isOurs = isBumpBranch(ref) && repo?.id === payload.repository.id
    if (isOurs && payload.sender.login !== ownLogin) await requestRepository(payload.repository.id, CHANGED)
  })
  probot.on('workflow_run.completed', async ({ payload: { workflow_run: run, repository } }) => {
    if (run.head_repository?.id === repository.id)
      await requestRepository(repository.id, { run: { id: run.id, path: run.path } })
  })
  probot.on('issue_comment.created', async ({ payload: { comment, repository } }) => {
    if (comment.user && isRetryCommand(comment.body))
      await requestRepository(repository.id, { retry: { comment: comment.id, user: comment.user.login } })
  })
}
