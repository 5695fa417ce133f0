// Decisions about the repair: a commit of ours on top of the bump, which stays only if the next check shows that it helps.

import { bumpStamp, hashOf, type Repair, type Stamp } from '../github/markers.ts'
import type { Pair } from '../github/request.ts'
import { isCut } from '../github/sealed-report.ts'
import { findingKeys } from '../report/findings.ts'
import type { Result } from '../report/schema.ts'
import { among, type Check, CheckHistory } from './checks.ts'
import { type Facts, headChecks, headResults, hostsOf } from './facts.ts'
import type { BumpPull } from './state.ts'

/** These bound the commit message and the marker. A finding that is left out counts as new. */
const MAX_SYMBOLS = 200
const MAX_FINDINGS = 2000
const MAX_TRIED = 200
const MAX_INCONCLUSIVE_TRIES = 3

/** `failed` names the repaired plugins that are to blame. */
type RepairOutcome = { status: 'pending' | 'kept'; failed?: undefined } | { status: 'failed'; failed: string[] }

function shortHash(...values: unknown[]): string {
  return hashOf(values).slice(0, 8)
}

/** Whether the plugin's repair has been tried on this bump, in vain. */
export function isTried({ stamp, triedRepairs = [] }: BumpPull, path: string): boolean {
  return stamp !== undefined && triedRepairs.includes(shortHash(bumpStamp(stamp).tree, path))
}

/** Hashed, since they are stored in the pull request. */
function storedKeys(result: Result): string[] {
  return findingKeys(result).map((key) => shortHash(key))
}

function successorsIn(result: Result | undefined): Repair['symbols'] {
  const { path = '.', findings = [] } = result ?? {}
  return findings.flatMap(({ symbol, successor }) => (symbol && successor ? { path, symbol, successor } : []))
}

/** Each check of the head commit has passed or failed. */
function isDecided(facts: Facts, pull: BumpPull): boolean {
  return headChecks(facts, pull).every((check) => facts.checks.of('pull', check).conclusive?.revision === pull.tree)
}

/** Undefined when the head commit is no repair. */
export function repairOutcome(facts: Facts, pull: BumpPull): RepairOutcome | undefined {
  const repair = pull.stamp?.repair
  if (!repair) return undefined
  const repaired = Map.groupBy(repair.symbols, ({ path }) => path)
  const known = new Set(repair.before.findings)
  function isAgainst(result: Result): boolean {
    const symbols = repaired.get(result.path ?? '.')?.map(({ symbol }) => symbol) ?? []
    const remains = result.findings.some(({ symbol }) => symbol && (symbols.includes(symbol) || isCut(symbol)))
    return result.verdict !== 'inconclusive' && (remains || storedKeys(result).some((key) => !known.has(key)))
  }
  const paths = [...repaired.keys()]
  const against = headResults(facts, pull).flatMap((result) => (isAgainst(result) ? (result.path ?? '.') : []))
  // Harm to a plugin that we did not edit may come from any of the edits.
  const isAllToBlame = against.some((path) => !repaired.has(path))
  const failed = paths.filter((path) => isAllToBlame || against.includes(path) || isTried(pull, path))
  return failed.length > 0 ? { status: 'failed', failed } : { status: isDecided(facts, pull) ? 'kept' : 'pending' }
}

/** What the branch should have on top of a bump of these pairs: the repair that it has, or one for what its check found. */
export function wantedRepair(facts: Facts, pairs: Pair[]): Repair | undefined {
  const { pull, contents } = facts
  if (!pull?.stamp || !contents.repairs || repairOutcome(facts, pull)?.failed) return undefined
  const { symbols, before } = pull.stamp.repair ?? proposedRepair(facts, pull, pairs)
  const paths = new Set(pairs.map(({ path }) => path))
  const own = symbols.filter(({ path }) => paths.has(path))
  return own.length > 0 ? { symbols: own, before } : undefined
}

function proposedRepair(facts: Facts, pull: BumpPull, pairs: Pair[]): Repair {
  const results = isDecided(facts, pull) ? headResults(facts, pull) : []
  // Oldest host first, so that the newest one's successor wins.
  const found = hostsOf(pairs)
    .flatMap((host) => results.filter(({ dsh }) => dsh === host).flatMap(successorsIn))
    .filter(({ path }) => !isTried(pull, path))
  const symbols = [...new Map(found.map((one) => [`${one.path} ${one.symbol}`, one])).values()].slice(0, MAX_SYMBOLS)
  const findings = symbols.length > 0 ? results.flatMap(storedKeys).slice(0, MAX_FINDINGS) : []
  return { symbols, before: { tree: pull.tree, findings } }
}

/** Tells whether a broken pair stays in the pull request, because a repair may still mend it. */
export function awaitsRepair(facts: Facts): (pair: Pair) => boolean {
  const { pull, contents, checks } = facts
  if (!pull?.stamp || !contents.repairs) return () => false
  const isInPull = among(pull.pairs)
  const outcome = repairOutcome(facts, pull)
  if (outcome) return (pair) => outcome.status !== 'kept' && isInPull(pair)
  // A check that cannot tell may take days, and must not hold the healthy plugins back.
  const triesOf = (check: Check): number => checks.of('pull', check).inconclusive?.tries ?? 0
  if (headChecks(facts, pull).some((check) => triesOf(check) > MAX_INCONCLUSIVE_TRIES)) return () => false
  return (pair) => {
    const last = checks.of('pull', pair).conclusive ?? checks.of('default', pair).conclusive
    return isInPull(pair) && !isTried(pull, pair.path) && successorsIn(last?.result).length > 0
  }
}

/** What to remember when the branch gets the commit with the stamp `made`, for which `asked` was the wanted repair. */
export function withRepairHistory(facts: Facts, asked: Repair | undefined, made: Stamp): Facts {
  const { pull, checks } = facts
  if (!pull?.stamp) return facts
  const { repair } = pull.stamp
  /** Beside the findings of another tree, a repair may only seem to fail. It is then tried once more. */
  function tried(paths: string[], { before }: Repair, stamp: Stamp): string[] | undefined {
    const added = before.tree === bumpStamp(stamp).tree ? paths.map((path) => shortHash(before.tree, path)) : []
    return added.length > 0
      ? [...new Set([...(pull?.triedRepairs ?? []), ...added])].slice(-MAX_TRIED)
      : pull?.triedRepairs
  }
  const { own = [], others = [] } = Object.groupBy(checks.records, ({ copy }) => (copy === 'pull' ? 'own' : 'others'))
  const failed = repairOutcome(facts, pull)?.failed
  if (repair && failed) {
    const restored = new CheckHistory([...others, ...(pull.beforeRepair ?? [])])
    return {
      ...facts,
      checks: restored,
      pull: { ...pull, triedRepairs: tried(failed, repair, pull.stamp), beforeRepair: undefined },
    }
  }
  const edited = new Set(made.repair?.symbols.map(({ path }) => path))
  const unedited = asked?.symbols.flatMap(({ path }) => (edited.has(path) ? [] : path)) ?? []
  const beforeRepair = made.repair && (repair ? pull.beforeRepair : own.map(({ pending, ...record }) => record))
  return {
    ...facts,
    pull: { ...pull, triedRepairs: asked ? tried(unedited, asked, made) : pull.triedRepairs, beforeRepair },
  }
}
