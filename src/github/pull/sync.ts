// Makes the branch and the pull request match the decision. A crash between any two writes is mended by the next pass.
import { messageOf } from '../../system/errors.ts'
import { ignoring, isRefusal } from '../api/client.ts'
import { withSection } from '../api/markers.ts'
import type { OpenPull, Survey } from '../api/survey.ts'
import { hostsOf, pullWants } from '../repository/situation.ts'
import type { KnownPull, Proposal } from '../repository/state.ts'
import type { Session } from '../session.ts'
import { decideMove, editedPairs, hasPassed, mayAutomerge } from './decision.ts'
import { type Bump, chooseBump, type OwnCommit } from './proposal.ts'
import { pullBody, pullTitle } from './text.ts'

const NO_COMMIT = '0'.repeat(40)

/** `again`: what we wrote calls for another pass at once. `soon`: something that we wait for sends no webhook. */
export type FollowUp = 'again' | 'soon' | undefined

export async function syncPull(session: Session, survey: Survey): Promise<FollowUp> {
  const { pull, contents } = session
  if (pull?.edited) pull.pairs = editedPairs(session, pull)
  if (pull?.edited || contents.error) return tend(session, survey)
  const bump = await chooseBump(session)
  if (bump === 'waiting') return (await tend(session, survey)) ?? 'soon'

  const move = decideMove(session, survey.branch, bump?.proposal)
  if (!bump) {
    if (move !== 'nothing') await withdraw(session, survey, 'The default branch no longer needs this.')
    session.pull = undefined
    return undefined
  }
  if (move === 'commit') return commit(session, survey, bump)
  const { name, head } = survey.branch
  if (head?.stamp) session.pull = proposed(session, name, { ...head, stamp: head.stamp }, bump.proposal)
  return tend(session, survey)
}

function proposed(
  { pull }: Session,
  branch: string,
  { commit, tree, stamp }: OwnCommit,
  { pairs, edits, left }: Proposal,
): KnownPull {
  const summary = `## Edits\n\n${edits}${left && `\n\nLeft alone:\n\n${left}`}`
  return {
    draft: true,
    ...pull,
    branch,
    commit,
    tree,
    pairs,
    summary,
    chores: stamp.chores,
    lockfiles: stamp.lockfiles,
  }
}

async function commit(session: Session, survey: Survey, bump: Bump): Promise<FollowUp> {
  const { name, head, pull: open } = survey.branch
  if (!session.mayWrite(`commit a bump for dsh ${hostsOf(bump.proposal.pairs).join(', ')} to ${name}`)) return undefined
  const made = await bump.commit()
  if (!made) return (await tend(session, survey)) ?? 'soon'
  const pull = proposed(session, name, made, bump.proposal)
  // The push starts a run that takes its targets from the body, so the body goes first.
  if (open) await update(session, pull, open)
  try {
    if (head) await swapBranch(session, survey, pull.commit)
    else await session.api.rest('POST /git/refs', { ref: `refs/heads/${name}`, sha: pull.commit })
  } catch (error) {
    // Without the `workflows` permission, a branch cannot be moved across a change to a workflow.
    if (!head || !/workflows?[`'"]? (permission|scope)/.test(messageOf(error))) throw error
    await withdraw(session, survey, 'A workflow changed, so GitHub will not let this be rebuilt. Another follows.')
    session.pull = undefined
    return 'again'
  }
  session.pull = pull
  if (open) expectRun(session, pull)
  else await create(session, pull)
  return undefined
}

/** Moves or deletes the branch only if it is still where we saw it, so that a person's push in between survives. */
function swapBranch({ api }: Session, { id, branch }: Survey, afterOid: string): Promise<void> {
  const refUpdates = [{ name: `refs/heads/${branch.name}`, beforeOid: branch.head?.commit, afterOid, force: true }]
  return api.mutate('updateRefs', { repositoryId: id, refUpdates })
}

function expectRun({ runner, ledger, now }: Session, pull: KnownPull): void {
  if (runner?.followsPushes) for (const want of pullWants(pull)) ledger.ask(want, pull.commit, now)
}

async function create(session: Session, pull: KnownPull): Promise<void> {
  if (!session.mayWrite(`open a pull request from ${pull.branch}`)) return
  const isReady = hasPassed(session, pull)
  const post = (draft: boolean): Promise<{ number: number; html_url: string; draft: boolean }> =>
    session.api.rest('POST /pulls', {
      title: pullTitle(pull.pairs),
      body: pullBody(session, pull, ''),
      head: pull.branch,
      base: session.home.branch,
      draft,
    })
  const created = await post(!isReady).catch((error) => {
    if (isRefusal(error, 422) && /draft/i.test(messageOf(error))) return post(false)
    // The branch is still tested, and the issue names the setting.
    if (isRefusal(error, 403) && /not permitted to create/i.test(messageOf(error))) return undefined
    throw error
  })
  if (!created) return
  const settled = `${pull.tree} ${isReady}`
  Object.assign(pull, { number: created.number, url: created.html_url, draft: created.draft, settled })
  expectRun(session, pull)
}

async function update(session: Session, pull: KnownPull, open: OpenPull): Promise<void> {
  const { api, mayWrite } = session
  const isReady = hasPassed(session, pull)
  const settled = `${pull.tree} ${isReady}`
  // Once for each change, so that a person who flips the draft afterwards is not overruled.
  if (pull.settled !== settled && open.isDraft === isReady) {
    if (!mayWrite(`mark #${open.number} as ${isReady ? 'ready' : 'a draft'}`)) return
    const mutation = isReady ? 'markPullRequestReadyForReview' : 'convertPullRequestToDraft'
    await api
      .mutate(mutation, { pullRequestId: open.id })
      .then(() => Object.assign(pull, { draft: !isReady }), ignoring(422))
  }
  pull.settled = settled
  const before = open.body.replaceAll('\r\n', '\n')
  const body = pullBody(session, pull, before)
  const title = /^Support dsh \d/.test(open.title) && pull.pairs.length > 0 ? pullTitle(pull.pairs) : open.title
  if ((body !== before || title !== open.title) && mayWrite(`update #${open.number}`)) {
    await api.rest('PATCH /pulls/{pull_number}', { pull_number: open.number, title, body })
  }
}

/** Everything but the branch: the pull request's existence, text, readiness and merge. */
async function tend(session: Session, survey: Survey): Promise<FollowUp> {
  const { pull, home, api } = session
  const { pull: open, head } = survey.branch
  if (!pull) return undefined
  if (!open) return create(session, pull).then(() => undefined)
  await update(session, pull, open)
  if (pull.draft || !mayAutomerge(session, pull)) {
    // GitHub looks for conflicts only after it is first asked.
    return open.mergeable === 'UNKNOWN' && head?.stamp && head.stamp.parent !== home.commit ? 'soon' : undefined
  }
  if (open.isDraft) return 'again'
  // Anything else means a failing or unfinished check, or a review that the repository requires.
  if (!['CLEAN', 'HAS_HOOKS'].includes(open.mergeStateStatus)) return 'soon'
  if (!session.mayWrite(`merge #${open.number}`)) return undefined
  const merge = { pull_number: open.number, sha: pull.commit, merge_method: survey.mergeMethod }
  const merged = await api.rest('PUT /pulls/{pull_number}/merge', merge).catch(ignoring(403, 405, 409))
  return merged ? 'again' : undefined
}

async function withdraw(session: Session, survey: Survey, why: string): Promise<void> {
  const { name, pull: open } = survey.branch
  if (!session.mayWrite(open ? `close #${open.number} and delete ${name}` : `delete ${name}`)) return
  if (open) {
    // The marker names no host, so that this does not read as a person declining them.
    const body = withSection(open.body, { format: 1, checks: [] }, why)
    await session.api.rest('PATCH /pulls/{pull_number}', { pull_number: open.number, state: 'closed', body })
  }
  await swapBranch(session, survey, NO_COMMIT).catch(ignoring(403, 409, 422))
}
