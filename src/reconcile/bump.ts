// The bump of the default branch, with no checkout: planning it from GitHub's files, and making its commit.
import { posix } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import pLimit from 'p-limit'
import { LOCKFILES } from '../bump/install-files.ts'
import type { BumpPlan, BumpResult } from '../bump/model.ts'
import { planBump } from '../bump/plan.ts'
import { createCommit, type TreeFiles } from '../github/git.ts'
import { hashOf, type Stamp, stampedMessage } from '../github/markers.ts'
import type { BumpBranch } from '../github/repository.ts'
import type { Pair } from '../github/request.ts'
import { loadRepository } from '../plugin/repository.ts'
import type { Registry } from '../registry/registry.ts'
import { HOUR } from './checks.ts'
import { asInputError } from './contents.ts'
import type { Facts } from './facts.ts'
import { bumpOptions } from './pull.ts'
import { describeBump, pullTitle } from './pull-text.ts'
import type { ReconcileInput } from './read.ts'
import type { BumpHosts, BumpSummary } from './state.ts'

/** For this long after a release, a registry that keeps a lockfile from being made is waited for. */
const MAX_OUTAGE = HOUR
/** Only two package managers run at once. The bot's other jobs wait here, before their lockfiles take any memory. */
const lockfileTurn = pLimit(6)

async function makePlan({ api, registry }: ReconcileInput, { info, now }: Facts, hosts: BumpHosts): Promise<BumpPlan> {
  const files = api.files(info.tree)
  const plan = await planBump({ repository: await loadRepository(files), ...hosts, registry, now: new Date(now) })
  await files.confirmReads()
  return plan
}

function fingerprintOf({ changes }: BumpPlan): string {
  return hashOf(changes.map(({ path, after }) => [path, after]).sort())
}

function summarize(hosts: BumpHosts, plan: BumpPlan): BumpSummary {
  const pairsThat = (isWanted: (result: BumpResult) => unknown): Pair[] =>
    plan.results.filter(isWanted).map(({ path, dsh }) => ({ path, host: dsh }))
  const pairs = pairsThat(({ outcome, pinsMoved }) => outcome === 'bumped' || (outcome === 'covered' && pinsMoved))
  const unfixed = pairsThat(({ outcome }) => outcome === 'cannot-fix')
  return { hosts, pairs, unfixed, fingerprint: fingerprintOf(plan), ...describeBump(plan) }
}

/** Plans each option in turn, until one covers something. */
export async function readBumps(input: ReconcileInput, facts: Facts): Promise<Facts> {
  const bumps: BumpSummary[] = []
  for (const hosts of bumpOptions(facts)) {
    let bump = facts.bumps.find((earlier) => isDeepStrictEqual(earlier.hosts, hosts))
    let plan: BumpPlan | undefined
    try {
      if (!bump) {
        plan = await makePlan(input, facts, hosts)
        if (plan.waitingFor.length > 0 || plan.registryError) return { ...facts, bumps, isBumpWaiting: true }
        bump = summarize(hosts, plan)
      }
    } catch (error) {
      bump = { hosts, pairs: [], unfixed: [], error: asInputError(error).message }
    }
    bumps.push(bump)
    if (bump.pairs.length > 0 || bump.error) return { ...facts, bumps, plan }
  }
  return { ...facts, bumps }
}

async function withLockfiles(plan: BumpPlan, files: TreeFiles, registry: Registry, now: Date): Promise<BumpPlan> {
  const { updateLockfiles } = await import('../bump/lockfile/update.ts')
  const hasLockfile = (await files.list('.')).some((path) => LOCKFILES.includes(posix.basename(path)))
  const update = (): Promise<BumpPlan> => updateLockfiles(plan, files, registry, now)
  const updated = await (hasLockfile ? lockfileTurn(update) : update())
  await files.confirmReads()
  return updated
}

/** Undefined while we wait for the registry. After that, the pull request opens with the command to run. */
export async function commitBump(input: ReconcileInput, facts: Facts, bump: BumpSummary): Promise<BumpBranch['head']> {
  const { info, releases, now } = facts
  const plan = facts.plan ?? (await makePlan(input, facts, bump.hosts))
  const files = input.api.files(info.tree)
  const { changes, left, registryError } = await withLockfiles(plan, files, input.registry, new Date(now))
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
  const commit = await createCommit(input.api, stampedMessage(pullTitle(facts, bump.pairs), stamp), tree, info.commit)
  return { commit, tree, stamp }
}
