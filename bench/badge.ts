// Badges and the release page, from the real `serve` process with many repositories stored, while results come in.
// Options: --repos N (10,000), --seconds S (10), --store pglite|postgres (both, and then the worse figures lead).
import assert from 'node:assert/strict'
import { mkdtempDisposable } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { parseArgs } from 'node:util'
import autocannon from 'autocannon'
import { type DatabaseLocation, migrate, openDatabase } from '../bot/store/database.ts'
import { SCHEMAS } from '../bot/store/schema.ts'
import { Statuses } from '../bot/store/statuses.ts'
import { InputError } from '../src/system/errors.ts'
import { type GitHubStandIn, type Repository, startGitHub } from '../test/stand-ins/github/index.ts'
import { startRegistry } from '../test/stand-ins/registry.ts'
import { answerRun } from '../test/stand-ins/runner.ts'
import { startBot, until } from '../test/support/bot.ts'
import { createPlugin, pluginManifest } from '../test/support/plugin-repository.ts'
import { startPostgres } from '../test/support/postgres.ts'
import { NEW, typicalStatus } from '../test/support/statuses.ts'
import { STORES } from '../test/support/stores.ts'

const CONNECTIONS = 50
/** How often a result comes in while the badges are asked for. */
const CHANGE_EVERY_MS = 250
/** Above the ids that the stand-in gives. */
const FIRST_ID = 10_000_000

async function store(location: DatabaseLocation, repos: number) {
  const database = await openDatabase(location)
  await migrate(database, SCHEMAS)
  const statuses = new Statuses(database)
  for (let index = 0; index < repos; index++) await statuses.save(FIRST_ID + index, typicalStatus(index), new Date())
  await database.close()
}

/** What the badge of `typicalStatus(index)` must say. */
function messageOf(index: number) {
  const rare = ['broken', 'fixed, not yet published', 'not tested yet'][index % 20]
  return `dsh ${NEW}: ${rare ?? (index % 5 === 4 ? 'disabled by the gate' : 'compatible')}`
}

async function timePage(url: string, expected: string) {
  const start = performance.now()
  const page = await (await fetch(url)).text()
  const ms = Math.round(performance.now() - start)
  if (!page.includes(expected)) throw new Error(`${url} does not say "${expected}".`)
  return ms
}

/** Each connection goes round its own share of the repositories, so that every badge is asked for. */
async function loadBadges(url: string, repos: number, seconds: number) {
  let wrong = 0
  const requests = Array.from({ length: Math.max(repos, CONNECTIONS) }, (_, index) => {
    const title = `<title>${messageOf(index % repos)}</title>`
    return {
      path: `/badge/${typicalStatus(index % repos).repository}.svg`,
      onResponse(_: number, body: string) {
        if (!body.includes(title)) wrong++
      },
    }
  })
  let clients = 0
  const result = await autocannon({
    url,
    connections: CONNECTIONS,
    duration: seconds,
    setupClient(client) {
      const share = clients++
      client.setRequests(requests.filter((_, index) => index % CONNECTIONS === share))
    },
  })
  assert.deepEqual({ wrong, failed: result.errors + result.non2xx }, { wrong: 0, failed: 0 })
  return { requests: result['2xx'], perSecond: Math.round(result['2xx'] / result.duration), p99Ms: result.latency.p99 }
}

/** One subscribed repository breaks and recovers in turn. Its badge must follow each time. Returns how often it did. */
async function keepChanging(github: GitHubStandIn, repository: Repository, url: string, seconds: number) {
  const badge = async () => (await (await fetch(`${url}/badge/${repository.fullName}.json`)).json()).message
  let changes = 0
  for (const end = Date.now() + seconds * 1000; Date.now() < end; changes++) {
    const verdict = changes % 2 ? 'compatible' : 'broken'
    github.onRun((run) => answerRun(github, run, repository, () => verdict))
    repository.push({ 'index.js': `// ${changes}` })
    await Promise.all([until(async () => (await badge()) === verdict), setTimeout(CHANGE_EVERY_MS)])
  }
  return changes
}

async function measure(kind: string, repos: number, seconds: number) {
  await using stack = new AsyncDisposableStack()
  const close = (server: { close(): Promise<void> }) => server.close()
  const folder = stack.use(await mkdtempDisposable(join(tmpdir(), 'lockstep-bench-'))).path
  const url = kind === 'postgres' ? stack.adopt(await startPostgres(), close).url : undefined
  await store({ url, folder }, repos)
  const github = stack.adopt(await startGitHub(), close)
  const registry = stack.adopt(await startRegistry(), close)
  registry.release(NEW)
  const manifest = { ...pluginManifest('ada/changing', `>=${NEW}`), private: true }
  const changing = createPlugin({ github, registry }, 'ada/changing', `>=${NEW}`, { 'package.json': manifest })
  const env = { DATA_DIR: folder, DATABASE_URL: url, POLL_SECONDS: '30' }
  const bot = stack.adopt(await startBot({ github, registry, env }), async ({ stop }) => void (await stop()))
  await until(async () => changing.runs.length > 0 && (await bot.metrics()).lockstep_tasks_pending === 0)

  // The first view counts and groups every repository, as the first after each change does.
  const page = () => timePage(`${bot.url}/releases/${NEW}`, `of ${(repos + 1).toLocaleString('en-US')} subscribed`)
  const [pageMs, pageAgainMs] = [await page(), await page()]
  const cpuBefore = await bot.cpuSeconds()
  const [{ requests, ...load }, changes] = await Promise.all([
    loadBadges(bot.url, repos, seconds),
    keepChanging(github, changing, bot.url, seconds),
  ])
  const cpuMicroseconds = Math.round((((await bot.cpuSeconds()) - cpuBefore) / requests) * 1e6)
  return { ...load, cpuMicroseconds, changes, pageMs, pageAgainMs }
}

export async function run(args: string[]): Promise<Record<string, unknown>> {
  const text = { type: 'string' } as const
  const { values } = parseArgs({
    args,
    options: { repos: text, seconds: text, store: text, json: { type: 'boolean' } },
  })
  const [repos, seconds] = [Number(values.repos ?? 10_000), Number(values.seconds ?? 10)]
  const kinds = STORES.filter((kind) => kind === (values.store ?? kind))
  if (!(repos >= 1 && seconds >= 1 && kinds.length > 0)) {
    throw new InputError(`--repos and --seconds take a number from 1, and --store takes ${STORES.join(' or ')}.`)
  }
  const stores: Record<string, Awaited<ReturnType<typeof measure>>> = {}
  for (const kind of kinds) stores[kind] = await measure(kind, repos, seconds)
  const all = Object.values(stores)
  return {
    repos,
    connections: CONNECTIONS,
    perSecond: Math.min(...all.map(({ perSecond }) => perSecond)),
    p99Ms: Math.max(...all.map(({ p99Ms }) => p99Ms)),
    pageMs: Math.max(...all.map(({ pageMs }) => pageMs)),
    stores,
  }
}
