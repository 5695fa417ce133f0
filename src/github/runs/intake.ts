// Takes finished runs into the ledger, each result only for what its run can speak for.
import { writtenHosts } from '../../plugin/hosts.ts'
import { type Result, WORST_FIRST } from '../../report/schema.ts'
import { hostsOf, pullWants, type Situation, testedHosts } from '../repository/situation.ts'
import type { KnownPlugin } from '../repository/state.ts'
import type { Session } from '../session.ts'
import { HOUR, MINUTE, type Want } from './ledger.ts'
import type { Run } from './runner.ts'

/** A run that has sent no webhook by now is looked for. */
export const RUN_POLL = 10 * MINUTE
const RUN_LIMIT = 2 * HOUR
const CLOCK_SKEW = MINUTE

export function hasOverdueRun({ ledger, now }: Situation): boolean {
  return ledger.trials.some(({ asked }) => asked && now - asked.at >= RUN_POLL)
}

/** `base` is the tree that our commit was built on. */
export async function takeInRuns(session: Session, ids: number[], base = session.home.tree): Promise<void> {
  const { runner, ledger, state, pull, home, now } = session
  if (!runner) return
  const former = state.pull
  // A head that we do not remember was pushed by a person, or by us before a crash. Either way it has a run.
  if (pull?.number && pull.commit !== former?.commit && runner.followsPushes) {
    for (const want of pullWants(pull)) ledger.ask(want, pull.commit, now)
  }
  const awaited = ledger.trials.flatMap(({ asked }) => asked?.commit ?? [])
  const known = new Set([home.commit, pull?.commit, former?.commit, ...awaited])
  const runs = (await runner.find(ids, awaited)).filter(({ commit }) => known.has(commit))
  for (const run of runs.toSorted((a, b) => a.startedAt - b.startedAt)) {
    if (!run.finished || state.seen.includes(run.id)) continue
    state.seen.push(run.id)
    const results = await run.results()
    // What broke on the former head may be the very reason for the new one.
    const then = run.commit === pull?.commit ? session : { ...session, pull: former }
    for (const [want, result] of accepted(then, run, results ?? [])) {
      ledger.record(want.copy, want, { subject: want.subject, result, runUrl: run.url, at: run.startedAt, base }, now)
    }
    if (results) continue
    ledger.giveUp(({ commit, at }) => commit === run.commit && run.startedAt >= at - CLOCK_SKEW, now, run.url)
  }
  const busy = new Set(runs.filter(({ finished }) => !finished).map(({ commit }) => commit))
  ledger.giveUp(({ commit, at }) => now - at >= (busy.has(commit) ? RUN_LIMIT : RUN_POLL), now)
}

/** The results that this run can speak for. Where a matrix gave several for one thing, the worst. */
function accepted(situation: Situation, run: Run, results: Result[]): Iterable<[Want, Result]> {
  const plugins = Map.groupBy(situation.contents.plugins, ({ name }) => name)
  const worst = new Map<string, [Want, Result]>()
  for (const result of results.toSorted((a, b) => WORST_FIRST.indexOf(b.verdict) - WORST_FIRST.indexOf(a.verdict))) {
    const plugin = plugins.get(result.plugin)?.find(({ path }) => (result.path ?? path) === path)
    const want = plugin && answered(situation, run.commit, plugin, result)
    if (want) worst.set(JSON.stringify(want), [want, result])
  }
  return worst.values()
}

function answered(situation: Situation, commit: string, plugin: KnownPlugin, result: Result): Want | undefined {
  const { home, pull, ledger } = situation
  const pair = { path: plugin.path, host: result.dsh }
  if (commit === pull?.commit && result.path !== undefined) {
    const hosts = [...situation.heads, ...hostsOf(pull.pairs), ...writtenHosts(plugin.declarations)]
    return hosts.includes(pair.host) ? { ...pair, copy: 'pull', subject: pull.tree } : undefined
  }
  if (!testedHosts(situation).includes(pair.host)) return undefined
  if (result.path !== undefined)
    return commit === home.commit ? { ...pair, copy: 'default', subject: home.tree } : undefined
  const isAskedHere = commit === home.commit || commit === ledger.trial('npm', pair).asked?.commit
  return isAskedHere && result.version === plugin.npm?.version
    ? { ...pair, copy: 'npm', subject: result.version }
    : undefined
}
