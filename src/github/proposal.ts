// Turns claims into edits of the default branch, and edits into one commit.
import type { BumpPlan } from '../bump/model.ts'
import { planBump } from '../bump/plan.ts'
import { RegistryError } from '../errors.ts'
import { loadRepository } from '../plugin/repository.ts'
import { hashOf, type Stamp, stampedMessage } from './markers.ts'
import { type Claims, claimOptions } from './pull-decision.ts'
import { editsText, leftText, pullTitle } from './pull-text.ts'
import type { Session } from './session.ts'
import type { Pair, Proposal, Revision } from './state.ts'

export interface Bump {
  proposal: Proposal
  commit(): Promise<Revision & { stamp: Stamp }>
}

/** `waiting`: a package that the repository names has not been published for the host yet. */
export async function chooseBump(session: Session): Promise<Bump | 'waiting' | undefined> {
  const { state, home } = session
  const remembered = state.proposals
  state.proposals = []
  for (const claims of claimOptions(session)) {
    const key = hashOf([home.tree, claims])
    let proposal = remembered.find((earlier) => earlier.key === key)
    let plan: BumpPlan | undefined
    if (!proposal) {
      plan = await planFor(session, claims)
      if (plan.waitingFor.length > 0) return 'waiting'
      proposal = proposalOf(key, plan)
    }
    state.proposals.push(proposal)
    if (proposal.pairs.length === 0) continue
    return { proposal, commit: async () => commitPlan(session, proposal, plan ?? (await planFor(session, claims))) }
  }
  return undefined
}

async function planFor({ files, registry, now }: Session, claims: Claims): Promise<BumpPlan> {
  const plan = await planBump({
    repository: await loadRepository(await files()),
    ...claims,
    registry,
    now: new Date(now),
  })
  if (plan.registryError) throw new RegistryError(plan.registryError)
  return plan
}

function proposalOf(key: string, plan: BumpPlan): Proposal {
  const pairs = (wanted: string): Pair[] =>
    plan.results.filter(({ outcome }) => outcome === wanted).map(({ path, dsh }) => ({ path, host: dsh }))
  return {
    key,
    pairs: pairs('bumped'),
    unfixed: pairs('cannot-fix'),
    fingerprint: hashOf(plan.changes.map(({ path, after }) => [path, after]).sort()),
    edits: editsText(plan),
    left: leftText(plan),
  }
}

async function commitPlan(session: Session, proposal: Proposal, plan: BumpPlan): ReturnType<Bump['commit']> {
  const { api, home, registry, now } = session
  const files = await session.files()
  const { updateLockfiles } = await import('../bump/lockfile/update.ts')
  const { changes, left } = await updateLockfiles(plan, files, registry, new Date(now))
  const tree = await files.write(new Map(changes.map(({ path, after }) => [path, after])))
  const chores = left.filter(({ reason }) => reason === 'lockfile').map(({ message }) => message)
  const stamp: Stamp = { format: 1, tree, parent: home.commit, base: home.tree, edits: proposal.fingerprint, chores }
  // GitHub signs the commit only when we name no author.
  const { sha } = await api.rest<{ sha: string }>('POST /git/commits', {
    message: stampedMessage(pullTitle(proposal.pairs), stamp),
    tree,
    parents: [home.commit],
  })
  return { commit: sha, tree, stamp }
}
