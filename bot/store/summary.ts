// What the public routes and the digests need of one repository, with the dates and the past that a status lacks.
import { sortVersions } from '../../src/registry/versions.ts'
import { type Outcome, type Summary, summarize } from '../../src/report/outcome.ts'
import type { RepositoryStatus } from '../../src/report/status.ts'

export const MAX_PAST_HOSTS = 10

export interface DatedOutcome extends Outcome {
  /** When it came to this standing, in ISO form. */
  since: string
}

export interface DatedSummary extends Summary {
  outcomes: DatedOutcome[]
  /** The last word on hosts that the repository no longer follows. A badge never reads it. */
  past: DatedOutcome[]
}

function pastOf(summary: Summary, before: DatedOutcome[]): DatedOutcome[] {
  const followed = new Set(summary.outcomes.map(({ dsh }) => dsh))
  const plugins = new Set(summary.plugins)
  const past = before.filter(({ dsh, plugin }) => !followed.has(dsh) && plugins.has(plugin))
  const remembered = sortVersions(past.map(({ dsh }) => dsh)).slice(-MAX_PAST_HOSTS)
  return past.filter(({ dsh }) => remembered.includes(dsh)).map(({ pending, pullRequest, ...outcome }) => outcome)
}

export function datedSummary(status: RepositoryStatus, previous: DatedSummary | undefined, now: Date): DatedSummary {
  const summary = summarize(status)
  const before = previous ? withPast(previous).outcomes : []
  const keyOf = ({ dsh, standing, plugin }: Outcome): string => `${dsh} ${standing} ${plugin}`
  const dates = new Map(before.map((outcome) => [keyOf(outcome), outcome.since]))
  const outcomes = summary.outcomes.map((one) => ({ ...one, since: dates.get(keyOf(one)) ?? now.toISOString() }))
  return { ...summary, outcomes, past: pastOf(summary, before) }
}

export function withPast(summary: DatedSummary): DatedSummary {
  return summary.past.length > 0 ? { ...summary, outcomes: [...summary.outcomes, ...summary.past], past: [] } : summary
}
