// How a set of repositories fares on one release: the content of a notice, and of the release's page.
import type { Channels } from '../registry/channels.ts'
import { remembered } from '../system/values.ts'
import { byImpact, type Cause, CauseTally, symbolReports } from './causes.ts'
import { type Outcome, outcomesOn, type Summary } from './outcome.ts'
import { type Counts, countStandings, STANDINGS } from './standing.ts'

const MAX_CAUSES = 3

export interface DigestEntry extends Outcome {
  repository: string
}

export interface Digest {
  schema: 1
  dsh: string
  /** The dist-tags that point at it. */
  channels: string[]
  /** No result is still awaited. */
  complete: boolean
  counts: Counts
  /** The symbols that affect the most plugins. A bot that is older than the Action sends none. */
  causes?: Cause[]
  /** Worst first, and otherwise in the order given. Without their `symbols`, so that they fit in a workflow's input. */
  entries: DigestEntry[]
  /** The release's page. */
  url?: string
}

export function channelsAt(dsh: string, channels: Channels): string[] {
  return Object.keys(channels).filter((channel) => channels[channel] === dsh)
}

/** `tags` point at the release. Only a repository that follows one of them is waited for. */
export function entriesOn(summary: Summary, dsh: string, tags: string[]): DigestEntry[] {
  const isFollowed = summary.channels.some((channel) => tags.includes(channel))
  const outcomes = isFollowed ? outcomesOn(summary, dsh) : summary.outcomes.filter((outcome) => outcome.dsh === dsh)
  return outcomes.map((outcome) => ({ repository: summary.repository, ...outcome }))
}

function topSymbols(dsh: string, entries: DigestEntry[]): Cause[] {
  const tallies = new Map<string, CauseTally>()
  for (const report of entries.flatMap(symbolReports))
    remembered(tallies, report.key, () => new CauseTally()).add(report)
  return [...tallies]
    .map(([key, tally]) => tally.cause(key, dsh))
    .sort(byImpact)
    .slice(0, MAX_CAUSES)
}

export function digestOf(dsh: string, summaries: Summary[], channels: Channels): Digest {
  const tags = channelsAt(dsh, channels)
  const entries = summaries.flatMap((summary) => entriesOn(summary, dsh, tags))
  const worstFirst = STANDINGS.flatMap((standing) => entries.filter((entry) => entry.standing === standing))
  return {
    schema: 1,
    dsh,
    channels: tags,
    complete: !entries.some((entry) => entry.pending),
    counts: countStandings(entries),
    causes: topSymbols(dsh, entries),
    entries: worstFirst.map(({ symbols, ...entry }) => entry),
  }
}

/** A digest is sent once its results are in, or its deadline has passed. One about no plugin is never sent. */
export function isDigestDue(
  { entries, complete }: { entries: unknown[]; complete: boolean },
  deadline: number,
  now: number,
): boolean {
  return entries.length > 0 && (complete || now >= deadline)
}
