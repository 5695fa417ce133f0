// Puts the bot together. Whatever is started here is stopped in the reverse order.
import { mkdtempDisposable } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import type { Logger } from 'pino'
import type { Probot } from 'probot'
import { isRefusal } from '../src/github/client.ts'
import { parseRecipients } from '../src/notify/recipients.ts'
import { loadNpmConfig } from '../src/registry/npm-config.ts'
import { InputError } from '../src/system/errors.ts'
import { connector, createApp } from './github/client.ts'
import { createThrottle } from './github/throttle.ts'
import { healthRoute, metricsRoute } from './http/operator.ts'
import type { Route } from './http/server.ts'
import { listen, webhookRoute } from './http/webhooks.ts'
import type { BotContext } from './jobs/context.ts'
import { queueDueDigests, sendDigest } from './jobs/digests.ts'
import { reconcileRepository } from './jobs/repository.ts'
import { APP_TASK, sweepApp, sweepInstallation } from './jobs/sweep.ts'
import { startWatcher } from './jobs/watcher.ts'
import type { Config, Credentials } from './process/config.ts'
import { startLoop } from './process/loop.ts'
import { createMetrics } from './process/metrics.ts'
import { recoverTasks, requestTasks } from './queue/tasks.ts'
import { type JobHandler, Postponed, startWorker } from './queue/worker.ts'
import { type DatabaseLocation, migrate, openDatabase } from './store/database.ts'
import { SCHEMAS } from './store/schema.ts'
import { openStatuses } from './store/statuses.ts'
import { publicRoutes } from './web/routes.ts'

interface BotOptions {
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
  // A dry run sends no digest.
  const recipients = parseRecipients(config.NOTIFY, 'NOTIFY').filter(() => !dryRun)
  const npm = loadNpmConfig()
  const app = createApp(config, credentials, log)
  const ownLogin = await signIn(app.probot, log)

  const database = stack.adopt(await openDatabase(await storeLocation(options, stack)), (open) => open.close())
  await migrate(database, SCHEMAS)
  const statuses = await openStatuses(database)
  await recoverTasks(database, !database.shared)
  // Webhooks may have been lost while we were away.
  await requestTasks(database, [APP_TASK])

  const context: BotContext = { config, database, statuses, log, wake: () => worker.wake() }
  const metrics = createMetrics()
  const stopping = new AbortController()
  const throttle = createThrottle(database, config, stopping.signal)
  const connect = connector(app, throttle, metrics, dryRun)
  const handlers = {
    app: sweepApp(context, connect),
    installation: sweepInstallation(context, connect),
    repository: reconcileRepository(context, connect, npm, dryRun),
    digest: sendDigest(context, recipients),
  }
  const handle: JobHandler = (job) => handlers[job.kind](job)
  const { isCongested } = throttle
  const worker = startWorker({ sql: database, handle, isCongested, stopping: stopping.signal, metrics, log })
  const watcher = startWatcher(context, npm)
  const digests = startLoop(
    Math.min(2, config.POLL_SECONDS) * 1000,
    () => queueDueDigests(context, recipients),
    (err) => log.warn({ err }, 'Could not look for digests that are due.'),
  )
  stack.defer(async () => {
    stopping.abort(new Postponed('The job was interrupted.', new Date()))
    await Promise.all([worker.stop(), watcher.stop(), digests.stop()])
  })

  listen(app.probot, context, ownLogin)
  return [
    publicRoutes(statuses, { publicUrl: config.PUBLIC_URL, onError: (err) => log.error({ err }, 'A page failed.') }),
    await webhookRoute(app.probot, metrics),
    healthRoute(context, watcher.health),
    metricsRoute(context, watcher.health, metrics),
  ]
}
