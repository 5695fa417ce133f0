// One interface over the two stores: PGlite in a folder, or PostgreSQL for several processes.
import { InputError } from '../../src/system/errors.ts'

export interface Sql {
  /**
   * One statement with `values`, or a script without. Pass JSON as `JSON.stringify(value)` to `$1::jsonb`.
   * On both stores a bigint comes back as a number, and a timestamp as a Date.
   */
  query<Row = Record<string, unknown>>(text: string, values?: unknown[]): Promise<Row[]>
}

export interface Database extends Sql {
  /** Whether other processes may be writing too. */
  shared: boolean
  /** Rolls back when `work` throws. PGlite has one connection: inside, use only `sql`, and wait for nothing slow. */
  transaction<Value>(work: (sql: Sql) => Promise<Value>): Promise<Value>
  close(): Promise<void>
}

export interface DatabaseLocation {
  /** DATABASE_URL. It wins over the folder. */
  url?: string
  folder: string
}

export async function openDatabase({ url, folder }: DatabaseLocation): Promise<Database> {
  if (url) return (await import('./postgres.ts')).connectPostgres(url)
  return (await import('./pglite.ts')).openPglite(folder)
}

export interface SchemaHistory {
  name: string
  /** SQL scripts, oldest first. */
  migrations: string[]
}

/** Brings the tables up to date, wholly or not at all. Processes that start together take turns. */
export async function migrate(database: Database, schemas: SchemaHistory[]): Promise<void> {
  await database.transaction(async (sql) => {
    await sql.query(`SELECT pg_advisory_xact_lock(hashtext('dsh-lockstep migrations'))`)
    await sql.query('CREATE TABLE IF NOT EXISTS schema_versions (name text PRIMARY KEY, version integer NOT NULL)')
    const stored = await sql.query<{ name: string; version: number }>('SELECT name, version FROM schema_versions')
    for (const { name, migrations } of schemas) {
      const version = stored.find((row) => row.name === name)?.version ?? 0
      if (version > migrations.length) {
        throw new InputError(
          `The database was written by a newer dsh-lockstep: its "${name}" tables are at version ${version}, ` +
            `and this release knows version ${migrations.length}. Upgrade dsh-lockstep.`,
        )
      }
      for (const script of migrations.slice(version)) await sql.query(script)
      const record = 'INSERT INTO schema_versions VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET version = $2'
      await sql.query(record, [name, migrations.length])
    }
  })
}
