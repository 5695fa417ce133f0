import { withSection } from '../github/markers.ts'
import { createPull, mergePull, moveBranch, setDraft, updatePull } from '../github/pulls.ts'
import type { BumpBranch, RemoteRepository } from '../github/repository.ts'
import { paragraphs } from '../render/markdown.ts'
import { InputError } from '../system/errors.ts'
import { commitBump, commitRepair } from './bump.ts'
import { asInputError } from './contents.ts'
import { brokenMarker, type Facts, hostsOf } from './facts.ts'
import { planMerge } from './merge.ts'
import { type BranchPlan, moveId, planBranch, planDraft } from './pull.ts'
import { pullBody, pullTitle } from './pull-text.ts'
import type { ReconcileInput } from './read.ts'
import { withRepairHistory } from './repair.ts'
import { withPullRun } from './runs.ts'
import type { BumpSummary } from './state.ts'

/** Facts that were read from GitHub in this pass, as every write to the pull request needs. */
type FreshFacts = Facts & { remote: RemoteRepository }

type CommitPlan = BranchPlan & { action: 'commit' }

export async function applyBranch(input: ReconcileInput, before: FreshFacts): Promise<Facts> {
  const plan = planBranch(before)
  const { action, bump } = plan
  if (action === 'commit') return applyBump(input, before, plan)
  if (action === 'leave' || action === 'wait') return applyPull(input, before)
  const facts = { ...before, refusedMove: undefined }
  if (action === 'delete') return closePull(input, facts, plan, 'The default branch no longer needs this.')
  return bump ? applyPull(input, withBump(facts, facts.remote.branch.head, bump)) : { ...facts, pull: undefined }
}

function withBump(
  facts: FreshFacts,
  head: BumpBranch['head'],
  { pairs, edits, left, notes, ending }: BumpSummary,
): FreshFacts {
  const summary = paragraphs(
    '## Edits',
    edits,
    notes && `Only you can change these:\n\n${notes}`,
    left && `Left alone:\n\n${left}`,
  )
  const branch = facts.remote.branch.name
  return { ...facts, pull: head && { draft: true, ...facts.pull, ...head, branch, pairs, summary, ending } }
}

function withRefusal(facts: FreshFacts, plan: BranchPlan, refusal: string): FreshFacts {
  const { name: branch, head } = facts.remote.branch
  const move = { branch, commit: head?.commit, wanted: moveId(facts, plan), hosts: hostsOf(plan.bump?.pairs ?? []) }
  return { ...facts, refusedMove: { ...move, refusal, at: facts.now } }
}

async function applyBump(input: ReconcileInput, facts: FreshFacts, plan: CommitPlan): Promise<Facts> {
  const { bump, repair } = plan
  const { name, head: before } = facts.remote.branch
  const what = `a bump${repair ? ' and a repair' : ''} for dsh ${hostsOf(bump.pairs).join(', ')}`
  if (!input.mayWrite(`commit ${what} to ${name}`)) return facts
  const bumped = await commitBump(input, facts, bump).catch(asInputError)
  if (bumped instanceof InputError) {
    return applyPull(input, { ...facts, bumps: facts.bumps.with(-1, { ...bump, error: bumped.message }) })
  }
  if (!bumped) return applyPull(input, { ...facts, isBumpWaiting: true })
  const head = repair ? await commitRepair(input, bumped, repair) : bumped
  const known = { ...withRepairHistory(facts, repair, head.stamp), remote: facts.remote, refusedMove: undefined }
  const moved = withBump(known, head, bump)
  const pushed = head.commit === before?.commit ? moved : await push(input, facts, plan, moved, head.commit)
  // What stayed in the pull request for a repair may now have to leave it.
  return !head.stamp.repair && (repair || before?.stamp?.repair) ? { ...pushed, nextPass: 'now' } : pushed
}

/** `moved` are the facts as they will be, with `commit` as the head. */
async function push(
  input: ReconcileInput,
  facts: FreshFacts,
  plan: CommitPlan,
  moved: FreshFacts,
  commit: string,
): Promise<Facts> {
  const open = facts.remote.branch.pull
  // The push starts a run that takes its targets from the body, so the body goes first, unless we expect a refusal.
  const edited = open && !facts.refusedMove ? await editPull(input, moved) : undefined
  const { outcome, refusal } = await moveBranch(input.api, facts.remote, commit)
  if (outcome === 'moved') return edited ? withPullRun(edited) : (open ? editPull : openPull)(input, moved)
  if (refusal && (await isRefusedForWorkflows(input, facts, refusal))) {
    const why = 'A workflow changed, so GitHub will not let this be rebuilt. Another follows.'
    return { ...(await closePull(input, facts, plan, why)), nextPass: 'now' }
  }
  // The next pass takes back what the title, the body and the draft state have claimed.
  const pull = edited && facts.pull ? { ...facts.pull, draftSetFor: undefined } : facts.pull
  return { ...(refusal ? withRefusal(facts, plan, refusal) : facts), pull, nextPass: 'now' }
}

/** A move across a change to a workflow needs the `workflows` permission. GitHub may say no more than "forbidden". */
async function isRefusedForWorkflows({ api }: ReconcileInput, facts: FreshFacts, refusal: string): Promise<boolean> {
  const { head } = facts.remote.branch
  if (!head || /rule violation|protected/i.test(refusal)) return false
  const workflowsIn = (tree: string): Promise<string> => api.files(tree).fingerprint('.github/workflows')
  return (await workflowsIn(head.tree)) !== (await workflowsIn(facts.info.tree))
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
  const [title, body] = [pullTitle(facts, pull.pairs), pullBody(facts, pull, '')]
  const created = await createPull(api, { title, body, draft, head: pull.branch, base: info.branch })
  // Where GitHub refuses, the branch is still tested, and the issue names the setting.
  if (typeof created === 'string') return { ...facts, pull: { ...pull, refusal: created } }
  return withPullRun({ ...facts, pull: { ...pull, ...created, draftSetFor, refusal: undefined } })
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
  const [title, body] = [pullTitle(facts, pull.pairs, open.title), pullBody(facts, pull, before)]
  const isChanged = body !== before || title !== open.title
  if (isChanged && mayWrite(`update #${open.number}`)) await updatePull(api, open.number, { title, body })
  return { ...facts, pull: { ...pull, ...wanted, draft } }
}

async function closePull(input: ReconcileInput, facts: FreshFacts, plan: BranchPlan, why: string): Promise<Facts> {
  const { name, pull: open } = facts.remote.branch
  const closed = { ...facts, pull: undefined }
  if (!input.mayWrite(open ? `close #${open.number} and delete ${name}` : `delete ${name}`)) return closed
  // The marker asks for no host, so that this does not read as a person declining them.
  const body = withSection(open?.body ?? '', { format: 1, checks: [], broken: brokenMarker(facts) }, why)
  if (open) await updatePull(input.api, open.number, { state: 'closed', body })
  const { refusal } = await moveBranch(input.api, facts.remote)
  return refusal ? withRefusal(closed, plan, refusal) : closed
}
