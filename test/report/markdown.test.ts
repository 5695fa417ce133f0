import { expect, test } from 'vitest'
import { code, fence, prose, renderResults, table } from '../../src/render/markdown.ts'
import { finding } from '../../src/report/findings.ts'
import type { Result } from '../../src/report/schema.ts'

const broken = (plugin: string): Result => ({
  plugin,
  version: '1.0.0',
  dsh: '0.2.0',
  verdict: 'broken',
  gate: { covered: true, enforced: true, unmet: {} },
  stages: [{ name: 'boot', status: 'failed', ms: 1 }],
  findings: [finding('boot', 'load-failed', 'x'.repeat(900), 'y'.repeat(2000))],
})

test('untrusted text cannot leave its span, fence or cell', () => {
  expect(code('a`` @team\n# b')).toBe('``` a`` @team # b ```')
  expect(fence('````\n<img>')).toBe('`````text\n````\n<img>\n`````')
  expect(table(['A'], [[code('x || y')]])).toContain('| `x \\|\\| y` |')
})

test('prose keeps its code spans, and neither links nor mentions', () => {
  expect(prose('Run `a@1` [x](https://a.example) @team #1 <b>')).toBe(
    'Run `a@1` \\[x\\](https:\u200b//a.example) @\u200bteam #\u200b1 \\<b\\>',
  )
})

test('a large report is cut between results, and says so', () => {
  const text = renderResults(
    Array.from({ length: 500 }, (_, index) => broken(`plugin-${index}`)),
    20_000,
  )
  expect(text.length).toBeLessThanOrEqual(20_000)
  expect(text.match(/^```/gm)!.length % 2).toBe(0)
  expect(text).toMatch(/Details of \d+ more results/)
})

test('a finding masks tokens', () => {
  const { message } = finding('boot', 'load-failed', `http://u:pw@h/?token=abc ghs_${'a'.repeat(36)} Bearer xyz`)
  expect(message).toBe('http://***@h/?token=*** *** Bearer ***')
})
