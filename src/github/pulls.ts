// The writes to our pull request and its branch.
import { messageOf } from '../system/errors.ts'
import { ignoring, isRefusal, type RepositoryApi } from './client.ts'
import type { RemoteRepository } from './repository.ts'

const NO_COMMIT = '0'.repeat(40)

/** Undefined where Actions may not open pull requests. */
export async function createPull(
  api: RepositoryApi,
  pull: { title: string; body: string; draft: boolean; head: string; base: string },
): Promise<{ number: number; url: string; draft: boolean } | undefined> {
  try {
    const created = await api.rest<{ number: number; html_url: string; draft: boolean }>('POST /pulls', pull)
    return { number: created.number, url: created.html_url, draft: created.draft }
  } catch (error) {
    const isDraftRefused = pull.draft && isRefusal(error, 422) && /draft/i.test(messageOf(error))
    if (isDraftRefused) return createPull(api, { ...pull, draft: false })
    if (isRefusal(error, 403) && /not permitted to create/i.test(messageOf(error))) return undefined
    throw error
  }
}

export async function updatePull(api: RepositoryApi, number: number, change: Record<string, string>): Promise<void> {
  await api.rest('PATCH /pulls/{pull_number}', { pull_number: number, ...change })
}

/** Undefined where the repository has no drafts. */
export function setDraft(api: RepositoryApi, pullRequestId: string, draft: boolean): Promise<boolean | undefined> {
  const mutation = draft ? 'convertPullRequestToDraft' : 'markPullRequestReadyForReview'
  return api.mutate(mutation, { pullRequestId }).then(() => draft, ignoring(422))
}

/** False when GitHub refuses, as it does once the head has moved. */
export async function mergePull(api: RepositoryApi, { branch, mergeMethod }: RemoteRepository): Promise<boolean> {
  const merge = { pull_number: branch.pull?.number, sha: branch.head?.commit, merge_method: mergeMethod }
  return !!(await api.rest('PUT /pulls/{pull_number}/merge', merge).catch(ignoring(403, 405, 409)))
}

/** Only if the branch is still where we saw it, so that a person's push in between survives. */
function compareAndSwap(api: RepositoryApi, { id, branch }: RemoteRepository, afterOid: string): Promise<void> {
  const refUpdates = [{ name: `refs/heads/${branch.name}`, beforeOid: branch.head?.commit, afterOid, force: true }]
  return api.mutate('updateRefs', { repositoryId: id, refUpdates })
}

/** False when the move crosses a change to a workflow, which needs the `workflows` permission. */
export async function pushBranch(api: RepositoryApi, remote: RemoteRepository, sha: string): Promise<boolean> {
  const { name, head } = remote.branch
  try {
    await (head ? compareAndSwap(api, remote, sha) : api.rest('POST /git/refs', { ref: `refs/heads/${name}`, sha }))
    return true
  } catch (error) {
    if (head && /workflows?[`'"]? (permission|scope)/.test(messageOf(error))) return false
    throw error
  }
}

export async function deleteBranch(api: RepositoryApi, remote: RemoteRepository): Promise<void> {
  await compareAndSwap(api, remote, NO_COMMIT).catch(ignoring(403, 409, 422))
}
