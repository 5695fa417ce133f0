import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { pino } from 'pino'
import { type Job, type JobOutcome, startWorker } from '../../bot/queue/worker.ts'
import { migrate, openDatabase, type Sql } from '../../bot/store/database.ts'
import { SCHEMAS } from '../../bot/store/schema.ts'
import { startPostgres } from './postgres.ts'

export const STORES = ['pglite', 'postgres'] as const
export type TestStore = Awaited<ReturnType<typeof openStore>>

/** A database of either kind, with the bot's tables or with those of a `dump`. It takes seconds to start, so a test file shares one. */
export async function openStore(kind: (typeof STORES)[number], dump?: string) {
  const postgres = kind === 'postgres' ? await startPostgres() : undefined
  const location = { url: postgres?.url, folder: mkdtempSync(join(tmpdir(), 'lockstep-store-')) }
  const store = {
    location,
    database: await openDatabase(location),
    /** While it is closed, another process may use it. */
    async reopen(whileClosed = async () => {}) {
      await store.database.close()
      await whileClosed().finally(async () => {
        store.database = await openDatabase(location)
      })
    },
    async close() {
      await store.database.close()
      await postgres?.close()
      rmSync(location.folder, { recursive: true, force: true, maxRetries: 3 })
    },
  }
  if (dump) await store.database.query(`${dump}; RESET ALL`)
  else await migrate(store.database, SCHEMAS)
  return store
}

/** The bot's worker, with one handler for every kind of task. */
export function startTestWorker(sql: Sql, handle: (job: Job) => Promise<JobOutcome>, options = {}) {
  const [stopping, log] = [new AbortController().signal, pino({ enabled: false })]
  return startWorker({ sql, handle, stopping, log, isCongested: () => false, ...options })
}
