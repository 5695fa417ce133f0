import { InputError } from '../../src/system/errors.ts'
import type { Database } from './database.ts'

/** The tables of one part of the bot. */
export interface Schema {
  name: string
  /** SQL scripts, oldest first. Once released, a script never changes: add another. */
  migrations: string[]
}

/** Brings the tables up to date, wholly or not at all. Processes that start together take turns. */
export async function migrate(database: Database, schemas: Schema[]): Promise<void> {
  await database.transaction(async (sql) => {
    await sql.query(`SELECT pg_advisory_xact_lock(hashtext('dsh-lockstep migrations'))`)
    await sql.query('CREATE TABLE IF NOT EXISTS schema_versions (name text PRIMARY KEY, version integer NOT NULL)')
    for (const { name, migrations } of schemas) {
      const [stored] = await sql.query<{ version: number }>('SELECT version FROM schema_versions WHERE name = $1', [
        name,
      ])
      const version = stored?.version ?? 0
      if (version > migrations.length) {
        throw new InputError(
          `The database was written by a newer dsh-lockstep: its "${name}" tables are at version ${version}, ` +
            `and this release knows version ${migrations.length}. Upgrade dsh-lockstep.`,
        )
      }
      for (const script of migrations.slice(version)) await sql.query(script)
      await sql.query('INSERT INTO schema_versions VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET version = $2', [
        name,
        migrations.length,
      ])
    }
  })
}
