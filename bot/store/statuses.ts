// The status of each repository, and the channels: what badges, pages, feeds and digests are made from.
// They are kept in memory too. Each write takes the next revision, so a refresh reads only what has changed.
import { isDeepStrictEqual } from 'node:util'
import type { Channels } from '../../src/registry/channels.ts'
import type { RepositoryStatus } from '../../src/report/status.ts'
import { storedChanges, withChanges } from './changes.ts'
import type { Database, Sql } from './database.ts'
import { ReleaseHistory, saveMoves } from './release-history.ts'
import { type DatedOutcome, type DatedSummary, datedSummary } from './summary.ts'

/** Keeps each query short, since PGlite answers on the thread that serves requests. */
const PAGE_SIZE = 500
/** The head's row stays locked until the commit, so revisions become visible in order. */
const WITH_NEXT = 'WITH next AS (UPDATE status_head SET revision = revision + 1 RETURNING revision)'

/** Ends a statement that has `saved` a row. A name leads to the last public repository that had it. */
const KEEP_NAME = `INSERT INTO public_names SELECT lower(name), id FROM saved WHERE NOT private
  ON CONFLICT (name) DO UPDATE SET id = excluded.id WHERE public_names.id <> excluded.id`

type StoredRow = { summary: DatedSummary | null; changes: DatedOutcome[] | null }

interface SeenRelease {
  dsh: string
  seenAt: Date
}

export interface StatusCache {
  revision: number
  /** Null until the registry has answered once. */
  channels: Channels | null
  /** Newest first. */
  releases: SeenRelease[]
  /** By repository id, private ones too. */
  summaries: Map<number, DatedSummary>
  /** Ids by `owner/name` in lower case. Private repositories are not in it. */
  publicIds: Map<string, number>
  /** The same, by every name that they had. Such a repository may have turned private since. */
  formerIds: Map<string, number>
  /** Each is told of every summary that changes, or is removed. */
  listeners: ((id: number, summary?: DatedSummary) => void)[]
}

/** `id` is GitHub's repository id. No method may be called inside a transaction. */
export class Statuses {
  readonly history: ReleaseHistory
  readonly #database: Database
  readonly #cache: StatusCache = {
    revision: 0,
    channels: null,
    releases: [],
    summaries: new Map(),
    publicIds: new Map(),
    formerIds: new Map(),
    listeners: [],
  }
  /** The last refresh that was asked for, and whether a later read can still share it. */
  #refreshed = Promise.resolve(this.#cache)
  #isShareable = false
  #writes = 0

  constructor(database: Database) {
    this.#database = database
    this.history = new ReleaseHistory(database)
  }

  /** Holds every write that was committed before the call, by any process. One query serves many requests. */
  read(): Promise<StatusCache> {
    if (this.#isShareable) return this.#refreshed
    this.#isShareable = true
    this.#refreshed = Promise.allSettled([this.#refreshed]).then(() => {
      // Where no other process writes, a refresh stays true until our own next write.
      if (this.#database.shared) this.#isShareable = false
      return this.#refresh()
    })
    this.#refreshed.catch(() => this.#invalidate())
    return this.#refreshed
  }

  async publicStatus(id: number): Promise<RepositoryStatus | undefined> {
    const select = 'SELECT status, name FROM statuses WHERE id = $1 AND NOT private'
    const [row] = await this.#database.query<{ status: RepositoryStatus; name: string }>(select, [id])
    return row && { ...row.status, repository: row.name }
  }

  /** The entries of its feed. */
  async publicChanges(id: number): Promise<DatedOutcome[] | undefined> {
    const select = 'SELECT summary, changes FROM statuses WHERE id = $1 AND NOT private'
    const [row] = await this.#database.query<StoredRow>(select, [id])
    return row && storedChanges(row)
  }

  /** `startedAt` is when the work that produced this status began. */
  async save(id: number, status: RepositoryStatus, startedAt: Date): Promise<void> {
    const values = [id, status.repository, status.private, JSON.stringify(status)]
    const [stored] = await this.#database.query<StoredRow & { unchanged: boolean }>(
      'SELECT summary, changes, (name, private, status::text) = ($2, $3, $4) AS unchanged FROM statuses WHERE id = $1',
      values,
    )
    if (stored?.unchanged) return
    const now = new Date()
    const summary = datedSummary(status, stored?.summary ?? undefined, now)
    await this.#write(
      `${WITH_NEXT}, saved AS (
         INSERT INTO statuses (id, name, private, status, summary, changes, revision)
         SELECT $1, $2, $3, $4, $5, $6, revision FROM next
         ON CONFLICT (id) DO UPDATE SET name = $2, private = $3 OR statuses.hidden_at >= $7, status = excluded.status,
           summary = excluded.summary, changes = excluded.changes, revision = excluded.revision
         RETURNING id, name, private
       ) ${KEEP_NAME}`,
      [...values, JSON.stringify(summary), JSON.stringify(withChanges(storedChanges(stored), summary, now)), startedAt],
    )
  }

  /** Treats a repository as private at once. Only a `save` that starts later can undo it. */
  hide(id: number): Promise<void> {
    return this.#write(
      `${WITH_NEXT} INSERT INTO statuses (id, private, hidden_at, revision) SELECT $1, true, $2, revision FROM next
       ON CONFLICT (id) DO UPDATE SET private = true, hidden_at = $2, revision = excluded.revision`,
      [id, new Date()],
    )
  }

  rename(id: number, name: string): Promise<void> {
    return this.#write(
      `${WITH_NEXT}, saved AS (
         UPDATE statuses SET name = $2, revision = next.revision FROM next WHERE id = $1 RETURNING id, name, private
       ) ${KEEP_NAME}`,
      [id, name],
    )
  }

  forget(id: number): Promise<void> {
    return this.#write(
      `WITH next AS (
         UPDATE status_head SET revision = revision + 1, removal = revision + 1
         WHERE EXISTS (SELECT FROM statuses WHERE id = $1) RETURNING revision
       ) DELETE FROM statuses USING next WHERE id = $1`,
      [id],
    )
  }

  /**
   * `asOf` is when the registry was like this. False when the same, or something newer, is stored already.
   * A head that moved is a release, which is announced unless nothing was stored. `onMove` shares the transaction.
   */
  setChannels(
    channels: Channels,
    asOf = new Date(),
    onMove?: (sql: Sql, moved: Channels) => Promise<void>,
  ): Promise<boolean> {
    const work = this.#database.transaction(async (sql) => {
      const select = 'SELECT channels AS before, channels_as_of > $1 AS "isNewer" FROM status_head FOR UPDATE'
      const [{ before, isNewer } = {}] = await sql.query<{ before?: Channels; isNewer?: boolean }>(select, [asOf])
      if (isNewer || isDeepStrictEqual(before, channels)) return false
      const moved = Object.fromEntries(Object.entries(channels).filter(([tag, dsh]) => before?.[tag] !== dsh))
      await sql.query(
        `WITH head AS (UPDATE status_head SET revision = revision + 1, channels = $1, channels_as_of = $2)
         INSERT INTO seen_releases SELECT DISTINCT unnest($3::text[]), $4::timestamptz, $5::timestamptz
         ON CONFLICT (dsh) DO UPDATE SET announce_since = excluded.announce_since`,
        [JSON.stringify(channels), asOf, Object.values(moved), new Date(), before ? new Date() : null],
      )
      await saveMoves(sql, before ?? {}, channels)
      await onMove?.(sql, moved)
      return true
    })
    return work.finally(() => this.#invalidate())
  }

  #invalidate(): void {
    this.#isShareable = false
  }

  async #write(statement: string, values: unknown[]): Promise<void> {
    await this.#database.query(statement, values).finally(() => this.#invalidate())
    // Keeping up here spares the next visitor a long wait.
    if (++this.#writes % PAGE_SIZE === 0) await this.read()
  }

  async #refresh(): Promise<StatusCache> {
    const [sql, cache] = [this.#database, this.#cache]
    type Row = Pick<StoredRow, 'summary'> & {
      id: number
      name: string
      names: string[]
      private: boolean
      revision: number
    }
    type Head = Pick<StatusCache, 'revision' | 'channels'> & { removal: number }
    const [head] = await sql.query<Head>('SELECT revision, removal, channels FROM status_head')
    if (!head || head.revision === cache.revision) return cache
    let rows: Row[] = []
    do {
      rows = await sql.query<Row>(
        `SELECT id, name, private, summary, revision, ARRAY(SELECT name FROM public_names WHERE id = statuses.id) AS names
         FROM statuses WHERE revision > $1 ORDER BY revision LIMIT $2`,
        [rows.at(-1)?.revision ?? cache.revision, PAGE_SIZE],
      )
      for (const { id, name, names, summary, private: isPrivate } of rows) {
        this.#put(id, summary ? { ...summary, repository: name, private: isPrivate } : undefined)
        for (const former of names) cache.formerIds.set(former, id)
      }
    } while (rows.length === PAGE_SIZE)
    if (head.removal > cache.revision) {
      const [all] = await sql.query<{ ids: number[] | null }>('SELECT json_agg(id) AS ids FROM statuses')
      for (const id of new Set(cache.summaries.keys()).difference(new Set(all?.ids))) this.#put(id)
      for (const [name, id] of cache.formerIds) if (!cache.summaries.has(id)) cache.formerIds.delete(name)
    }
    const newest = 'SELECT dsh, seen_at AS "seenAt" FROM seen_releases ORDER BY seen_at DESC, dsh DESC LIMIT 100'
    const releases = await sql.query<SeenRelease>(newest)
    return Object.assign(cache, { revision: head.revision, channels: head.channels, releases })
  }

  #put(id: number, summary?: DatedSummary): void {
    const { summaries, publicIds, listeners } = this.#cache
    const formerName = summaries.get(id)?.repository.toLowerCase() ?? ''
    if (publicIds.get(formerName) === id) publicIds.delete(formerName)
    summaries.delete(id)
    if (summary) summaries.set(id, summary)
    if (summary && !summary.private) publicIds.set(summary.repository.toLowerCase(), id)
    for (const listener of listeners) listener(id, summary)
  }
}
