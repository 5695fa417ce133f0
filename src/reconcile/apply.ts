import { findIssue, saveIssue, thumbsUp } from '../github/issues.ts'
import { hashOf, withSection } from '../github/markers.ts'
import { createPull, deleteBranch, mergePull, pushBranch, setDraft, updatePull } from '../github/pulls.ts'
import type { BumpBranch, RemoteRepository } from '../github/repository.ts'
import { dispatch } from '../github/runs.ts'
import type { Digest } from '../report/digest.ts'
import { InputError } from '../system/errors.ts'
import { commitBump } from './bump.ts'
import { asInputError } from './contents.ts'
import { type Facts, hostsOf } from './facts.ts'
import { issueChange, wantedIssue } from './issue.ts'
import { planBranch, planDraft, planMerge } from './pull.ts'
import { pullBody, pullTitle } from './pull-text.ts'
import type { ReconcileInput } from './read.ts'
import { planRuns, withoutStaleChecks, withPullRun } from './runs.ts'
import type { BumpSummary } from './state.ts'
import { planDigests } from './status.ts'

/** A dispatch holds 65,535 characters, and an entry up to about 1,500. */
const MAX_DISPATCHED_ENTRIES = 40

/** Facts that were read from GitHub in this pass, as every write to the pull request needs. */
type FreshFacts = Facts & { remote: RemoteRepository }

export async function apply(input: ReconcileInput, facts: Facts): Promise<Facts> {
  if (facts.skipReason) return applyIssue(input, facts)
  for (const comment of facts.retry?.comments ?? []) {
    if (input.mayWrite('acknowledge /lockstep retry')) await thumbsUp(input.api, comment)
  }
  const withPull = facts.remote ? await applyBranch(input, { ...facts, remote: facts.remote }) : facts
  const withRuns = await applyRuns(input, withPull)
  return applyIssue(input, withoutStaleChecks(withRuns))
}

async function applyBranch(input: ReconcileInput, facts: FreshFacts): Promise<Facts> {
  const { action, bump } = planBranch(facts)
  if (action === 'commit') return applyBump(input, facts, bump)
  if (action === 'delete') return closePull(input, facts, 'The default branch no longer needs this.')
  if (action === 'none') return { ...facts, pull: undefined }
  return applyPull(input, bump ? withBump(facts, facts.remote.branch.head, bump) : facts)
}

function withBump(facts: FreshFacts, head: BumpBranch['head'], { pairs, edits, left }: BumpSummary): FreshFacts {
  const summary = `## Edits\n\n${edits}${left && `\n\nLeft alone:\n\n${left}`}`
  const branch = facts.remote.branch.name
  return { ...facts, pull: head && { draft: true, ...facts.pull, ...head, branch, pairs, summary } }
}

async function applyBump(input: ReconcileInput, facts: FreshFacts, bump: BumpSummary): Promise<Facts> {
  const { name, pull: open } = facts.remote.branch
  if (!input.mayWrite(`commit a bump for dsh ${hostsOf(bump.pairs).join(', ')} to ${name}`)) return facts
  const head = await commitBump(input, facts, bump).catch(asInputError)
  if (head instanceof InputError) {
    return applyPull(input, { ...facts, bumps: facts.bumps.with(-1, { ...bump, error: head.message }) })
  }
  if (!head) return applyPull(input, { ...facts, isBumpWaiting: true })
  // The push starts a run that takes its targets from the body, so the body goes first.
  const edited = await editPull(input, withBump(facts, head, bump))
  const isPushed = await pushBranch(input.api, facts.remote, head.commit)
  if (isPushed) return open ? withPullRun(edited) : openPull(input, edited)
  const why = 'A workflow changed, so GitHub will not let this be rebuilt. Another follows.'
  return { ...(await closePull(input, facts, why)), nextPass: 'now' }
}

/** Everything but the branch: that the pull request exists, what it says, whether it is a draft, and its merge. */
async function applyPull(input: ReconcileInput, before: FreshFacts): Promise<Facts> {
  const { remote } = before
  const facts = await (remote.branch.pull ? editPull : openPull)(input, before)
  const next = planMerge(facts)
  const mayMerge = next === 'merge' && input.mayWrite(`merge #${facts.pull?.number}`)
  if (next === 'now' || (mayMerge && (await mergePull(input.api, remote)))) return { ...facts, nextPass: 'now' }
  return next === 'soon' || facts.isBumpWaiting ? { ...facts, nextPass: 'soon' } : facts
}

async function openPull({ api, mayWrite }: ReconcileInput, facts: Facts): Promise<Facts> {
  const { pull, info } = facts
  if (!pull || !mayWrite(`open a pull request from ${pull.branch}`)) return facts
  const { draft, draftSetFor } = planDraft(facts, pull)
  const [title, body] = [pullTitle(pull.pairs), pullBody(facts, pull, '')]
  const created = await createPull(api, { title, body, draft, head: pull.branch, base: info.branch })
  // Where GitHub refuses, the branch is still tested, and the issue names the setting.
  return created ? withPullRun({ ...facts, pull: { ...pull, ...created, draftSetFor } }) : facts
}

async function editPull({ api, mayWrite }: ReconcileInput, facts: FreshFacts): Promise<Facts> {
  const [pull, open] = [facts.pull, facts.remote.branch.pull]
  if (!pull || !open) return facts
  const wanted = planDraft(facts, pull)
  let { draft } = pull
  if (wanted.draft !== draft) {
    if (!mayWrite(`mark #${open.number} as ${wanted.draft ? 'a draft' : 'ready'}`)) return facts
    draft = (await setDraft(api, open.id, wanted.draft)) ?? draft
  }
  const before = open.body.replaceAll('\r\n', '\n')
  const [title, body] = [pullTitle(pull.pairs, open.title), pullBody(facts, pull, before)]
  const isChanged = body !== before || title !== open.title
  if (isChanged && mayWrite(`update #${open.number}`)) await updatePull(api, open.number, { title, body })
  return { ...facts, pull: { ...pull, ...wanted, draft } }
}

async function closePull({ api, mayWrite }: ReconcileInput, facts: FreshFacts, why: string): Promise<Facts> {
  const { name, pull: open } = facts.remote.branch
  if (mayWrite(open ? `close #${open.number} and delete ${name}` : `delete ${name}`)) {
    // The marker names no host, so that this does not read as a person declining them.
    const body = withSection(open?.body ?? '', { format: 1, checks: [] }, why)
    if (open) await updatePull(api, open.number, { state: 'closed', body })
    await deleteBranch(api, facts.remote)
  }
  return { ...facts, pull: undefined }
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
  if (!wanted || facts.issue?.hash === hashOf(wanted.text)) return facts
  const found = await findIssue(api)
  const { isOpen, write } = issueChange(wanted, found)
  const description = found ? `${isOpen ? 'update' : 'close'} #${found.number}` : `open an issue: ${wanted.title}`
  if (write && !mayWrite(description)) return facts
  const link = write ? await saveIssue(api, write, found?.number) : found && { number: found.number, url: found.url }
  return { ...facts, issue: { hash: hashOf(wanted.text), open: isOpen ? link : undefined } }
}

/** It follows the last pass, so that a digest tells how things ended. */
export async function applyDigests(input: ReconcileInput, facts: Facts): Promise<Facts> {
  const { workflow } = facts.contents
  // The bot never learns an author's addresses: their workflow sends what it is given.
  async function send(digest: Digest): Promise<boolean> {
    if (!workflow || !input.mayWrite(`announce dsh ${digest.dsh}`)) return false
    const short = { ...digest, entries: digest.entries.slice(0, MAX_DISPATCHED_ENTRIES) }
    return dispatch(input.api, workflow.path, facts.info.branch, { digest: JSON.stringify(short) }).then(() => true)
  }
  let { releases } = facts
  for (const recipient of input.serverless?.recipients ?? (workflow?.notifies ? [{ id: 'workflow', send }] : [])) {
    for (const digest of planDigests(facts, input.channels, recipient.id)) {
      const sent = (await recipient.send(digest)) ? [recipient.id] : []
      releases = releases.map((one) => (one.host === digest.dsh ? { ...one, sentTo: [...one.sentTo, ...sent] } : one))
    }
  }
  return { ...facts, releases }
}
