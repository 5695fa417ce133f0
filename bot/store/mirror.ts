// The status tables in memory. Each write takes the next revision, so catching up reads only what has changed.
import type { Channels } from '../../src/registry/channels.ts'
import type { Sql } from './database.ts'
import type { Listing } from './listing.ts'

/** Keeps each query short, since PGlite answers on the thread that serves requests. */
export const ROWS_AT_ONCE = 500

export interface Release {
  dsh: string
  seenAt: Date
}

export interface Board {
  revision: number
  channels: Channels
  /** Newest first. */
  releases: Release[]
  /** By repository id, private ones too. */
  listings: Map<number, Listing>
  /** Ids by `owner/name` in lower case. Private repositories are not in it. */
  publicIds: Map<string, number>
}

interface Row {
  id: number
  name: string
  private: boolean
  listing: Listing | null
  revision: number
}

function remove({ listings, publicIds }: Board, id: number): void {
  const name = listings.get(id)?.repository.toLowerCase()
  if (name && publicIds.get(name) === id) publicIds.delete(name)
  listings.delete(id)
}

function put(board: Board, { id, name, private: isPrivate, listing }: Row): void {
  remove(board, id)
  if (!listing) return
  board.listings.set(id, { ...listing, repository: name, private: isPrivate })
  if (!isPrivate) board.publicIds.set(name.toLowerCase(), id)
}

async function readChanges(sql: Sql, board: Board): Promise<void> {
  let rows: Row[] = []
  do {
    rows = await sql.query<Row>(
      'SELECT id, name, private, listing, revision FROM statuses WHERE revision > $1 ORDER BY revision LIMIT $2',
      [rows.at(-1)?.revision ?? board.revision, ROWS_AT_ONCE],
    )
    for (const row of rows) put(board, row)
  } while (rows.length === ROWS_AT_ONCE)
}

async function readRemovals(sql: Sql, board: Board): Promise<void> {
  const [row] = await sql.query<{ ids: number[] | null }>('SELECT json_agg(id) AS ids FROM statuses')
  const kept = new Set(row?.ids)
  for (const id of board.listings.keys()) if (!kept.has(id)) remove(board, id)
}

/** Returns a function that gives the board with every write that was committed before the call. */
export function mirrorStatuses(sql: Sql): () => Promise<Board> {
  const board: Board = { revision: 0, channels: {}, releases: [], listings: new Map(), publicIds: new Map() }

  async function catchUp(): Promise<Board> {
    const [head] = await sql.query<{ revision: number; removal: number; channels: Channels | null }>(
      'SELECT revision, removal, channels FROM status_head',
    )
    if (!head || head.revision === board.revision) return board
    await readChanges(sql, board)
    if (head.removal > board.revision) await readRemovals(sql, board)
    const releases = await sql.query<Release>(
      'SELECT dsh, seen_at AS "seenAt" FROM seen_releases ORDER BY seen_at DESC, dsh DESC LIMIT 100',
    )
    return Object.assign(board, { revision: head.revision, channels: head.channels ?? {}, releases })
  }

  // A read under way may have missed a write, so callers share the next one: one query serves many requests.
  let running: Promise<unknown> = Promise.resolve()
  let next: Promise<Board> | undefined
  return () => {
    if (next) return next
    next = running.then(() => {
      next = undefined
      return catchUp()
    })
    running = Promise.allSettled([next])
    return next
  }
}
