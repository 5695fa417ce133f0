import type { Channels } from '../../src/registry/channels.ts'
import type { Sql } from './database.ts'

export interface Heads {
  channels: Channels
  /** When the registry was like this. */
  asOf: Date
}

export async function loadHeads(sql: Sql): Promise<Heads | undefined> {
  return (await sql.query<Heads>('SELECT channels, as_of AS "asOf" FROM heads'))[0]
}

/** False when another process has stored the same, or something newer. */
export async function saveHeads(sql: Sql, { channels, asOf }: Heads): Promise<boolean> {
  const saved = await sql.query(
    `INSERT INTO heads (channels, as_of) VALUES ($1::json, $2)
     ON CONFLICT (only_row) DO UPDATE SET channels = excluded.channels, as_of = excluded.as_of
     WHERE heads.as_of <= excluded.as_of AND heads.channels::jsonb <> excluded.channels::jsonb
     RETURNING true`,
    [JSON.stringify(channels), asOf],
  )
  return saved.length > 0
}
