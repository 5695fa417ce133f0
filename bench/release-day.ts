// One release, N subscribed plugins: five to an installation, one in five needing a bump.
// Each installation's writes are a second apart, as in production. Only the App-wide budget is lifted.
import { parseArgs } from 'node:util'
import { type Repository, startGitHub } from '../test/stand-ins/github/index.ts'
import { startRegistry } from '../test/stand-ins/registry.ts'
import { answerRun } from '../test/stand-ins/runner.ts'
import { startBot, until } from '../test/support/bot.ts'
import { createPlugin } from '../test/support/plugin-repository.ts'
import { startPostgres } from '../test/support/postgres.ts'

const [OLD, NEW] = ['0.2.1-rc.2', '0.2.2-rc.1']
const sum = (repositories: Repository[], count: (repository: Repository) => number) =>
  repositories.reduce((total, repository) => total + count(repository), 0)
const rounded = (value: number) => Math.round(value * 100) / 100

export async function run(args: string[]): Promise<Record<string, unknown>> {
  const options = {
    repos: { type: 'string', default: '1000' },
    store: { type: 'string', default: 'pglite' },
  } as const
  const { values } = parseArgs({ args, options })
  const repos = Number(values.repos)
  if (!Number.isInteger(repos) || repos < 1) throw new Error('--repos takes a whole number above 0.')
  if (!['pglite', 'postgres'].includes(values.store)) throw new Error('--store takes pglite or postgres.')
  const patience = { seconds: 120 + repos / 5, everyMs: 250 }

  await using stack = new AsyncDisposableStack()
  const closing = <Part extends { close(): Promise<void> }>(part: Part) => stack.adopt(part, () => part.close())
  const github = closing(await startGitHub({ validate: false }))
  const registry = closing(await startRegistry())
  const postgres = values.store === 'postgres' ? closing(await startPostgres()) : undefined
  registry.release(OLD)
  const all = Array.from({ length: repos }, (_, index) =>
    createPlugin(
      { github, registry },
      `owner${Math.floor(index / 5)}/plugin${index}`,
      index % 5 === 0 ? OLD : `>=${OLD}`,
    ),
  )
  const pinned = all.filter((_, index) => index % 5 === 0)

  // The day before: the bot has read every repository, and each has passed on the old host.
  github.onRun((run, repository) => answerRun(github, run, repository))
  const env = { POLL_SECONDS: '1', WRITE_INTERVAL_SECONDS: undefined, DATABASE_URL: postgres?.url }
  const bot = await startBot({ github, registry, env })
  stack.defer(async () => void (await bot.stop()))
  await bot.idle(patience)
  const before = await bot.metrics()
  github.requests.length = 0
  github.webhooks.deliveries.length = 0

  // On release day the runs stay queued, as they would for minutes.
  let firstPrAt = Infinity
  github.onRun(({ pull }) => {
    if (pull) firstPrAt = Math.min(firstPrAt, +pull.createdAt)
  })
  registry.release(NEW)
  const { polledAt } = await until(() => bot.logs.findLast(({ channels }) => channels?.latest === NEW))
  await bot.idle(patience)
  const since = (time: number) => rounded((time - Date.parse(polledAt)) / 1000)
  const seconds = since(Date.now())
  const after = await bot.metrics()

  const byRepository = Map.groupBy(github.requests, ({ repo }) => repo)
  const requests = (kind: string) => (repository: Repository) =>
    byRepository.get(repository.state)?.filter((request) => request.kind === kind).length ?? 0
  return {
    repos,
    seconds,
    firstPrSeconds: since(firstPrAt),
    peakMb: Math.round(after.lockstep_peak_memory_bytes! / 2 ** 20),
    prsExpected: pinned.length,
    prsOpened: sum(all, ({ pulls }) => Math.min(1, pulls.length)),
    duplicatePrs: sum(all, ({ pulls }) => Math.max(0, pulls.length - 1)),
    reads: github.reads,
    writes: github.writes,
    mostWritesForOnePr: Math.max(...pinned.map(requests('write'))),
    readsWithoutBump: sum(all, requests('read')) - sum(pinned, requests('read')),
    runsDispatched: sum(all, ({ runs }) => runs.filter(({ inputs }) => inputs.request?.includes(NEW)).length),
    cpuSeconds: rounded(after.process_cpu_seconds_total! - before.process_cpu_seconds_total!),
    store: values.store,
  }
}
