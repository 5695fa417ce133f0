// Claims jobs as there is room, keeps their leases, and records how each one ended.
import type { Logger } from 'pino'
import { type Loop, startLoop } from '../loop.ts'
import type { Metrics } from '../metrics.ts'
import type { Sql } from '../store/database.ts'
import { completeTask, dropTask, loadTask, postponeTask, type Subject } from '../store/tasks.ts'
import { type Handler, type Job, Postponed, retryDelay } from './job.ts'
import { type Claim, HEARTBEAT_SECONDS, type Queue } from './queue.ts'

/** Most of them are asleep, waiting for their turn to write. */
const MOST_RUNNING = 512
const BATCH = 16
const IDLE_MS = 500
/** Shorter than the heartbeat, so that we have stopped before another process may start. */
const LEASE_MS = (HEARTBEAT_SECONDS - 5) * 1000

export interface WorkerParts {
  sql: Sql
  queue: Queue
  handlers: Record<Subject['kind'], Handler>
  isCongested(): boolean
  /** Ends the running jobs at their next request. */
  stopping: AbortSignal
  metrics: Metrics
  log: Logger
}

interface Lease {
  renewedAt: number
}

const isHeld = ({ renewedAt }: Lease): boolean => Date.now() - renewedAt < LEASE_MS

function checkHeld(lease: Lease): void {
  if (!isHeld(lease)) throw new Error('A job outlived its lease, and will be run again.')
}

export function startWorker({ sql, queue, handlers, isCongested, stopping, metrics, log }: WorkerParts): Loop {
  const running = new Map<Claim, { lease: Lease; ended: Promise<void> }>()
  const onError = (err: unknown): void => log.error({ err }, 'The job queue failed.')
  const served: Claim[] = []

  async function perform(job: Job, lease: Lease): Promise<string> {
    try {
      if (job.pausedUntil) throw new Postponed('GitHub is limiting our rate.', job.pausedUntil)
      const next = await handlers[job.kind](job)
      checkHeld(lease)
      await completeTask(sql, job, next === 'gone' ? undefined : next)
      if (next === 'gone') await dropTask(sql, job)
      return 'done'
    } catch (err) {
      checkHeld(lease)
      const isPostponed = err instanceof Postponed
      const failures = isPostponed ? Math.max(1, job.failures) : job.failures + 1
      const until = isPostponed ? err.until : new Date(Date.now() + retryDelay(failures))
      if (isPostponed) job.log.info({ until }, err.message)
      else job.log.warn({ err, failures, until }, 'The job failed, and will be tried again.')
      await postponeTask(sql, job, until, failures)
      return isPostponed ? 'postponed' : 'failed'
    }
  }

  /** If this throws, the job stays claimed until pg-boss misses its heartbeat and hands it out again. */
  async function serve(claim: Claim, lease: Lease): Promise<void> {
    const startedAt = new Date()
    const task = await loadTask(sql, claim.data, claim.data.priority)
    if (task) {
      const checkLease = (): void => {
        checkHeld(lease)
        stopping.throwIfAborted()
      }
      const outcome = await perform({ ...task, startedAt, checkLease, log: log.child({ [task.kind]: task.id }) }, lease)
      metrics.jobs.observe({ kind: task.kind, outcome }, (Date.now() - +startedAt) / 1000)
    }
    served.push(claim)
  }

  async function finishServed(): Promise<void> {
    if (served.length > 0) await queue.finish(served.splice(0))
  }

  async function admit(): Promise<boolean> {
    await finishServed()
    const room = isCongested() ? 0 : Math.min(BATCH, MOST_RUNNING - running.size)
    const askedAt = Date.now()
    const claims = room > 0 ? await queue.claim(room) : []
    for (const claim of claims) {
      const lease = { renewedAt: askedAt }
      const ended = serve(claim, lease)
        .catch(onError)
        .finally(() => {
          running.delete(claim)
          admitting.wake()
        })
      running.set(claim, { lease, ended })
    }
    return claims.length > 0
  }

  /** A lease that has once run out stays so: the job may be another's by now. */
  async function renewLeases(): Promise<void> {
    const askedAt = Date.now()
    const held = [...running].filter(([, { lease }]) => isHeld(lease))
    if (held.length > 0) await queue.renew(held.map(([claim]) => claim))
    for (const [, { lease }] of held) if (isHeld(lease)) lease.renewedAt = askedAt
  }

  const admitting = startLoop(IDLE_MS, admit, onError)
  const renewing = startLoop(LEASE_MS / 4, renewLeases, onError)
  return {
    wake: admitting.wake,
    async stop() {
      await admitting.stop()
      await Promise.all([...running.values()].map(({ ended }) => ended))
      await Promise.all([renewing.stop(), finishServed()])
    },
  }
}
