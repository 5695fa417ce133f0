// What only a host with the version gate, lenient rows, presets as rows and the newer page can show.
import { afterAll, beforeAll, expect, test } from 'vitest'
import { NEW_HOST, OLD_HOST } from '../support/hosts.ts'
import {
  CRASH,
  checkSketches,
  GREET,
  inSlot,
  outcome,
  packedSketch,
  type Sketch,
  toolSource,
} from '../support/plugins.ts'

const pinned = (range: string) => ({ peerDependencies: { '@deepseek-ai/dsh-tools': range } })
/** No older host is covered, so none is run for comparison. */
const only = { engines: { dsh: NEW_HOST } }
const stalePart = packedSketch('stale-part', { manifest: { ...pinned(OLD_HOST), dsh: undefined } })
afterAll(stalePart.remove)
const withPart = { ...only, dependencies: { 'stale-part': `file:${stalePart.file}` } }

const cases: Record<string, [Sketch, string, RegExp?]> = {
  stale: [{ client: '', manifest: pinned(OLD_HOST) }, 'needs-bump declarations/not-covered'],
  'stale-row': [
    { manifest: withPart, patch: '- insert: [{ id: part, name: stale-part }]' },
    'needs-bump declarations/not-covered',
  ],
  'stale-preset-row': [
    {
      manifest: withPart,
      patch:
        "- insert: [{ id: p, name: '@deepseek-ai/dsh-agent-preset', config: { id: mine, plugins: [{ id: part, name: stale-part }] } }]",
    },
    'needs-bump declarations/not-covered',
  ],
  'second-patch': [
    {
      manifest: { ...only, dsh: { bundle: { patch: ['./cordis.patch.yml', './more.yml'] } } },
      files: {
        'more.yml': '- insert: [{ id: more, name: second-patch/more.js }]',
        'more.js': "import { gone } from 'node:os'",
      },
    },
    'broken boot/missing-export',
    /export named 'gone'/,
  ],
  everywhere: [
    {
      manifest: only,
      client: [
        inSlot('settings.section', "id: 'mine', order: 99, label: () => 'Mine'"),
        inSlot('conversation.session.header.actions'),
        inSlot('plugins.bundle.config', "key: 'everywhere'"),
      ].join(';'),
    },
    'compatible',
  ],
  'chain-select-throws': [
    { manifest: only, client: inSlot('conversation.composer', `select: ${CRASH}`) },
    'broken browser/slot-crashed',
    /no such icon/,
  ],
  'empty-patch': [{ manifest: only, patch: '# Nothing yet\n' }, 'broken boot/bad-patch', /cordis\.patch\.yml/],
  'engines-list': [
    { manifest: { engines: ['dsh'] } },
    'broken declarations/invalid-declarations install/install-failed',
    /engines must be an object/,
  ],
  'sdk-minimal': [
    { index: toolSource(), manifest: only, settings: { profile: 'sdk-minimal', calls: [GREET] } },
    'compatible',
  ],
  Capitals: [
    { manifest: pinned(OLD_HOST) },
    'inconclusive install/not-admitted declarations/not-covered',
    /lower case/,
  ],
  'bound-only': [
    {
      index: "import { settingsNamespace } from '@deepseek-ai/dsh-settings'\nexport function apply() {}",
      manifest: pinned('^0.1.0-rc.6 || >=0.1.1-rc.0 <0.1.2-0'),
    },
    'broken boot/missing-export declarations/not-covered',
    /settingsNamespace/,
  ],
}

let results: Record<string, any>
beforeAll(async () => {
  results = await checkSketches(Object.fromEntries(Object.entries(cases).map(([name, [sketch]]) => [name, sketch])), {
    dsh: NEW_HOST,
  })
})

test.each(Object.entries(cases))('%s', (name, [, expected, message]) => {
  expect(outcome(results[name])).toBe(expected)
  if (message) expect(results[name].findings[0].message).toMatch(message)
})

test('Settings, a session and the Plugins page all open, and the token of the page is in no result', () => {
  expect(results.everywhere.notChecked).toEqual([])
  expect(results.stale.stages).toContainEqual(expect.objectContaining({ name: 'browser', status: 'passed' }))
  expect(JSON.stringify(results)).not.toMatch(/token=\w/)
})

test("the gate's refusal of a row's package is named", () => {
  for (const name of ['stale-row', 'stale-preset-row'])
    expect(results[name].gate.unmet).toEqual({ 'stale-part@1.0.0 > @deepseek-ai/dsh-tools': OLD_HOST })
})

test("the host's own tools are not listed as the plugin's", () => {
  expect(JSON.stringify(results)).not.toMatch(/working_directory|str_replace|\bbash\b/)
})

test('a version that is only a bound is no baseline', () => {
  expect(results['bound-only'].baseline).toMatchObject({
    dsh: expect.not.stringContaining('0.1.1-rc.0'),
    outcome: 'regression',
  })
})
