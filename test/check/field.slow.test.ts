// A small plugin for each kind of fault that real plugins have, with its answer on each real host.

import { cpSync } from 'node:fs'
import { beforeAll, describe, expect, test } from 'vitest'
import { lockstep } from '../support/command.ts'
import { folder } from '../support/folder.ts'
import { NEW_HOST, REAL_HOSTS } from '../support/hosts.ts'
import { checkSamples, outcome, readTable } from '../support/plugins.ts'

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

test('a loss that the author accepts is no finding, and is listed', async () => {
  const root = folder({ '.github/dsh-lockstep.yml': { plugins: [{ accept: ['Session.events'] }] } })
  cpSync('test/field/field-undefined-ok', root, { recursive: true })
  const [result] = (await lockstep(['check', root, '--dsh', NEW_HOST, '--json'])).json.results
  expect([outcome(result), result.accepted]).toEqual(['needs-bump declarations/not-covered', ['Session.events']])
})
