import type { Logger } from 'pino'
import type { Config } from '../process/config.ts'
import type { Database } from '../store/database.ts'
import type { Statuses } from '../store/statuses.ts'

/** What the jobs and the routes are given. */
export interface BotContext {
  config: Config
  database: Database
  statuses: Statuses
  log: Logger
  /** Tells the worker that a task has just fallen due. */
  wake(): void
}
