import { setTimeout as sleep } from 'node:timers/promises'
import { pino } from 'pino'
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest'
import type { BotContext } from '../../bot/jobs/context.ts'
import { queueDueDigests, sendDigest } from '../../bot/jobs/digests.ts'
import { readConfig } from '../../bot/process/config.ts'
import { startLoop } from '../../bot/process/loop.ts'
import { Statuses } from '../../bot/store/statuses.ts'
import { parseRecipients } from '../../src/notify/recipients.ts'
import { startChat } from '../stand-ins/chat.ts'
import { AWAITED, PASSING, plugin, status } from '../support/statuses.ts'
import { openStore, STORES, startTestWorker, type TestStore } from '../support/stores.ts'

const until = (check: () => unknown) => vi.waitFor(check, { timeout: 30_000 })
/** Long enough for a notice that should not exist to be queued and sent. */
const quiet = () => sleep(800)

describe.each(STORES)('on %s', (kind) => {
  let store: TestStore
  let releases = 0
  beforeAll(async () => {
    store = await openStore(kind)
  })
  afterAll(() => store.close())

  async function start(notify: string, deadlineMinutes = 60) {
    const { database } = store
    const statuses = new Statuses(database)
    const logs: string[] = []
    const log = pino({}, { write: (line) => void logs.push(line) })
    const recipients = parseRecipients(notify, 'NOTIFY')
    const config = { ...readConfig({}), NOTIFY_DEADLINE_MINUTES: deadlineMinutes }
    const context = { config, database, statuses, recipients, log, wake: () => worker.wake() } as BotContext
    const worker = startTestWorker(database, (job) => sendDigest(context, job), { log })
    const loop = startLoop(50, () => queueDueDigests(context), expect.unreachable as () => void)
    const stop = async () => void (await Promise.all([loop.stop(), worker.stop()]))
    onTestFinished(stop)
    return { statuses, logs, stop }
  }

  /** A database with no history, two repositories that await a new release, and an address. */
  async function releaseDay() {
    const chat = await startChat()
    onTestFinished(chat.close)
    const statuses = new Statuses(store.database)
    await store.database.query('DELETE FROM seen_releases; UPDATE status_head SET channels = NULL')
    const dsh = `1.0.0-rc.${++releases}`
    const report = (id: number, name: string, onHost = PASSING) =>
      statuses.save(id, status(name, [plugin('dsh-a', { '0.9.0': PASSING, [dsh]: onHost })]), new Date(Date.now() + 1))
    await report(1, 'acme/one', AWAITED)
    await report(2, 'other/two', AWAITED)
    await statuses.setChannels({ latest: '0.9.0' })
    await statuses.setChannels({ latest: dsh })
    const told = () =>
      chat.posts.map(
        ({ url, json }) =>
          `${url.pathname} ${json.data.dsh}: ${json.data.entries.map((entry: any) => entry.repository)}`,
      )
    return { chat, dsh, report, told }
  }

  test('each recipient gets one digest, when its own results are in, and none for history', async () => {
    const { chat, dsh, report, told } = await releaseDay()
    await report(1, 'acme/one')
    const notify = `${chat.url}/all secret=s ${chat.url}/acme secret=s repositories=acme/* ${chat.url}/none secret=s repositories=no/one`
    const { statuses } = await start(notify)
    if (store.database.shared) await Promise.all([start(notify), start(notify)])
    await until(() => expect(told()).toEqual([`/acme ${dsh}: acme/one`]))
    await report(2, 'other/two')
    await statuses.setChannels({ latest: dsh, next: dsh })
    await until(() => expect(told()).toHaveLength(2))
    await quiet()
    expect(told()).toEqual([`/acme ${dsh}: acme/one`, `/all ${dsh}: acme/one,other/two`])
  })

  test('past the deadline it is sent as it stands, retried after a restart, and made anew', async () => {
    const { chat, dsh, told } = await releaseDay()
    chat.answers.push({ status: 502 }, { status: 429, headers: { 'retry-after': '1' } })
    const first = await start(`${chat.url}/all secret=s`, 0)
    await until(() => expect(first.logs.join()).toContain('HTTP 502'))
    await first.stop()
    await first.statuses.hide(2)
    await store.reopen()
    await start(`${chat.url}/all secret=s`, 0)
    await until(() => expect(told()).toHaveLength(3))
    expect(told().at(-1)).toBe(`/all ${dsh}: acme/one`)
    expect(chat.posts[2].json.data.complete).toBe(false)
    expect(new Set(chat.posts.map(({ headers }) => headers['webhook-id'])).size).toBe(1)
  })

  test('a process with an older listing moves no channel back, and announces nothing', async () => {
    const { chat, dsh, report, told } = await releaseDay()
    await Promise.all([report(1, 'acme/one'), report(2, 'other/two')])
    const { statuses } = await start(`${chat.url}/all secret=s`)
    const [stale, onMove] = [new Statuses(store.database), vi.fn()]
    expect(await stale.setChannels({ latest: '0.9.0' }, new Date(Date.now() - 60_000), onMove)).toBe(false)
    await until(() => expect(told()).toHaveLength(1))
    await quiet()
    const read = await Promise.all([statuses, stale].map(async (one) => (await one.read()).channels))
    expect([read, onMove.mock.calls, told().length]).toEqual([[{ latest: dsh }, { latest: dsh }], [], 1])
  })

  test('a refusal is logged and not retried, and no address is logged or stored', async () => {
    const { chat } = await releaseDay()
    chat.answers.push({ status: 404, body: 'no_service' })
    const { logs, stop } = await start(`${chat.url}/hunter2 service=slack`, 0)
    await until(() => expect(logs.join()).toContain('HTTP 404 no_service'))
    await stop()
    const digests = await store.database.query('SELECT * FROM digests ORDER BY id')
    expect(digests.at(-1)).toMatchObject({ attempts: 1 })
    expect(await store.database.query('SELECT * FROM tasks')).toEqual([])
    expect(JSON.stringify([logs, digests])).not.toContain('hunter2')
  })

  test('a service that keeps failing is given up after thirty retries', async () => {
    const { chat } = await releaseDay()
    chat.answers.push(...Array(40).fill({ status: 503, headers: { 'retry-after': '0.001' } }))
    const { logs } = await start(`${chat.url}/all secret=s`, 0)
    await until(() => expect(logs.at(-1)).toMatch(/"level":50.*HTTP 503/))
    await quiet()
    expect(chat.posts).toHaveLength(31)
  })
})
