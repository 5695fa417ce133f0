// Decisions about runs: what a finished one counts for, which to start, and when to look again.

import { folderChecks, npmChecks, type RunRequest, requestForPull } from '../github/request.ts'
import type { WorkflowRun } from '../github/runs.ts'
import { evaluateGate } from '../plugin/gate.ts'
import { writtenHosts } from '../plugin/hosts.ts'
import { type Result, WORST_FIRST } from '../report/schema.ts'
import {
  among,
  type Check,
  CheckHistory,
  type CheckRecord,
  GRACE_PERIOD,
  HOUR,
  MINUTE,
  withRun,
  works,
} from './checks.ts'
import {
  brokenPairs,
  type Facts,
  failedDeclaredPairs,
  fileError,
  hostsOf,
  pullChecks,
  testedHosts,
  uncoveredPairs,
  wantedChecks,
} from './facts.ts'
import type { BumpPull, PluginInfo } from './state.ts'
import { DIGEST_DEADLINE } from './status.ts'

/** A run that has sent no webhook by now is looked for. */
export const RUN_POLL = 10 * MINUTE
const MAX_RUN_TIME = 2 * HOUR
const MAX_CLOCK_SKEW = MINUTE
const SHORT_POLL = 5 * MINUTE
const PUBLISH_POLL = 15 * MINUTE
/** In case the webhook for a closed or merged pull request was lost. */
const PULL_POLL = 6 * HOUR

export interface ReportedRun extends Omit<WorkflowRun, 'id' | 'attempt'> {
  /** Absent when the run holds no whole report. */
  results?: Result[]
}

export interface PlannedRun {
  /** The default branch's run also tests npm's copies. */
  of: 'default' | 'pull'
  branch: string
  commit: string
  request: RunRequest
  checks: Check[]
}

/** For the bot, a push to the open pull request starts its run with no dispatch. */
export function withPullRun(facts: Facts): Facts {
  const { testedBy, pull, checks, now } = facts
  if (testedBy !== 'bot' || !pull?.number) return facts
  return { ...facts, checks: checks.started(pullChecks(pull), pull.commit, now) }
}

/** `formerPull` is the pull request as we last saw it. What broke on it may be the reason for the new head. */
export function recordRuns(facts: Facts, runs: ReportedRun[], formerPull?: BumpPull): CheckHistory {
  const { pull, info, remote, now } = facts
  const base = remote?.branch.head?.stamp?.base ?? info.tree
  let { checks } = facts
  function giveUp(isLost: (pending: { commit: string; at: number }) => boolean, runUrl?: string): CheckHistory {
    const lost = checks.records.flatMap(({ pending, ...record }) =>
      pending && isLost(pending) ? withRun(record, { revision: pending.revision, at: now, runUrl }, now) : [],
    )
    return checks.with(lost)
  }
  const { finished = [], running = [] } = Object.groupBy(runs, (run) => (run.isFinished ? 'finished' : 'running'))
  for (const { commit, url, startedAt, results } of finished.toSorted((a, b) => a.startedAt - b.startedAt)) {
    const then = { ...facts, checks, pull: commit === pull?.commit ? pull : formerPull }
    const records = acceptedResults(then, commit, results ?? []).map(({ copy, revision, result, ...pair }) =>
      withRun(checks.of(copy, pair), { revision, result, runUrl: url, commit, at: startedAt, base }, now),
    )
    checks = results
      ? checks.with(records)
      : giveUp((pending) => pending.commit === commit && startedAt >= pending.at - MAX_CLOCK_SKEW, url)
  }
  const isRunning = (commit: string): boolean => running.some((run) => run.commit === commit)
  return giveUp(({ commit, at }) => now - at >= (isRunning(commit) ? MAX_RUN_TIME : RUN_POLL))
}

/** The results that a run of this commit counts for. */
function acceptedResults(facts: Facts, commit: string, results: Result[]): (Check & { result: Result })[] {
  const plugins = Map.groupBy(facts.contents.plugins, ({ name }) => name)
  const byCheck = Map.groupBy(results, ({ plugin, path, version, dsh }) =>
    JSON.stringify([plugin, path ?? [version], dsh]),
  )
  return [...byCheck.values()].flatMap((matrix) => {
    const result = matrix.reduce(worseOf)
    const plugin = plugins.get(result.plugin)?.find(({ path }) => (result.path ?? path) === path)
    const check = plugin && checkOf(facts, commit, plugin, result)
    return check ? { ...check, result } : []
  })
}

/** Of two results of a matrix, the worse. With the same verdict, the findings of both count. */
function worseOf(a: Result, b: Result): Result {
  if (a.verdict !== b.verdict) return WORST_FIRST.indexOf(a.verdict) < WORST_FIRST.indexOf(b.verdict) ? a : b
  const findings = new Map([...a.findings, ...b.findings].map((one) => [JSON.stringify({ ...one, log: '' }), one]))
  return { ...a, findings: [...findings.values()] }
}

function checkOf(facts: Facts, commit: string, plugin: PluginInfo, result: Result): Check | undefined {
  const { info, pull, checks, heads } = facts
  const pair = { path: plugin.path, host: result.dsh }
  const isOfCheckout = result.path !== undefined
  if (isOfCheckout && commit === pull?.commit) {
    const hosts = [...heads, ...hostsOf(pull.pairs), ...writtenHosts(plugin.declarations)]
    return hosts.includes(pair.host) ? { ...pair, copy: 'pull', revision: pull.tree } : undefined
  }
  const hosts = [...testedHosts(facts), ...(isOfCheckout ? writtenHosts(plugin.declarations) : [])]
  if (!hosts.includes(pair.host)) return undefined
  if (isOfCheckout) return commit === info.commit ? { ...pair, copy: 'default', revision: info.tree } : undefined
  const copy = result.version === plugin.npm?.alternatives?.[pair.host]?.version ? 'alternative' : 'npm'
  const isExpected = commit === info.commit || commit === checks.of(copy, pair).pending?.commit
  if (!isExpected || (copy === 'npm' && result.version !== plugin.npm?.version)) return undefined
  return { ...pair, copy, revision: result.version }
}

/** A pull request that is merged as tested gives the default branch its verdict. A later fix there undoes a failure. */
export function followDefaultBranch({ checks, pull, info: { tree } }: Facts): CheckHistory {
  const isInPull = among(pull?.pairs)
  const changed = checks.records.flatMap((record): CheckRecord | [] => {
    const { copy, conclusive } = record
    if (copy !== 'pull' || !conclusive) return []
    const onDefault = checks.of('default', record)
    if (onDefault.conclusive?.revision !== tree) return conclusive.revision === tree ? { ...onDefault, conclusive } : []
    const isFixed = works(onDefault.conclusive.result.verdict) && conclusive.result.verdict === 'broken'
    // Nothing would check a declared host on the same commit again, so that failure stays until the rebuild.
    const mustStay = conclusive.revision === pull?.tree && !isInPull(record)
    return isFixed && conclusive.base !== tree && !mustStay ? { ...record, conclusive: undefined } : []
  })
  return checks.with(changed)
}

/** A retry stops waiting for any run, and lets what was taken out of the pull request back in. */
export function resetForRetry({ checks, pull }: Facts): CheckHistory {
  return new CheckHistory(
    checks.records.map(({ pending, conclusive, ...record }) => {
      const isTakenOut =
        record.copy === 'pull' && conclusive?.result.verdict === 'broken' && conclusive.revision !== pull?.tree
      return { ...record, conclusive: isTakenOut ? undefined : conclusive }
    }),
  )
}

export function planRuns(facts: Facts): PlannedRun[] {
  const { contents, info, pull, checks, retry, testedBy, nextPass, now } = facts
  // The next pass will know more, but it will not know of the retry.
  if (!testedBy || fileError(facts) || (nextPass === 'now' && !retry)) return []
  // The pull request's run goes first. That keeps release day to four writes for each repository.
  const busyHosts = hostsOf(pullChecks(pull).filter((check) => checks.isPending(check)))
  const isDue = (check: Check): boolean =>
    retry
      ? !checks.isPending(check)
      : checks.dueAt(check) <= now && (check.copy === 'pull' || !busyHosts.includes(check.host))
  const due = Object.groupBy(wantedChecks(facts).filter(isDue), ({ copy }) => copy)
  const { pull: onPull, default: onDefault = [], npm = [], alternative = [] } = due
  const runs: PlannedRun[] = []
  if (pull && onPull) {
    const request = requestForPull(onPull, contents.plugins)
    runs.push({ of: 'pull', branch: pull.branch, commit: pull.commit, request, checks: onPull })
  }
  // Each host may have another version as its alternative.
  const published = [npm, ...Map.groupBy(alternative, ({ host }) => host).values()]
  const groups = [...folderChecks(onDefault, contents.plugins), ...published.flatMap(npmChecks)]
  if (groups.length > 0) {
    const { branch, commit } = info
    runs.push({
      of: 'default',
      branch,
      commit,
      request: { format: 1, checks: groups },
      checks: [...onDefault, ...published.flat()],
    })
  }
  return runs
}

/** Of a host that the dist-tags have left, we keep only that it broke, so that no later range takes it in. */
export function withoutStaleChecks(facts: Facts): Facts {
  const { checks, contents, pull } = facts
  const paths = new Set(contents.plugins.map(({ path }) => path))
  const hosts = [...testedHosts(facts), ...hostsOf(pull?.pairs ?? [])]
  const isFailedDeclared = among(failedDeclaredPairs(facts))
  const current = checks.records.filter((record) => {
    const isOnHead = record.copy === 'pull' && pull && checks.runOf({ ...record, revision: pull.tree })
    const isWatched = record.copy === 'default' && isFailedDeclared(record)
    return paths.has(record.path) && (hosts.includes(record.host) || isOnHead || isWatched)
  })
  const broken = brokenPairs(facts)
  const hasVerdict = among(current.filter(({ copy, conclusive }) => conclusive && ['default', 'pull'].includes(copy)))
  const onceBroken = uncoveredPairs(facts, hostsOf(broken)).filter(among(broken.filter((pair) => !hasVerdict(pair))))
  return { ...facts, checks: new CheckHistory(current), onceBroken }
}

/** Publishing sends no webhook, so we watch the registry while users wait for a fix that is merged. */
function awaitsPublishing({ contents, heads, checks }: Facts): boolean {
  return contents.plugins.some(({ path, declarations, npm }) =>
    heads.some((host) => {
      if (!npm || !evaluateGate(declarations, host).covered) return false
      const isFixed =
        checks.verdict('npm', { path, host }) === 'broken' && works(checks.verdict('default', { path, host }))
      return isFixed || !evaluateGate(npm.declarations, host).covered
    }),
  )
}

/** When to reconcile again, even if no webhook comes. */
export function nextWake(facts: Facts): Date | undefined {
  const { checks, pull, nextPass, now } = facts
  const notifies = facts.contents.workflow?.notifies && facts.contents.plugins.length > 0
  const times = [
    ...checks.records.map(({ pending }) => pending && (now - pending.at < RUN_POLL ? pending.at : now) + RUN_POLL),
    ...checks.records.map(({ inconclusive }) => inconclusive && inconclusive.since + GRACE_PERIOD),
    ...wantedChecks(facts).map((check) => checks.dueAt(check)),
    ...facts.releases.map(({ since, sentTo }) => notifies && sentTo.length === 0 && since + DIGEST_DEADLINE),
    nextPass && now + SHORT_POLL,
    (pull || facts.refusedMove?.hosts.length) && now + PULL_POLL,
    awaitsPublishing(facts) && now + PUBLISH_POLL,
  ]
  const next = times.reduce<number>((first, time) => (time && time > now ? Math.min(first, time) : first), Infinity)
  return next < Infinity ? new Date(next) : undefined
}
