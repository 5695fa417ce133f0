import { statSync } from 'node:fs'
import { beforeAll, describe, expect, test } from 'vitest'
import { lockstep } from '../support/command.ts'
import { OLD_HOST, REAL_HOSTS } from '../support/hosts.ts'
import { readTable } from '../support/plugins.ts'

/** The scheduled workflow names the hosts that users are on. They should answer as the newer real host does. */
const hosts = process.env.SAMPLE_HOSTS?.split(' ') ?? REAL_HOSTS
const rows = readTable('test/plugins/expected.tsv')

const CAUSES: Record<string, [code: string, message: RegExp]> = {
  'stale-pin-broken': ['missing-export', /export named 'gone'/],
  'not-a-bundle': ['not-a-bundle', /dsh\.bundle/],
  'unpacked-file': ['missing-file', /Cannot find module 'dsh-unpacked-file.helper\.js'/],
  'missing-export': ['missing-export', /^dsh-missing-export: .* does not provide an export named 'gone'$/],
  'missing-service': ['missing-service', /speech/],
  'apply-throws': ['load-failed', /tools\.add is not a function/],
  'child-throws': ['child-failed', /no command registry/],
  'late-crash': ['host-crashed', /late failure/],
  'exits-zero': ['host-crashed', /code 0/],
  hangs: ['hang', /20 s\. Still loading: dsh-hangs/],
  'render-string': ['render-not-blocks', /"greet" renders a sample as 'sample'/],
  'shadowed-host': ['shadowed-host', /prepare|own copy of @deepseek-ai\/dsh-tools/],
  'turn-crash': ['turn-failed', /reading 'at'/],
  'ui-missing-module': ['missing-browser-module', /dsh-client-web-react/],
  'ui-missing-service': ['missing-service', /speech/],
  'ui-keyed-slot': ['slot-refused', /requires options\.key/],
  'ui-render-crash': ['slot-crashed', /shell\.overlay.*undefined/],
}
/** Where the gated host differs: the stale copy does not even load, and the slot is gone. */
const ON_GATED: Record<string, [verdict: string, stage: string]> = {
  'shadowed-host': ['broken', 'boot'],
  'ui-keyed-slot': ['needs-bump', ''],
}
const WARNINGS: Record<string, string[]> = { 'optional-service': ['never-provided'], 'ui-keyed-slot': ['symbol-gone'] }

describe.each(hosts)('on dsh %s', (dsh) => {
  let run: Awaited<ReturnType<typeof lockstep>>
  const resultOf = (folder: string) => run.json.results.find(({ plugin }: any) => plugin === `dsh-${folder}`)
  beforeAll(async () => {
    run = await lockstep(['check', 'test/plugins', '--dsh', dsh, '--json'])
  }, 900_000)

  test.each(rows)('%s', (folder, ...onOld) => {
    const result = resultOf(folder!)
    const [verdict, stage] = (dsh !== OLD_HOST && ON_GATED[folder!]) || onOld
    if (verdict !== 'broken') {
      // Most samples pin the old host.
      const isStale = verdict === 'needs-bump' || (dsh !== OLD_HOST && folder !== 'config-only')
      expect(result.verdict).toBe(isStale ? 'needs-bump' : 'compatible')
      return expect(result.findings.map(({ code }: any) => code)).toEqual([
        ...(isStale ? ['not-covered'] : []),
        ...(WARNINGS[folder!] ?? []),
      ])
    }
    const [code, message] = CAUSES[folder!]!
    expect(result.verdict).toBe('broken')
    expect(result.stages.findLast(({ status }: any) => status === 'failed').name).toBe(stage)
    expect(result.findings[0]).toMatchObject({
      stage,
      code,
      message: expect.stringMatching(message),
      cause: expect.any(String),
      fix: expect.any(String),
    })
  })

  test('each plugin gets one result, and a broken one fails the command', () => {
    expect(run.json.results).toHaveLength(rows.length)
    expect(run.code).toBe(1)
  })

  test('a result says what was required, what was used and how to reproduce it', () => {
    const result = resultOf('stale-pin')
    expect(result).toMatchObject({
      requires: [{ name: '@deepseek-ai/dsh-tools', range: '0.1.0-rc.6', host: result.dsh, met: false }],
      used: { tools: 1 },
      notChecked: [],
      reproduce: `dsh-lockstep check test/plugins/stale-pin --dsh ${result.dsh}`,
    })
    expect(run.stdout).not.toMatch(/missing peer/i)
  })

  test('a failure in the browser leaves a screenshot', () => {
    expect(statSync(resultOf('ui-missing-module').findings[0].screenshot).size).toBeGreaterThan(1000)
  })
})
