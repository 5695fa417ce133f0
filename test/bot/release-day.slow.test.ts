import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { answerRun } from '../stand-ins/runner.ts'
import { spawnBot, until } from '../support/bot.ts'
import { PEER, pluginManifest } from '../support/plugin-repository.ts'
import { STORES } from '../support/stores.ts'
import { ANY, NEW, OLD, runsOn, scene } from './scene.ts'

const health = async ({ url }: { url: string }) => (await fetch(`${url}/healthz`)).json()

test.each(STORES)(
  'a release opens one pull request in four writes, and reads no covered repository (%s)',
  async (store) => {
    const { github, registry, plugin, start } = await scene(store)
    const [pinned, covered] = [plugin('ada/pinned'), plugin('ada/covered', ANY)]
    const stranger = github.createRepository('ada/website', { 'package.json': { name: 'website' } })
    const bot = await start()
    await bot.idle()
    github.onRun(() => {})
    github.requests.length = 0
    registry.release(NEW)
    await bot.idle()

    const kinds = ({ state }: typeof pinned) =>
      github.requests.filter(({ repo }) => repo === state).map(({ kind }) => kind)
    expect(kinds(pinned).filter((kind) => kind === 'write')).toHaveLength(4)
    expect([kinds(covered), kinds(stranger)]).toEqual([['write'], []])
    expect(runsOn(covered, NEW)).toHaveLength(1)
    expect(pinned.pulls).toMatchObject([{ draft: true, state: 'open' }])
    expect(pinned.read('package.json', pinned.pulls[0]!.head.sha)).toContain(NEW)

    answerRun(github, pinned.runs.at(-1)!, pinned)
    await bot.idle()
    expect(pinned.pulls).toMatchObject([{ draft: false }])
  },
)

test('it waits until a release is whole, says when the registry is down, and follows a tag that moves back', async () => {
  const { registry, plugin, start } = await scene()
  const pinned = plugin('ada/pinned')
  const bot = await start()
  registry.halfPublish(NEW, [PEER])
  registry.release(NEW)
  registry.release('0.2.1-rc.3', { distTag: 'next' })
  await bot.idle()
  expect(await health(bot)).toMatchObject({ status: 'ok', channels: { next: '0.2.1-rc.3' }, waiting: [NEW] })
  expect(pinned.pulls[0]!.body).not.toContain(NEW)

  registry.fail(503)
  await until(async () => (await health(bot)).status === 'degraded')
  registry.reveal(NEW)
  registry.lagTarball(PEER, NEW)
  registry.fail()
  await bot.idle()
  expect(await health(bot)).toMatchObject({ status: 'ok', waiting: [NEW] })

  registry.reveal(NEW)
  await bot.idle()
  expect(pinned.pulls).toMatchObject([{ body: expect.stringContaining(NEW) }])
  registry.tag('latest', OLD)
  await bot.idle()
  expect((await health(bot)).channels).toEqual({ latest: OLD, next: '0.2.1-rc.3' })
})

test('a first start acts on the heads alone, and only once the registry has answered', async () => {
  const { github, registry, plugin, start } = await scene()
  const covered = plugin('ada/covered', ANY)
  for (const version of ['0.2.1-rc.3', '0.2.1-rc.4', NEW]) registry.release(version)
  registry.fail(503)
  const bot = await start()
  await bot.logged('The registry has not answered yet')
  expect(github.writes).toBe(0)
  registry.fail()
  await bot.idle()
  expect([covered.runs.length, runsOn(covered, NEW).length, runsOn(covered, '0.2.1-rc.4').length]).toEqual([1, 1, 0])
})

test('a release made while the bot was down is not lost, and with its data deleted it adopts its pull request', async () => {
  const { registry, plugin, start, options, home } = await scene('pglite')
  const pinned = plugin('ada/pinned')
  let bot = await start()
  await bot.idle()
  expect(await spawnBot(options()).exited).toEqual({ code: 2, stderr: expect.stringContaining('in use by another') })
  await bot.kill()
  registry.release(NEW)
  bot = await start()
  await bot.idle()
  const head = pinned.pulls[0]!.head.sha

  await bot.stop()
  rmSync(join(home, '.data'), { recursive: true })
  bot = await start()
  await bot.idle()
  expect(pinned.pulls).toMatchObject([{ state: 'open', draft: false, head: { sha: head } }])
})

test("npm's copy is tested when the author publishes", async () => {
  const { registry, plugin, start } = await scene()
  const repository = plugin('ada/covered', ANY)
  const bot = await start()
  await bot.idle()
  const next = pluginManifest(repository.fullName, ANY, '1.1.0')
  repository.push({ 'package.json': next })
  await bot.idle()
  const testsTheNewCopy = () => repository.runs.some(({ inputs }) => inputs.request?.includes('"1.1.0"'))
  expect(testsTheNewCopy()).toBe(false)
  registry.publish(next)
  await until(testsTheNewCopy)
})

test('/lockstep retry starts a run, for people with write access only', async () => {
  const { github, registry, plugin, start } = await scene()
  const repository = plugin('ada/covered', ANY)
  repository.state.roles.colleague = 'write'
  github.onRun((run) => answerRun(github, run, repository, () => 'broken'))
  registry.release(NEW)
  const bot = await start()
  await bot.idle()
  const [issue] = repository.issues
  github.onRun((run) => answerRun(github, run, repository))

  repository.comment(issue!, '/lockstep retry', 'passer-by')
  await bot.idle()
  expect([repository.runs.length, issue!.state]).toEqual([1, 'open'])
  repository.comment(issue!, '/lockstep retry', 'colleague')
  await bot.idle()
  expect([repository.runs.length, issue!.state]).toEqual([2, 'closed'])
})

test("an unsigned webhook, a fork's run and a forged report change nothing", async () => {
  const { github, registry, plugin, start } = await scene()
  const repository = plugin('ada/pinned')
  const bot = await start()
  await bot.idle()
  github.onRun(() => {})
  registry.release(NEW)
  await bot.idle()
  const [pull] = repository.pulls
  const ours = repository.runs.at(-1)!
  github.requests.length = 0

  const removal = {
    id: '1',
    event: 'installation',
    payload: { action: 'deleted', installation: { id: repository.state.installation!.id } },
  }
  const headers = { 'content-type': 'application/json', 'x-github-event': removal.event, 'x-github-delivery': '1' }
  expect((await fetch(bot.webhookUrl, { method: 'POST', headers, body: JSON.stringify(removal.payload) })).status).toBe(
    400,
  )
  await github.webhooks.send(removal, 'a guess')
  await bot.idle()
  expect(github.requests).toEqual([])

  // The same commit and branch name, with a passing report, but from a fork.
  const fork = repository.fork('someone')
  const { event, branch, sha } = ours
  answerRun(
    github,
    github.startRun(repository, ours.path, { event, branch, sha, pull, headRepo: fork.state }),
    repository,
  )
  // And a signed webhook that passes that run off as the repository's own.
  const completed = structuredClone(github.webhooks.deliveries.at(-1)!)
  completed.payload.workflow_run.head_repository = completed.payload.repository
  await github.webhooks.send(completed)
  // A report from the repository itself, but for a commit that we do not know.
  const other = repository.push({ 'x.js': '' }, { branch: 'other' })
  answerRun(github, github.startRun(repository, ours.path, { event, branch, sha: other, pull }), repository)
  await bot.idle()
  expect([github.writes, pull!.draft]).toEqual([0, true])
})
