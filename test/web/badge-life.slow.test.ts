import { afterAll, beforeAll, expect, test } from 'vitest'
import { botWorkflow, WORKFLOW_FILE } from '../../src/github/workflows.ts'
import { evaluateGate } from '../../src/plugin/gate.ts'
import { startChat } from '../stand-ins/chat.ts'
import { type GitHubStandIn, type Repository, startGitHub } from '../stand-ins/github/index.ts'
import { type RegistryStandIn, startRegistry } from '../stand-ins/registry.ts'
import { answerRun } from '../stand-ins/runner.ts'
import { type Bot, startBot, until } from '../support/bot.ts'
import { USES } from '../support/plugin-repository.ts'
import { NEW, OLD } from '../support/statuses.ts'

const manifest = {
  name: 'dsh-greeter',
  version: '1.0.0',
  repository: 'github:acme/greeter',
  dsh: { bundle: { patch: './cordis.patch.yml' } },
  peerDependencies: { '@deepseek-ai/dsh-tools': OLD },
}
let github: GitHubStandIn
let registry: RegistryStandIn
let chat: Awaited<ReturnType<typeof startChat>>
let bot: Bot

beforeAll(async () => {
  ;[github, registry, chat] = await Promise.all([startGitHub(), startRegistry(), startChat()])
  registry.release(OLD)
  bot = await startBot({ github, registry, env: { NOTIFY: `${chat.url} service=wecom` } })
})
afterAll(async () => {
  await bot.stop()
  await Promise.all([github.close(), registry.close(), chat.close()])
})

async function badge(repository: string) {
  await bot.idle()
  const { label, message } = await (await fetch(`${bot.url}/badge/${repository}.json`)).json()
  return `${label}: ${message}`
}

test('a badge follows what users can install, from one release to the next', async () => {
  const published: Record<string, typeof manifest> = { '1.0.0': manifest }
  registry.publish(manifest)
  const repository = github.createRepository('acme/greeter', {
    'package.json': manifest,
    [WORKFLOW_FILE]: botWorkflow({ uses: USES }),
  })

  /** The plugin's code works everywhere, so each verdict follows from the declarations of the copy that was run. */
  async function finishRuns(): Promise<void> {
    await bot.idle()
    const run = repository.runs.find(({ status }) => status === 'queued')
    if (!run) return
    answerRun(github, run, repository, ({ path, version, dsh }) => {
      const gate = evaluateGate(path ? JSON.parse(repository.read('package.json', run.sha)!) : published[version], dsh)
      return { gate, verdict: gate.covered ? 'compatible' : 'needs-bump' }
    })
    return finishRuns()
  }

  await finishRuns()
  expect(await badge('acme/greeter')).toBe(`dsh ${OLD}: compatible`)

  registry.release(NEW)
  expect(await badge('acme/greeter')).toBe(`dsh ${NEW}: disabled by the gate`)
  expect(chat.posts).toEqual([])
  await finishRuns()
  expect(repository.pulls).toMatchObject([{ draft: false }])
  expect(await badge('acme/greeter')).toBe(`dsh ${NEW}: disabled by the gate`)
  const digest = (await until(() => chat.posts[0])).json.text.content
  expect(digest).toContain(`allow-version dsh-greeter@1.0.0 --dsh-version ${NEW}`)

  repository.merge(repository.pulls[0])
  expect(await badge('acme/greeter')).toBe(`dsh ${NEW}: fixed, not yet published`)

  published['1.0.1'] = { ...JSON.parse(repository.read('package.json')!), version: '1.0.1' }
  registry.publish(published['1.0.1'])
  await until(async () => !(await badge('acme/greeter')).includes('not yet published'))
  expect(await badge('acme/greeter')).toBe(`dsh ${NEW}: not tested yet`)
  await finishRuns()
  expect(await badge('acme/greeter')).toBe(`dsh ${NEW}: compatible`)
  expect(chat.posts).toHaveLength(1)
})

test.each([
  ['turns private', (repository: Repository) => repository.makePrivate()],
  ['is uninstalled', (repository: Repository) => repository.uninstall()],
])('a repository that %s is unknown as soon as the webhook is answered', async (_, withdraw) => {
  const name = `acme/secret-${github.requests.length}`
  const repository = github.createRepository(name, {
    'package.json': manifest,
    [WORKFLOW_FILE]: botWorkflow({ uses: USES }),
  })
  expect(await badge(name)).not.toContain('unknown')
  withdraw(repository)
  await github.webhooks.settled()
  expect((await fetch(`${bot.url}/status/${name}`)).status).toBe(404)
  expect(await badge(name)).toBe('dsh: unknown repository')
  expect(await (await fetch(`${bot.url}/releases/latest.json`)).text()).not.toContain('secret')
})
