// The writes to our pull request and its branch, and what must be read to make them.
import { posix } from 'node:path'
import { messageOf } from '../system/errors.ts'
import { ignoring, isRefusal, type RepositoryApi } from './client.ts'
import { branchHead } from './git.ts'
import type { RemoteRepository } from './repository.ts'

const NO_COMMIT = '0'.repeat(40)

/** `actions`: Actions may not open pull requests. `disabled`: the repository has turned them off. */
export type PullRefusal = 'actions' | 'disabled'

export async function createPull(
  api: RepositoryApi,
  pull: { title: string; body: string; draft: boolean; head: string; base: string },
): Promise<{ number: number; url: string; draft: boolean } | PullRefusal> {
  try {
    const created = await api.rest<{ number: number; html_url: string; draft: boolean }>('POST /pulls', pull)
    return { number: created.number, url: created.html_url, draft: created.draft }
  } catch (error) {
    const isDraftRefused = pull.draft && isRefusal(error, 422) && /draft/i.test(messageOf(error))
    if (isDraftRefused) return createPull(api, { ...pull, draft: false })
    if (isRefusal(error, 403) && /not permitted to create/i.test(messageOf(error))) return 'actions'
    if (isRefusal(error, 403, 404, 410, 422) && (await hasPullsDisabled(api))) return 'disabled'
    throw error
  }
}

/** It has a query of its own, because an older Enterprise Server lacks the field and would refuse all of one. */
async function hasPullsDisabled(api: RepositoryApi): Promise<boolean> {
  const query = `query Pulls($owner: String!, $name: String!) {
    repository(owner: $owner, name: $name) { hasPullRequestsEnabled }
  }`
  const asked = api.query<{ repository: { hasPullRequestsEnabled: boolean } }>(query)
  return asked.then(
    ({ repository }) => !repository.hasPullRequestsEnabled,
    () => false,
  )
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

/** `raced`: someone else moved the branch first. `refusal` is in GitHub's words. */
export type BranchMove = { outcome: 'moved' | 'raced'; refusal?: undefined } | { outcome: 'refused'; refusal: string }

/** With no `to`, it is deleted. It moves only from where we saw it, so that a person's push in between survives. */
export async function moveBranch(
  api: RepositoryApi,
  { id, branch }: RemoteRepository,
  to?: string,
): Promise<BranchMove> {
  const [ref, from] = [`refs/heads/${branch.name}`, branch.head?.commit]
  const refUpdates = [{ name: ref, beforeOid: from, afterOid: to ?? NO_COMMIT, force: true }]
  try {
    await (from
      ? api.mutate('updateRefs', { repositoryId: id, refUpdates })
      : api.rest('POST /git/refs', { ref, sha: to }))
    return { outcome: 'moved' }
  } catch (error) {
    // GitHub words a lost race like an outage, so only the branch can tell what happened.
    const now = (await branchHead(api, branch.name))?.commit
    if (now !== from) return { outcome: now === to ? 'moved' : 'raced' }
    const isRefused = isRefusal(error, 403, 409, 422) || /workflows?[`'"]? (permission|scope)/.test(messageOf(error))
    if (!isRefused) throw error
    const { errors } = error as { errors?: { message?: string }[] }
    return { outcome: 'refused', refusal: errors?.[0]?.message ?? messageOf(error) }
  }
}

const CHECKS_QUERY = `query Checks($owner: String!, $name: String!, $oid: GitObjectID!) {
  repository(owner: $owner, name: $name) {
    object(oid: $oid) {
      ... on Commit {
        status { state }
        checkSuites(first: 100) {
          pageInfo { hasNextPage }
          nodes { conclusion checkRuns(first: 1) { totalCount } workflowRun { workflow { resourcePath } } }
        }
      }
    }
  }
}`

interface CheckSuite {
  conclusion: string | null
  checkRuns: { totalCount: number }
  workflowRun: { workflow: { resourcePath: string } } | null
}

interface CommitChecks {
  status: { state: string } | null
  checkSuites: { pageInfo: { hasNextPage: boolean }; nodes: CheckSuite[] }
}

/**
 * Whether all checks of a commit have passed, but for the run of our workflow that GitHub holds for approval after a
 * push with GITHUB_TOKEN. Undefined when the token may not read them.
 */
export async function otherChecksPass(api: RepositoryApi, oid: string, workflow: string): Promise<boolean | undefined> {
  const found = await api.query<{ repository: { object: CommitChecks } }>(CHECKS_QUERY, { oid }).catch(ignoring(403))
  if (!found) return undefined
  const { status, checkSuites } = found.repository.object
  function isNoObstacle({ conclusion, checkRuns, workflowRun }: CheckSuite): boolean {
    // GitHub makes a suite for every installed App, and most of them never use it.
    if (!workflowRun && checkRuns.totalCount === 0) return true
    const isOurs = posix.basename(workflowRun?.workflow.resourcePath ?? '') === posix.basename(workflow)
    return ['SUCCESS', 'NEUTRAL', 'SKIPPED', ...(isOurs ? ['ACTION_REQUIRED'] : [])].includes(conclusion ?? '')
  }
  const hasPassedStatuses = (status?.state ?? 'SUCCESS') === 'SUCCESS'
  return hasPassedStatuses && !checkSuites.pageInfo.hasNextPage && checkSuites.nodes.every(isNoObstacle)
}
