// Issues, pull requests and their comments.
import {
  type Actor,
  type Comment,
  type Issue,
  invalid,
  isPull,
  type Pull,
  Refusal,
  type Repo,
  type World,
} from './model.ts'
import { commentJson, issueJson, pullJson, repositoryJson } from './shapes.ts'
import { triggerPullRequest } from './workflows.ts'

interface Text {
  title?: string
  body?: string
}

function checkText({ title, body }: Text) {
  if (title !== undefined && (title === '' || title.length > 256)) throw invalid('Issue', 'title is blank or too long')
  if ((body?.length ?? 0) > 65_536) throw invalid('Issue', 'body is too long (maximum is 65536 characters)')
}

export function announce(world: World, by: Actor, issue: Issue, action: string) {
  issue.updatedAt = new Date()
  world.emit(isPull(issue) ? 'pull_request' : 'issues', issue.repo.installation, by, () => ({
    action,
    repository: repositoryJson(issue.repo),
    ...(isPull(issue) ? { number: issue.number, pull_request: pullJson(issue) } : { issue: issueJson(issue) }),
  }))
}

function open<Kind extends Issue>(world: World, by: Actor, repo: Repo, { title = '', body }: Text, more = {}) {
  checkText({ title, body })
  const [number, now] = [repo.issues.length + 1, new Date()]
  const fields = {
    repo,
    number,
    author: by.account,
    title,
    body: body ?? '',
    comments: [],
    createdAt: now,
    updatedAt: now,
  }
  const issue = world.add<Issue>({ ...fields, state: 'open', ...more }) as Kind
  repo.issues.push(issue)
  announce(world, by, issue, 'opened')
  return issue
}

export function openIssue(world: World, by: Actor, repo: Repo, text: Text) {
  if (!repo.hasIssues) throw new Refusal(410, 'Issues are disabled for this repo')
  return open(world, by, repo, text)
}

function refuseSecondPull(repo: Repo, head: Pull['head'], base: string) {
  const isSame = (pull: Pull) => pull.head.repo === head.repo && pull.head.ref === head.ref && pull.base.ref === base
  if (repo.issues.filter(isPull).some((pull) => pull.state === 'open' && isSame(pull)))
    throw invalid('PullRequest', `A pull request already exists for ${head.repo.owner.login}:${head.ref}.`)
}

export function openPull(
  world: World,
  by: Actor,
  repo: Repo,
  given: Text & { head: string; base: string; draft?: boolean; from?: Repo },
) {
  const { from = repo, draft = false } = given
  const ref = given.head.replace(/^.*:|^refs\/heads\//, '')
  const head = { repo: from, ref, sha: from.branches.get(ref)! }
  const base = { ref: given.base, sha: repo.branches.get(given.base)! }
  if (!repo.hasPulls) throw new Refusal(404, 'Not Found')
  if (by.isGithubToken && !repo.actionsMayOpenPulls)
    throw new Refusal(403, 'GitHub Actions is not permitted to create or approve pull requests.')
  if (!head.sha || !base.sha)
    throw new Refusal(422, 'Validation Failed', [
      { resource: 'PullRequest', field: head.sha ? 'base' : 'head', code: 'invalid' },
    ])
  if (draft && !repo.allowsDrafts)
    throw invalid('PullRequest', 'Draft pull requests are not supported in this repository.')
  refuseSecondPull(repo, head, base.ref)
  if (world.git.history(base.sha).includes(head.sha))
    throw invalid('PullRequest', `No commits between ${base.ref} and ${ref}`)
  const pull = open<Pull>(world, by, repo, given, { head, base, draft, merged: false })
  triggerPullRequest(world, by, pull, 'opened')
  return pull
}

export function edit(world: World, by: Actor, issue: Issue, given: Text & { state?: string; state_reason?: string }) {
  checkText(given)
  const { title = issue.title, body = issue.body, state = issue.state } = given
  if (state !== issue.state) setState(world, by, issue, state as Issue['state'], given.state_reason)
  if (title === issue.title && body === issue.body) return issue
  Object.assign(issue, { title, body })
  announce(world, by, issue, 'edited')
  return issue
}

export function setState(world: World, by: Actor, issue: Issue, state: Issue['state'], reason = 'completed') {
  const reopens = state === 'open'
  if (reopens && isPull(issue)) {
    if (issue.merged || issue.head.repo.branches.get(issue.head.ref) !== issue.head.sha)
      throw invalid(
        'PullRequest',
        `state cannot be changed. The ${issue.head.ref} branch was force-pushed or recreated.`,
      )
    refuseSecondPull(issue.repo, issue.head, issue.base.ref)
  }
  Object.assign(issue, {
    state,
    stateReason: reopens ? 'reopened' : reason,
    closedBy: reopens ? undefined : by.account,
  })
  announce(world, by, issue, reopens ? 'reopened' : 'closed')
  if (reopens && isPull(issue)) triggerPullRequest(world, by, issue, 'reopened')
}

export function setDraft(world: World, by: Actor, pull: Pull, draft: boolean) {
  if (pull.state !== 'open') throw new Refusal(422, 'Pull request is closed')
  if (draft && !pull.repo.allowsDrafts)
    throw new Refusal(422, 'Draft pull requests are not supported in this repository.')
  if (pull.draft === draft) return pull
  pull.draft = draft
  announce(world, by, pull, draft ? 'converted_to_draft' : 'ready_for_review')
  return pull
}

export function addComment(world: World, by: Actor, issue: Issue, body: string) {
  checkText({ body })
  const comment = world.add<Comment>({ author: by.account, body, createdAt: new Date(), reactions: [] })
  issue.comments.push(comment)
  world.emit('issue_comment', issue.repo.installation, by, () => ({
    action: 'created',
    repository: repositoryJson(issue.repo),
    issue: issueJson(issue),
    comment: commentJson(issue, comment),
  }))
  return comment
}
