// When each installation, and the App as a whole, may next write. Every process reads the same clock here.
import type { Sql } from './database.ts'

export interface Slot {
  waitMs: number
  pausedUntil: Date | null
}

/** Books the next free moment, and keeps the `intervalMs` after it clear. */
export async function bookSlot(sql: Sql, installation: number, intervalMs: number): Promise<Slot> {
  const [slot] = await sql.query<Slot>(
    `INSERT INTO paces (installation, next_write) VALUES ($1, now() + $2::float8 * interval '1 ms')
     ON CONFLICT (installation) DO UPDATE
       SET next_write = greatest(paces.next_write, now()) + $2::float8 * interval '1 ms'
     RETURNING extract(epoch FROM next_write - clock_timestamp())::float8 * 1000 - $2::float8 AS "waitMs",
       CASE WHEN paused_until > now() THEN paused_until END AS "pausedUntil"`,
    [installation, intervalMs],
  )
  return slot as Slot
}

export async function pause(sql: Sql, installation: number, until: Date, isSecondary: boolean): Promise<void> {
  await sql.query(
    `INSERT INTO paces (installation, paused_until, is_secondary) VALUES ($1, $2, $3)
     ON CONFLICT (installation) DO UPDATE SET paused_until = greatest(paces.paused_until, $2), is_secondary = $3`,
    [installation, until, isSecondary],
  )
}

export async function countSecondaryPauses(sql: Sql): Promise<number> {
  return (await sql.query('SELECT FROM paces WHERE is_secondary AND paused_until > now()')).length
}

export async function forgetPace(sql: Sql, installation: number): Promise<void> {
  await sql.query('DELETE FROM paces WHERE installation = $1', [installation])
}
