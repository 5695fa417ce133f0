import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { InputError } from '../../src/system/errors.ts'

const SQLITE_BUSY = 5

/**
 * Claims a folder for this process, and returns the function that gives it back. Two PGlites on one folder lose data
 * without an error. SQLite takes the system's own file lock, which is portable and ends with the process, however it dies.
 */
export function lockFolder(folder: string): () => void {
  const lock = new DatabaseSync(join(folder, 'lock'))
  try {
    lock.exec('BEGIN EXCLUSIVE')
  } catch (error) {
    lock.close()
    if ((error as { errcode?: number }).errcode !== SQLITE_BUSY) throw error
    throw new InputError(
      `${folder} is in use by another dsh-lockstep process. Stop that one, or set DATABASE_URL to share a PostgreSQL.`,
    )
  }
  return () => lock.close()
}
