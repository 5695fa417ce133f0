// What the bot has to do, and when. A task lasts as long as its subject, and each time it falls due it becomes a job.
import type { RetryComment } from '../../src/github/runs/retry.ts'
import type { Sql } from './database.ts'

/** Stands for the App itself where an installation's id goes. */
export const APP = 0

/** The highest is served first. */
export const PRIORITY = { routine: 0, release: 1, event: 2, disabled: 3 } as const

export interface Subject {
  kind: 'app' | 'installation' | 'repository'
  id: number
  installation: number
}

export interface Hint {
  changed?: true
  run?: { id: number; path: string }
  retry?: RetryComment
}

export interface Request extends Subject {
  priority: number
  hint?: Hint
}

export interface Task extends Subject {
  priority: number
  hints: Hint[]
  failures: number
  /** Until when GitHub has told us to leave this installation, or the App, alone. */
  pausedUntil: Date | null
}

const MOST_KEPT_HINTS = 200
/** Writes to one installation take turns anyway, and more would let a large one fill every place. */
const JOBS_FOR_ONE_INSTALLATION = 5

/** Makes tasks due now. Each subject may be named once. */
export async function requestTasks(sql: Sql, requests: Request[]): Promise<void> {
  if (requests.length === 0) return
  await sql.query(
    `INSERT INTO tasks (kind, id, installation, priority, hints, due_at)
     SELECT kind, id, installation, priority, array_remove(ARRAY[hint::text], NULL), now()
     FROM json_to_recordset($1::json) AS asked (kind text, id bigint, installation bigint, priority integer, hint json)
     ORDER BY kind, id
     ON CONFLICT (kind, id) DO UPDATE SET
       installation = excluded.installation,
       priority = greatest(tasks.priority, excluded.priority),
       hints = tasks.hints || excluded.hints,
       due_at = least(tasks.due_at, now())`,
    [JSON.stringify(requests)],
  )
}

/** The most urgent, within each installation's share. The caller queues a job for each, in the same transaction. */
export function takeDueTasks(sql: Sql, most: number): Promise<Request[]> {
  return sql.query<Request>(
    `WITH busy AS (SELECT installation, count(*) AS jobs FROM tasks WHERE is_queued GROUP BY installation),
     due AS (
       SELECT kind, id, installation, priority, due_at FROM tasks
       WHERE due_at <= now() AND NOT is_queued AND installation NOT IN (SELECT installation FROM busy WHERE jobs >= $2)
       ORDER BY priority DESC, due_at LIMIT $1 FOR UPDATE SKIP LOCKED
     ),
     placed AS (
       SELECT due.*,
         coalesce(jobs, 0) + row_number() OVER (PARTITION BY installation ORDER BY priority DESC, due_at) AS place
       FROM due LEFT JOIN busy USING (installation)
     )
     UPDATE tasks SET is_queued = true, due_at = NULL, priority = 0
     FROM placed WHERE (tasks.kind, tasks.id) = (placed.kind, placed.id) AND place <= $2
     RETURNING placed.kind, placed.id, placed.installation, placed.priority`,
    [most, JOBS_FOR_ONE_INSTALLATION],
  )
}

/** Makes tasks due again if they were queued and have not been served. */
export async function recoverTasks(sql: Sql): Promise<void> {
  await sql.query(
    'UPDATE tasks SET is_queued = false, due_at = now(), priority = greatest(priority, $1) WHERE is_queued',
    [PRIORITY.event],
  )
}

export async function loadTask(sql: Sql, { kind, id }: Subject, priority: number): Promise<Task | undefined> {
  const [row] = await sql.query<Omit<Task, 'hints'> & { hints: string[] }>(
    `SELECT kind, id, installation, hints, failures,
       (SELECT max(paused_until) FROM paces
        WHERE paces.installation IN (${APP}, tasks.installation) AND paused_until > now()) AS "pausedUntil"
     FROM tasks WHERE kind = $1 AND id = $2`,
    [kind, id],
  )
  return row && { ...row, priority, hints: row.hints.map((hint) => JSON.parse(hint)) }
}

/** Hints that came while the task ran are kept for the next time. */
async function settle(
  sql: Sql,
  task: Task,
  next: Date | undefined,
  left: Pick<Task, 'priority' | 'hints' | 'failures'>,
): Promise<void> {
  const kept = [...new Set(left.hints.map((hint) => JSON.stringify(hint)))]
  await sql.query(
    `UPDATE tasks SET is_queued = false, hints = $3::text[] || hints[$4::integer + 1:], due_at = least(due_at, $5),
       priority = greatest(priority, $6), failures = $7
     WHERE kind = $1 AND id = $2`,
    [task.kind, task.id, kept, task.hints.length, next ?? null, left.priority, left.failures],
  )
}

export function completeTask(sql: Sql, task: Task, next: Date | undefined): Promise<void> {
  return settle(sql, task, next, { priority: PRIORITY.routine, hints: [], failures: 0 })
}

/** A task that fails for weeks must not pile up hints. Reconcile finds by itself any run that it was not told of. */
export function postponeTask(sql: Sql, task: Task, until: Date, failures: number): Promise<void> {
  const hints = [...task.hints.filter(({ changed }) => changed), ...task.hints.slice(-MOST_KEPT_HINTS)]
  return settle(sql, task, until, { priority: task.priority, hints, failures })
}

/** For a subject that is gone. If it was asked for again meanwhile, it stays. */
export async function dropTask(sql: Sql, task: Task): Promise<void> {
  await sql.query('DELETE FROM tasks WHERE kind = $1 AND id = $2 AND NOT is_queued AND due_at IS NULL', [
    task.kind,
    task.id,
  ])
}

export interface Backlog {
  /** Due, queued or running. */
  pending: number
  /** To be tried again after a failure or a rate limit. */
  postponed: number
}

export async function countTasks(sql: Sql): Promise<Backlog> {
  const [counts] = await sql.query<Backlog>(
    `SELECT count(*) FILTER (WHERE due_at <= now() OR is_queued) AS pending,
       count(*) FILTER (WHERE due_at > now() AND failures > 0) AS postponed
     FROM tasks`,
  )
  return counts as Backlog
}
