import { readFileSync, statSync } from 'node:fs'
import { beforeAll, expect, test } from 'vitest'
import { lockstep } from '../support/command.ts'
import { HOST } from '../support/plugins.ts'

const rows = readFileSync('test/plugins/expected.tsv', 'utf8')
  .trim()
  .split('\n')
  .slice(1)
  .map((line) => line.split('\t'))
let run: Awaited<ReturnType<typeof lockstep>>
const resultOf = (folder: string) => run.json.results.find(({ plugin }: any) => plugin === `dsh-${folder}`)

beforeAll(async () => {
  run = await lockstep(['check', 'test/plugins', '--dsh', HOST, '--json'])
}, 480_000)

test.each(rows)('%s is %s %s', (folder, verdict, stage) => {
  const result = resultOf(folder!)
  const failed = result.stages.filter(({ status }: any) => status === 'failed').map(({ name }: any) => name)
  expect(result.verdict).toBe(verdict)
  expect(failed.at(-1) ?? '').toBe(stage)
  expect(result.findings[0]?.stage ?? '').toBe(stage)
})

test('each plugin gets one result, and a broken one fails the command', () => {
  expect(run.json.results).toHaveLength(rows.length)
  expect(run.code).toBe(1)
})

test.each([
  ['missing-export', 'missing-export', /^dsh-missing-export: .* does not provide an export named 'gone'$/],
  ['unpacked-file', 'missing-file', /Cannot find module 'dsh-unpacked-file.helper\.js'/],
  ['missing-service', 'missing-service', /speech/],
  ['child-throws', 'child-failed', /no command registry/],
  ['late-crash', 'host-crashed', /late failure/],
  ['exits-zero', 'host-crashed', /code 0/],
  ['hangs', 'hang', /20 s\. Still loading: dsh-hangs/],
  ['shadowed-host', 'shadowed-host', /prepare/],
  ['ui-keyed-slot', 'slot-refused', /requires options\.key/],
  ['ui-missing-module', 'missing-browser-module', /dsh-client-web-react/],
  ['ui-render-crash', 'slot-crashed', /shell\.overlay.*undefined/],
])('%s names its first real error', (folder, code, message) => {
  expect(resultOf(folder).findings[0]).toMatchObject({
    code,
    message: expect.stringMatching(message),
    cause: expect.any(String),
    fix: expect.any(String),
  })
})

test('a result says what was required, what was not checked and how to reproduce it', () => {
  expect(resultOf('stale-pin')).toMatchObject({
    requires: [{ name: '@deepseek-ai/dsh-tools', range: '0.1.0-rc.6', host: HOST, met: false }],
    notChecked: [expect.stringContaining('greet')],
    reproduce: `dsh-lockstep check test/plugins/stale-pin --dsh ${HOST}`,
  })
  expect(run.stdout).not.toMatch(/missing peer/i)
})

test('a failure in the browser leaves a screenshot', () => {
  expect(statSync(resultOf('ui-missing-module').findings[0].screenshot).size).toBeGreaterThan(1000)
})
