import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { openDatabase } from '../../bot/store/database.ts'
import { startPostgres } from './postgres.ts'

export const STORES = ['pglite', 'postgres'] as const
export type TestStore = Awaited<ReturnType<typeof openStore>>

/** An empty database of either kind. It takes seconds to start, so a test file shares one. */
export async function openStore(kind: (typeof STORES)[number]) {
  const postgres = kind === 'postgres' ? await startPostgres() : undefined
  const location = { url: postgres?.url, folder: mkdtempSync(join(tmpdir(), 'lockstep-store-')) }
  const store = {
    location,
    database: await openDatabase(location),
    async reopen() {
      await store.database.close()
      store.database = await openDatabase(location)
    },
    async close() {
      await store.database.close()
      await postgres?.close()
      rmSync(location.folder, { recursive: true, force: true, maxRetries: 3 })
    },
  }
  return store
}
