// The status of each repository, and the channels: what badges, pages, feeds and digests are made from.
import { isDeepStrictEqual } from 'node:util'
import type { Channels } from '../../src/registry/channels.ts'
import type { RepositoryStatus } from '../../src/report/status.ts'
import type { Database, Sql } from './database.ts'
import { cacheStatuses, type DatedSummary, datedSummary, PAGE_SIZE, type StatusCache } from './status-cache.ts'

/** The head's row stays locked until the commit, so revisions become visible in order. */
const WITH_NEXT = 'WITH next AS (UPDATE status_head SET revision = revision + 1 RETURNING revision)'

/** Runs in the transaction that moves the channels. */
type OnMove = (sql: Sql, moved: Channels) => Promise<void>

/** `id` is GitHub's repository id. None of these may be called inside a transaction. */
export interface Statuses {
  /** `startedAt` is when the work that produced this status began. */
  save(id: number, status: RepositoryStatus, startedAt: Date): Promise<void>
  /** Treats a repository as private at once. Only a `save` that starts later can undo it. */
  hide(id: number): Promise<unknown>
  rename(id: number, repository: string): Promise<unknown>
  forget(id: number): Promise<unknown>
  /** `asOf` is when the registry was like this. False when the same, or something newer, is stored already. */
  setChannels(channels: Channels, asOf?: Date, onMove?: OnMove): Promise<boolean>
  /** Holds every write so far, by any process. */
  read(): Promise<StatusCache>
  publicStatus(id: number): Promise<RepositoryStatus | undefined>
}

async function save(sql: Sql, id: number, status: RepositoryStatus, startedAt: Date): Promise<void> {
  const values = [id, status.repository, status.private, JSON.stringify(status)]
  const [stored] = await sql.query<{ summary?: DatedSummary; unchanged: boolean }>(
    'SELECT summary, (name, private, status::text) = ($2, $3, $4) AS unchanged FROM statuses WHERE id = $1',
    values,
  )
  if (stored?.unchanged) return
  await sql.query(
    `${WITH_NEXT} INSERT INTO statuses (id, name, private, status, summary, revision)
     SELECT $1, $2, $3, $4, $5, revision FROM next
     ON CONFLICT (id) DO UPDATE SET name = $2, private = $3 OR statuses.hidden_at >= $6,
       status = excluded.status, summary = excluded.summary, revision = excluded.revision`,
    [...values, JSON.stringify(datedSummary(status, stored?.summary, new Date())), startedAt],
  )
}

/** A head that moved is a release, and is announced, except on the first call that the database sees. */
async function setChannels(sql: Sql, channels: Channels, asOf: Date, onMove?: OnMove): Promise<boolean> {
  const [{ before, isNewer } = {}] = await sql.query<{ before?: Channels; isNewer?: boolean }>(
    'SELECT channels AS before, channels_as_of > $1 AS "isNewer" FROM status_head FOR UPDATE',
    [asOf],
  )
  if (isNewer || isDeepStrictEqual(before, channels)) return false
  const values = [JSON.stringify(channels), asOf]
  await sql.query('UPDATE status_head SET revision = revision + 1, channels = $1, channels_as_of = $2', values)
  const moved = Object.fromEntries(Object.entries(channels).filter(([tag, dsh]) => before?.[tag] !== dsh))
  const now = new Date()
  await sql.query(
    `INSERT INTO seen_releases SELECT DISTINCT unnest($1::text[]), $2::timestamptz, $3::timestamptz
     ON CONFLICT (dsh) DO UPDATE SET announce_since = excluded.announce_since`,
    [Object.values(moved), now, before ? now : null],
  )
  await onMove?.(sql, moved)
  return true
}

const HIDE = `${WITH_NEXT} INSERT INTO statuses (id, private, hidden_at, revision) SELECT $1, true, $2, revision FROM next
  ON CONFLICT (id) DO UPDATE SET private = true, hidden_at = $2, revision = excluded.revision`
const RENAME = `${WITH_NEXT} UPDATE statuses SET name = $2, revision = next.revision FROM next WHERE id = $1`
const FORGET = `WITH next AS (
    UPDATE status_head SET revision = revision + 1, removal = revision + 1
    WHERE EXISTS (SELECT FROM statuses WHERE id = $1) RETURNING revision
  ) DELETE FROM statuses USING next WHERE id = $1`

export async function openStatuses(database: Database): Promise<Statuses> {
  const refresh = cacheStatuses(database)
  // Where no other process writes, the cache stays true until our own next write.
  let unchanged: Promise<StatusCache> | undefined
  const invalidate = (): void => {
    unchanged = undefined
  }
  let writes = 0
  async function write<Value>(work: Promise<Value>): Promise<Value> {
    await work.finally(invalidate)
    // Keeping up here spares the next visitor a long wait.
    if (++writes % PAGE_SIZE === 0) await refresh()
    return work
  }
  await refresh()

  return {
    save: (id, status, startedAt) => write(save(database, id, status, startedAt)),
    hide: (id) => write(database.query(HIDE, [id, new Date()])),
    rename: (id, repository) => write(database.query(RENAME, [id, repository])),
    forget: (id) => write(database.query(FORGET, [id])),
    setChannels: (channels, asOf = new Date(), onMove) =>
      write(database.transaction((sql) => setChannels(sql, channels, asOf, onMove))),
    read() {
      if (database.shared) return refresh()
      if (!unchanged) {
        unchanged = refresh()
        unchanged.catch(invalidate)
      }
      return unchanged
    },
    async publicStatus(id) {
      const [row] = await database.query<{ status: RepositoryStatus; name: string }>(
        'SELECT status, name FROM statuses WHERE id = $1 AND NOT private',
        [id],
      )
      return row && { ...row.status, repository: row.name }
    },
  }
}
