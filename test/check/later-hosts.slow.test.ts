import { afterAll, expect, test } from 'vitest'
import * as later from '../stand-ins/later-hosts.ts'
import { startRegistry } from '../stand-ins/registry.ts'
import { lockstep } from '../support/command.ts'
import { folder } from '../support/folder.ts'
import { withRealHosts } from '../support/host-cache.ts'
import { NEW_HOST, OLD_HOST } from '../support/hosts.ts'
import {
  checkSketches,
  GREET,
  inSlot,
  outcome,
  outcomes,
  pluginFiles,
  type Sketch,
  toolSource,
} from '../support/plugins.ts'

const registry = await startRegistry({ upstream: true })
// One test needs the old host to be absent.
const env = await withRealHosts(registry, [NEW_HOST])
afterAll(registry.close)

async function checkOn(dsh: string, alterations: later.Alteration[], sketches: Record<string, Sketch>) {
  await registry.republish(NEW_HOST, dsh, later.together(...alterations))
  return checkSketches(sketches, { dsh, env })
}
const pinned = (range: string) => ({ peerDependencies: { '@deepseek-ai/dsh-tools': range } })
const rendersText = { index: toolSource("output: { schema: { type: 'string' }, render: (_, text) => text }") }
const failsInCodeMode = {
  index: toolSource("execute: async (_, call) => { if (call.parent) throw new Error('nested'); return 'Hello, Ada' }"),
  settings: { calls: [GREET] },
}
const LONG = { timeout: 400_000 }

test('the 0.2.2 line, with an export dropped', LONG, async () => {
  const imports = (name: string) => `import { ${name} } from '@deepseek-ai/dsh-tools'\nexport function apply() {}`
  const results = await checkOn('0.2.2-rc.1', [later.LINE_0_2_2, later.dropsAnExport], {
    called: { index: toolSource(), settings: { calls: [GREET] } },
    'fails-in-code-mode': failsInCodeMode,
    'renders-text': rendersText,
    regressed: { index: imports(later.DROPPED_EXPORT), manifest: pinned(`${NEW_HOST} || 0.2.2-rc.1`) },
    'long-broken': { index: imports('gone'), manifest: pinned(`${NEW_HOST} || 0.2.2-rc.1`) },
  })
  expect(outcomes(results)).toEqual({
    called: 'compatible',
    'fails-in-code-mode': 'broken turn/call-failed',
    'renders-text': 'broken tools/render-not-blocks',
    regressed: 'broken boot/missing-export',
    'long-broken': 'broken boot/missing-export',
  })
  expect(results.called.notChecked).toEqual([])
  expect(results.regressed.baseline).toEqual({ dsh: NEW_HOST, outcome: 'regression' })
  expect(results['long-broken'].baseline).toEqual({ dsh: NEW_HOST, outcome: 'already-broken' })
})

test('the 0.2.3 line, with a gate that differs from our model and Settings moved', LONG, async () => {
  const engines = { dsh: '>=0.2.3-0' }
  const results = await checkOn('0.2.3-alpha.3', [later.LINE_0_2_3, later.readsOnlyPeers, later.movesSettings], {
    called: { index: toolSource(), settings: { calls: [GREET] }, manifest: { ...pinned(NEW_HOST), engines } },
    'in-the-shell': { client: inSlot('shell.overlay'), manifest: { engines } },
    'in-settings': {
      client: inSlot('settings.section', "id: 'mine', order: 99, label: () => 'Mine'"),
      manifest: { engines },
    },
  })
  expect(outcomes(results)).toEqual({
    called: 'needs-bump declarations/not-covered',
    'in-the-shell': 'compatible',
    'in-settings': 'inconclusive browser/stage-unsupported',
  })
  expect(results.called.notChecked).toEqual([])
  expect(results['in-settings'].findings[0].message).toContain('sidebar.settings')
})

test('an inner API that has moved is named, and hides no other fault', LONG, async () => {
  const manifest = { engines: { dsh: '0.9.0' } }
  const results = await checkOn('0.9.0', [later.movesAgentsCreate], {
    healthy: { manifest },
    'renders-text': { ...rendersText, manifest },
  })
  expect(outcomes(results)).toEqual({
    healthy: 'inconclusive turn/stage-unsupported',
    'renders-text': 'broken tools/render-not-blocks turn/stage-unsupported',
  })
  expect(results.healthy.findings[0].message).toContain('`agents.create`')
})

test('a host that cannot boot bare', LONG, async () => {
  const { healthy } = await checkOn('0.2.3-alpha.1', [later.cannotBoot], {
    healthy: { manifest: { ...pinned(OLD_HOST), engines: { dsh: '>=0.2.0' } } },
  })
  expect(outcome(healthy)).toBe('inconclusive boot/host-broken')
  expect(healthy.findings[0].message).toContain('the loader lacks a class')
})

test('under `declared`, an oldest host that cannot be installed is only a warning', LONG, async () => {
  registry.halfPublish(OLD_HOST, ['@deepseek-ai/dsh-tools'])
  registry.publish(pluginFiles('listed', { manifest: pinned(`${OLD_HOST} || ${NEW_HOST}`) })['package.json'] as any, {
    'index.js': 'export function apply() {}',
    'cordis.patch.yml': '- insert: [{ id: listed, name: listed }]',
  })
  const run = await lockstep(['check', 'listed@1.0.0', '--json'], { env, cwd: folder() })
  expect(run.json.results.map((result: any) => [result.dsh, outcome(result)])).toEqual([
    [NEW_HOST, 'compatible install/oldest-host-unavailable'],
  ])
  expect(run.code).toBe(0)
})
