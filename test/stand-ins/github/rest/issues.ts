import { authorize } from '../auth.ts'
import { mergedTree, mergePull } from '../branches.ts'
import { edit, openIssue, openPull } from '../issues.ts'
import { found, type Issue, isPull, type Pull } from '../model.ts'
import { accountJson, issueJson, pullJson } from '../shapes.ts'
import type { Call, Routes } from './route.ts'

const issueOf = ({ repo, params }: Call) => found(repo.issues[Number(params.issue_number) - 1])
const pullOf = ({ repo, params }: Call) =>
  found(repo.issues.filter(isPull).find(({ number }) => number === Number(params.pull_number)))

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
  'POST /repos/{owner}/{repo}/pulls': [
    'pull_requests:write',
    ({ world, by, repo, body }) => ({ ...pullJson(openPull(world, by, repo, body)), mergeable: null }),
  ],
  'GET /repos/{owner}/{repo}/pulls/{pull_number}': ['pull_requests', (call) => fullPullJson(call, pullOf(call))],
  'PATCH /repos/{owner}/{repo}/pulls/{pull_number}': [
    'pull_requests:write',
    (call) => fullPullJson(call, edit(call.world, call.by, pullOf(call), call.body) as Pull),
  ],
  'PUT /repos/{owner}/{repo}/pulls/{pull_number}/merge': [
    'contents:write',
    (call) => ({
      merged: true,
      sha: mergePull(call.world, call.by, pullOf(call), call.body?.merge_method, call.body?.sha),
    }),
  ],
  'POST /repos/{owner}/{repo}/issues': [
    'issues:write',
    ({ world, by, repo, body }) => issueJson(openIssue(world, by, repo, body)),
  ],
  'PATCH /repos/{owner}/{repo}/issues/{issue_number}': [
    EITHER,
    (call) => issueJson(edit(call.world, call.by, writable(call, issueOf(call)), call.body)),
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
