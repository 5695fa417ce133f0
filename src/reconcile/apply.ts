// The writes of a pass, in order: the pull request, the runs, the issue.

import { findIssue, saveIssue, thumbsUp } from '../github/issues.ts'
import { hashOf } from '../github/markers.ts'
import { dispatch } from '../github/runs.ts'
import { applyBranch } from './apply-pull.ts'
import { type Facts, hostsOf } from './facts.ts'
import { issueChange, wantedIssue } from './issue.ts'
import type { ReconcileInput } from './read.ts'
import { planRuns, withoutStaleChecks } from './runs.ts'

export async function apply(input: ReconcileInput, facts: Facts): Promise<Facts> {
  if (facts.skipReason) return applyIssue(input, facts)
  for (const comment of facts.retry?.comments ?? []) {
    if (input.mayWrite('acknowledge /lockstep retry')) await thumbsUp(input.api, comment)
  }
  const withPull = facts.remote ? await applyBranch(input, { ...facts, remote: facts.remote }) : facts
  const withRuns = await applyRuns(input, withPull)
  return applyIssue(input, withoutStaleChecks(withRuns))
}

async function applyRuns({ api, mayWrite, serverless }: ReconcileInput, facts: Facts): Promise<Facts> {
  const workflow = serverless ? undefined : facts.contents.workflow
  let { checks } = facts
  for (const run of planRuns(facts)) {
    if (!mayWrite(`test ${run.branch} on dsh ${hostsOf(run.checks).join(', ')}`)) continue
    if (workflow) await dispatch(api, workflow.path, run.branch, { request: JSON.stringify(run.request) })
    if (workflow || serverless?.startRun(run)) checks = checks.started(run.checks, run.commit, facts.now)
  }
  return { ...facts, checks }
}

/** Finding the issue costs two requests, so it is read only here, when what it should say has changed. */
async function applyIssue({ api, mayWrite }: ReconcileInput, facts: Facts): Promise<Facts> {
  const wanted = wantedIssue(facts)
  const hash = hashOf(wanted?.broken ? [wanted.text, wanted.broken] : (wanted?.text ?? ''))
  if (!wanted || facts.issue?.hash === hash) return facts
  const found = await findIssue(api)
  const { isOpen, write } = issueChange(wanted, found)
  const description = found ? `${isOpen ? 'update' : 'close'} #${found.number}` : `open an issue: ${wanted.title}`
  if (write && !mayWrite(description)) return facts
  const link = write ? await saveIssue(api, write, found?.number) : found && { number: found.number, url: found.url }
  return { ...facts, issue: { hash, open: isOpen ? link : undefined } }
}
