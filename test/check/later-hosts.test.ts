import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, expect, test } from 'vitest'
import * as later from '../stand-ins/later-hosts.ts'
import { startRegistry } from '../stand-ins/registry.ts'
import { lockstep } from '../support/command.ts'
import { folder } from '../support/folder.ts'
import { checkSketches, GREET, HOST, outcome, pluginFiles, type Sketch, toolSource } from '../support/plugins.ts'

const registry = await startRegistry({ upstream: true })
const cache = mkdtempSync(join(tmpdir(), 'lockstep-cache-'))
const env = { ...registry.env, DSH_LOCKSTEP_CACHE: cache }
afterAll(async () => {
  await registry.close()
  rmSync(cache, { recursive: true })
})

async function checkOn(dsh: string, alterations: later.Alteration[], sketches: Record<string, Sketch>) {
  await registry.republish(HOST, dsh, later.together(...alterations))
  return checkSketches(sketches, { dsh, env })
}
const outcomes = (results: Record<string, any>) =>
  Object.fromEntries(Object.entries(results).map(([name, result]) => [name, outcome(result)]))
const pinned = (range: string) => ({ peerDependencies: { '@deepseek-ai/dsh-tools': range } })
const rendersText = { index: toolSource("output: { schema: { type: 'string' }, render: (_, text) => text }") }
const LONG = { timeout: 300_000 }

test('a host with the peers gate, lenient rows, a token and patch lists', LONG, async () => {
  registry.publish(
    { name: 'stale-part', version: '1.0.0', type: 'module', ...pinned(HOST) },
    { 'index.js': 'export function apply() {}' },
  )
  const results = await checkOn(
    '0.2.0-rc.1',
    [later.gate('peers'), later.lenientRows, later.readyToken, later.patchLists],
    {
      stale: { client: '', manifest: { ...pinned(HOST), engines: { dsh: '*' } } },
      'stale-row': {
        manifest: { dependencies: { 'stale-part': '1.0.0' } },
        patch: '- insert: [{ id: part, name: stale-part }]',
      },
      throws: { index: "export function apply() { throw new Error('no such method') }" },
      waits: { index: "export const inject = ['speech']\nexport function apply() {}" },
      'second-patch': {
        manifest: { dsh: { bundle: { patch: ['./cordis.patch.yml', './more.yml'] } } },
        files: {
          'more.yml': '- insert: [{ id: more, name: second-patch/more.js }]',
          'more.js': "import { gone } from 'node:os'",
        },
      },
    },
  )
  expect(outcomes(results)).toEqual({
    stale: 'needs-bump declarations/not-covered',
    'stale-row': 'needs-bump declarations/not-covered',
    throws: 'broken boot/load-failed',
    waits: 'broken boot/missing-service',
    'second-patch': 'broken boot/missing-export',
  })
  expect(results.stale.stages.at(-1)).toMatchObject({ name: 'browser', status: 'passed' })
  expect(results['stale-row'].gate.unmet).toEqual({ 'stale-part@1.0.0 > @deepseek-ai/dsh-tools': HOST })
  expect(JSON.stringify(results)).not.toContain(later.READY_TOKEN)
})

test('a host with the Messages protocol and the second tools API, which drops an export', LONG, async () => {
  const imports = (name: string) => `import { ${name} } from '@deepseek-ai/dsh-tools'\nexport function apply() {}`
  const results = await checkOn(
    '0.2.2-rc.1',
    [later.messagesProtocol, later.toolsListedBy('definitions'), later.dropsAnExport],
    {
      called: { index: toolSource(), settings: { calls: [GREET] } },
      'renders-text': rendersText,
      regressed: { index: imports(later.DROPPED_EXPORT), manifest: pinned(`${HOST} || 0.2.2-rc.1`) },
      'long-broken': { index: imports('gone'), manifest: pinned(`${HOST} || 0.2.2-rc.1`) },
    },
  )
  expect(outcomes(results)).toEqual({
    called: 'compatible',
    'renders-text': 'broken tools/render-not-blocks',
    regressed: 'broken boot/missing-export',
    'long-broken': 'broken boot/missing-export',
  })
  expect(results.called.notChecked).toEqual([])
  expect(results.regressed.baseline).toEqual({ dsh: HOST, outcome: 'regression' })
  expect(results['long-broken'].baseline).toEqual({ dsh: HOST, outcome: 'already-broken' })
})

test(
  'a host with the third tools API, whose gate differs from our model and whose model we cannot script',
  LONG,
  async () => {
    const results = await checkOn(
      '0.9.0',
      [later.gate('peers'), later.toolsListedBy('getAll'), later.cannotTakeTurns],
      {
        healthy: { manifest: { ...pinned(HOST), engines: { dsh: '*' } } },
        'renders-text': rendersText,
      },
    )
    expect(outcomes(results)).toEqual({
      healthy: 'inconclusive turn/stage-unsupported declarations/not-covered',
      'renders-text': 'broken tools/render-not-blocks turn/stage-unsupported',
    })
  },
)

test('a host with the engines gate that cannot boot bare', LONG, async () => {
  const { healthy } = await checkOn('0.2.3-alpha.1', [later.gate('engines'), later.cannotBoot], {
    healthy: { manifest: { ...pinned(HOST), engines: { dsh: '>=0.2.0' } } },
  })
  expect(outcome(healthy)).toBe('inconclusive boot/host-broken')
  expect(healthy.findings[0].message).toContain('the loader lacks a class')
})

test('under `declared`, an oldest host that cannot be installed is only a warning', LONG, async () => {
  registry.halfPublish('0.1.0-rc.6', ['@deepseek-ai/dsh-tools'])
  registry.publish(pluginFiles('listed', { manifest: pinned(`0.1.0-rc.6 || ${HOST}`) })['package.json'] as any, {
    'index.js': 'export function apply() {}',
    'cordis.patch.yml': '- insert: [{ id: listed, name: listed }]',
  })
  const run = await lockstep(['check', 'listed@1.0.0', '--json'], { env, cwd: folder() })
  expect(run.json.results.map((result: any) => [result.dsh, outcome(result)])).toEqual([
    [HOST, 'compatible install/oldest-host-unavailable'],
  ])
  expect(run.code).toBe(0)
})
