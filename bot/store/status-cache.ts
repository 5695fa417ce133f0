// The status tables in memory. Each write takes the next revision, so a refresh reads only what has changed.
import type { Channels } from '../../src/registry/channels.ts'
import { sortVersions } from '../../src/registry/versions.ts'
import { type Outcome, type Summary, summarize } from '../../src/report/standing.ts'
import type { RepositoryStatus } from '../../src/report/status.ts'
import type { Sql } from './database.ts'

export const MAX_PAST_HOSTS = 10

export interface DatedOutcome extends Outcome {
  /** When it came to this standing, in ISO form. */
  since: string
}

/** What the public routes and the digests need of one repository. */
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
  const dated = (outcome: Outcome): DatedOutcome => ({
    ...outcome,
    since: dates.get(keyOf(outcome)) ?? now.toISOString(),
  })
  return { ...summary, outcomes: summary.outcomes.map(dated), past: pastOf(summary, before) }
}

export function withPast(summary: DatedSummary): DatedSummary {
  return summary.past.length > 0 ? { ...summary, outcomes: [...summary.outcomes, ...summary.past], past: [] } : summary
}

/** Keeps each query short, since PGlite answers on the thread that serves requests. */
export const PAGE_SIZE = 500

export interface SeenRelease {
  dsh: string
  seenAt: Date
}

export interface StatusCache {
  revision: number
  /** Absent until the registry has answered once. */
  channels?: Channels
  /** Newest first. */
  releases: SeenRelease[]
  /** By repository id, private ones too. */
  summaries: Map<number, DatedSummary>
  /** Ids by `owner/name` in lower case. Private repositories are not in it. */
  publicIds: Map<string, number>
}

interface Row {
  id: number
  name: string
  private: boolean
  summary: DatedSummary | null
  revision: number
}

function remove({ summaries, publicIds }: StatusCache, id: number): void {
  const name = summaries.get(id)?.repository.toLowerCase()
  if (name && publicIds.get(name) === id) publicIds.delete(name)
  summaries.delete(id)
}

function put(cache: StatusCache, { id, name, private: isPrivate, summary }: Row): void {
  remove(cache, id)
  if (!summary) return
  cache.summaries.set(id, { ...summary, repository: name, private: isPrivate })
  if (!isPrivate) cache.publicIds.set(name.toLowerCase(), id)
}

async function readChanges(sql: Sql, cache: StatusCache): Promise<void> {
  let rows: Row[] = []
  do {
    rows = await sql.query<Row>(
      'SELECT id, name, private, summary, revision FROM statuses WHERE revision > $1 ORDER BY revision LIMIT $2',
      [rows.at(-1)?.revision ?? cache.revision, PAGE_SIZE],
    )
    for (const row of rows) put(cache, row)
  } while (rows.length === PAGE_SIZE)
}

async function readRemovals(sql: Sql, cache: StatusCache): Promise<void> {
  const [row] = await sql.query<{ ids: number[] | null }>('SELECT json_agg(id) AS ids FROM statuses')
  const kept = new Set(row?.ids)
  for (const id of cache.summaries.keys()) if (!kept.has(id)) remove(cache, id)
}

/** Returns a function that gives the cache with every write that was committed before the call. */
export function cacheStatuses(sql: Sql): () => Promise<StatusCache> {
  const cache: StatusCache = { revision: 0, releases: [], summaries: new Map(), publicIds: new Map() }

  async function refresh(): Promise<StatusCache> {
    const [head] = await sql.query<{ revision: number; removal: number; channels: Channels | null }>(
      'SELECT revision, removal, channels FROM status_head',
    )
    if (!head || head.revision === cache.revision) return cache
    await readChanges(sql, cache)
    if (head.removal > cache.revision) await readRemovals(sql, cache)
    const releases = await sql.query<SeenRelease>(
      'SELECT dsh, seen_at AS "seenAt" FROM seen_releases ORDER BY seen_at DESC, dsh DESC LIMIT 100',
    )
    return Object.assign(cache, { revision: head.revision, channels: head.channels ?? undefined, releases })
  }

  // A read under way may have missed a write, so callers share the next one: one query serves many requests.
  let running: Promise<unknown> = Promise.resolve()
  let next: Promise<StatusCache> | undefined
  return () => {
    if (next) return next
    next = running.then(() => {
      next = undefined
      return refresh()
    })
    running = Promise.allSettled([next])
    return next
  }
}
