// The database of a 0.1.0 bot that was killed on release day.
import { describe, expect, onTestFinished, test } from 'vitest'
import { migrate } from '../../bot/store/database.ts'
import { SCHEMAS } from '../../bot/store/schema.ts'
import { parseRecipients } from '../../src/notify/recipients.ts'
import { openState } from '../../src/reconcile/state.ts'
import { runsOn } from '../bot/scene.ts'
import { startChat } from '../stand-ins/chat.ts'
import { startGitHub } from '../stand-ins/github/index.ts'
import { startRegistry } from '../stand-ins/registry.ts'
import { answerRun } from '../stand-ins/runner.ts'
import { startBot } from '../support/bot.ts'
import { startSite } from '../support/site.ts'
import { openStore, STORES } from '../support/stores.ts'
import { NEW, OLD, restore, stored } from './stored.ts'

const { served, recipients, repositories } = JSON.parse(stored('bot.json'))

describe.each(STORES)('on %s', (kind) => {
  test('every row is kept, and the pages say the same', async () => {
    const store = await openStore(kind, stored('database.sql'))
    onTestFinished(() => store.close())
    const rows = (query: string) => store.database.query<any>(query)
    const waiting = await rows('SELECT kind, id, hints AS events, failures FROM tasks ORDER BY kind, id')
    await migrate(store.database, SCHEMAS)

    expect(await rows("SELECT kind, id, events, failures FROM tasks WHERE kind <> 'digest' ORDER BY kind, id")).toEqual(
      waiting,
    )
    expect(await rows("SELECT id FROM tasks WHERE kind = 'repository' AND due_at IS NULL")).toEqual([])
    expect(await rows("SELECT recipient FROM tasks JOIN digests USING (id) WHERE kind = 'digest'")).toEqual([
      { recipient: recipients[1] },
    ])
    expect(await rows('SELECT FROM rate_limits WHERE paused_until IS NOT NULL')).toHaveLength(1)
    const subscriptions = await rows('SELECT name, state FROM subscriptions')
    expect(subscriptions).toHaveLength(repositories.length)
    for (const { name, state } of subscriptions) {
      const { info, checks, seenRuns } = openState(state)
      expect([info!.name, ...seenRuns.map(({ id, attempt }) => `run ${id}.${attempt}`)]).toEqual([name, ...state.seen])
      expect(checks.map(({ conclusive, inconclusive }) => [conclusive?.result, inconclusive?.tries])).toEqual(
        state.trials.map(({ verdict, doubt }: any) => [verdict?.result, doubt?.tries]),
      )
    }
    const site = await startSite(store.database, 'https://bot.test')
    onTestFinished(site.close)
    for (const [path, document] of Object.entries<any>(served)) {
      // A cause's id is only for its link.
      const causes = document.causes?.map(({ id, ...cause }: any) => cause)
      expect(await site.json(path), path).toMatchObject({ ...document, ...(causes && { causes }) })
    }
    expect((await site.get('/status/ada/broken')).body).toContain('It threw.')
    expect((await site.get('/releases.atom')).body).toContain(`dsh ${NEW} is on latest`)

    // A feed keeps the ids that readers have seen, and a name outlasts the next rename.
    const entry = `<id>https://bot.test/status/ada/broken#ada-broken-on-${NEW}/broken</id>`
    expect((await site.get('/status/ada/broken.atom')).body).toContain(entry)
    const { id } = (await rows("SELECT id FROM statuses WHERE name = 'ada/broken'"))[0]
    await site.statuses.save(id, { ...(await site.statuses.publicStatus(id))!, plugins: [] }, new Date())
    expect((await site.get('/status/ada/broken.atom')).body).toContain(entry)
    await site.statuses.rename(id, 'ada/renamed')
    expect((await site.json('/status/ada/broken.json')).repository).toBe('ada/renamed')
  })

  test('the bot finishes what was waiting, and repeats nothing', async () => {
    await using stack = new AsyncDisposableStack()
    const closing = <Part extends { close(): unknown }>(part: Part) =>
      stack.adopt(part, async () => void (await part.close()))
    const [github, registry, chat] = [
      closing(await startGitHub()),
      closing(await startRegistry()),
      closing(await startChat()),
    ]
    for (const version of [OLD, NEW]) registry.release(version)
    const repos = Object.fromEntries(repositories.map((one: any) => [one.name, restore(github, one, 'bot.yml')]))
    for (const { commits } of repositories) registry.publish(JSON.parse(commits[0].files['package.json']))
    github.onRun((run, repository) => answerRun(github, run, repository))

    // A recipient's id is a hash of its address, and what was put off for minutes should be due, whatever the clock says.
    const NOTIFY = `${chat.url}/sent secret=s ${chat.url}/waiting secret=s`
    const dump = parseRecipients(NOTIFY, '')
      .reduce((text, { id }, index) => text.replaceAll(recipients[index], id), stored('database.sql'))
      .replace(/'\d{4}(-\d\d-\d\d [\d:.]+\+00')/g, "'2020$1")
    const store = closing(await openStore(kind, dump))
    const env = { NOTIFY, DATABASE_URL: store.location.url, DATA_DIR: store.location.folder }
    await store.reopen(async () => {
      const bot = await startBot({ github, registry, env })
      await bot.idle().finally(bot.stop)
    })

    for (const name of ['ada/pinned', 'cy/failing', 'cy/running']) {
      expect(repos[name].pulls, name).toMatchObject([{ draft: false, body: expect.not.stringContaining('A person') }])
    }
    expect(repos['ada/broken'].issues).toMatchObject([{ state: 'open' }])
    expect(repos['eve/retried'].issues).toMatchObject([{ state: 'closed' }])
    expect(runsOn(repos['dee/limited'], NEW)).toHaveLength(1)
    for (const name of ['ada/pinned', 'ada/broken', 'ada/covered', 'bob/secret'])
      expect(repos[name].runs, name).toEqual([])
    expect(chat.posts.map(({ url, json }) => [url.pathname, json.data.dsh])).toEqual([['/waiting', NEW]])
  })
})
