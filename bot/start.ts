// Puts the bot together. Whatever is started here is stopped in the reverse order.
import { mkdtempDisposable } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import type { Logger } from 'pino'
import type { Probot } from 'probot'
import { isRefusal } from '../src/github/api/client.ts'
import { parseRecipients } from '../src/notify/recipients.ts'
import { loadNpmConfig } from '../src/registry/npm-config.ts'
import { InputError } from '../src/system/errors.ts'
import type { Config, Credentials } from './config.ts'
import { createApp } from './github/app.ts'
import { connector } from './github/clients.ts'
import { createPacer } from './github/pacer.ts'
import { healthRoute, metricsRoute, webhookRoute } from './http/routes.ts'
import type { Route } from './http/server.ts'
import { listen } from './http/webhooks.ts'
import { Postponed } from './jobs/job.ts'
import { openQueue } from './jobs/queue.ts'
import { reconcileRepository } from './jobs/repository.ts'
import { SWEEP, sweepApp, sweepInstallation } from './jobs/sweep.ts'
import { startWorker } from './jobs/worker.ts'
import { createMetrics } from './metrics.ts'
import { startNotices } from './notices/notices.ts'
import type { Services } from './services.ts'
import { type DatabaseLocation, openDatabase } from './store/database.ts'
import { migrate } from './store/migrate.ts'
import { BOT_SCHEMA } from './store/schema.ts'
import { openStatuses } from './store/statuses.ts'
import { requestTasks } from './store/tasks.ts'
import { registryViews } from './watch/registry-views.ts'
import { startWatcher } from './watch/watcher.ts'
import { publicRoutes } from './web/routes.ts'

export interface BotOptions {
  config: Config
  credentials: Credentials
  log: Logger
  dryRun: boolean
}

/** The account that our writes appear under. An outage of GitHub's does not keep the bot from starting. */
async function signIn(probot: Probot, log: Logger): Promise<string | undefined> {
  try {
    return `${(await (await probot.auth()).request('GET /app')).data?.slug}[bot]`
  } catch (err) {
    if (isRefusal(err, 401, 404)) throw new InputError('GitHub does not accept this APP_ID with this PRIVATE_KEY.')
    log.warn({ err }, 'GitHub did not answer.')
    return undefined
  }
}

/** A dry run must not record as done what it only pretended to do, so it has a store of its own. */
async function storeLocation({ config, dryRun }: BotOptions, stack: AsyncDisposableStack): Promise<DatabaseLocation> {
  if (!dryRun) return { url: config.DATABASE_URL, folder: config.DATA_DIR }
  return { folder: stack.use(await mkdtempDisposable(join(tmpdir(), 'dsh-lockstep-dry-run-'))).path }
}

export async function startBot(options: BotOptions, stack: AsyncDisposableStack): Promise<Route[]> {
  const { config, credentials, log, dryRun } = options
  const recipients = parseRecipients(config.NOTIFY, 'NOTIFY')
  const npm = loadNpmConfig()
  const app = createApp(config, credentials, log)
  const { probot } = app
  const ownLogin = await signIn(probot, log)

  const database = stack.adopt(await openDatabase(await storeLocation(options, stack)), (open) => open.close())
  await migrate(database, [BOT_SCHEMA])
  const statuses = await openStatuses(database)
  // Among several processes, supervising is what hands on the jobs of one that died.
  const boss = database.createBoss(database.shared ? { superviseIntervalSeconds: 5, monitorIntervalSeconds: 5 } : {})
  boss.on('error', (err) => log.error({ err }, 'pg-boss failed.'))
  stack.adopt(await boss.start(), () => boss.stop())
  const queue = await openQueue(database, boss)
  // Webhooks may have been lost while we were away.
  await requestTasks(database, [SWEEP])

  const services: Services = { config, database, statuses, log, wake: () => worker.wake() }
  const { sight } = stack.adopt(startWatcher(services, npm), (watcher) => watcher.stop())
  const metrics = createMetrics(database, sight)
  const stopping = new AbortController()
  const pacer = createPacer(database, config, stopping.signal)
  const connect = connector(app, pacer, metrics, dryRun)
  const views = registryViews(npm, Math.ceil(config.POLL_SECONDS * 2000))
  const handlers = {
    app: sweepApp(services, connect),
    installation: sweepInstallation(services, connect),
    repository: reconcileRepository(services, connect, views, dryRun),
  }
  const { isCongested } = pacer
  const worker = startWorker({ sql: database, queue, handlers, isCongested, stopping: stopping.signal, metrics, log })
  stack.defer(() => {
    stopping.abort(new Postponed('The job was interrupted.', new Date()))
    return worker.stop()
  })
  listen(probot, services, ownLogin)

  const publicUrl = config.PUBLIC_URL
  if (!dryRun) {
    const timing = {
      deadlineMinutes: config.NOTIFY_DEADLINE_MINUTES,
      intervalSeconds: Math.min(2, config.POLL_SECONDS),
    }
    const notices = await startNotices({ database, boss, statuses, recipients, publicUrl, log, ...timing })
    stack.defer(() => notices.stop())
  }
  return [
    publicRoutes(statuses, { publicUrl, onError: (err) => log.error({ err }, 'A page failed.') }),
    await webhookRoute(probot, metrics),
    healthRoute(services, sight),
    metricsRoute(metrics, config.METRICS_TOKEN),
  ]
}
