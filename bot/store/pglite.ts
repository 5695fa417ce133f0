import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { setImmediate as nextTurn } from 'node:timers/promises'
import { setFlagsFromString } from 'node:v8'
import { PGlite, type Transaction } from '@electric-sql/pglite'
import pLimit from 'p-limit'
import { InputError, messageOf } from '../../src/system/errors.ts'
import type { Database, Sql } from './database.ts'
import { lockFolder } from './lock.ts'

const VACUUM_EVERY_MS = 3_600_000

export async function openPglite(location: string): Promise<Database> {
  const folder = resolve(location)
  let unlock: (() => void) | undefined
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 })
    unlock = lockFolder(folder)
    return asDatabase(await start(folder), unlock)
  } catch (error) {
    unlock?.()
    throw error instanceof InputError ? error : new InputError(`Cannot open the data in ${folder}: ${messageOf(error)}`)
  }
}

async function start(folder: string): Promise<PGlite> {
  // Optimising PostgreSQL's WebAssembly takes half a gigabyte, and makes our small queries no faster.
  setFlagsFromString('--no-wasm-tier-up')
  setFlagsFromString('--no-wasm-dynamic-tiering')
  const dataDir = join(folder, 'pglite')
  // A first start that is killed leaves half a database, which PGlite would take for a whole one.
  const unfinished = join(folder, 'unfinished')
  if (!existsSync(dataDir)) writeFileSync(unfinished, '')
  if (existsSync(unfinished)) rmSync(dataDir, { recursive: true, force: true })
  const startParams = [...PGlite.defaultStartParams, '-c', 'shared_buffers=32MB']
  const pglite = await PGlite.create({ dataDir, startParams })
  rmSync(unfinished, { force: true })
  return pglite
}

function asSql(connection: PGlite | Transaction): Sql {
  return {
    async query<Row>(text: string, values?: unknown[]): Promise<Row[]> {
      if (values?.length) return (await connection.query<Row>(text, values)).rows
      return (await connection.exec(text)).flatMap(({ rows }) => rows as Row[])
    },
  }
}

function asDatabase(pglite: PGlite, unlock: () => void): Database {
  const sql = asSql(pglite)
  // PGlite has no autovacuum, so the folder would grow for ever. A round that fails is made up by the next.
  const vacuum = setInterval(() => pglite.exec('VACUUM ANALYZE').catch(() => {}), VACUUM_EVERY_MS).unref()
  // PGlite never waits on I/O, and Node accepts one connection in each turn of its event loop. So each turn gets
  // one query: a run of them would hold up every request, and let webhooks time out.
  const oneAtOnce = pLimit(1)
  const inOwnTurn = <Value>(work: () => Promise<Value>): Promise<Value> => oneAtOnce(() => nextTurn().then(work))
  return {
    shared: false,
    query: (text, values) => inOwnTurn(() => sql.query(text, values)),
    transaction: (work) => inOwnTurn(() => pglite.transaction((transaction) => work(asSql(transaction)))),
    close() {
      clearInterval(vacuum)
      return pglite.close().finally(unlock)
    },
  }
}
