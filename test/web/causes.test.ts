import fc from 'fast-check'
import { expect, test } from 'vitest'
import { type DatedSummary, datedSummary } from '../../bot/store/summary.ts'
import { ReleaseIndex } from '../../bot/web/release-index.ts'
import { digestOf } from '../../src/report/digest.ts'
import type { Finding } from '../../src/report/schema.ts'
import type { HostStatus, RepositoryStatus } from '../../src/report/status.ts'
import {
  AWAITED,
  brokenBy,
  DISABLED,
  evidence,
  host,
  lacking,
  missingExport,
  NEW,
  onNew,
  PASSING,
  plugin,
  status,
  toReview,
} from '../support/statuses.ts'

const dated = (one: RepositoryStatus) => datedSummary(one, undefined, new Date(0))
const failing = (message: string, code = 'load-failed'): Finding => ({
  stage: 'boot',
  severity: 'error',
  code,
  message,
})

/** The plugins are `@acme/dsh-p0`, `@acme/dsh-p1` and so on. */
function causesOf(...hosts: HostStatus[]) {
  const all = hosts.map(
    (one, id) => [id, dated(status(`acme/p${id}`, [plugin(`@acme/dsh-p${id}`, { [NEW]: one })]))] as const,
  )
  return new ReleaseIndex(NEW, ['latest'], new Map(all)).causes.map(({ cause }) => cause)
}

const KEYED = 'keyed slot "settings.plugin.item" requires options.key'

test.each([
  [
    KEYED,
    [
      `@acme/dsh-p0: ${KEYED}`,
      `In the slot "settings.plugin.item": ${KEYED}`,
      `Error: ${KEYED}.`,
      `failed to apply loader entry 3fa9c2d1 (dsh-p3): ${KEYED}`,
    ],
  ],
  [
    "Cannot find package '@deepseek-ai/dsh-x' imported from <path>",
    ['/tmp/a1/index.js', 'C:\\Users\\runner\\lib\\a.js', 'file:///tmp/b/x.mjs', 'lib/main.js:3:1'].map(
      (path) => `Cannot find package '@deepseek-ai/dsh-x' imported from ${path}`,
    ),
  ],
  [
    '<object>.settings.register is not a function',
    [
      'ctx.settings.register is not a function',
      'dsh-p1: TypeError: e.settings.register is not a function',
      'this.ctx.settings.register is not a function at apply (/tmp/x/index.js:4:9)',
    ],
  ],
  [
    'pending (waiting for service: settingsScope)',
    [0, 1].map((id) => `dsh-p${id}: pending (waiting for service: settingsScope)`),
  ],
  [
    'service "<plugin>" has been registered',
    ['service "dsh-p0" has been registered', "service '@acme/dsh-p1' has been registered"],
  ],
])('one cause is found behind each wording of: %s', (message, wordings) => {
  const causes = causesOf(
    ...wordings.map((one, index) => brokenBy(failing(one, index === 1 ? 'page-failed' : 'load-failed'))),
  )
  expect(causes).toMatchObject([{ message, code: 'load-failed', count: wordings.length }])
})

test.each([
  [missingExport('a').message, missingExport('b').message],
  ["Cannot find package '@deepseek-ai/dsh-x'", "Cannot find package '@deepseek-ai/dsh-y'"],
  ["Cannot find module '@deepseek-ai/dsh-x/a.js'", "Cannot find module '@deepseek-ai/dsh-y/a.js'"],
  ["Cannot find package 'chart.js'", "Cannot find package 'three.js'"],
  ['ctx.settings.get is not a function', 'ctx.sessions.get is not a function'],
  ['The service settings: not found', 'The slot sidebar: not found'],
])('"%s" and "%s" are two causes', (...messages) => {
  expect(causesOf(...messages.map((message) => brokenBy(failing(message))))).toEqual([])
})

test('symbols come first, a plugin counts under each of its own, and what stopped a check is no cause', () => {
  const broken = (symbol: string, successor?: string) =>
    lacking(symbol, { severity: 'error', message: `${symbol} ${successor}`, successor })
  const outage = host(
    evidence('inconclusive', { findings: [failing('The registry answered 502.', 'registry-error'), lacking('a.b')] }),
  )
  const causes = causesOf(
    brokenBy(broken('a.b', 'a.wrong'), lacking('a.b'), broken('c.d')),
    brokenBy(broken('a.b', 'a.c')),
    brokenBy(broken('a.b', 'a.c'), { ...broken('e.f'), guide: '../../../../other/repository' }),
    toReview('a.b', 'c.d'),
    ...Array(5).fill([DISABLED, outage]).flat(),
  )
  expect(causes).toMatchObject([
    { symbol: 'a.b', count: 4, broken: 3, successor: 'a.c' },
    { symbol: 'c.d', count: 2, broken: 1 },
    { symbol: 'e.f', count: 1, guide: undefined },
    { code: 'not-covered', count: 5 },
  ])
})

test('an index that follows each change is the one that would be built afresh, and agrees with the digest', () => {
  const onHost = fc.constantFrom(
    PASSING,
    AWAITED,
    DISABLED,
    toReview('a.b'),
    toReview('c.d', 'a.b'),
    brokenBy(missingExport()),
    brokenBy(lacking('a.b', { severity: 'error' })),
  )
  const saved = fc.record({
    onHost,
    name: fc.constantFrom('a', 'B', 'c'),
    private: fc.constantFrom(false, false, true),
  })
  const property = fc.property(
    fc.array(fc.tuple(fc.nat(7), fc.option(saved)), { maxLength: 40, size: 'max' }),
    (writes) => {
      const summaries = new Map<number, DatedSummary>()
      const index = new ReleaseIndex(NEW, ['latest'], summaries)
      const view = ({ entries, counts, complete, causes }: ReleaseIndex) => ({ entries, counts, complete, causes })
      for (const [id, one] of writes) {
        if (one) summaries.set(id, dated(onNew(`${one.name}/r${id}`, one.onHost, { private: one.private })))
        else summaries.delete(id)
        index.update(id, summaries.get(id))
        expect(view(index)).toEqual(view(new ReleaseIndex(NEW, ['latest'], summaries)))
      }
      const { counts, complete, causes } = digestOf(
        NEW,
        [...summaries.values()].filter((one) => !one.private),
        { latest: NEW },
      )
      expect(index).toMatchObject({ counts, complete })
      expect(index.causes.flatMap(({ cause }) => (cause.symbol ? cause.id : []))).toEqual(causes!.map(({ id }) => id))
    },
  )
  fc.assert(property, { seed: 17, numRuns: 60 })
})
