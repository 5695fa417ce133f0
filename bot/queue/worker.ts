// Claims tasks as there is room, keeps their leases, and records how each job ended.
import type { Logger } from 'pino'
import { type Loop, startLoop } from '../process/loop.ts'
import { metrics } from '../process/metrics.ts'
import type { Sql } from '../store/database.ts'
import * as tasks from './tasks.ts'

/** Most of them are asleep, waiting for their turn to write. */
const MAX_RUNNING = 512
const BATCH_SIZE = 16
const IDLE_MS = 500
/** Shorter than the lease, so that a job has stopped before another process may start it. */
const HOLD_MS = (tasks.LEASE_SECONDS - 5) * 1000
const FIRST_RETRY_MS = 1000
export const MAX_RETRY_MS = 3_600_000

/** One run of a task. */
export interface Job extends tasks.Task {
  startedAt: Date
  log: Logger
  /** Throws once the job should stop: the process is ending, or another may have taken the job over. */
  checkLease(): void
}

/** When to run again, if nothing asks sooner, or `gone` when the task is no longer needed. */
export type JobOutcome = Date | undefined | 'gone'

/** The job cannot go on now, and knows when to try again. */
export class Postponed extends Error {
  override name = 'Postponed'
  readonly until: Date

  constructor(why: string, until: Date) {
    super(why)
    this.until = until
  }
}

/** Doubles with each failure. The jitter keeps the jobs of one outage from coming back together. */
export function retryDelay(failures: number, random = Math.random()): number {
  return Math.min(MAX_RETRY_MS, FIRST_RETRY_MS * 2 ** (failures - 1)) * (1 - random / 2)
}

interface WorkerOptions {
  sql: Sql
  handle(job: Job): Promise<JobOutcome>
  /** While it is true, no job that may write to GitHub is started. */
  isCongested(): boolean
  /** Ends the running jobs at their next request. */
  stopping: AbortSignal
  log: Logger
}

export function startWorker({ sql, handle, isCongested, stopping, log }: WorkerOptions): Loop {
  const running = new Set<Promise<unknown>>()
  /** When each lease was last renewed. One that has once run out stays so: the job may be another's by now. */
  const renewedAt = new Map<string, number>()
  const isHeld = (lease: string): boolean => Date.now() - (renewedAt.get(lease) ?? 0) < HOLD_MS
  const onError = (err: unknown): void => log.error({ err }, 'The job queue failed.')

  /** If this throws, the task stays leased until the lease runs out. */
  async function perform(job: Job): Promise<string> {
    try {
      const next = await handle(job)
      await (next === 'gone' ? tasks.removeTask(sql, job) : tasks.releaseTask(sql, job, next))
      return 'done'
    } catch (err) {
      const isPostponed = err instanceof Postponed
      const failures = isPostponed ? Math.max(1, job.failures) : job.failures + 1
      const until = isPostponed ? err.until : new Date(Date.now() + retryDelay(failures))
      if (isPostponed) job.log.info({ until }, err.message)
      else job.log.warn({ err, failures, until }, 'The job failed, and will be tried again.')
      await tasks.releaseTask(sql, job, until, failures)
      return isPostponed ? 'postponed' : 'failed'
    }
  }

  function start(task: tasks.Task, claimedAt: number): void {
    const startedAt = new Date()
    function checkLease(): void {
      if (!isHeld(task.lease)) throw new Error('The job outlived its lease.')
      stopping.throwIfAborted()
    }
    renewedAt.set(task.lease, claimedAt)
    const ended = perform({ ...task, startedAt, checkLease, log: log.child({ [task.kind]: task.id }) })
      .then((outcome) => metrics.jobs.observe({ kind: task.kind, outcome }, (Date.now() - +startedAt) / 1000), onError)
      .finally(() => {
        running.delete(ended)
        renewedAt.delete(task.lease)
        claiming.wake()
      })
    running.add(ended)
  }

  async function claim(): Promise<boolean> {
    const room = Math.min(BATCH_SIZE, MAX_RUNNING - running.size)
    const claimedAt = Date.now()
    const minPriority = tasks.PRIORITY[isCongested() ? 'digest' : 'routine']
    const claimed = room > 0 ? await tasks.claimTasks(sql, room, minPriority) : []
    for (const task of claimed) start(task, claimedAt)
    return claimed.length > 0
  }

  async function renew(): Promise<void> {
    const askedAt = Date.now()
    const held = [...renewedAt.keys()].filter(isHeld)
    const renewed = held.length > 0 ? await tasks.renewLeases(sql, held) : []
    for (const lease of renewed.filter(isHeld)) renewedAt.set(lease, askedAt)
    await tasks.recoverTasks(sql)
  }

  const claiming = startLoop(IDLE_MS, claim, onError)
  const renewing = startLoop(HOLD_MS / 4, renew, onError)
  return {
    wake: claiming.wake,
    async stop() {
      await claiming.stop()
      await Promise.all(running)
      await renewing.stop()
    },
  }
}
