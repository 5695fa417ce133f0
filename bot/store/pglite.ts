import { existsSync, mkdirSync, rmSync, statfsSync, writeFileSync, writeSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { setImmediate as nextTurn } from 'node:timers/promises'
import { setFlagsFromString } from 'node:v8'
import { PGlite, type Transaction } from '@electric-sql/pglite'
import pLimit from 'p-limit'
import { DiskFull, InputError, messageOf } from '../../src/system/errors.ts'
import type { Database, Sql } from './database.ts'
import { lockFolder } from './lock.ts'

const VACUUM_EVERY_MS = 3_600_000
/** Room for the next two segments of PostgreSQL's log. */
const MIN_FREE_BYTES = 32 * 2 ** 20

/** PostgreSQL does not survive a log that it cannot write, so it gets no work while the disk is nearly full. */
function requireFreeSpace(folder: string): void {
  const { bavail, bsize } = statfsSync(folder)
  if (bavail * bsize < MIN_FREE_BYTES) throw new DiskFull(folder)
}

/** After a panic, PGlite loops for ever without giving up the thread. The next start recovers from the log. */
function exitOnPanic(folder: string, line: string): boolean {
  if (!/\bPANIC: /.test(line)) return true
  writeSync(process.stderr.fd, `The database in ${folder} has stopped: ${line}\n`)
  process.exit(1)
}

export async function openPglite(location: string): Promise<Database> {
  const folder = resolve(location)
  let unlock: (() => void) | undefined
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 })
    requireFreeSpace(folder)
    unlock = lockFolder(folder)
    return asDatabase(await start(folder), folder, unlock)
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
  const pglite = await PGlite.create({ dataDir, startParams, onStderr: (line) => exitOnPanic(folder, line) })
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

function asDatabase(pglite: PGlite, folder: string, unlock: () => void): Database {
  const sql = asSql(pglite)
  // PGlite never waits on I/O, and Node accepts one connection in each turn of its event loop. So each turn gets
  // one query: a run of them would hold up every request, and let webhooks time out.
  const oneAtOnce = pLimit(1)
  const inOwnTurn = <Value>(work: () => Promise<Value>): Promise<Value> =>
    oneAtOnce(async () => {
      await nextTurn()
      requireFreeSpace(folder)
      return work()
    })
  // PGlite has no autovacuum, so the folder would grow for ever. A round that fails is made up by the next.
  const vacuum = setInterval(
    () => inOwnTurn(() => sql.query('VACUUM ANALYZE')).catch(() => {}),
    VACUUM_EVERY_MS,
  ).unref()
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
