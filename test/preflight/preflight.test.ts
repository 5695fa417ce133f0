import { afterAll, beforeAll, expect, test } from 'vitest'
import { type RegistryStandIn, startRegistry } from '../stand-ins/registry.ts'
import { lockstep } from '../support/command.ts'
import { folder } from '../support/folder.ts'
import { insert, profileOf, snapshot } from './profiles.ts'

const [OLD, NEW] = ['0.2.1-rc.2', '0.2.2-alpha.2']
const pins = (range: string) => ({ peerDependencies: { '@deepseek-ai/dsh-tools': range } })

/** This registry has no host, so only the gate can be asked. */
const NOT_COMPARED = expect.stringContaining("No plugin's code was compared")

let registry: RegistryStandIn
beforeAll(async () => {
  registry = await startRegistry()
  const versions = { '0.9.0': '*', '1.0.0': OLD, '1.1.0': NEW, '1.2.0': `^${OLD}`, '2.0.0': '0.2.3-rc.1' }
  for (const [version, range] of Object.entries(versions))
    registry.publish({ name: 'updated', version, ...pins(range) })
  registry.publish({ name: 'stale', version: '0.1.0' })
})
afterAll(() => registry.close())

/** The files of a package in a profile. With rows, it is a bundle. */
function installed(name: string, range: string, rows?: object[], profile = 'web') {
  const at = `profiles/${profile}/node_modules/${name}`
  const dsh = rows && { bundle: { patch: './cordis.patch.yml' } }
  return {
    [`${at}/package.json`]: { name, version: '1.0.0', dsh, ...pins(range) },
    ...(rows && { [`${at}/cordis.patch.yml`]: insert(...rows) }),
  }
}

const stale = { ...profileOf(['stale']), ...installed('stale', OLD, [{ id: 'stale', name: 'stale' }]) }

function preflight(home: string | Record<string, unknown>, args = ['--dsh', NEW, '--json']) {
  return lockstep(['preflight', ...args], {
    env: { ...registry.env, DSH_HOME: typeof home === 'string' ? home : folder(home) },
  })
}

const lost = ({ results }: any) =>
  Object.fromEntries(results.filter((one: any) => one.remedy).map((one: any) => [one.plugin, one.rows]))

test('three rows from two packages are reported, and a covered or exempted plugin is not', async () => {
  const home = folder({
    ...profileOf(['stale', 'covered', 'exempted']),
    ...installed('stale', OLD, [
      { id: 'tool', name: 'stale' },
      { id: 'panel', name: 'stale/panel' },
    ]),
    ...installed('@scope/by-row', OLD),
    ...installed('covered', `^${OLD}`, [{ id: 'covered', name: 'covered' }]),
    ...installed('exempted', OLD, [{ id: 'exempted', name: 'exempted' }]),
    ...installed('unused', OLD),
    'profiles/web/cordis.patch.yml':
      '\uFEFF# mine\r\n- insert:\r\n    - id: mine\r\n      name: "@scope/by-row"\r\n      disabled: !!js process.env.OFF\r\n',
    'profiles/web/compatibility.json': { 'exempted@1.0.0': [NEW], 'stale@1.0.0': [OLD], 'stale@0.9.0': [NEW] },
  })
  const before = snapshot(home)
  const { code, json } = await preflight(home)
  expect(code).toBe(1)
  expect(lost(json)).toEqual({ stale: ['tool', 'panel'], '@scope/by-row': ['mine'] })
  expect(json.summary).toEqual([
    { dsh: NEW, checked: 4, plugins: 2, rows: 3, lost: 2, unknown: 2, answer: 'wait', commands: [] },
  ])
  expect(json.results[0]).toMatchObject({ profile: 'web', gate: { unmet: pins(OLD).peerDependencies } })

  const { stdout } = await preflight(home, ['--dsh', NEW])
  expect(stdout).toContain('would disable 2 plugins (3 rows)')
  expect(stdout).toMatch(
    /upgrade dsh, then run `dsh plugin --profile web allow-version stale@1.0.0 --dsh-version 0.2.2-alpha.2 --accept-risk`, then restart dsh. That .* may fail/,
  )
  expect(snapshot(home)).toEqual(before)
})

test('rows are composed as the host composes them', async () => {
  const { json } = await preflight({
    ...profileOf(['wrapper', 'off']),
    ...installed('wrapper', '*', [
      {
        id: 'group',
        name: 'cordis:group',
        group: true,
        config: [
          { id: 'inner', name: 'member' },
          { id: 'unwanted', name: 'member' },
        ],
      },
    ]),
    ...installed('member', OLD),
    ...installed('off', OLD, [{ id: 'off', name: 'off' }]),
    'profiles/web/cordis.patch.yml': [
      { id: 'off', disabled: true },
      { id: 'unwanted', disabled: true },
      { id: 'group', insert: [{ name: 'member' }] },
    ],
    'cordis.patch.yml': insert(
      { id: 'local', name: './mine/lib/index.js' },
      { name: 'cordis:include', config: { path: 'more.yml' } },
    ),
    'more.yml': [
      { id: 'included', name: 'member' },
      { name: 'cordis:include', config: { path: 'more.yml' } },
    ],
    'mine/package.json': { name: 'mine', version: '1.0.0', ...pins(OLD) },
    'mine/lib/index.js': '',
  })
  expect(lost(json)).toEqual({ member: ['inner', 'member', 'included'], mine: ['local'] })
})

test("the old host's own packages are not plugins, but a copy in the profile is warned of", async () => {
  const row = { id: 'mcp', name: '@deepseek-ai/dsh-mcp-client' }
  const { code, json } = await preflight({
    ...profileOf(['gone']),
    ...installed('@deepseek-ai/dsh-settings', OLD),
    'profiles/web/cordis.patch.yml': insert(row),
    [`profiles/node_modules/${row.name}/package.json`]: { name: row.name, version: OLD, ...pins(OLD) },
  })
  expect([code, json.results]).toEqual([0, []])
  expect(json.warnings).toEqual([
    expect.stringContaining('gone is not installed'),
    expect.stringContaining('dsh-settings@1.0.0'),
  ])
})

test('the remedy is the newest version that covers the host, where there is one', async () => {
  const inProfile = (name: string, spec: string) => ({
    ...profileOf(['updated'], { updated: spec }, name),
    ...installed('updated', OLD, [{ id: 'u', name: 'updated' }], name),
  })
  const { json } = await preflight({
    ...inProfile('desktop', '1.0.0'),
    ...inProfile('my git', 'github:someone/updated'),
    ...inProfile('web', '^1.0.0'),
  })
  const [desktop, git, web] = json.results
  expect(web.command).toBe('dsh plugin --profile web add updated@1.2.0')
  expect(git.command).toContain('--profile "my git" allow-version updated@1.0.0')
  expect([desktop.command, desktop.remedy]).toEqual([
    undefined,
    expect.stringContaining("to 1.2.0 in the app's plugin manager"),
  ])
})

test('a damaged compatibility.json grants nothing, and an outage still gives the exemption command', async () => {
  registry.fail(503)
  const { code, json } = await preflight({
    ...stale,
    'profiles/web/compatibility.json': `{"stale@1.0.0": ["${NEW}"]`,
  }).finally(registry.fail)
  expect([code, json.warnings]).toEqual([1, [expect.stringContaining('is damaged'), NOT_COMPARED]])
  expect(json.results[0].remedy).toMatch(/registry did not answer.*allow-version/)
})

test("a preset's row counts, and a bundle's own dependency is mended by updating the bundle", async () => {
  const preset = {
    id: 'p',
    name: '@deepseek-ai/dsh-agent-preset',
    config: { plugins: [{ id: 'inner', name: 'part' }] },
  }
  const files: any = { ...profileOf(['updated']), ...installed('updated', '*', [preset]), ...installed('part', OLD) }
  files['profiles/web/node_modules/updated/package.json'].dependencies = { part: '1.0.0' }
  const { json } = await preflight(files)
  expect(lost(json)).toEqual({ part: ['inner'] })
  expect(json.results[1].command).toBe('dsh plugin --profile web add updated@1.2.0')
})

test('one inexact version voids a record of compatibility.json, as in the host', async () => {
  const { code, json } = await preflight({
    ...stale,
    'profiles/web/compatibility.json': { 'stale@1.0.0': [NEW, '0.2.x'] },
  })
  expect([code, json.results[0].exempted, json.warnings]).toEqual([
    1,
    false,
    [expect.stringContaining('ignores'), NOT_COMPARED],
  ])
})

test.each(['x$(id)', 'Capitals'])('%s, which a shell would run or the host refuses, gets no command', async (name) => {
  const { json } = await preflight({
    ...stale,
    'profiles/web/node_modules/stale/package.json': { name, version: '1.0.0', ...pins(OLD) },
  })
  expect(json.results[0]).toMatchObject({ disabled: true })
  expect(json.results[0].command).toBeUndefined()
})

test('a host without a gate disables nothing, and unread code is no pass', async () => {
  const { code, stdout } = await preflight(stale, ['--dsh', '0.1.0-rc.8'])
  expect([code, stdout]).toEqual([3, expect.stringMatching(/this host has no gate.*Wait: .* we could not tell/s)])
})

test('a damaged file costs only its own part', async () => {
  const { json } = await preflight({
    ...stale,
    'profiles/web/cordis.patch.yml': '- [',
    'profiles/other/package.json': '{ "dsh":',
  })
  expect(lost(json)).toEqual({ stale: ['stale'] })
  expect(json.damaged).toEqual([
    expect.stringMatching(/^Profile other: .*package\.json/),
    expect.stringContaining('cordis.patch.yml:1: not valid YAML'),
  ])
  const { code, stdout } = await preflight({ 'profiles/other/package.json': '{ "dsh":' }, ['--dsh', NEW])
  expect([code, stdout]).toEqual([2, expect.stringContaining('Wait:')])
})

test.each([
  [{}, [], 'no dsh profile here'],
  [{ profiles: 'a file' }, [], 'not a directory'],
  [stale, ['--profile', 'wbe'], 'no profile "wbe"'],
])('bad input gets one clear message (%#)', async (files, args, message) => {
  const { code, stderr } = await preflight(files, ['--dsh', NEW, ...args])
  expect([code, stderr.trim().split('\n')]).toEqual([2, [expect.stringContaining(message)]])
})
