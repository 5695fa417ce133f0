import { expect, test } from 'vitest'
import type { Request } from '../stand-ins/github/index.ts'
import { until } from '../support/bot.ts'
import { ANY, NEW, runsOn, scene } from './scene.ts'

test.each(['primary', 'secondary'] as const)(
  'a %s rate limit stops that installation for its time, and no other',
  async (rateLimit) => {
    const { github, registry, plugin, start } = await scene()
    const [limited, other] = [plugin('ada/pinned'), plugin('bob/pinned')]
    const bot = await start()
    await bot.idle()
    const times: number[] = []
    github.intercept(({ repo }) =>
      repo === limited.state && times.push(Date.now()) === 1 ? { rateLimit, seconds: 2 } : undefined,
    )
    registry.release(NEW)
    await bot.logged('GitHub is limiting')
    // Not even an event may cut the wait short.
    limited.push({ 'README.md': 'Hello' })
    await bot.idle()
    expect([limited.pulls.length, other.pulls.length]).toEqual([1, 1])
    expect(times[1]! - times[0]!).toBeGreaterThanOrEqual(2000)
  },
)

test('a repository that hangs and one that fails hold up no other, in their installation either', async () => {
  const { github, registry, plugin, start } = await scene()
  const [hanging, failing, ...others] = ['ada/a', 'ada/b', 'ada/c', 'ada/d', 'bob/e'].map((name) => plugin(name))
  const bot = await start({ env: { GITHUB_TIMEOUT_SECONDS: '600' } })
  await bot.idle()
  const recovery = Promise.withResolvers<undefined>()
  github.intercept(({ repo }) =>
    repo === hanging!.state ? recovery.promise : repo === failing!.state ? { status: 502 } : undefined,
  )
  registry.release(NEW)
  await until(() => others.every(({ pulls }) => pulls[0]?.draft === false))
  expect([hanging!.pulls, failing!.pulls]).toEqual([[], []])
  github.intercept()
  recovery.resolve(undefined)
  await bot.idle()
  expect([hanging!.pulls.length, failing!.pulls.length]).toEqual([1, 1])
})

test('two processes keep to one App-wide budget together', async () => {
  const { github, registry, plugin, start } = await scene()
  const all = Array.from({ length: 20 }, (_, index) => plugin(`owner${index}/covered`, ANY))
  const env = { WRITES_PER_MINUTE: '600' }
  const [bot] = await Promise.all([start({ env }), start({ env })])
  await bot.idle()
  const released = Date.now()
  let lastWrite = 0
  github.intercept(({ kind }) => {
    if (kind === 'write') lastWrite = Date.now()
  })
  registry.release(NEW)
  await bot.idle()
  expect(all.map((repository) => runsOn(repository, NEW).length)).toEqual(Array(20).fill(1))
  expect(lastWrite - released).toBeGreaterThanOrEqual(19 * 100)
})

test("an installation's writes are spaced out, and the plugin that the gate disables goes first", async () => {
  const { github, registry, plugin, start } = await scene()
  for (let index = 0; index < 8; index++) plugin(`ada/covered${index}`, ANY)
  const pinned = plugin('ada/pinned')
  const bot = await start({ env: { WRITE_INTERVAL_SECONDS: '0.25' } })
  await bot.idle()
  github.onRun(() => {})
  const writes: (Request & { at: number })[] = []
  github.intercept((request) => void (request.kind === 'write' && writes.push({ ...request, at: Date.now() })))
  const released = Date.now()
  registry.release(NEW)
  await bot.idle()
  expect(writes.at(-1)!.at - released).toBeGreaterThanOrEqual(11 * 250)
  // Covered ones fill the turns that pass while it reads, but it was listed last and does not end last.
  expect(writes.findLastIndex(({ repo }) => repo === pinned.state)).toBeLessThan(writes.length - 1)
})
