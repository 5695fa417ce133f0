// What the pull request should claim, and what to do about it. Nothing here reads or writes.
import { evaluateGate } from '../../plugin/gate.ts'
import { sortVersions } from '../../registry/versions.ts'
import type { Result } from '../../report/schema.ts'
import type { Branch } from '../api/survey.ts'
import { hostsOf, pullWants, type Situation, uncoveredPairs } from '../repository/situation.ts'
import type { KnownPull, Pair, Proposal } from '../repository/state.ts'
import { pairKey } from '../runs/ledger.ts'

/** Hosts by plugin path, as `planBump` takes them. */
export interface Claims {
  targets: Record<string, string[]>
  broken: Record<string, string[]>
}

export type Move = 'nothing' | 'commit' | 'keep' | 'close' | 'delete-branch'

/** The heads, and the hosts that passed in the open pull request before their dist-tag moved on. */
function claimableHosts({ heads, declined, pull, ledger }: Situation): string[] {
  const passed = pull?.pairs.filter((pair) => ledger.trial('pull', pair).verdict?.result.verdict === 'compatible') ?? []
  return sortVersions([...heads, ...hostsOf(passed)]).filter((host) => !declined.includes(host))
}

/**
 * What to propose, best first: all that is not known to be broken. If that leaves nothing, the open draft
 * keeps its broken pairs, as the place to push the fix.
 */
export function claimOptions(situation: Situation): Claims[] {
  const { contents, ledger, pull } = situation
  const hosts = claimableHosts(situation)
  const uncovered = uncoveredPairs(contents, hosts)
  const inDraft = new Set(pull?.pairs.map(pairKey))
  const inLedger = ledger.trials.filter((trial) => ledger.isBroken(trial))
  const failed = Map.groupBy([...inLedger, ...situation.onceBroken], ({ path }) => path)

  function claims(isAllowed: (pair: Pair) => boolean): Claims[] {
    if (!uncovered.some(isAllowed)) return []
    const byPath = (pick: (path: string) => string[]): Record<string, string[]> =>
      Object.fromEntries(contents.plugins.map(({ path }) => [path, pick(path)]))
    const targets = byPath((path) => hosts.filter((host) => isAllowed({ path, host })))
    const broken = byPath((path) => hostsOf(failed.get(path) ?? []).filter((host) => !targets[path]?.includes(host)))
    return [{ targets, broken }]
  }
  const isHealthy = (pair: Pair): boolean => !ledger.isBroken(pair)
  const hasBrokenDraft = uncovered.some((pair) => !isHealthy(pair) && inDraft.has(pairKey(pair)))
  return [
    ...claims(isHealthy),
    ...(hasBrokenDraft ? claims((pair) => isHealthy(pair) || inDraft.has(pairKey(pair))) : []),
  ]
}

/** What a branch with a person's commits really claims: the pairs that it covers and the default branch does not. */
export function editedPairs(situation: Situation, pull: KnownPull): Pair[] {
  const hosts = sortVersions([...situation.heads, ...hostsOf(pull.pairs)])
  return uncoveredPairs(situation.contents, hosts).filter(({ path, host }) => {
    const declarations = pull.edited?.[path]
    return declarations && evaluateGate(declarations, host).covered
  })
}

/** `proposal` is absent when no bump is called for. */
export function decideMove({ home, ledger, pull }: Situation, branch: Branch, proposal: Proposal | undefined): Move {
  const stamp = branch.head?.stamp
  if (branch.pull && !stamp) return 'keep'
  if (!proposal) return branch.pull ? 'close' : stamp && !branch.declined ? 'delete-branch' : 'nothing'
  if (stamp?.edits !== proposal.fingerprint) return 'commit'
  if (stamp.parent === home.commit) return 'keep'
  if (!pull || branch.pull?.mergeable === 'CONFLICTING') return 'commit'
  // What has not passed gets its next try on the current default branch, which may hold the fix.
  const needsAnotherTry = pullWants({ ...pull, pairs: proposal.pairs }).some(
    (want) => !ledger.isPending(want) && ledger.answer(want)?.result?.verdict !== 'compatible',
  )
  return needsAnotherTry ? 'commit' : 'keep'
}

/** The head commit's results for all that it claims: its pairs, and the hosts that were declared before it. */
export function headResults({ contents, ledger }: Situation, pull: KnownPull): Result[] {
  const trials = ledger.trials.filter(({ copy }) => copy === 'pull')
  const proposed = new Set(pull.pairs.map(pairKey))
  const unclaimed = new Set(uncoveredPairs(contents, hostsOf(trials)).map(pairKey)).difference(proposed)
  return trials
    .filter((trial) => !unclaimed.has(pairKey(trial)))
    .flatMap((trial) => ledger.answer({ ...trial, subject: pull.tree })?.result ?? [])
}

export function hasPassed(situation: Situation, pull: KnownPull): boolean {
  // A declared host that fails on the default branch too is not this pull request's fault.
  const isOldFailure = ({ path = '.', dsh }: Result): boolean =>
    situation.ledger.trial('default', { path, host: dsh }).verdict?.result.verdict === 'broken'
  return (
    pull.pairs.length > 0 &&
    pullWants(pull).every((want) => situation.ledger.answer(want)?.result?.verdict === 'compatible') &&
    headResults(situation, pull).every((result) => result.verdict !== 'broken' || isOldFailure(result))
  )
}

/** A person's commit, a chore or a flaky pass each want a person's eyes. */
export function mayAutomerge(situation: Situation, pull: KnownPull): boolean {
  const isFlaky = headResults(situation, pull).some(({ findings }) => findings.some(({ code }) => code === 'flaky'))
  return (
    situation.contents.automerge && !pull.edited && pull.chores.length === 0 && !isFlaky && hasPassed(situation, pull)
  )
}
