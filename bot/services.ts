import type { Logger } from 'pino'
import type { Config } from './config.ts'
import type { Database } from './store/database.ts'
import type { Statuses } from './store/statuses.ts'

/** What every part of the bot is given. */
export interface Services {
  config: Config
  database: Database
  statuses: Statuses
  log: Logger
  /** Tells the worker that a task has just fallen due. */
  wake(): void
}
