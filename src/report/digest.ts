// How a set of repositories fares on one release: the content of a notice, and of the release's page.
import type { Channels } from '../registry/channels.ts'
import { type Outcome, outcomesOn, type Summary } from './outcome.ts'
import { countStandings, STANDINGS, type Standing } from './standing.ts'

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
  counts: Record<Standing, number>
  /** Worst first, and otherwise in the order given. */
  entries: DigestEntry[]
  /** The release's page. */
  url?: string
}

export function channelsAt(dsh: string, channels: Channels): string[] {
  return Object.keys(channels).filter((channel) => channels[channel] === dsh)
}

/** Leaves out repositories that neither follow the release nor were tested on it. */
export function digestOf(dsh: string, summaries: Summary[], channels: Channels): Digest {
  const tags = channelsAt(dsh, channels)
  const entries = summaries
    .filter(({ channels, outcomes }) => outcomes.some((o) => o.dsh === dsh) || channels.some((c) => tags.includes(c)))
    .flatMap((summary) => outcomesOn(summary, dsh).map((outcome) => ({ repository: summary.repository, ...outcome })))
  return {
    schema: 1,
    dsh,
    channels: tags,
    complete: !entries.some((entry) => entry.pending),
    counts: countStandings(entries),
    // Without their symbols, they fit in a workflow's input.
    entries: STANDINGS.flatMap((standing) => entries.filter((entry) => entry.standing === standing)).map(
      ({ symbols, ...entry }) => entry,
    ),
  }
}

/** A digest is sent once its results are in, or its deadline has passed. One about no plugin is never sent. */
export function isDigestDue({ entries, complete }: Digest, deadline: number, now: number): boolean {
  return entries.length > 0 && (complete || now >= deadline)
}
