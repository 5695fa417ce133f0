// The repositories that the App is installed on, each with what reconcile remembers of it.
import type { Channels } from '../../src/registry/channels.ts'
import type { Sql } from './database.ts'

/** A repository as GitHub lists it. */
export interface ListedRepo {
  id: number
  /** `owner/name`. */
  name: string
  isPrivate: boolean
  /** Changes whenever the repository has to be read again. */
  fingerprint: string
  pushedAt: Date
}

interface Subscription extends Pick<ListedRepo, 'id' | 'name' | 'pushedAt'> {
  installation: number
  /** As it was stored: `openState` reads it. */
  state: { format: number } | null
  /** Null until the registry has answered once. */
  channels: Channels | null
}

export async function loadSubscription(sql: Sql, id: number): Promise<Subscription | undefined> {
  const [row] = await sql.query<Subscription>(
    `SELECT id, name, installation, state, pushed_at AS "pushedAt", (SELECT channels FROM status_head)
     FROM subscriptions WHERE id = $1`,
    [id],
  )
  return row
}

export async function saveState(sql: Sql, id: number, state: string): Promise<void> {
  await sql.query('UPDATE subscriptions SET state = $2::text::json WHERE id = $1', [id, state])
}

/** The installation that serves a repository, if any does. Also notes a push. */
export async function findInstallation(sql: Sql, id: number, wasPushed: boolean): Promise<number | undefined> {
  const [row] = await sql.query<{ installation: number }>(
    wasPushed
      ? 'UPDATE subscriptions SET pushed_at = now() WHERE id = $1 RETURNING installation'
      : 'SELECT installation FROM subscriptions WHERE id = $1',
    [id],
  )
  return row?.installation
}

export function subscriptionsOf(sql: Sql, installation: number): Promise<Omit<ListedRepo, 'pushedAt'>[]> {
  return sql.query(
    'SELECT id, name, is_private AS "isPrivate", fingerprint FROM subscriptions WHERE installation = $1',
    [installation],
  )
}

/** Every installation that we store anything about. */
export async function knownInstallations(sql: Sql): Promise<number[]> {
  const rows = await sql.query<{ installation: number }>(
    `SELECT installation FROM subscriptions UNION SELECT installation FROM tasks
     UNION SELECT installation FROM rate_limits`,
  )
  return rows.map(({ installation }) => installation)
}

/** `owner` is an installation. A repository that moves to it from another keeps its state. */
export async function saveSubscriptions(sql: Sql, owner: number, changed: ListedRepo[], gone: number[]): Promise<void> {
  await sql.query(
    `WITH removed AS (DELETE FROM subscriptions WHERE installation = $1 AND id = ANY($3::bigint[]))
     INSERT INTO subscriptions (id, installation, name, is_private, fingerprint, pushed_at)
     SELECT id, $1, name, "isPrivate", fingerprint, "pushedAt"
     FROM json_to_recordset($2::json)
       AS listed (id bigint, name text, "isPrivate" boolean, fingerprint text, "pushedAt" timestamptz)
     ON CONFLICT (id) DO UPDATE SET installation = excluded.installation, name = excluded.name,
       is_private = excluded.is_private, fingerprint = excluded.fingerprint, pushed_at = excluded.pushed_at`,
    [owner, JSON.stringify(changed), gone],
  )
}

/** A page at a time, so that memory stays flat. None is added or missed until the caller's transaction ends. */
export async function* allSubscriptions(sql: Sql): AsyncGenerator<Pick<Subscription, 'id' | 'installation' | 'state'>> {
  await sql.query('LOCK TABLE subscriptions IN SHARE MODE')
  const select = 'SELECT id, installation, state FROM subscriptions WHERE id > $1 ORDER BY id LIMIT 500'
  for (let after: number | undefined = 0; after !== undefined; ) {
    const page: Subscription[] = await sql.query(select, [after])
    yield* page
    after = page.at(-1)?.id
  }
}
