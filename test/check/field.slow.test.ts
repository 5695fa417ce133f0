// A small plugin for each kind of fault that real plugins have, with its answer on each real host.
import { beforeAll, describe, expect, test } from 'vitest'
import { REAL_HOSTS } from '../support/hosts.ts'
import { checkSamples, readTable } from '../support/plugins.ts'

describe.each(REAL_HOSTS)('on dsh %s', (dsh) => {
  const rows = readTable('test/field/expected.tsv').filter(([, host]) => host === dsh)
  let results: Record<string, any>
  beforeAll(async () => {
    results = await checkSamples(
      'test/field',
      rows.map(([plugin]) => plugin!),
      dsh,
    )
  }, 900_000)

  test.each(rows)('%s on %s is %s %s', (plugin, _, answer, name) => {
    const { verdict, findings } = results[plugin!]
    const found = findings.filter(({ code }: any) => code !== 'not-covered')
    if (answer === 'clean')
      return expect([verdict, found]).toEqual([expect.stringMatching(/compatible|needs-bump/), []])
    expect(verdict).toMatch(answer === 'broken' ? 'broken' : /broken|compatible|needs-bump/)
    expect(found.map(({ message, symbol = '' }: any) => `${symbol} ${message}`)).toContainEqual(
      expect.stringContaining(name!),
    )
  })
})
