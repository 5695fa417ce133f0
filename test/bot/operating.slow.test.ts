import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { startChat } from '../stand-ins/chat.ts'
import { createApp } from '../stand-ins/github/auth.ts'
import { MANIFEST_CODE } from '../stand-ins/github/rest/apps.ts'
import { spawnBot, until } from '../support/bot.ts'
import { NEW, scene } from './scene.ts'

test('bad settings each get one message and exit code 2', async () => {
  const { options, github } = await scene()
  const cases: [Record<string, string>, string][] = [
    [{ WEBHOOK_SECRET: '' }, 'WEBHOOK_SECRET is not set'],
    [{ PRIVATE_KEY: createApp().privateKey }, 'GitHub does not accept this APP_ID'],
    [{ PORT: new URL(github.url).port }, 'Cannot listen on 127.0.0.1'],
  ]
  for (const [env, message] of cases) {
    const { code, stderr } = await spawnBot(options({ env })).exited
    expect([code, stderr.trim().split('\n')]).toEqual([2, [expect.stringContaining(message)]])
  }
})

test('with no App, it registers one from app.yml and then serves', async () => {
  const { github, options, home } = await scene()
  writeFileSync(join(home, '.env'), '\uFEFFLOG_LEVEL=debug\r\nPOLL_SECONDS=9')
  const bot = spawnBot(options({ env: { APP_ID: '', PRIVATE_KEY: '', WEBHOOK_SECRET: '' } }))
  onTestFinished(async () => void (await bot.kill()))
  const link = new URL((await bot.logged('No App is configured')).url)
  expect((await fetch(`${link.origin}/setup/done?code=${MANIFEST_CODE}&state=guess`)).status).toBe(403)

  const page = await (await fetch(`${link}&url=https://lockstep.example.com/&organization=acme`)).text()
  expect(page).toContain(`action="https://github.com/organizations/acme/settings/apps/new${link.search}"`)
  const manifest = JSON.parse(page.match(/name="manifest" value="(.*?)"/)![1]!.replaceAll('&quot;', '"'))
  expect(manifest).toMatchObject({
    public: false,
    hook_attributes: { url: 'https://lockstep.example.com/api/github/webhooks' },
    redirect_url: 'https://lockstep.example.com/setup/done',
    default_permissions: github.app.permissions,
  })
  expect(manifest.default_permissions).not.toHaveProperty('workflows')

  expect(await (await fetch(`${link.origin}/setup/done${link.search}&code=${MANIFEST_CODE}`)).text()).toContain(
    '/installations/new',
  )
  await bot.logged('Listening')
  expect(readFileSync(join(home, '.env'), 'utf8')).toMatch(/POLL_SECONDS=9\nAPP_ID=42\n/)
  expect(statSync(join(home, '.env')).mode & 0o077).toBe(process.platform === 'win32' ? 0o066 : 0)
  expect((await fetch(link)).status).toBe(404)
})

test('a dry run says what it would write, and leaves GitHub and the store alone', async () => {
  const { github, registry, plugin, start, home } = await scene('pglite')
  plugin('ada/pinned')
  registry.release(NEW)
  const bot = await start({ args: ['--dry-run'] })
  await bot.idle()
  expect(bot.logs).toContainEqual(
    expect.objectContaining({ name: 'ada/pinned', dryRun: true, msg: expect.stringContaining(NEW) }),
  )
  expect([github.writes, existsSync(join(home, '.data'))]).toEqual([0, false])
  expect((await bot.stop()).code).toBe(0)
})

test('logs hold no secret, metrics on repositories need the token, and a stop loses no work', async () => {
  const { github, registry, plugin, start, databaseUrl } = await scene()
  const repository = plugin('ada/pinned')
  const bot = await start({ env: { LOG_LEVEL: 'debug', WRITE_INTERVAL_SECONDS: '0.3' } })
  await bot.idle()
  expect(await bot.metrics()).toMatchObject({
    lockstep_registry_up: 1,
    'lockstep_github_requests_total{kind="write",status="204"}': 1,
  })
  expect((await fetch(`${bot.url}/metrics`)).status).toBe(401)
  const tooLarge = await fetch(bot.webhookUrl, { method: 'POST', body: Buffer.alloc(26 * 2 ** 20) }).then(
    ({ status }) => status,
    () => 413,
  )
  expect(tooLarge).toBe(413)

  await github.webhooks.send({ id: '1', event: 'push', payload: { private: 'unpublished words' } }, 'a guess')
  let failures = 1
  github.intercept(({ kind }) => (kind === 'write' && failures-- > 0 ? { status: 500 } : undefined))
  registry.release(NEW)
  await until(() => failures < 0)
  expect(await bot.stop()).toEqual({ code: 0, stderr: '' })
  const log = JSON.stringify(bot.logs)
  expect(log).toContain('The job failed')
  for (const secret of ['ghs_', 'eyJ', 'PRIVATE KEY', github.app.webhookSecret, databaseUrl!, 'unpublished words'])
    expect(log).not.toContain(secret)

  const next = await start({ env: { METRICS_TOKEN: '' } })
  await until(() => repository.pulls[0]?.draft === false)
  expect(Object.keys(await next.metrics()).filter((name) => /^lockstep_(job|task|github|webhook)/.test(name))).toEqual(
    [],
  )
})

test('a stop does not wait for the jobs that are queueing to write', async () => {
  const { github, plugin, start } = await scene()
  for (const name of ['ada/a', 'bob/b', 'cy/c']) plugin(name)
  const bot = await start({ env: { WRITES_PER_MINUTE: '1' } })
  await until(() => bot.logs.filter(({ name }) => name).length === 3 && github.writes === 1)
  expect([await bot.stop(), github.writes]).toEqual([{ code: 0, stderr: '' }, 1])
})

test('it starts while GitHub is down, and catches up afterwards', async () => {
  const { github, plugin, start } = await scene()
  const repository = plugin('ada/pinned')
  github.intercept(() => ({ status: 503 }))
  const bot = await start()
  await bot.logged('GitHub did not answer')
  github.intercept()
  await until(() => repository.runs.length > 0)
})

test("on an Enterprise Server, GraphQL's reads are no writes", async () => {
  const { github, registry, plugin, start } = await scene()
  plugin('ada/pinned')
  registry.release(NEW)
  const bot = await start({ args: ['--dry-run'], env: { GITHUB_API_URL: `${github.url}/api/v3` } })
  await bot.idle({ seconds: 30 })
  expect(bot.logs).toContainEqual(expect.objectContaining({ dryRun: true, msg: expect.stringContaining(NEW) }))
  expect(github.requests.map(({ route }) => route)).toContain('POST /graphql')
})

test('a digest goes out once, though the bot is killed before it hears the answer', async () => {
  const { registry, plugin, start } = await scene('pglite')
  const chat = await startChat()
  onTestFinished(chat.close)
  plugin('ada/pinned')
  const env = { NOTIFY: `${chat.url}/hook service=slack` }
  const first = await start({ env })
  await first.idle()
  chat.answers.push({ before: first.kill })
  registry.release(NEW)
  await first.exited
  const second = await start({ env })
  await second.logged('The bot stopped while it was sending')
  await second.idle()
  expect(chat.posts).toHaveLength(1)
})
