import pg from 'pg'
import { InputError, messageOf } from '../../src/system/errors.ts'
import type { Database, Sql } from './database.ts'

/** A lost connection also fails the query that needed it, which is where it gets handled. */
function ignoreLostConnection(): void {}

export async function connectPostgres(connectionString: string): Promise<Database> {
  const types = new pg.TypeOverrides()
  types.setTypeParser(pg.types.builtins.INT8, Number)
  const pool = new pg.Pool({ connectionString, types, connectionTimeoutMillis: 10_000 })
  pool.on('error', ignoreLostConnection).on('connect', (client) => client.on('error', ignoreLostConnection))
  try {
    await pool.query('SELECT 1')
  } catch (error) {
    await pool.end()
    const cause = error instanceof AggregateError ? error.errors[0] : error
    throw new InputError(`Cannot connect to the PostgreSQL that DATABASE_URL names: ${messageOf(cause)}`)
  }
  return {
    ...asSql(pool),
    shared: true,
    transaction: (work) => transact(pool, work),
    close: () => pool.end(),
  }
}

function asSql(connection: pg.Pool | pg.PoolClient): Sql {
  // A script gives one result for each statement.
  return { query: async (text, values) => [await connection.query(text, values)].flat().flatMap(({ rows }) => rows) }
}

async function transact<Value>(pool: pg.Pool, work: (sql: Sql) => Promise<Value>): Promise<Value> {
  const client = await pool.connect()
  try {
    await client.query('BEGIN')
    const value = await work(asSql(client))
    await client.query('COMMIT')
    client.release()
    return value
  } catch (error) {
    // Closing the connection rolls back, also when the connection is what failed.
    client.release(true)
    throw error
  }
}
