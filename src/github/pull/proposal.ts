// Turns claims into edits of the default branch, and edits into one commit.
import type { BumpPlan } from '../../bump/model.ts'
import { planBump } from '../../bump/plan.ts'
import { loadRepository } from '../../plugin/repository.ts'
import { hashOf, type Stamp, stampedMessage } from '../api/markers.ts'
import type { Pair, Proposal, Revision } from '../repository/state.ts'
import { HOUR } from '../runs/ledger.ts'
import type { Session } from '../session.ts'
import { type Claims, claimOptions } from './decision.ts'
import { editsText, leftText, pullTitle } from './text.ts'

export interface OwnCommit extends Revision {
  stamp: Stamp
}

export interface Bump {
  proposal: Proposal
  /** Undefined when the registry keeps the lockfile from being made, and that is worth waiting out. */
  commit(): Promise<OwnCommit | undefined>
}

/** `waiting`: a package that the repository names has not been published for the host yet, or cannot be seen. */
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
      if (plan.waitingFor.length > 0 || plan.registryError) return 'waiting'
      proposal = proposalOf(key, plan)
    }
    state.proposals.push(proposal)
    if (proposal.pairs.length === 0) continue
    return { proposal, commit: async () => commitPlan(session, proposal, plan ?? (await planFor(session, claims))) }
  }
  return undefined
}

async function planFor({ files, registry, now }: Session, claims: Claims): Promise<BumpPlan> {
  return planBump({ repository: await loadRepository(await files()), ...claims, registry, now: new Date(now) })
}

function fingerprintOf({ changes }: BumpPlan): string {
  return hashOf(changes.map(({ path, after }) => [path, after]).sort())
}

function proposalOf(key: string, plan: BumpPlan): Proposal {
  const pairs = (wanted: string): Pair[] =>
    plan.results.filter(({ outcome }) => outcome === wanted).map(({ path, dsh }) => ({ path, host: dsh }))
  return {
    key,
    pairs: pairs('bumped'),
    unfixed: pairs('cannot-fix'),
    fingerprint: fingerprintOf(plan),
    edits: editsText(plan),
    left: leftText(plan),
  }
}

async function commitPlan(session: Session, proposal: Proposal, plan: BumpPlan): Promise<OwnCommit | undefined> {
  const { api, home, registry, state, now } = session
  const files = await session.files()
  const { updateLockfiles } = await import('../../bump/lockfile/update.ts')
  const { changes, left, registryError } = await updateLockfiles(plan, files, registry, new Date(now))
  // After an hour it is no outage, and the pull request opens with the command to run.
  if (registryError && state.releases.some(({ since }) => now - since < HOUR)) return undefined
  const tree = await files.write(new Map(changes.map(({ path, after }) => [path, after])))
  const planned = new Map(plan.changes.map(({ path, after }) => [path, after]))
  const stamp: Stamp = {
    format: 1,
    tree,
    parent: home.commit,
    base: home.tree,
    edits: fingerprintOf(plan),
    chores: left.filter(({ reason }) => reason === 'lockfile').map(({ message }) => message),
    lockfiles: changes.filter(({ path, after }) => planned.get(path) !== after).map(({ path }) => path),
  }
  // GitHub signs the commit only when we name no author.
  const { sha } = await api.rest<{ sha: string }>('POST /git/commits', {
    message: stampedMessage(pullTitle(proposal.pairs), stamp),
    tree,
    parents: [home.commit],
  })
  return { commit: sha, tree, stamp }
}
