// Decisions about the pull request: what it should cover, what happens to its branch, and whether it has passed.

import { isDeepStrictEqual } from 'node:util'
import { bumpStamp, hashOf, type Repair } from '../github/markers.ts'
import type { Pair } from '../github/request.ts'
import { evaluateGate } from '../plugin/gate.ts'
import { sortVersions } from '../registry/versions.ts'
import type { Result } from '../report/schema.ts'
import { among, MINUTE } from './checks.ts'
import {
  brokenPairs,
  type Facts,
  fileError,
  headResults,
  hostsOf,
  isDeclined,
  laggingPairs,
  pullChecks,
  uncoveredPairs,
} from './facts.ts'
import { awaitsRepair, repairOutcome, wantedRepair } from './repair.ts'
import type { BumpHosts, BumpPull, BumpSummary } from './state.ts'

/** Each try costs a commit and its lockfiles. */
const REFUSAL_PAUSE = 30 * MINUTE

export type BranchPlan =
  /** `leave`: the branch is a person's, or we cannot tell yet what it should hold. `wait`: GitHub refuses. */
  | { action: 'leave' | 'wait' | 'delete' | 'none'; bump?: undefined }
  /** `keep`: it holds this bump already. */
  | { action: 'keep'; bump: BumpSummary }
  | { action: 'commit'; bump: BumpSummary; repair?: Repair }

/**
 * What to propose, best first: all that is not known to be broken. If that leaves nothing, the open draft
 * keeps its broken pairs, as the place to push the fix.
 */
export function bumpOptions(facts: Facts): BumpHosts[] {
  const { contents, checks, heads, pull } = facts
  // A host that passed in the pull request stays there when its dist-tag moves on.
  const passed = pull?.pairs.filter((pair) => checks.verdict('pull', pair) === 'compatible') ?? []
  const hosts = sortVersions([...heads, ...hostsOf(passed)]).filter((host) => !isDeclined(facts, host))
  const pinHosts = facts.pinHosts.filter((host) => hosts.includes(host))
  const behind = [...uncoveredPairs(facts, hosts), ...laggingPairs(facts, pinHosts)]
  const failed = Map.groupBy(brokenPairs(facts), ({ path }) => path)

  function option(isAllowed: (pair: Pair) => boolean): BumpHosts {
    const byPath = (pick: (path: string) => string[]): Record<string, string[]> =>
      Object.fromEntries(contents.plugins.map(({ path }) => [path, pick(path)]))
    const targets = byPath((path) => hosts.filter((host) => isAllowed({ path, host })))
    const broken = byPath((path) => hostsOf(failed.get(path) ?? []).filter((host) => !targets[path]?.includes(host)))
    return { targets, broken, pinHosts }
  }
  const mayBeRepaired = awaitsRepair(facts)
  const isHealthy = (pair: Pair): boolean => !checks.isBroken(pair) || mayBeRepaired(pair)
  const isInDraft = among(pull?.pairs)
  const options = behind.some(isHealthy) ? [option(isHealthy)] : []
  const hasBrokenDraft = behind.some((pair) => !isHealthy(pair) && isInDraft(pair))
  return hasBrokenDraft ? [...options, option((pair) => isHealthy(pair) || isInDraft(pair))] : options
}

/** What a branch with a person's commits is for: the pairs that it covers and the default branch does not, and its pins. */
export function editedPairs(facts: Facts, { pairs, edited }: BumpPull): Pair[] {
  const uncovered = uncoveredPairs(facts, sortVersions([...facts.heads, ...hostsOf(pairs)]))
  return [...uncovered, ...laggingPairs(facts, hostsOf(pairs)).filter(among(pairs))].filter(({ path, host }) => {
    const declarations = edited?.[path]
    return declarations && evaluateGate(declarations, host).covered
  })
}

export function planBranch(facts: Facts): BranchPlan {
  const plan = wantedBranch(facts)
  const { refusedMove, retry, now } = facts
  const isRefused = refusedMove?.wanted === moveId(facts, plan) && now - refusedMove.at < REFUSAL_PAUSE
  return isRefused && !retry ? { action: 'wait' } : plan
}

/** Names a move of the branch, to tell whether it is one that was refused. */
export function moveId({ info }: Facts, plan: BranchPlan): string {
  return hashOf(plan.action === 'commit' ? [plan.bump.fingerprint, info.commit, plan.repair?.symbols] : plan.action)
}

function wantedBranch(facts: Facts): BranchPlan {
  const { remote, info, checks, pull, bumps, isBumpWaiting } = facts
  if (!remote || pull?.edited || isBumpWaiting || fileError(facts)) return { action: 'leave' }
  const { head, pull: open, isDeclined } = remote.branch
  const bump = bumps.find(({ pairs }) => pairs.length > 0)
  if (!bump) return { action: open || (head?.stamp && !isDeclined) ? 'delete' : 'none' }
  const repair = wantedRepair(facts, bump.pairs)
  const commit = { action: 'commit', bump, repair } as const
  if (!head?.stamp || head.stamp.edits !== bump.fingerprint || !head.stamp.repair !== !repair) return commit
  if (bumpStamp(head.stamp).parent === info.commit) return { action: 'keep', bump }
  if (!pull || open?.mergeable === 'CONFLICTING' || open?.mergeStateStatus === 'BEHIND') return commit
  // What has not passed gets its next try on the current default branch, which may hold the fix.
  const needsAnotherTry = pullChecks({ ...pull, pairs: bump.pairs }).some(
    (check) => !checks.isPending(check) && checks.runOf(check)?.result?.verdict !== 'compatible',
  )
  return needsAnotherTry || newFailures(facts, pull).length > 0 ? commit : { action: 'keep', bump }
}

/** A declared host that fails on the default branch too is not this pull request's fault. */
function newFailures(facts: Facts, pull: BumpPull): Result[] {
  const isInPull = among(pull.pairs)
  return headResults(facts, pull).filter(({ verdict, path = '.', dsh: host }) => {
    return (
      verdict === 'broken' && !isInPull({ path, host }) && facts.checks.verdict('default', { path, host }) !== 'broken'
    )
  })
}

export function hasPassed(facts: Facts, pull: BumpPull): boolean {
  return (
    pull.pairs.length > 0 &&
    pullChecks(pull).every((check) => facts.checks.runOf(check)?.result?.verdict === 'compatible') &&
    newFailures(facts, pull).length === 0 &&
    (repairOutcome(facts, pull)?.status ?? 'kept') === 'kept'
  )
}

/** We set it once for each tree and verdict, so that a person who changes it afterwards is not overruled. */
export function planDraft(facts: Facts, pull: BumpPull): Pick<BumpPull, 'draft' | 'draftSetFor'> {
  const draftSetFor = { tree: pull.tree, hasPassed: hasPassed(facts, pull) }
  const isSet = pull.number !== undefined && isDeepStrictEqual(pull.draftSetFor, draftSetFor)
  return { draft: isSet ? pull.draft : !draftSetFor.hasPassed, draftSetFor }
}
