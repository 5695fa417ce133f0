// A webhook only makes a task due. Whatever is lost, repeated or late, the task reads the truth from GitHub.
import type { Probot } from 'probot'
import { isBumpBranch } from '../../src/github/runs/request.ts'
import { isRetryCommand } from '../../src/github/runs/retry.ts'
import { lookAtInstallation } from '../jobs/sweep.ts'
import type { Services } from '../services.ts'
import { findInstallation, subscriptionsOf } from '../store/subscriptions.ts'
import { type Hint, PRIORITY, requestTasks } from '../store/tasks.ts'

export const WEBHOOK_PATH = '/api/github/webhooks'
const CHANGED: Hint = { changed: true }

/** `ownLogin` spares us the echoes of our own writes. */
export function listen(probot: Probot, { database, statuses, wake }: Services, ownLogin: string | undefined): void {
  async function askForRepository(id: number, hint?: Hint, wasPushed = false): Promise<void> {
    const installation = await findInstallation(database, id, wasPushed)
    if (!installation) return
    await requestTasks(database, [{ kind: 'repository', id, installation, priority: PRIORITY.event, hint }])
    wake()
  }

  /** Repositories that may no longer be shown are hidden at once. If the event is out of date, they come back. */
  async function askForInstallation(id: number | undefined, withdrawn: { id?: number }[] = []): Promise<void> {
    for (const repository of withdrawn.flatMap(({ id }) => id ?? [])) {
      await statuses.hide(repository)
      await askForRepository(repository, CHANGED)
    }
    if (!id) return
    await requestTasks(database, [lookAtInstallation(id, PRIORITY.event)])
    wake()
  }

  probot.on('installation', async ({ payload: { action, installation } }) => {
    const isWithdrawn = action === 'deleted' || action === 'suspend'
    await askForInstallation(installation.id, isWithdrawn ? await subscriptionsOf(database, installation.id) : [])
  })
  probot.on('installation_repositories', ({ payload }) =>
    askForInstallation(payload.installation.id, payload.repositories_removed),
  )
  probot.on('installation_target', ({ payload }) => askForInstallation(payload.installation.id))
  probot.on('repository', ({ payload: { action, installation, repository } }) =>
    askForInstallation(installation?.id, action === 'privatized' || action === 'deleted' ? [repository] : []),
  )

  probot.on('push', async ({ payload: { ref, repository, sender } }) => {
    const branch = ref.replace(/^refs\/heads\//, '')
    const isOnOurBranch = isBumpBranch(branch) && sender?.login !== ownLogin
    if (isOnOurBranch || branch === repository.default_branch) await askForRepository(repository.id, CHANGED, true)
    // A tag often starts a publish.
    else if (ref.startsWith('refs/tags/')) await askForRepository(repository.id, undefined, true)
  })
  probot.on(
    ['pull_request.closed', 'pull_request.reopened'],
    async ({ payload: { pull_request, repository, sender } }) => {
      const { ref, repo } = pull_request.head
      if (isBumpBranch(ref) && repo?.id === repository.id && sender.login !== ownLogin)
        await askForRepository(repository.id, CHANGED)
    },
  )
  probot.on('workflow_run.completed', async ({ payload: { workflow_run: run, repository } }) => {
    if (run.head_repository?.id === repository.id)
      await askForRepository(repository.id, { run: { id: run.id, path: run.path } })
  })
  probot.on('issue_comment.created', async ({ payload: { comment, repository } }) => {
    if (comment.user && isRetryCommand(comment.body))
      await askForRepository(repository.id, { retry: { comment: comment.id, user: comment.user.login } })
  })
}
