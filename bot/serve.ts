// The life of the process: register the App if there is none, run the bot, and stop on a signal.
import { mkdtempDisposable } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setFlagsFromString } from 'node:v8'
import type { Logger } from 'pino'
import { parseRecipients } from '../src/notify/recipients.ts'
import { loadNpmConfig } from '../src/registry/npm-config.ts'
import { GitHubApp } from './github/app.ts'
import { Throttle } from './github/throttle.ts'
import { healthRoute, metricsRoute } from './http/operator.ts'
import { register, registeredRoutes } from './http/registration.ts'
import { type Route, startServer } from './http/server.ts'
import { webhookRoute } from './http/webhooks.ts'
import type { BotContext } from './jobs/context.ts'
import { queueDueDigests, sendDigest } from './jobs/digests.ts'
import { reconcileRepository, sharedRegistry } from './jobs/repository.ts'
import { APP_TASK, sweepApp, sweepInstallation } from './jobs/sweep.ts'
import { startWatcher } from './jobs/watcher.ts'
import { type Config, type Credentials, credentialsOf, readConfig, type ServeOptions } from './process/config.ts'
import { createLog } from './process/log.ts'
import { startLoop } from './process/loop.ts'
import { recoverTasks, requestTasks } from './queue/tasks.ts'
import { type Job, Postponed, startWorker } from './queue/worker.ts'
import { migrate, openDatabase } from './store/database.ts'
import { SCHEMAS } from './store/schema.ts'
import { Statuses } from './store/statuses.ts'
import { publicRoutes } from './web/routes.ts'

/** Within the thirty seconds that Kubernetes allows. A job that is cut short is run again. */
const MAX_STOP_MS = 20_000
const JOBS = { app: sweepApp, installation: sweepInstallation, repository: reconcileRepository, digest: sendDigest }

export async function serve(options: ServeOptions): Promise<void> {
  let config = readConfig(options)
  let credentials = credentialsOf(config)
  const log = createLog(config.LOG_LEVEL)
  // On a large machine V8 lets garbage grow to four times the live heap, which would take us near a gigabyte.
  setFlagsFromString('--heap-growing-percent=100')
  const stopping = Promise.withResolvers<undefined>()
  let isStopping = false
  for (const signal of ['SIGINT', 'SIGTERM']) {
    process.on(signal, () => {
      if (isStopping) process.exit(1)
      isStopping = true
      log.info({ signal }, 'Stopping.')
      setTimeout(() => process.exit(1), MAX_STOP_MS).unref()
      stopping.resolve(undefined)
    })
  }

  await using stack = new AsyncDisposableStack()
  const bot = stack.use(new AsyncDisposableStack())
  // The server closes first, so that no request finds the database gone.
  const server = stack.adopt(await startServer(config, log), (open) => open.close())
  let installUrl: string | undefined
  if (!credentials) {
    installUrl = await Promise.race([register(server, config, log), stopping.promise])
    config = readConfig(options)
    credentials = credentialsOf(config)
  }
  if (!credentials) return
  server.use(...(await startBot(config, credentials, log, bot)), ...registeredRoutes(installUrl))
  log.info({ url: server.url, dryRun: config.dryRun }, 'Listening.')
  await stopping.promise
}

/** Whatever is started here is stopped by `stack`, in the reverse order. */
async function startBot(
  config: Config,
  credentials: Credentials,
  log: Logger,
  stack: AsyncDisposableStack,
): Promise<Route[]> {
  const { dryRun, POLL_SECONDS } = config
  const recipients = parseRecipients(config.NOTIFY, 'NOTIFY')
  const npm = loadNpmConfig()
  // A dry run must not record as done what it only pretended to do, so it has a store of its own.
  const scratch = dryRun && stack.use(await mkdtempDisposable(join(tmpdir(), 'dsh-lockstep-dry-run-')))
  const location = scratch ? { folder: scratch.path } : { url: config.DATABASE_URL, folder: config.DATA_DIR }
  const database = stack.adopt(await openDatabase(location), (open) => open.close())
  const stopping = new AbortController()
  const throttle = new Throttle(database, config, stopping.signal)
  const github = new GitHubApp(config, credentials, throttle, log)
  const ownLogin = await github.login()

  await migrate(database, SCHEMAS)
  const statuses = new Statuses(database)
  await statuses.read()
  await recoverTasks(database, !database.shared)
  // Webhooks may have been lost while we were away.
  await requestTasks(database, [APP_TASK])

  const registryFor = sharedRegistry(npm, Math.ceil(POLL_SECONDS * 2000))
  const wake = (): void => worker.wake()
  const context: BotContext = { config, database, statuses, github, registryFor, recipients, log, wake }
  const handle = (job: Job) => JOBS[job.kind](context, job)
  const isCongested = (): boolean => throttle.isCongested()
  const worker = startWorker({ sql: database, handle, isCongested, stopping: stopping.signal, log })
  const watcher = startWatcher(context, npm)
  const digests = startLoop(
    Math.min(2, POLL_SECONDS) * 1000,
    async () => (dryRun ? undefined : queueDueDigests(context)),
    (err) => log.warn({ err }, 'Could not look for digests that are due.'),
  )
  stack.defer(async () => {
    stopping.abort(new Postponed('The job was interrupted.', new Date()))
    await Promise.all([worker.stop(), watcher.stop(), digests.stop()])
  })
  return [
    publicRoutes(statuses, config.PUBLIC_URL, (err) => log.error({ err }, 'A page failed.')),
    await webhookRoute(context, ownLogin),
    healthRoute(context, watcher.health),
    metricsRoute(context, watcher.health),
  ]
}
