// Badges and the release page, from the real `serve` process with many repositories stored.
// Options: --repos N (10,000), --seconds S (10), --store pglite|postgres (both, and then the worse figures lead).
import { mkdtempDisposable } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { parseArgs } from 'node:util'
import autocannon from 'autocannon'
import { type DatabaseLocation, migrate, openDatabase } from '../bot/store/database.ts'
import { SCHEMAS } from '../bot/store/schema.ts'
import { Statuses } from '../bot/store/statuses.ts'
import { InputError } from '../src/system/errors.ts'
import { startGitHub } from '../test/stand-ins/github/index.ts'
import { startRegistry } from '../test/stand-ins/registry.ts'
import { startBot } from '../test/support/bot.ts'
import { startPostgres } from '../test/support/postgres.ts'
import { NEW, typicalStatus } from '../test/support/statuses.ts'
import { STORES } from '../test/support/stores.ts'

const CONNECTIONS = 50

async function store(location: DatabaseLocation, repos: number) {
  const database = await openDatabase(location)
  await migrate(database, SCHEMAS)
  const statuses = new Statuses(database)
  for (let index = 0; index < repos; index++) await statuses.save(index + 1, typicalStatus(index), new Date())
  await database.close()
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
  const requests = Array.from({ length: Math.max(repos, CONNECTIONS) }, (_, index) => ({
    path: `/badge/${typicalStatus(index % repos).repository}.svg`,
  }))
  let clients = 0
  const result = await autocannon({
    url,
    connections: CONNECTIONS,
    duration: seconds,
    setupClient(client) {
      const share = clients++
      client.setRequests(requests.filter((_, index) => index % CONNECTIONS === share))
    },
    verifyBody: (body) => String(body).includes(`dsh ${NEW}: `),
  })
  const failures = result.errors + result.non2xx + result.mismatches
  if (failures > 0) throw new Error(`${failures} requests did not get their badge.`)
  return { perSecond: Math.round(result['2xx'] / result.duration), p99Ms: result.latency.p99 }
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
  const env = { DATA_DIR: folder, DATABASE_URL: url, POLL_SECONDS: '30' }
  const bot = stack.adopt(await startBot({ github, registry, env }), async ({ stop }) => void (await stop()))
  await bot.logged('The channels have moved')

  // The first view counts and groups every repository, as the first after each change does.
  const page = () => timePage(`${bot.url}/releases/${NEW}`, `of ${repos.toLocaleString('en-US')} subscribed`)
  await fetch(`${bot.url}/healthz`)
  const [pageMs, pageAgainMs] = [await page(), await page()]
  return { ...(await loadBadges(bot.url, repos, seconds)), pageMs, pageAgainMs }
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
