// Badges and the release page, from the real `serve` process, while results are being written. The baseline is a second
// process that has only enough repositories to fill the page. The two take turns, and every answer is checked.
// Options: --repos N (10,000), --rounds N (5), --seconds S (2 in each round), --store pglite|postgres (both).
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
import { startGitHub } from '../test/stand-ins/github/index.ts'
import { startRegistry } from '../test/stand-ins/registry.ts'
import { answerRun } from '../test/stand-ins/runner.ts'
import { startBot, until } from '../test/support/bot.ts'
import { createPlugin, pluginManifest } from '../test/support/plugin-repository.ts'
import { startPostgres } from '../test/support/postgres.ts'
import { lacking, NEW, statusWithSymbols } from '../test/support/statuses.ts'
import { STORES } from '../test/support/stores.ts'
import { medians, row } from './measure.ts'

const BASELINE_REPOS = 500
const CONNECTIONS = 50
/** How often a result comes in while the badges are asked for. */
const CHANGE_EVERY_MS = 250
const VIEWS_IN_A_ROUND = 20
/** "No slower", with room for the noise between two processes. */
const TARGET = 1.25
/** Above the ids that the stand-in gives. */
const FIRST_ID = 10_000_000
/** The one that affects the most plugins. */
const SYMBOL = 'Session.events'

async function store(location: DatabaseLocation, repos: number) {
  const database = await openDatabase(location)
  await migrate(database, SCHEMAS)
  const statuses = new Statuses(database)
  for (let index = 0; index < repos; index++)
    await statuses.save(FIRST_ID + index, statusWithSymbols(index), new Date())
  await database.close()
}

/** What the badge of `statusWithSymbols(index)` must say. */
function messageOf(index: number) {
  const rare = ['broken', 'fixed, not yet published', 'not tested yet', 'works, 3 to review'][index % 20]
  return rare ?? (index % 5 === 4 ? 'disabled by the gate' : 'compatible')
}

/** A bot with `repos` stored, and one more whose results come from the stand-in for GitHub. */
async function startFleet(kind: string, repos: number, stack: AsyncDisposableStack) {
  const close = (server: { close(): Promise<void> }) => server.close()
  const folder = stack.use(await mkdtempDisposable(join(tmpdir(), 'lockstep-bench-'))).path
  const url = kind === 'postgres' ? stack.adopt(await startPostgres(), close).url : undefined
  await store({ url, folder }, repos)
  const github = stack.adopt(await startGitHub(), close)
  const registry = stack.adopt(await startRegistry(), close)
  registry.release(NEW)
  const manifest = { ...pluginManifest('acme/changing', `>=${NEW}`), private: true }
  const changing = createPlugin({ github, registry }, 'acme/changing', `>=${NEW}`, { 'package.json': manifest })
  let changes = 0
  const verdict = () => (changes % 2 ? 'broken' : 'compatible')
  const findings = () => (changes % 2 ? [lacking(SYMBOL, { severity: 'error' })] : [])
  github.onRun((run) => answerRun(github, run, changing, () => ({ verdict: verdict(), findings: findings() })))
  const env = { DATA_DIR: folder, DATABASE_URL: url, POLL_SECONDS: '30' }
  const bot = stack.adopt(await startBot({ github, registry, env }), async ({ stop }) => void (await stop()))
  const isShown = async () => (await (await fetch(`${bot.url}/badge/acme/changing.json`)).json()).message === verdict()
  await until(isShown)

  const indexes = Array.from({ length: repos }, (_, index) => index)
  const compatible = indexes.filter((index) => messageOf(index) === 'compatible').length
  const affected = indexes.filter((index) => JSON.stringify(statusWithSymbols(index)).includes(SYMBOL)).length
  const requests = indexes.map((index) => ({
    path: `/badge/${statusWithSymbols(index).repository}.svg`,
    title: `<title>dsh ${NEW}: ${messageOf(index)}</title>`,
  }))

  /** The repository breaks and recovers in turn. Its badge must follow. */
  async function change() {
    changing.push({ 'index.js': `// ${++changes}` })
    await until(isShown)
  }

  async function viewPage() {
    const start = performance.now()
    const page = await (await fetch(`${bot.url}/releases/${NEW}`)).text()
    const seconds = (performance.now() - start) / 1000
    const [passes, total, users] = [compatible + 1 - (changes % 2), repos + 1, affected + (changes % 2)].map((count) =>
      count.toLocaleString('en-US'),
    )
    assert(page.includes(`${passes} of ${total} subscribed plugins`), 'The release page has the wrong counts.')
    assert.deepEqual(/class="cause".*?<b>(.*?)<.*?<b>(.*?)</s.exec(page)?.slice(1), [SYMBOL, `${users} plugins`])
    return seconds
  }

  const p99s: number[] = []
  return {
    p99s,
    /** Only the first request after a start, or after a channel has moved, goes through every repository. */
    firstView: await viewPage(),
    /** The first view after a new result, which no cache can answer. */
    viewAfterChange: () =>
      change()
        .then(() => setTimeout(50))
        .then(viewPage),
    /** Seconds for a thousand. Each connection goes round its own share of the repositories. */
    async badges(seconds: number) {
      let [clients, wrong, isDone] = [0, 0, false]
      const writing = (async () => {
        while (!isDone) await Promise.all([change(), setTimeout(CHANGE_EVERY_MS)])
      })()
      const result = await autocannon({
        url: bot.url,
        connections: CONNECTIONS,
        duration: seconds,
        setupClient(client) {
          const share = clients++
          const own = requests.filter((_, index) => index % CONNECTIONS === share)
          client.setRequests(
            own.map(({ path, title }) => ({
              path,
              onResponse: (_: number, body: string) => (wrong += Number(!body.includes(title))),
            })),
          )
        },
      })
      isDone = true
      await writing
      assert.deepEqual({ wrong, failed: result.errors + result.non2xx }, { wrong: 0, failed: 0 })
      p99s.push(result.latency.p99)
      return 1000 / result.requests.average
    },
  }
}

async function measure(kind: string, repos: number, rounds: number, seconds: number) {
  await using stack = new AsyncDisposableStack()
  const [few, many] = [await startFleet(kind, BASELINE_REPOS, stack), await startFleet(kind, repos, stack)]
  const badges = await medians(rounds, { few: () => few.badges(seconds), ours: () => many.badges(seconds) })
  const page = await medians(rounds * VIEWS_IN_A_ROUND, { few: few.viewAfterChange, ours: many.viewAfterChange })
  const baseline = `${BASELINE_REPOS} repositories`
  return {
    rows: [
      row(`${kind}: 1,000 badges`, badges, baseline, badges.few, TARGET),
      row(`${kind}: the release page after a result`, page, baseline, page.few, TARGET),
    ],
    figures: {
      perSecond: Math.round(1000 / badges.ours),
      p99Ms: Math.max(...many.p99s),
      firstPageMs: Math.round(many.firstView * 1000),
    },
  }
}

export async function run(args: string[]): Promise<Record<string, unknown>> {
  const text = { type: 'string' } as const
  const { values } = parseArgs({ args, options: { repos: text, rounds: text, seconds: text, store: text } })
  const [repos, rounds, seconds] = [
    Number(values.repos ?? 10_000),
    Number(values.rounds ?? 5),
    Number(values.seconds ?? 2),
  ]
  const kinds = STORES.filter((kind) => kind === (values.store ?? kind))
  if (!(repos >= BASELINE_REPOS && rounds >= 1 && seconds >= 1 && kinds.length > 0)) {
    throw new InputError(
      `--repos takes a number from ${BASELINE_REPOS}, --rounds and --seconds one from 1, and --store ${STORES.join(' or ')}.`,
    )
  }
  const measured = []
  for (const kind of kinds) measured.push(await measure(kind, repos, rounds, seconds))
  return {
    repos,
    connections: CONNECTIONS,
    rows: measured.flatMap(({ rows }) => rows),
    stores: Object.fromEntries(measured.map(({ figures }, index) => [kinds[index], figures])),
  }
}
