// One release, N subscribed plugins: five to an installation, one in five needing a bump, one in twenty broken.
// Each installation's writes are a second apart, as in production. Only the App-wide budget is lifted.
// With no options, it plays 200 repositories and then 2,000, a fifth with lockfiles, and fails if a target is missed.
// Options, for one day: --repos N (1,000), --lockfiles N (a fifth of those that need a bump), --store pglite|postgres (pglite).
import assert from 'node:assert/strict'
import { parseArgs } from 'node:util'
import { evaluateGate } from '../src/plugin/gate.ts'
import { type Repository, type Run, startGitHub } from '../test/stand-ins/github/index.ts'
import { startRegistry } from '../test/stand-ins/registry.ts'
import { answerRun } from '../test/stand-ins/runner.ts'
import { startBot, until } from '../test/support/bot.ts'
import { createPlugin, pluginManifest } from '../test/support/plugin-repository.ts'
import { startPostgres } from '../test/support/postgres.ts'
import { assertLockedOn, lockedProjects } from './release-day-lockfiles.ts'

const [OLD, NEW] = ['0.2.1-rc.2', '0.2.2-rc.1']
const rounded = (value: number) => Math.round(value * 100) / 100

export async function run(args: string[]): Promise<Record<string, unknown>> {
  if (args.length > 0) return playDay(args)
  const small = await playDay(['--repos=200', '--lockfiles=40'])
  const large = await playDay(['--repos=2000', '--lockfiles=400'])
  const cpuRatio = rounded(large.totalCpuSeconds / small.totalCpuSeconds)
  const figures = { small, large, cpuRatio }
  const isMet = small.totalCpuSeconds <= 30 && small.peakMb <= 700 && cpuRatio <= 11 && large.peakMb < 1000
  assert.ok(
    isMet,
    `The targets are 30 s of CPU and 700 MB, then 11 times that CPU and 1 GB:\n${JSON.stringify(figures)}`,
  )
  return figures
}

async function playDay(args: string[]) {
  const text = { type: 'string' } as const
  const { values } = parseArgs({ args, options: { repos: text, lockfiles: text, store: text } })
  const { store = 'pglite' } = values
  const repos = Number(values.repos ?? 1000)
  const lockfiles = Number(values.lockfiles ?? Math.ceil(repos / 25))
  if (!Number.isInteger(repos) || repos < 1) throw new Error('--repos takes a whole number above 0.')
  if (!(Number.isInteger(lockfiles) && lockfiles >= 0 && lockfiles <= Math.ceil(repos / 5))) {
    throw new Error('--lockfiles takes a whole number, up to a fifth of --repos.')
  }
  if (!['pglite', 'postgres'].includes(store)) throw new Error('--store takes pglite or postgres.')
  const patience = { seconds: 120 + repos / 5 + lockfiles * 10, everyMs: 250 }

  await using stack = new AsyncDisposableStack()
  const closing = <Part extends { close(): Promise<void> }>(part: Part) => stack.adopt(part, () => part.close())
  const github = closing(await startGitHub({ validate: false }))
  const registry = closing(await startRegistry())
  const postgres = store === 'postgres' ? closing(await startPostgres()) : undefined
  registry.release(OLD, { time: new Date(0) })
  const projects = lockfiles > 0 ? await lockedProjects(registry, OLD) : []
  const all = Array.from({ length: repos }, (_, index) => {
    const [name, isPinned] = [`owner${Math.floor(index / 5)}/plugin${index}`, index % 5 === 0]
    const project = isPinned && index / 5 < lockfiles ? projects[index % projects.length] : undefined
    return createPlugin({ github, registry }, name, isPinned ? OLD : `>=${OLD}`, project?.(pluginManifest(name, OLD)))
  })
  const pinned = all.filter((_, index) => index % 5 === 0)
  const broken = all.filter((_, index) => index % 20 === 1)

  // The day before: the bot has read every repository, and each has passed on the old host.
  github.onRun((run, repository) => answerRun(github, run, repository))
  const env = { POLL_SECONDS: '1', WRITE_INTERVAL_SECONDS: undefined, DATABASE_URL: postgres?.url }
  const bot = await startBot({ github, registry, env })
  stack.defer(async () => void (await bot.stop()))
  await bot.idle(patience)

  /** `start` returns the time to count from. The phase ends when the bot has no work left. */
  async function phase(start: () => Promise<number>) {
    const cpuBefore = await bot.cpuSeconds()
    github.requests.length = 0
    github.webhooks.deliveries.length = 0
    const startedAt = await start()
    await bot.idle(patience)
    const [seconds, cpuSeconds] = [(Date.now() - startedAt) / 1000, (await bot.cpuSeconds()) - cpuBefore].map(rounded)
    return { startedAt, figures: { seconds, cpuSeconds, reads: github.reads, writes: github.writes } }
  }

  // First the runs stay queued, as they would for minutes.
  const queued: [Run, Repository][] = []
  github.onRun((...started) => queued.push(started))
  const opening = await phase(async () => {
    registry.release(NEW)
    return Date.parse((await until(() => bot.logs.findLast(({ channels }) => channels?.latest === NEW))).polledAt)
  })
  const requests = Map.groupBy(github.requests, ({ repo }) => repo)
  for (const [index, { fullName, state, pulls, runs }] of all.entries()) {
    const kinds = requests.get(state)?.map(({ kind }) => kind) ?? []
    const started = runs.filter(({ status }) => status === 'queued').length
    const found = index % 5 === 0 ? kinds.filter((kind) => kind === 'write') : kinds
    const expected = {
      pulls: index % 5 === 0 ? 1 : 0,
      started: 1,
      requests: Array(index % 5 === 0 ? 4 : 1).fill('write'),
    }
    assert.deepEqual({ fullName, pulls: pulls.length, started, requests: found }, { fullName, ...expected })
  }
  for (const [index, repository] of pinned.entries()) {
    const files = repository.files(repository.pulls[0]!.head.sha)
    assert.ok(evaluateGate(JSON.parse(files['package.json']!), NEW).covered, `${repository.fullName} was not bumped`)
    if (index < lockfiles) assertLockedOn(files, NEW, repository.pulls[0]!.body)
  }

  // Then every run reports. The copy on npm of a plugin that needs a bump is still disabled.
  const breaking = new Set(broken.map(({ fullName }) => fullName))
  const disabled = new Set(pinned.map(({ fullName }) => fullName))
  const report = (run: Run, repository: Repository) =>
    answerRun(github, run, repository, ({ path }) => {
      if (breaking.has(repository.fullName)) return 'broken'
      return !path && disabled.has(repository.fullName) ? 'needs-bump' : 'compatible'
    })
  const reporting = await phase(async () => {
    const startedAt = Date.now()
    github.onRun(report)
    for (const [run, repository] of queued) report(run, repository)
    return startedAt
  })
  const names = (repositories: Repository[]) => repositories.map(({ fullName }) => fullName)
  assert.deepEqual(names(all.filter(({ pulls }) => pulls.length === 1 && !pulls[0]!.draft)), names(pinned))
  assert.deepEqual(names(all.flatMap((repository) => repository.issues.map(() => repository))), names(broken))
  const { complete, counts } = await (await fetch(`${bot.url}/releases/${NEW}.json`)).json()
  const compatible = repos - pinned.length - broken.length
  assert.deepEqual(
    [complete, counts.compatible, counts.disabled, counts.broken],
    [true, compatible, pinned.length, broken.length],
  )

  const firstPrAt = pinned.reduce((first, { pulls }) => Math.min(first, +pulls[0]!.createdAt), Infinity)
  return {
    repos,
    lockfiles,
    store,
    ...opening.figures,
    firstPrSeconds: rounded((firstPrAt - opening.startedAt) / 1000),
    prsOpened: pinned.length,
    issuesOpened: broken.length,
    reports: reporting.figures,
    totalCpuSeconds: rounded(opening.figures.cpuSeconds! + reporting.figures.cpuSeconds!),
    peakMb: Math.round((await bot.metrics()).lockstep_peak_memory_bytes! / 2 ** 20),
  }
}
