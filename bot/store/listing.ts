// What the public routes and the digests hold in memory of one repository.
import { sortVersions } from '../../src/registry/versions.ts'
import { type Outcome, type Summary, summarize } from '../../src/report/standing.ts'
import type { RepositoryStatus } from '../../src/report/status.ts'

export const REMEMBERED_HOSTS = 10

export interface DatedOutcome extends Outcome {
  /** When it came to this standing, in ISO form. */
  since: string
}

export interface Listing extends Summary {
  outcomes: DatedOutcome[]
  /** The last word on hosts that the repository no longer follows. A badge never reads it. */
  past: DatedOutcome[]
}

function pastOf(summary: Summary, before: DatedOutcome[]): DatedOutcome[] {
  const followed = new Set(summary.outcomes.map(({ dsh }) => dsh))
  const plugins = new Set(summary.plugins)
  const past = before.filter(({ dsh, plugin }) => !followed.has(dsh) && plugins.has(plugin))
  const remembered = sortVersions(past.map(({ dsh }) => dsh)).slice(-REMEMBERED_HOSTS)
  return past.filter(({ dsh }) => remembered.includes(dsh)).map(({ pending, pullRequest, ...outcome }) => outcome)
}

export function listingOf(status: RepositoryStatus, previous: Listing | undefined, now: Date): Listing {
  const summary = summarize(status)
  const before = previous ? withPast(previous).outcomes : []
  const keyOf = ({ dsh, standing, plugin }: Outcome): string => `${dsh} ${standing} ${plugin}`
  const dates = new Map(before.map((outcome) => [keyOf(outcome), outcome.since]))
  const dated = (outcome: Outcome): DatedOutcome => ({
    ...outcome,
    since: dates.get(keyOf(outcome)) ?? now.toISOString(),
  })
  return { ...summary, outcomes: summary.outcomes.map(dated), past: pastOf(summary, before) }
}

export function withPast(listing: Listing): Listing {
  return listing.past.length > 0 ? { ...listing, outcomes: [...listing.outcomes, ...listing.past], past: [] } : listing
}
