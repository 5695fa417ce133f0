import pg from 'pg'
import { expect, test } from 'vitest'
import { until } from '../support/bot.ts'
import { ANY, NEW, scene, statusCode } from './scene.ts'

async function storedRows(databaseUrl?: string) {
  const client = new pg.Client(databaseUrl)
  await client.connect()
  const counts = ['subscriptions', 'statuses', "tasks WHERE kind <> 'app'", 'rate_limits'].map(
    (rows) => `(SELECT count(*) FROM ${rows})`,
  )
  const { rows } = await client.query(`SELECT ${counts.join(' + ')} AS total`).finally(() => client.end())
  return Number(rows[0].total)
}

test.each([
  ['webhooks', {}],
  ['the sweep alone', { SWEEP_MINUTES: '0.01' }],
])('subscriptions follow GitHub through %s', async (how, env) => {
  const { github, registry, plugin, start, databaseUrl } = await scene()
  if (how !== 'webhooks') github.webhooks.schedule = () => []
  const bot = await start({ env })
  const [renamed, moved, removed, archived, hidden, deleted] = [
    'renamed',
    'moved',
    'removed',
    'archived',
    'hidden',
    'deleted',
  ].map((name) => plugin(`ada/${name}`))
  const suspended = plugin('bob/suspended')
  const [fork, ownProject] = ['cy', 'dee'].map((owner) => renamed!.fork(owner))
  ownProject!.state.hasIssues = true
  for (const repository of [fork!, ownProject!]) repository.install()
  const all = [renamed, moved, removed, archived, hidden, deleted, suspended, fork, ownProject].map((one) => one!)
  const shown = async () => {
    const codes = await Promise.all(all.map(({ fullName }) => statusCode(bot, fullName)))
    return all.filter((_, index) => codes[index] === 200).map(({ fullName }) => fullName)
  }
  const shows = (...names: string[]) => expect.poll(shown, { timeout: 60_000 }).toEqual(names)
  await shows(...all.filter((one) => one !== fork).map(({ fullName }) => fullName))

  renamed!.rename('new-name')
  moved!.transfer('eve')
  moved!.install()
  removed!.uninstall()
  archived!.archive()
  hidden!.makePrivate()
  deleted!.delete()
  github.suspend('bob')
  await shows('ada/new-name', 'eve/moved', 'dee/renamed')
  expect(await statusCode(bot, 'ada/renamed')).toBe(200)

  registry.release(NEW)
  const served = [renamed, moved, hidden, ownProject]
  await until(() => served.every((repository) => repository!.pulls.length > 0))
  await bot.idle()
  expect(all.filter(({ pulls }) => pulls.length > 0)).toEqual(served)

  github.suspend('bob', false)
  hidden!.makePrivate(false)
  await bot.idle()
  github.renameAccount('eve', 'eva')
  await shows('ada/new-name', 'eva/moved', 'ada/hidden', 'bob/suspended', 'dee/renamed')
  await until(() => suspended.pulls.length === 1)

  for (const login of ['ada', 'bob', 'cy', 'dee', 'eve']) github.uninstall(login)
  await expect.poll(() => storedRows(databaseUrl), { timeout: 60_000 }).toBe(0)
})

test('a late webhook cannot undo a newer one', async () => {
  const { github, plugin, start } = await scene()
  const repository = plugin('ada/covered', ANY)
  const bot = await start()
  await bot.idle()
  repository.uninstall()
  const removal = github.webhooks.deliveries.at(-1)!
  repository.install()
  await bot.idle()
  await github.webhooks.send(removal)
  await bot.idle()
  expect(await statusCode(bot, 'ada/covered')).toBe(200)
})

test('a bad settings file is reported once, with its line', async () => {
  const { registry, plugin, start } = await scene()
  const repository = plugin('ada/covered', ANY, { '.github/dsh-lockstep.yml': 'automerge: false\nstrategy: wide\n' })
  const bot = await start()
  await bot.idle()
  registry.release(NEW)
  repository.push({ 'README.md': 'Hello' })
  await bot.idle()
  expect(repository.issues).toMatchObject([{ body: expect.stringContaining('dsh-lockstep.yml:2'), comments: [] }])
})

test('only the accounts on the allow-list are served', async () => {
  const { github, registry, plugin, start } = await scene()
  const [allowed, other] = [plugin('Ada/pinned'), plugin('bob/pinned')]
  registry.release(NEW)
  const bot = await start({ env: { ALLOWED_ACCOUNTS: 'ada, zed' } })
  const late = plugin('cy/pinned')
  await bot.idle()
  expect(allowed.pulls).toHaveLength(1)
  expect(github.requests.filter(({ repo }) => repo === other.state || repo === late.state)).toEqual([])
})
