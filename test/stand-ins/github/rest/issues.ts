import { authorize } from '../auth.ts'
import { mergedTree, mergePull } from '../branches.ts'
import { addComment, edit, openIssue, openPull } from '../issues.ts'
import { found, type Issue, isPull, type Pull } from '../model.ts'
import { accountJson, commentJson, issueJson, pullJson } from '../shapes.ts'
import { listedCommitJson } from './git.ts'
import type { Call, Routes } from './route.ts'

const issueOf = ({ repo, params }: Call) => found(repo.issues[Number(params.issue_number) - 1])
const pullOf = ({ repo, params }: Call) =>
  found(repo.issues.filter(isPull).find(({ number }) => number === Number(params.pull_number)))

function listed<Kind extends Issue>({ params, page }: Call, issues: Kind[]) {
  const { state = 'open', direction } = params
  const matching = issues.filter((issue) => state === 'all' || issue.state === state)
  return page(direction === 'asc' ? matching : matching.reverse())
}

function fullPullJson({ world }: Call, pull: Pull) {
  return { ...pullJson(pull), mergeable: pull.state === 'open' ? !!mergedTree(world, pull) : null }
}

/** The issue routes serve pull requests too, under that permission. */
function writable(call: Call, issue: Issue) {
  authorize(call.by, call.repo, isPull(issue) ? 'pull_requests:write' : 'issues:write')
  return issue
}

const EITHER = 'issues:write|pull_requests:write'

export const issueRoutes: Routes = {
  'GET /repos/{owner}/{repo}/pulls': [
    'pull_requests',
    (call) => {
      // GitHub ignores a `head` that has no owner in front.
      const { head: label = '' } = call.params
      const isFrom = ({ head }: Pull) => !label.includes(':') || label === `${head.repo.owner.login}:${head.ref}`
      return listed(call, call.repo.issues.filter(isPull).filter(isFrom)).map(pullJson)
    },
  ],
  'POST /repos/{owner}/{repo}/pulls': [
    'pull_requests:write',
    ({ world, by, repo, body }) => ({ ...pullJson(openPull(world, by, repo, body)), mergeable: null }),
  ],
  'GET /repos/{owner}/{repo}/pulls/{pull_number}': ['pull_requests', (call) => fullPullJson(call, pullOf(call))],
  'PATCH /repos/{owner}/{repo}/pulls/{pull_number}': [
    'pull_requests:write',
    (call) => fullPullJson(call, edit(call.world, call.by, pullOf(call), call.body) as Pull),
  ],
  'GET /repos/{owner}/{repo}/pulls/{pull_number}/commits': [
    'pull_requests',
    (call) => {
      const { git } = call.world
      const { base, head } = pullOf(call)
      return call.page(git.commitsBetween(base.sha, head.sha)).map((sha) => listedCommitJson(git, sha))
    },
  ],
  'PUT /repos/{owner}/{repo}/pulls/{pull_number}/merge': [
    'contents:write',
    (call) => ({
      merged: true,
      sha: mergePull(call.world, call.by, pullOf(call), call.body?.merge_method, call.body?.sha),
    }),
  ],
  'GET /repos/{owner}/{repo}/issues': [
    'issues',
    (call) => {
      const { creator } = call.params
      return listed(
        call,
        call.repo.issues.filter(({ author }) => !creator || author.login === creator),
      ).map(issueJson)
    },
  ],
  'POST /repos/{owner}/{repo}/issues': [
    'issues:write',
    ({ world, by, repo, body }) => issueJson(openIssue(world, by, repo, body)),
  ],
  'GET /repos/{owner}/{repo}/issues/{issue_number}': ['issues', (call) => issueJson(issueOf(call))],
  'PATCH /repos/{owner}/{repo}/issues/{issue_number}': [
    EITHER,
    (call) => issueJson(edit(call.world, call.by, writable(call, issueOf(call)), call.body)),
  ],
  'GET /repos/{owner}/{repo}/issues/{issue_number}/comments': [
    'issues|pull_requests',
    (call) => call.page(issueOf(call).comments).map((comment) => commentJson(issueOf(call), comment)),
  ],
  'POST /repos/{owner}/{repo}/issues/{issue_number}/comments': [
    EITHER,
    (call) =>
      commentJson(issueOf(call), addComment(call.world, call.by, writable(call, issueOf(call)), call.body.body)),
  ],
  'POST /repos/{owner}/{repo}/issues/comments/{comment_id}/reactions': [
    EITHER,
    ({ repo, by, params, body }) => {
      const { reactions } = found(
        repo.issues.flatMap(({ comments }) => comments).find(({ id }) => id === Number(params.comment_id)),
      )
      if (!reactions.includes(body.content)) reactions.push(body.content)
      return { content: body.content, user: accountJson(by.account) }
    },
  ],
}
