// Our state as GitHub's JSON. Required fields that mean nothing here are filled in from the schema.
import {
  type Account,
  type Comment,
  fullName,
  type Installation,
  type Issue,
  isPull,
  type Pull,
  type Repo,
  type Run,
} from './model.ts'

export const nodeId = ({ id }: { id: number }) => `N_${id}`
export const webUrl = (repo: Repo, path = '') => `https://github.com/${fullName(repo)}${path}`
export const issueUrl = (issue: Issue) => webUrl(issue.repo, `/${isPull(issue) ? 'pull' : 'issues'}/${issue.number}`)
/** GitHub's times have no fractions. */
export const timestamp = (date: Date) => `${date.toISOString().slice(0, 19)}Z`

const identity = (thing: { id: number }) => ({ id: thing.id, node_id: nodeId(thing) })
const times = ({ createdAt, updatedAt = createdAt }: { createdAt: Date; updatedAt?: Date }) => ({
  created_at: timestamp(createdAt),
  updated_at: timestamp(updatedAt),
})

export function accountJson(account: Account) {
  return { ...identity(account), login: account.login, type: account.type }
}

export function installationJson(installation: Installation) {
  const { id, account, suspended } = installation
  const suspended_at = suspended ? timestamp(new Date()) : null
  return { id, account: accountJson(account), target_id: account.id, repository_selection: 'selected', suspended_at }
}

/** All that installation events say of a repository. */
export function briefRepositoryJson(repo: Repo) {
  return { ...identity(repo), name: repo.name, full_name: fullName(repo), private: repo.private }
}

export function repositoryJson(repo: Repo) {
  return {
    ...briefRepositoryJson(repo),
    owner: accountJson(repo.owner),
    html_url: webUrl(repo),
    fork: !!repo.parent,
    archived: repo.archived,
    disabled: false,
    visibility: repo.private ? 'private' : 'public',
    has_issues: repo.hasIssues,
    default_branch: repo.defaultBranch,
    pushed_at: timestamp(repo.pushedAt),
    allow_merge_commit: repo.mergeMethods.includes('merge'),
    allow_squash_merge: repo.mergeMethods.includes('squash'),
    allow_rebase_merge: repo.mergeMethods.includes('rebase'),
  }
}

export function issueJson(issue: Issue) {
  return {
    ...identity(issue),
    ...times(issue),
    number: issue.number,
    html_url: issueUrl(issue),
    user: accountJson(issue.author),
    title: issue.title,
    body: issue.body || null,
    state: issue.state,
    state_reason: issue.stateReason ?? null,
    closed_at: issue.closedBy ? timestamp(issue.updatedAt) : null,
    closed_by: issue.closedBy ? accountJson(issue.closedBy) : null,
    comments: issue.comments.length,
    ...(isPull(issue) && { draft: issue.draft, pull_request: { html_url: issueUrl(issue) } }),
  }
}

export function pullJson(pull: Pull) {
  const side = (repo: Repo, { ref, sha }: Pull['base']) => ({
    ref,
    sha,
    label: `${repo.owner.login}:${ref}`,
    user: accountJson(repo.owner),
    repo: repositoryJson(repo),
  })
  return {
    ...issueJson(pull),
    head: side(pull.head.repo, pull.head),
    base: side(pull.repo, pull.base),
    merged: pull.merged,
    merged_at: pull.merged ? timestamp(pull.updatedAt) : null,
  }
}

export function commentJson(issue: Issue, comment: Comment) {
  const html_url = `${issueUrl(issue)}#issuecomment-${comment.id}`
  return { ...identity(comment), ...times(comment), html_url, user: accountJson(comment.author), body: comment.body }
}

export function runJson(run: Run) {
  return {
    ...identity(run),
    ...times(run),
    html_url: webUrl(run.repo, `/actions/runs/${run.id}`),
    name: run.name,
    display_title: run.title,
    path: run.path,
    event: run.event,
    head_branch: run.branch,
    head_sha: run.sha,
    run_number: run.repo.runs.indexOf(run) + 1,
    run_attempt: run.attempt,
    run_started_at: timestamp(run.startedAt),
    check_suite_id: run.id,
    status: run.status,
    conclusion: run.conclusion,
    actor: accountJson(run.actor),
    triggering_actor: accountJson(run.actor),
    repository: repositoryJson(run.repo),
    head_repository: repositoryJson(run.headRepo),
    pull_requests: [],
  }
}
