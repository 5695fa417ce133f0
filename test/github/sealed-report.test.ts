import { createHash } from 'node:crypto'
import { expect, it } from 'vitest'
import { openReports, sealReport } from '../../src/github/sealed-report.ts'
import type { Result } from '../../src/report/schema.ts'

/** Text that does not compress. */
const noise = (seed: string, length: number) =>
  createHash('shake256', { outputLength: length / 2 })
    .update(seed)
    .digest('hex')

function broken(count: number): Result[] {
  return Array.from({ length: count }, (_, index) => ({
    plugin: `plugin-${index}`,
    version: '1.0.0',
    dsh: '0.2.0',
    path: `packages/${index}`,
    verdict: 'broken',
    gate: { covered: true, enforced: true, unmet: {} },
    stages: [{ name: 'boot', status: 'failed', ms: index }],
    findings: [
      {
        stage: 'boot',
        severity: 'error',
        code: 'threw',
        message: noise(`m${index}`, 400),
        log: noise(`l${index}`, 4000),
      },
    ],
  }))
}

it('carries a report whole, in any order and among other annotations', () => {
  const results = broken(8)
  const chunks = sealReport({ schema: 1, results })
  expect(chunks.length).toBeGreaterThan(2)
  expect(openReports(['Node 20 is deprecated', ...chunks.toReversed()])).toEqual(results)
})

it('gives no result when any chunk is missing', () => {
  const chunks = sealReport({ schema: 1, results: broken(8) })
  for (const index of chunks.keys()) expect(openReports(chunks.toSpliced(index, 1))).toBeUndefined()
  expect(openReports([])).toBeUndefined()
})

it("fits 3,000 broken results in GitHub's limits without losing a verdict", () => {
  const chunks = sealReport({ schema: 1, results: broken(3000) })
  expect(chunks.length).toBeLessThanOrEqual(10)
  expect(Math.max(...chunks.map(({ length }) => length))).toBeLessThanOrEqual(4096)
  expect(openReports(chunks)!.filter(({ verdict }) => verdict === 'broken')).toHaveLength(3000)
})

it('gives up words before symbols, successors and lines', () => {
  const findings = Array.from({ length: 900 }, (_, index) => ({
    stage: 'code' as const,
    severity: 'warning' as const,
    code: 'gone',
    symbol: `Session.member${index}`,
    successor: `Session.next${index}`,
    file: `src/${index % 40}.ts`,
    line: index,
    alsoOnBaseline: index % 2 === 0,
  }))
  const wordy = findings.map((one) => ({
    ...one,
    message: noise(one.symbol, 400),
    oldSignature: noise(one.successor, 200),
  }))
  const [opened] = openReports(sealReport({ schema: 1, results: [{ ...broken(1)[0]!, findings: wordy }] }))!
  expect(opened).toMatchObject({ findings, notChecked: [expect.stringContaining('shortened')] })
})
