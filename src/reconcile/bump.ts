// The bump of the default branch, with no checkout: planning it from GitHub's files, and making its commits.

import { posix } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import pLimit from 'p-limit'
import { LOCKFILES } from '../bump/install-files.ts'
import type { BumpPlan, BumpResult } from '../bump/model.ts'
import { planBump } from '../bump/plan.ts'
import { type CommitIds, createCommit, type TreeFiles } from '../github/git.ts'
import { bumpStamp, hashOf, type Repair, type Stamp, stampedMessage } from '../github/markers.ts'
import type { Pair } from '../github/request.ts'
import type { Files } from '../plugin/files.ts'
import { loadRepository } from '../plugin/repository.ts'
import type { Registry } from '../registry/registry.ts'
import { ignoreBadInput } from '../system/errors.ts'
import { describeBump } from './bump-text.ts'
import { HOUR } from './checks.ts'
import { asInputError } from './contents.ts'
import type { Facts } from './facts.ts'
import { bumpOptions } from './pull.ts'
import { pullTitle } from './pull-text.ts'
import type { ReconcileInput } from './read.ts'
import type { BumpHosts, BumpSummary } from './state.ts'

/** For this long after a release, a registry that keeps a lockfile from being made is waited for. */
const MAX_OUTAGE = HOUR
/** Only two package managers run at once. The bot's other jobs wait here, before their lockfiles take any memory. */
const lockfileTurn = pLimit(6)

export interface OwnCommit extends CommitIds {
  stamp: Stamp
}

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
export async function commitBump(
  input: ReconcileInput,
  facts: Facts,
  bump: BumpSummary,
): Promise<OwnCommit | undefined> {
  const { info, remote, releases, now } = facts
  const { commit: head = '', stamp: top } = remote?.branch.head ?? {}
  const known = top && bumpStamp(top)
  // Only the repair on top of it changes.
  if (known?.parent === info.commit && known.edits === bump.fingerprint) {
    return { commit: top?.repair ? top.parent : head, tree: known.tree, stamp: known }
  }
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

/** The report gives only the names, and the edits are made here. With nothing to edit, the bump stays the head. */
export async function commitRepair({ api }: ReconcileInput, bump: OwnCommit, asked: Repair): Promise<OwnCommit> {
  const { repairEdits } = await import('../repair/edits.ts')
  const original = api.files(bump.tree)
  const edited = new Map<string, string>()
  const files: Files = { ...original, read: async (path) => edited.get(path) ?? original.read(path) }
  const symbols: Repair['symbols'] = []
  for (const plugin of (await loadRepository(original)).plugins) {
    const own = asked.symbols.filter(({ path }) => path === plugin.path)
    // Whatever in the plugin's code stops the edit, the bump and the issue must still follow.
    const made = own.length > 0 ? await repairEdits(files, plugin, own).catch(() => undefined) : undefined
    if (!made?.changes.length) continue
    for (const { path, after } of made.changes) edited.set(path, after)
    symbols.push(...own.filter(({ symbol }) => made.repaired.includes(symbol)))
  }
  await original.confirmReads()
  const tree = symbols.length > 0 ? await original.write(edited).catch(ignoreBadInput) : undefined
  if (!tree) return bump
  const repair = { symbols, before: asked.before, bump: { tree: bump.tree, parent: bump.stamp.parent } }
  const stamp = { ...bump.stamp, tree, parent: bump.commit, repair }
  const message = stampedMessage(
    `Use the ${symbols.length === 1 ? 'successor' : 'successors'} of what dsh has removed`,
    stamp,
  )
  return { commit: await createCommit(api, message, tree, bump.commit), tree, stamp }
}
