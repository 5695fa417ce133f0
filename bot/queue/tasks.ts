// The job queue is one table. A task lasts as long as what it is about, and each time it is due it is run as a job.
// Asking for a task again merges into its row, so a release or a burst of webhooks makes one job for each repository.
import type { RetryComment } from '../../src/github/issues.ts'
import type { Sql } from '../store/database.ts'

/** Stands for the App itself where an installation's id goes. */
export const APP = 0
/** The highest is served first. `disabled` is for a plugin that a new host disables. */
export const PRIORITY = { routine: 0, release: 1, event: 2, disabled: 3, digest: 4 } as const
/** A job whose process has been silent for this long goes to another. */
export const LEASE_SECONDS = 15

const MAX_KEPT_EVENTS = 200
/** An installation's writes take turns anyway, and more would let a large one take every place. */
const MAX_JOBS_OF_AN_INSTALLATION = 5
const NEW_LEASE_END = `now() + interval '${LEASE_SECONDS} s'`

export interface TaskEvent {
  changed?: true
  run?: { id: number; path: string }
  retry?: RetryComment
}

export const CHANGED: TaskEvent = { changed: true }

export interface TaskRequest {
  kind: 'app' | 'installation' | 'repository' | 'digest'
  id: number
  installation: number
  priority: number
  event?: TaskEvent
}

export interface Task extends Omit<TaskRequest, 'event'> {
  lease: string
  events: TaskEvent[]
  failures: number
  /** Until when GitHub has told us to leave this installation, or the App, alone. */
  pausedUntil: Date | null
}

/** Makes tasks due now. Each may be named once. One that is running will run again. */
export async function requestTasks(sql: Sql, requests: TaskRequest[]): Promise<void> {
  await sql.query(
    `INSERT INTO tasks (kind, id, installation, priority, events, due_at)
     SELECT kind, id, installation, priority, array_remove(ARRAY[event::text], NULL), now()
     FROM json_to_recordset($1::json) AS asked (kind text, id bigint, installation bigint, priority integer, event json)
     ORDER BY kind, id
     ON CONFLICT (kind, id) DO UPDATE SET
       installation = excluded.installation,
       priority = greatest(tasks.priority, excluded.priority),
       events = tasks.events || excluded.events,
       due_at = least(tasks.due_at, now())`,
    [JSON.stringify(requests)],
  )
}

/** Leases the most urgent of the due tasks, within each installation's share. */
export async function claimTasks(sql: Sql, count: number, minPriority: number = PRIORITY.routine): Promise<Task[]> {
  const rows = await sql.query<Omit<Task, 'events'> & { events: string[] }>(
    `WITH busy AS (SELECT installation, count(*) AS jobs FROM tasks WHERE lease IS NOT NULL GROUP BY installation),
     due AS (
       SELECT kind, id, installation, priority, due_at FROM tasks
       WHERE due_at <= now() AND lease IS NULL AND priority >= $3
         AND installation NOT IN (SELECT installation FROM busy WHERE jobs >= $2)
       ORDER BY priority DESC, due_at LIMIT $1 FOR UPDATE SKIP LOCKED
     ),
     placed AS (
       SELECT kind, id,
         coalesce(jobs, 0) + row_number() OVER (PARTITION BY installation ORDER BY priority DESC, due_at) AS place
       FROM due LEFT JOIN busy USING (installation)
     )
     UPDATE tasks SET lease = gen_random_uuid(), leased_until = ${NEW_LEASE_END}, due_at = NULL
     FROM placed WHERE (tasks.kind, tasks.id) = (placed.kind, placed.id) AND place <= $2
     RETURNING tasks.kind, tasks.id, installation, priority, lease, events, failures,
       (SELECT max(paused_until) FROM rate_limits
        WHERE rate_limits.installation IN (${APP}, tasks.installation) AND paused_until > now()) AS "pausedUntil"`,
    [count, MAX_JOBS_OF_AN_INSTALLATION, minPriority],
  )
  return rows.map((row) => ({ ...row, events: row.events.map((event) => JSON.parse(event)) }))
}

/** Waiting for a locked row could deadlock with `requestTasks`, so it is left for the next round. */
const leased = (condition: string): string =>
  `(kind, id) IN (SELECT kind, id FROM tasks WHERE lease IS NOT NULL AND ${condition} FOR UPDATE SKIP LOCKED)`

/** Returns the leases that it renewed. */
export async function renewLeases(sql: Sql, leases: string[]): Promise<string[]> {
  const renewed = await sql.query<{ lease: string }>(
    `UPDATE tasks SET leased_until = ${NEW_LEASE_END} WHERE ${leased('lease = ANY($1::uuid[])')} RETURNING lease`,
    [leases],
  )
  return renewed.map(({ lease }) => lease)
}

/** Makes the tasks of a process that died due again. `all` is for a start at which no other process can be running. */
export async function recoverTasks(sql: Sql, all = false): Promise<void> {
  await sql.query(`UPDATE tasks SET lease = NULL, due_at = now() WHERE ${leased('($1 OR leased_until < now())')}`, [
    all,
  ])
}

/** Ends a job. Events and requests that came while it ran are kept. After a lost lease, it changes nothing. */
export async function releaseTask(sql: Sql, task: Task, next: Date | undefined, failures = 0): Promise<void> {
  // A task that fails for weeks must not pile up events. Reconcile finds by itself any run that it was not told of.
  const unserved = [...task.events.filter(({ changed }) => changed), ...task.events.slice(-MAX_KEPT_EVENTS)]
  const kept = failures > 0 ? [...new Set(unserved.map((event) => JSON.stringify(event)))] : []
  await sql.query(
    `UPDATE tasks SET lease = NULL, events = $4::text[] || events[$5::integer + 1:], due_at = least(due_at, $6),
       failures = $7, priority = CASE WHEN $7 = 0 AND due_at IS NULL THEN ${PRIORITY.routine} ELSE priority END
     WHERE (kind, id, lease) = ($1, $2, $3)`,
    [task.kind, task.id, task.lease, kept, task.events.length, next ?? null, failures],
  )
}

/** Ends a job and its task, unless that was asked for again while it ran. */
export async function removeTask(sql: Sql, task: Task): Promise<void> {
  const key = [task.kind, task.id, task.lease]
  await sql.query('DELETE FROM tasks WHERE (kind, id, lease) = ($1, $2, $3) AND due_at IS NULL', key)
  await releaseTask(sql, task, undefined)
}

/** `pending`: due or running. `postponed`: to be tried again after a failure or a rate limit. */
export async function countTasks(sql: Sql): Promise<{ pending: number; postponed: number }> {
  const [counts = { pending: 0, postponed: 0 }] = await sql.query<{ pending: number; postponed: number }>(
    `SELECT count(*) FILTER (WHERE due_at <= now() OR lease IS NOT NULL) AS pending,
       count(*) FILTER (WHERE due_at > now() AND failures > 0) AS postponed
     FROM tasks`,
  )
  return counts
}
