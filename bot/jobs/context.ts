import type { Logger } from 'pino'
import type { Recipient } from '../../src/notify/recipients.ts'
import type { Channels } from '../../src/registry/channels.ts'
import type { Registry } from '../../src/registry/registry.ts'
import type { GitHubApp } from '../github/app.ts'
import type { Config } from '../process/config.ts'
import type { Database } from '../store/database.ts'
import type { Statuses } from '../store/statuses.ts'

/** What the jobs and the routes are given. */
export interface BotContext {
  config: Config
  database: Database
  statuses: Statuses
  github: GitHubApp
  registryFor(channels: Channels): Registry
  recipients: Recipient[]
  log: Logger
  /** Tells the worker that a task has just become due. */
  wake(): void
}
