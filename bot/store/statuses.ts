// The status of each repository and the heads of the channels: what badges, pages, feeds and digests are made from.
import { isDeepStrictEqual } from 'node:util'
import type { Channels } from '../../src/registry/channels.ts'
import type { RepositoryStatus } from '../../src/report/status.ts'
import type { Database, Sql } from './database.ts'
import { type Listing, listingOf } from './listing.ts'
import { migrate, type Schema } from './migrate.ts'
import { type Board, mirrorStatuses, ROWS_AT_ONCE } from './mirror.ts'

const SCHEMA: Schema = {
  name: 'statuses',
  migrations: [
    `CREATE TABLE status_head (revision bigint NOT NULL, removal bigint NOT NULL, channels json);
     INSERT INTO status_head VALUES (0, 0, NULL);
     CREATE TABLE statuses (
       id bigint PRIMARY KEY,
       name text,
       private boolean NOT NULL,
       hidden_at timestamptz NOT NULL DEFAULT '-infinity',
       status json,
       listing json,
       revision bigint NOT NULL
     );
     CREATE INDEX ON statuses (revision);
     CREATE TABLE seen_releases (dsh text PRIMARY KEY, seen_at timestamptz NOT NULL, announce_since timestamptz)`,
  ],
}

/** The head's row stays locked until the commit, so revisions become visible in order. */
const WITH_NEXT = 'WITH next AS (UPDATE status_head SET revision = revision + 1 RETURNING revision)'

/** `id` is GitHub's repository id. None of these may be called inside a transaction. */
export interface Statuses {
  /** `startedAt` is when the work that produced this status began. */
  save(id: number, status: RepositoryStatus, startedAt: Date): Promise<void>
  /** Treats a repository as private at once. Only a `save` that starts later can undo it. */
  hide(id: number): Promise<void>
  rename(id: number, repository: string): Promise<void>
  forget(id: number): Promise<void>
  /** A head that moved is a release, and is announced, except on the first call that the database sees. */
  setChannels(channels: Channels): Promise<void>
  /** Holds every write so far, by any process. */
  board(): Promise<Board>
  publicStatus(id: number): Promise<RepositoryStatus | undefined>
}

async function save(sql: Sql, id: number, status: RepositoryStatus, startedAt: Date): Promise<void> {
  const values = [id, status.repository, status.private, JSON.stringify(status)]
  const [stored] = await sql.query<{ listing?: Listing; unchanged: boolean }>(
    'SELECT listing, (name, private, status::text) = ($2, $3, $4) AS unchanged FROM statuses WHERE id = $1',
    values,
  )
  if (stored?.unchanged) return
  await sql.query(
    `${WITH_NEXT} INSERT INTO statuses (id, name, private, status, listing, revision)
     SELECT $1, $2, $3, $4, $5, revision FROM next
     ON CONFLICT (id) DO UPDATE SET name = $2, private = $3 OR statuses.hidden_at >= $6,
       status = excluded.status, listing = excluded.listing, revision = excluded.revision`,
    [...values, JSON.stringify(listingOf(status, stored?.listing, new Date())), startedAt],
  )
}

async function setChannels(sql: Sql, channels: Channels): Promise<void> {
  const [head] = await sql.query<{ channels: Channels | null }>('SELECT channels FROM status_head FOR UPDATE')
  const before = head?.channels
  if (isDeepStrictEqual(before, channels)) return
  await sql.query('UPDATE status_head SET revision = revision + 1, channels = $1', [JSON.stringify(channels)])
  const moved = Object.entries(channels).flatMap(([channel, dsh]) => (before?.[channel] === dsh ? [] : dsh))
  const now = new Date()
  await sql.query(
    `INSERT INTO seen_releases SELECT DISTINCT unnest($1::text[]), $2::timestamptz, $3::timestamptz
     ON CONFLICT (dsh) DO UPDATE SET announce_since = excluded.announce_since`,
    [moved, now, before ? now : null],
  )
}

export async function openStatuses(database: Database): Promise<Statuses> {
  await migrate(database, [SCHEMA])
  const readBoard = mirrorStatuses(database)
  // Where no other process writes, the board stays true until our own next write.
  let unchanged: Promise<Board> | undefined
  const invalidate = (): void => {
    unchanged = undefined
  }
  let writes = 0
  async function write(work: Promise<unknown>): Promise<void> {
    await work.finally(invalidate)
    // Keeping up here spares the next visitor a long wait.
    if (++writes % ROWS_AT_ONCE === 0) await readBoard()
  }
  await readBoard()

  return {
    save: (id, status, startedAt) => write(save(database, id, status, startedAt)),
    hide: (id) =>
      write(
        database.query(
          `${WITH_NEXT} INSERT INTO statuses (id, private, hidden_at, revision) SELECT $1, true, $2, revision FROM next
           ON CONFLICT (id) DO UPDATE SET private = true, hidden_at = $2, revision = excluded.revision`,
          [id, new Date()],
        ),
      ),
    rename: (id, repository) =>
      write(
        database.query(`${WITH_NEXT} UPDATE statuses SET name = $2, revision = next.revision FROM next WHERE id = $1`, [
          id,
          repository,
        ]),
      ),
    forget: (id) =>
      write(
        database.query(
          `WITH next AS (
             UPDATE status_head SET revision = revision + 1, removal = revision + 1
             WHERE EXISTS (SELECT FROM statuses WHERE id = $1) RETURNING revision
           ) DELETE FROM statuses USING next WHERE id = $1`,
          [id],
        ),
      ),
    setChannels: (channels) => write(database.transaction((sql) => setChannels(sql, channels))),
    board() {
      if (database.shared) return readBoard()
      if (!unchanged) {
        unchanged = readBoard()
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
