// One interface over the two stores: PGlite in a folder, or PostgreSQL for several processes.
import type { ConstructorOptions, Db, PgBoss } from 'pg-boss'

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
  /** A job queue in this database. The caller starts it, and stops it before `close`. */
  createBoss(options?: ConstructorOptions): PgBoss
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

/** For pg-boss's `db` option, so that a job is sent within a transaction. */
export function asBossDb(sql: Sql): Db {
  return { executeSql: async (text, values) => ({ rows: await sql.query(text, values) }) }
}
