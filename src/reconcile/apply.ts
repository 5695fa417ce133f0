// The second half of a pass: write the difference between what is and what should be.
// Each step returns the facts as its writes leave them. After a crash between any two writes, the next pass goes on.
import { createCommit } from '../github/git.ts'
import { createIssue, findIssue, thumbsUp, updateIssue } from '../github/issues.ts'
import { hashOf, type Stamp, stampedMessage, withSection } from '../github/markers.ts'
import { createPull, deleteBranch, mergePull, pushBranch, setDraft, updatePull } from '../github/pulls.ts'
import type { BumpBranch, RemoteRepository } from '../github/repository.ts'
import { dispatch } from '../github/runs.ts'
import { InputError } from '../system/errors.ts'
import { HOUR } from './checks.ts'
import { asInputError } from './contents.ts'
import { type Facts, hostsOf } from './facts.ts'
import { issueChange, wantedIssue } from './issue.ts'
import { planBranch, planDraft, planMerge } from './pull.ts'
import { pullBody, pullTitle } from './pull-text.ts'
import { fingerprintOf, type Sources } from './read.ts'
import { type PlannedRun, planRuns, withoutStaleChecks, withPullRun } from './runs.ts'
import type { BumpSummary } from './state.ts'

/** For this long after a release, a registry that keeps a lockfile from being made is waited for. */
const MAX_OUTAGE = HOUR

export interface Writer extends Sources {
  /** Logs a write. False on a dry run, when it must not be made. */
  mayWrite(description: string): boolean
  /** In place of a dispatch. False when no run can be started now, so that none is waited for. */
  startRun?(run: PlannedRun): boolean
}

export async function apply(writer: Writer, facts: Facts): Promise<Facts> {
  if (facts.skipReason) return applyIssue(writer, facts)
  for (const comment of facts.retry?.comments ?? []) {
    if (writer.mayWrite('acknowledge /lockstep retry')) await thumbsUp(writer.api, comment)
  }
  const withPull = facts.remote ? await applyBranch(writer, facts, facts.remote) : facts
  const withRuns = await applyRuns(writer, withPull)
  return applyIssue(writer, withoutStaleChecks(withRuns))
}

async function applyBranch(writer: Writer, facts: Facts, remote: RemoteRepository): Promise<Facts> {
  const plan = planBranch(facts)
  switch (plan.action) {
    case 'none':
      return { ...facts, pull: undefined }
    case 'delete':
      return closePull(writer, facts, remote, 'The default branch no longer needs this.')
    case 'leave':
      return applyPull(writer, facts, remote)
    case 'keep':
      return applyPull(writer, withBump(facts, remote.branch, plan.bump), remote)
    case 'commit':
      return applyBump(writer, facts, remote, plan.bump)
  }
}

function withBump(facts: Facts, { name, head }: BumpBranch, { pairs, edits, left }: BumpSummary): Facts {
  const summary = `## Edits\n\n${edits}${left && `\n\nLeft alone:\n\n${left}`}`
  return { ...facts, pull: head && { draft: true, ...facts.pull, ...head, branch: name, pairs, summary } }
}

async function applyBump(writer: Writer, facts: Facts, remote: RemoteRepository, bump: BumpSummary): Promise<Facts> {
  const { name, pull: open } = remote.branch
  if (!writer.mayWrite(`commit a bump for dsh ${hostsOf(bump.pairs).join(', ')} to ${name}`)) return facts
  const head = await commitBump(writer, facts, bump).catch(asInputError)
  if (head instanceof InputError) return { ...facts, bumps: facts.bumps.with(-1, { ...bump, error: head.message }) }
  if (!head) return applyPull(writer, { ...facts, isBumpWaiting: true }, remote)
  const committed = withBump(facts, { name, head }, bump)
  // The push starts a run that takes its targets from the body, so the body goes first.
  const described = open ? await editPull(writer, committed, remote) : committed
  if (await pushBranch(writer.api, remote, head.commit))
    return open ? withPullRun(described) : openPull(writer, described)
  const why = 'A workflow changed, so GitHub will not let this be rebuilt. Another follows.'
  return { ...(await closePull(writer, facts, remote, why)), nextPass: 'now' }
}

/** Undefined while we wait for the registry. After that, the pull request opens with the command to run. */
async function commitBump(
  writer: Writer,
  { info, releases, now }: Facts,
  bump: BumpSummary,
): Promise<BumpBranch['head']> {
  const [plan, files] = await Promise.all([writer.planBump(info.tree, bump.hosts), writer.files(info.tree)])
  const { updateLockfiles } = await import('../bump/lockfile/update.ts')
  const { changes, left, registryError } = await updateLockfiles(plan, files, writer.registry, new Date(now))
  if (registryError && releases.some(({ since }) => now - since < MAX_OUTAGE)) return undefined
  const tree = await files.write(new Map(changes.map(({ path, after }) => [path, after])))
  const planned = new Map(plan.changes.map(({ path, after }) => [path, after]))
  const stamp: Stamp = {
    format: 1,
    tree,
    parent: info.commit,
    base: info.tree,
    edits: fingerprintOf(plan),
    chores: left.filter(({ reason }) => reason === 'lockfile').map(({ message }) => message),
    lockfiles: changes.filter(({ path, after }) => planned.get(path) !== after).map(({ path }) => path),
  }
  const commit = await createCommit(writer.api, stampedMessage(pullTitle(bump.pairs), stamp), tree, info.commit)
  return { commit, tree, stamp }
}

/** Everything but the branch: that the pull request exists, what it says, whether it is a draft, and its merge. */
async function applyPull(writer: Writer, before: Facts, remote: RemoteRepository): Promise<Facts> {
  const { pull: open } = remote.branch
  const facts = await (open ? editPull(writer, before, remote) : openPull(writer, before))
  const next = planMerge(facts)
  const isMerged =
    next === 'merge' && writer.mayWrite(`merge #${open?.number}`) && (await mergePull(writer.api, remote))
  if (isMerged || next === 'now') return { ...facts, nextPass: 'now' }
  return next === 'soon' || facts.isBumpWaiting ? { ...facts, nextPass: 'soon' } : facts
}

async function openPull({ api, mayWrite }: Writer, facts: Facts): Promise<Facts> {
  const { pull, info } = facts
  if (!pull || !mayWrite(`open a pull request from ${pull.branch}`)) return facts
  const { draft, draftSetFor } = planDraft(facts, pull)
  const content = { title: pullTitle(pull.pairs), body: pullBody(facts, pull, ''), draft }
  const created = await createPull(api, { ...content, head: pull.branch, base: info.branch })
  // Where GitHub refuses, the branch is still tested, and the issue names the setting.
  return created ? withPullRun({ ...facts, pull: { ...pull, ...created, draftSetFor } }) : facts
}

async function editPull({ api, mayWrite }: Writer, facts: Facts, { branch }: RemoteRepository): Promise<Facts> {
  const [{ pull }, { pull: open }] = [facts, branch]
  if (!pull || !open) return facts
  const wanted = planDraft(facts, pull)
  let { draft } = pull
  if (wanted.draft !== draft) {
    if (!mayWrite(`mark #${open.number} as ${wanted.draft ? 'a draft' : 'ready'}`)) return facts
    draft = (await setDraft(api, open.id, wanted.draft)) ?? draft
  }
  const before = open.body.replaceAll('\r\n', '\n')
  const [title, body] = [pullTitle(pull.pairs, open.title), pullBody(facts, pull, before)]
  if ((body !== before || title !== open.title) && mayWrite(`update #${open.number}`)) {
    await updatePull(api, open.number, { title, body })
  }
  return { ...facts, pull: { ...pull, ...wanted, draft } }
}

async function closePull(
  { api, mayWrite }: Writer,
  facts: Facts,
  remote: RemoteRepository,
  why: string,
): Promise<Facts> {
  const { name, pull: open } = remote.branch
  if (mayWrite(open ? `close #${open.number} and delete ${name}` : `delete ${name}`)) {
    // The marker names no host, so that this does not read as a person declining them.
    if (open)
      await updatePull(api, open.number, {
        state: 'closed',
        body: withSection(open.body, { format: 1, checks: [] }, why),
      })
    await deleteBranch(api, remote)
  }
  return { ...facts, pull: undefined }
}

async function applyRuns({ api, mayWrite, startRun }: Writer, facts: Facts): Promise<Facts> {
  const { workflow } = facts.contents
  let { checks } = facts
  for (const run of planRuns(facts)) {
    if (!mayWrite(`test ${run.branch} on dsh ${hostsOf(run.checks).join(', ')}`) || startRun?.(run) === false) continue
    if (!startRun && workflow) await dispatch(api, workflow.path, run.branch, { request: JSON.stringify(run.request) })
    checks = checks.started(run.checks, run.commit, facts.now)
  }
  return { ...facts, checks }
}

/** Finding the issue costs two requests, so it is read only here, when what it should say has changed. */
async function applyIssue({ api, mayWrite }: Writer, facts: Facts): Promise<Facts> {
  const wanted = wantedIssue(facts)
  const hash = hashOf(wanted?.text ?? '')
  if (!wanted || facts.issue?.hash === hash) return facts
  const found = await findIssue(api)
  const change = issueChange(wanted, found)
  if (change.action === 'create') {
    if (!mayWrite(`open an issue: ${change.title}`)) return facts
    return { ...facts, issue: { hash, open: await createIssue(api, change.title, change.body) } }
  }
  if (change.action === 'update' || change.action === 'close') {
    const { action, number, ...content } = change
    if (!mayWrite(`${action} #${number}`)) return facts
    await updateIssue(api, number, { ...content, state: action === 'close' ? 'closed' : 'open' })
  }
  const isOpen = found && (change.action === 'update' || change.action === 'keep')
  return { ...facts, issue: { hash, open: isOpen ? { number: found.number, url: found.url } : undefined } }
}
