import { expect, test } from 'vitest'
import { code, fence, prose, table } from '../../src/render/markdown.ts'
import { finding } from '../../src/report/findings.ts'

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

test('a finding masks tokens', () => {
  const { message } = finding('boot', 'load-failed', `http://u:pw@h/?token=abc ghs_${'a'.repeat(36)} Bearer xyz`)
  expect(message).toBe('http://***@h/?token=*** *** Bearer ***')
})
