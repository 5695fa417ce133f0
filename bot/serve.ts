// The life of the process: register the App if there is none, run the bot, and stop on a signal.
import { setFlagsFromString } from 'node:v8'
import { register } from './http/registration.ts'
import { startServer } from './http/server.ts'
import { credentialsOf, readConfig } from './process/config.ts'
import { createLog } from './process/log.ts'
import { startBot } from './start.ts'

export interface ServeOptions {
  port?: string
  host?: string
  dryRun?: boolean
}

/** Within the thirty seconds that Kubernetes allows. A job that is cut short is run again. */
const MAX_STOP_MS = 20_000

export async function serve({ port, host, dryRun = false }: ServeOptions): Promise<void> {
  let config = readConfig({ PORT: port, HOST: host })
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
  if (!credentials) {
    await Promise.race([register(server, config, log), stopping.promise])
    config = readConfig({ PORT: port, HOST: host })
    credentials = credentialsOf(config)
  }
  if (!credentials) return
  server.use(...(await startBot({ config, credentials, log, dryRun }, bot)))
  log.info({ url: server.url, dryRun }, 'Listening.')
  await stopping.promise
}
