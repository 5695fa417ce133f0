import { createHmac } from 'node:crypto'
import { describe, expect, onTestFinished, test } from 'vitest'
import { deliver } from '../../src/notify/deliver.ts'
import { parseRecipients } from '../../src/notify/recipients.ts'
import { SERVICES, signWebhook } from '../../src/notify/services.ts'
import { digestOf } from '../../src/report/digest.ts'
import { summarize } from '../../src/report/outcome.ts'
import type { RepositoryStatus } from '../../src/report/status.ts'
import { type Answer, startChat } from '../stand-ins/chat.ts'
import {
  brokenBy,
  DISABLED,
  HOSTILE,
  missingExport,
  NEW,
  OLD,
  onNew,
  PASSING,
  plugin,
  status,
  statusWithSymbols,
  toReview,
  typicalStatus,
} from '../support/statuses.ts'

const TOKEN = 'token-0123456789'
const digest = (statuses: RepositoryStatus[]) => ({
  ...digestOf(NEW, statuses.map(summarize), { latest: NEW }),
  url: `https://bot.test/releases/${NEW}`,
})
const DAY = digest([
  onNew('acme/fine', PASSING),
  onNew('acme/pinned', DISABLED),
  onNew('acme/greeter', brokenBy(missingExport())),
])

async function send(options: string, sent = DAY, answer?: Answer | 'hang up') {
  const chat = await startChat()
  onTestFinished(chat.close)
  if (answer) chat.answers.push(answer)
  const [recipient] = parseRecipients(`${chat.url}/hook/${TOKEN}?key=k ${options}`, 'NOTIFY')
  const error = await deliver(recipient, sent).catch((error) => error)
  expect(chat.posts).toHaveLength(1)
  return { ...chat.posts[0], error }
}

describe.each([
  { service: 'slack', textOf: (json: any) => json.text, mostBytes: 4000 },
  { service: 'discord', textOf: (json: any) => json.content, mostBytes: 2000 },
  { service: 'feishu', textOf: (json: any) => json.content.text, mostBytes: 10_000 },
  { service: 'dingtalk', textOf: (json: any) => json.text.content, mostBytes: 4000 },
  { service: 'wecom', textOf: (json: any) => json.text.content, mostBytes: 2048 },
])('$service', ({ service, textOf, mostBytes }) => {
  const message = async (sent: typeof DAY): Promise<string> => textOf((await send(`service=${service}`, sent)).json)

  test('is told what passed, what waits, what broke and why, and what to run', async () => {
    const text = await message(DAY)
    expect(text).toMatch(/Compatible \(1\).*\n.*dsh-fine/)
    expect(text).toContain('https://github.test/acme/pinned/pull/12 is ready to merge')
    expect(text).toMatch(/Broken \(1\).*\n.*dsh-greeter.*export named 'defineTool'/)
    expect(text).toContain(`allow-version dsh-pinned@1.0.0 --dsh-version ${NEW} --accept-risk`)
    expect(text).toContain(`npm install -g @deepseek-ai/dsh@${OLD}`)
  })

  test('is told what there is to review', async () => {
    const text = await message(digest([onNew('acme/old', toReview('Session.events', 'settings.get'))]))
    expect(text).toMatch(/dsh-old.* works, 2 to review: `?Session\.events, settings\.get/)
  })

  test('is told the three symbols that affect the most plugins, however long the lists are', async () => {
    const text = await message(digest(Array.from({ length: 2000 }, (_, index) => statusWithSymbols(index))))
    expect(text.replace(/[`*]/g, '').split('\n\n')[1].split('\n').slice(1)).toEqual([
      '• Session.events: 67 broken, 67 to review',
      '• settings.register: 44 broken, 43 to review',
      '• agent/session-start, now agent/created: 33 broken, 33 to review',
    ])
  })

  test('gets every count within its size limit', async () => {
    const wide = onNew('acme/wide', brokenBy({ ...missingExport(), message: '错😀'.repeat(2000) }))
    const text = await message(digest([wide, ...Array.from({ length: 5700 }, (_, index) => typicalStatus(index))]))
    expect(Buffer.byteLength(text)).toBeLessThanOrEqual(mostBytes)
    expect(text.isWellFormed()).toBe(true)
    for (const part of ['Broken (286)', 'waiting (1140)', 'Compatible (3705)', ' more', DAY.url])
      expect(text).toContain(part)
  })

  test("shows a stranger's markup and mentions as text", async () => {
    const hosts = {
      [NEW]: brokenBy({ ...missingExport(), message: `\n# ${HOSTILE}`, symbol: HOSTILE, successor: HOSTILE }),
    }
    const text = await message(digest([status('acme/odd', [plugin(HOSTILE, hosts)])]))
    expect(text).toContain('alert(1)')
    expect(text).not.toMatch(/<[\w!@/]|@everyone|\]\(|:\/\/evil|^#/m)
    if (text.includes('*dsh')) expect(text.replace(/`[^`\n]+`/g, '')).not.toMatch(/alert|evil|`/)
  })
})

test('Slack gets its three escapes, and Discord may mention nobody', async () => {
  const range = digest([onNew('acme/a', brokenBy({ ...missingExport(), message: '>=1 && <2' }))])
  expect((await send('service=slack', range)).json.text).toContain('`&gt;=1 &amp;&amp; &lt;\u200b2`')
  const { url, json } = await send('service=discord')
  expect(url.search).toBe('?key=k&wait=true')
  expect(json.allowed_mentions).toEqual({ parse: [] })
})

test('Feishu and DingTalk are signed as OpenSSL signs by their recipes', () => {
  const address = { id: '', url: 'https://chat.test/send?access_token=t', secret: 'shh' }
  const now = new Date(1_700_000_000_123)
  expect(JSON.parse(SERVICES.feishu.post(DAY, address, now).body)).toMatchObject({
    timestamp: '1700000000',
    sign: 'djTvq8ON/e1xRnqTHIaVLb0LMh3VklM6qherjYQdHjE=',
  })
  const sign = encodeURIComponent('xGd1bZiQs9S9sJ1PZcZGVXu40HELUt3tG1mEOedjYK4=')
  expect(SERVICES.dingtalk.post(DAY, address, now).url).toBe(`${address.url}&timestamp=1700000000123&sign=${sign}`)
})

test('the JSON webhook is signed by Standard Webhooks', async () => {
  // The specification's own test vector.
  const secret = ['whsec', 'MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw'].join('_')
  expect(signWebhook(secret, 'msg_p5jXN8AQM9LWM0D4loKWxJek', '1614265330', '{"test": 2432232314}')).toBe(
    'v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=',
  )
  const { headers, body, json } = await send('secret=shh')
  const signed = `${headers['webhook-id']}.${headers['webhook-timestamp']}.${body}`
  expect(headers['webhook-signature']).toBe(`v1,${createHmac('sha256', 'shh').update(signed).digest('base64')}`)
  expect(json).toMatchObject({ type: 'release.digest', data: { dsh: NEW, omitted: 0, entries: { length: 3 } } })
})

test.each<[string, Answer | 'hang up', object]>([
  ['service=feishu', { body: '{"code":19021,"msg":"sign match fail"}' }, { retryable: false }],
  ['service=lark', { body: '{"code":11232,"msg":"frequency limited"}' }, { retryable: true }],
  ['service=dingtalk', { body: '{"errcode":310000,"errmsg":"sign not match"}' }, { retryable: false }],
  ['service=dingtalk', { body: '{"errcode":410100}' }, { retryable: true }],
  ['service=dingtalk', { body: '{"errcode":660026}' }, { retryable: true }],
  ['service=feishu', { status: 400, body: '{"code":9499,"msg":"too many request"}' }, { retryable: true }],
  ['service=feishu', { status: 400, body: '{"code":9499,"msg":"Bad Request"}' }, { retryable: false }],
  ['service=wecom', { body: '{"errcode":93000}' }, { retryable: false }],
  ['service=wecom', { body: '{"errcode":45009}' }, { retryable: true }],
  ['service=wecom', { body: '<html>Sign in to the proxy</html>' }, { retryable: true }],
  ['service=slack', { status: 404, body: `Cannot POST /hook/${TOKEN}` }, { retryable: false }],
  ['service=slack', { status: 307, headers: { location: '/elsewhere' } }, { retryable: false }],
  ['service=discord', { status: 429, headers: { 'retry-after': '7' } }, { retryable: true, retryAfterSeconds: 7 }],
  ['secret=shh', { status: 503 }, { retryable: true }],
  ['secret=shh', 'hang up', { retryable: true }],
])('with %s, the answer %j is a failure', async (options, answer, expected) => {
  const { error } = await send(options, DAY, answer)
  expect(error).toMatchObject({ name: 'DeliveryError', ...expected })
  expect(error.message).not.toMatch(/token-|127\.0/)
})
