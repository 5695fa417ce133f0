import fc from 'fast-check'
import { afterEach, expect, test, vi } from 'vitest'
import { rateLimitIn, WriteQueue } from '../../bot/github/throttle.ts'
import { nextNpmPoll } from '../../bot/jobs/repository.ts'
import { distTagPoller } from '../../bot/jobs/watcher.ts'
import { credentialsOf, readConfig } from '../../bot/process/config.ts'
import { retryDelay } from '../../bot/queue/worker.ts'
import { nextChannels } from '../../src/registry/channels.ts'
import { startRegistry } from '../stand-ins/registry.ts'

afterEach(() => vi.unstubAllEnvs())

test('a head is always whole, and is what its tag points at whenever that is whole', () => {
  const tags = fc.dictionary(fc.constantFrom('latest', 'next', 'constructor'), fc.constantFrom('a', 'b', 'half'))
  fc.assert(
    fc.property(fc.array(tags), (polls) => {
      let channels = {}
      for (const polled of polls) {
        const before: Record<string, string> = Object.assign(Object.create(null), channels)
        channels = nextChannels(channels, polled, (host) => host !== 'half')
        const expected = Object.entries(polled).map(([tag, host]) => [tag, host === 'half' ? before[tag] : host])
        expect(Object.entries(channels)).toEqual(expected.filter(([, host]) => host))
      }
    }),
    { seed: 1 },
  )
})

test('the poll is conditional, and an outage is not answered from memory', async () => {
  const registry = await startRegistry()
  registry.release('0.2.1-rc.2')
  const poll = distTagPoller(registry.config)
  const first = await poll()
  expect(await poll()).toBe(first)
  registry.fail(503)
  await expect(poll()).rejects.toThrow('The registry did not answer')
  await registry.close()
})

const SPENT = { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': '1090', date: new Date(1_000_000).toUTCString() }
test.each([
  [403, { 'retry-after': '7' }, { message: 'You have exceeded a secondary rate limit.' }, 7],
  [403, {}, { message: 'You have exceeded a secondary rate limit.' }, 60],
  [429, {}, '', 60],
  [403, SPENT, {}, 90],
  [200, SPENT, { errors: [{ type: 'RATE_LIMITED' }] }, 90],
  [200, SPENT, { data: {} }, undefined],
  [403, {}, { message: 'Resource not accessible by integration' }, undefined],
  [502, {}, null, undefined],
])('HTTP %i with %j and %j means a wait of %s s', (status, headers, data, seconds) => {
  expect(rateLimitIn({ status, headers, data }, 0)?.until.getTime()).toBe(seconds && seconds * 1000)
})

test('a write queue lets the highest priority through first, then the oldest job', async () => {
  const queue = new WriteQueue(async () => {})
  const order: string[] = []
  const ranks = { routine: [0, 0], young: [3, 2], old: [3, 1] }
  const pass = ([name, [priority, at]]: [string, number[]]) =>
    queue.turnOf({ priority: priority!, startedAt: new Date(at!) }).then(() => order.push(name))
  await Promise.all(Object.entries(ranks).map(pass))
  expect(order).toEqual(['old', 'young', 'routine'])
})

test('retries and looks for a publish both grow apart, up to a limit', () => {
  expect([1, 2, 5, 5000].map((failures) => retryDelay(failures, 0) / 1000)).toEqual([1, 2, 16, 3600])
  const minutesAfter = (age: number) =>
    nextNpmPoll(new Date(-age * 60_000), 0, { POLL_SECONDS: 30, SWEEP_MINUTES: 30 }) / 60_000
  expect([0, 20, 10_000].map(minutesAfter)).toEqual([1, 5, 30])
})

test.each([
  [{ POLL_SECONDS: 'often' }, 'POLL_SECONDS must be a number'],
  [{ PUBLIC_URL: 'lockstep.example.com' }, 'PUBLIC_URL must be an http or https address'],
  [{ ALLOWED_ACCOUNTS: 'ada/*' }, 'ALLOWED_ACCOUNTS must be account names'],
  [{ ALLOWED_ACCOUNTS: ' , ' }, 'ALLOWED_ACCOUNTS must be account names'],
  [{ APP_ID: '1', WEBHOOK_SECRET: 's', PRIVATE_KEY: 'hunter2' }, /^PRIVATE_KEY does not give(?!.*hunter2)/],
  [{ APP_ID: '1', WEBHOOK_SECRET: 's', PRIVATE_KEY_PATH: 'missing.pem' }, /^PRIVATE_KEY_PATH .*ENOENT/],
])('%j is refused', (env, message) => {
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value)
  expect(() => credentialsOf(readConfig({}))).toThrow(message)
})
