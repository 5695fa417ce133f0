// The releases' feed: each move of a channel, and the last counts that it gave for each release.
import type { Channels } from '../../src/registry/channels.ts'
import type { Counts } from '../../src/report/standing.ts'
import { MAX_FEED_ENTRIES } from './changes.ts'
import type { Sql } from './database.ts'

export interface ChannelMove {
  channel: string
  /** Null when the dist-tag was removed. */
  dsh: string | null
  previous: string | null
  movedAt: Date
}

export interface Tally {
  dsh: string
  counts: Counts
  talliedAt: Date
}

/** Readers sort by date, so each entry is later than the one that it replaces, whatever the clock says. */
const TICK = "interval '1 millisecond'"

export async function saveMoves(sql: Sql, before: Channels, channels: Channels): Promise<void> {
  await sql.query(
    `INSERT INTO channel_moves (channel, dsh, previous, moved_at)
     SELECT key, now.value, before.value, greatest($3, (SELECT max(moved_at) FROM channel_moves) + ${TICK})
     FROM json_each_text($1::text::json) before FULL JOIN json_each_text($2::text::json) now USING (key)
     WHERE now.value IS DISTINCT FROM before.value`,
    [JSON.stringify(before), JSON.stringify(channels), new Date()],
  )
}

export class ReleaseHistory {
  readonly #sql: Sql

  constructor(sql: Sql) {
    this.#sql = sql
  }

  /** The newest moves, and the last of each channel however old it is. */
  moves(): Promise<ChannelMove[]> {
    return this.#sql.query(
      `SELECT channel, dsh, previous, moved_at AS "movedAt" FROM channel_moves
       WHERE id > (SELECT max(id) FROM channel_moves) - $1 OR id IN (SELECT max(id) FROM channel_moves GROUP BY channel)
       ORDER BY channel`,
      [MAX_FEED_ENTRIES],
    )
  }

  tallies(releases: string[]): Promise<Tally[]> {
    return this.#sql.query(
      `SELECT dsh, tally AS counts, tallied_at AS "talliedAt" FROM seen_releases
       WHERE dsh = ANY($1::text[]) AND tally IS NOT NULL ORDER BY dsh`,
      [releases],
    )
  }

  async saveTally(dsh: string, counts: Counts): Promise<void> {
    await this.#sql.query(
      `UPDATE seen_releases SET tally = $2::text::jsonb, tallied_at = greatest($3, tallied_at + ${TICK})
       WHERE dsh = $1 AND tally IS DISTINCT FROM $2::text::jsonb`,
      [dsh, JSON.stringify(counts), new Date()],
    )
  }
}
