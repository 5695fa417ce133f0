// A repository's feed: each change of a plugin's standing on a host. An entry never changes once it is written.
import { type Outcome, standingLabel } from '../../src/report/outcome.ts'
import { type DatedOutcome, type DatedSummary, withPast } from './summary.ts'

export const MAX_FEED_ENTRIES = 100

function pairOf({ dsh, plugin }: Outcome): string {
  return `${dsh} ${plugin}`
}

function stateOf(outcome: Outcome): string {
  return `${outcome.version} ${standingLabel(outcome)} ${outcome.install?.version}`
}

/** After each push, a plugin is untested until its run reports. That is no news. */
function isNews({ standing, pending, runUrl }: Outcome): boolean {
  return standing !== 'untested' || !pending || runUrl !== undefined
}

/** Oldest first. Version 0.1.0 kept no changes, so its outcomes stand in. */
export function storedChanges(row?: { changes: DatedOutcome[] | null; summary: DatedSummary | null }): DatedOutcome[] {
  const outcomes = row?.summary && !row.changes ? withPast(row.summary).outcomes : []
  const tested = outcomes.filter(({ standing }) => standing !== 'untested')
  return row?.changes ?? tested.sort((a, b) => a.since.localeCompare(b.since))
}

/** However old it is, the last word on each pair stays, so that a reader who comes late still ends with the truth. */
export function withChanges(known: DatedOutcome[], summary: DatedSummary, now: Date): DatedOutcome[] {
  const byPair = <One extends Outcome>(outcomes: One[]): Map<string, One> =>
    new Map(outcomes.map((one) => [pairOf(one), one]))
  const told = byPair(known)
  // Readers sort by date, and two processes have two clocks.
  const since = new Date(Math.max(+now, Date.parse(known.at(-1)?.since ?? '') + 1 || 0)).toISOString()
  const added = [...byPair(summary.outcomes)].flatMap(([pair, { symbols, ...outcome }]) => {
    const last = told.get(pair)
    return isNews(outcome) && (!last || stateOf(last) !== stateOf(outcome)) ? { ...outcome, since } : []
  })
  const all = [...known, ...added]
  const [lasts, shown] = [byPair(all), byPair(withPast(summary).outcomes)]
  const isLastWord = (change: DatedOutcome): boolean =>
    lasts.get(pairOf(change)) === change && shown.has(pairOf(change))
  return all.filter((change, index) => index >= all.length - MAX_FEED_ENTRIES || isLastWord(change))
}
