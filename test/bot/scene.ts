import { afterAll, onTestFinished } from 'vitest'
import { type Repository, startGitHub } from '../stand-ins/github/index.ts'
import { startRegistry } from '../stand-ins/registry.ts'
import { answerRun } from '../stand-ins/runner.ts'
import { type BotOptions, startBot } from '../support/bot.ts'
import { folder } from '../support/folder.ts'
import { createPlugin } from '../support/plugin-repository.ts'
import { type Postgres, startPostgres } from '../support/postgres.ts'

export const OLD = '0.2.1-rc.2'
export const NEW = '0.2.2-rc.1'
export const ANY = `>=${OLD}`

let postgres: Promise<Postgres> | undefined
afterAll(async () => (await postgres)?.close())

async function newDatabase() {
  postgres ??= startPostgres()
  return (await postgres).createDatabase()
}

/** Both stand-ins with OLD released and every run passing, and an empty store. PostgreSQL's is the quicker to start. */
export async function scene(store: 'pglite' | 'postgres' = 'postgres') {
  const home = folder()
  const [github, registry] = await Promise.all([startGitHub(), startRegistry()])
  onTestFinished(async () => void (await Promise.all([github.close(), registry.close()])))
  const databaseUrl = store === 'postgres' ? await newDatabase() : undefined
  registry.release(OLD)
  github.onRun((run, repository) => answerRun(github, run, repository))

  function options({ env, ...more }: Partial<BotOptions> = {}): BotOptions {
    return { github, registry, folder: home, env: { DATABASE_URL: databaseUrl, ...env }, ...more }
  }

  return {
    github,
    registry,
    home,
    databaseUrl,
    options,
    plugin: (name: string, range = OLD, files = {}) => createPlugin({ github, registry }, name, range, files),
    /** Starts a bot, which is stopped after the test. */
    async start(more?: Partial<BotOptions>) {
      const bot = await startBot(options(more))
      onTestFinished(async () => void (await bot.kill()))
      return bot
    },
  }
}

export function runsOn({ runs }: Repository, host: string) {
  return runs.filter(({ inputs }) => inputs.request?.includes(`"${host}"`))
}

export async function statusCode({ url }: { url: string }, name: string) {
  return (await fetch(`${url}/status/${name}`, { method: 'HEAD' })).status
}
