import type { Logger } from 'pino'
import type { Task } from '../store/tasks.ts'

/** One run of a task. */
export interface Job extends Task {
  startedAt: Date
  log: Logger
  /** Throws once the job should stop: the process is ending, or another may have taken the job over. */
  checkLease(): void
}

/** Returns when to run again, if nothing asks sooner, or `gone` when the subject is no longer ours. */
export type Handler = (job: Job) => Promise<Date | undefined | 'gone'>

/** Nothing is wrong, but the job cannot go on now. */
export class Postponed extends Error {
  override name = 'Postponed'
  readonly until: Date

  constructor(why: string, until: Date) {
    super(why)
    this.until = until
  }
}

const FIRST_RETRY_MS = 1000
const LONGEST_RETRY_MS = 3_600_000

/** Doubles with each failure. The jitter keeps the victims of one outage from coming back together. */
export function retryDelay(failures: number, random = Math.random()): number {
  return Math.min(LONGEST_RETRY_MS, FIRST_RETRY_MS * 2 ** (failures - 1)) * (1 - random / 2)
}
