import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { lockstep } from '../support/command.ts'
import { folder, writeFiles } from '../support/folder.ts'
import { NEW_HOST, OLD_HOST } from '../support/hosts.ts'
import { pluginFiles, toolSource } from '../support/plugins.ts'

const manifest = { peerDependencies: { '@deepseek-ai/dsh-tools': OLD_HOST } }
const STALE = `import { deepEqualJson } from '@deepseek-ai/dsh-settings'
export function apply(ctx) {
  ctx.on('agent/turn-stopping', ({ agent }) => deepEqualJson(agent.session.events, []))
}
`
const plugin = (index: string, files = {}) => folder(pluginFiles('mine', { index, manifest, files }))
const named = (findings: any[]) =>
  findings.map(({ symbol, file, line, successor }) => [symbol, `${file}:${line}`, successor])
const FOUND = [
  ['dsh-settings#deepEqualJson', 'index.js:1', 'dsh-util-values#deepEqualJson'],
  ['Session.events', 'index.js:3', undefined],
]

test('`changes` names each symbol with its line and successor, and runs nothing of the plugin', async () => {
  const root = folder()
  const mark = `process.getBuiltinModule('fs').writeFileSync(${JSON.stringify(join(root, 'ran'))}, '')`
  const scripts = { prepare: 'node mark.js', prepack: 'node mark.js', build: 'node mark.js' }
  const files = { 'mark.js': mark }
  writeFiles(root, pluginFiles('mine', { index: STALE + mark, manifest: { ...manifest, scripts }, files }))

  const run = await lockstep(['changes', root, '--dsh', NEW_HOST, '--json'])
  expect(run.json.results).toMatchObject([{ plugin: 'mine', dsh: NEW_HOST, from: OLD_HOST, notChecked: [] }])
  expect(named(run.json.results[0].findings)).toEqual(FOUND)
  expect(run.code).toBe(1)

  const text = await lockstep(['changes', '--dsh', NEW_HOST], { cwd: root })
  for (const part of FOUND.flat().filter(Boolean)) expect(text.stdout).toContain(part)
  expect(existsSync(join(root, 'ran'))).toBe(false)
})

test('`changes` exits 0 for a clean plugin, and names a file that it cannot read', async () => {
  const root = plugin(`import './bad.js'\n${toolSource()}`, { 'bad.js': 'const = 1' })
  const run = await lockstep(['changes', root, '--dsh', NEW_HOST, '--json'])
  expect(run.json.results).toMatchObject([{ findings: [], notChecked: [expect.stringContaining('bad.js')] }])
  expect(run.code).toBe(0)
})

test('`changes` leaves out what the author has accepted', async () => {
  const root = plugin(STALE, { '.github/dsh-lockstep.yml': { plugins: [{ path: '.', accept: ['Session.events'] }] } })
  const run = await lockstep(['changes', root, '--dsh', NEW_HOST, '--json'])
  expect(named(run.json.results[0].findings)).toEqual([FOUND[0]])
})

test('`changes --all` lists what changed on both sides, and needs two hosts', async () => {
  const run = await lockstep(['changes', '--all', '--from', OLD_HOST, '--dsh', NEW_HOST, '--json'])
  const changes = Object.fromEntries(run.json.changes.map((change: any) => [change.symbol, change]))
  expect(changes).toMatchObject({
    'Session.events': { side: 'server', change: 'removed' },
    'Session.snapshotEvents': { side: 'server', change: 'added' },
    'settings.plugin.item': { side: 'page', kind: 'slot', change: 'removed' },
    'dsh-client-ui-primitives#IconCheckOutline16': { successor: 'dsh-client-ui-primitives#IconCheckOutlineRegular' },
  })
  expect(changes['dsh-tools#defineTool']?.change).not.toBe('removed')
  expect([run.code, run.json.notChecked]).toEqual([0, []])

  const alone = await lockstep(['changes', '--all', '--dsh', NEW_HOST])
  expect([alone.code, alone.stderr]).toEqual([2, expect.stringContaining('--from')])
})

test('`bump` warns when the code does not fit the host that it admits, and goes ahead', async () => {
  const [stale, clean] = [plugin(STALE), plugin(toolSource())]
  const dry = await lockstep(['bump', stale, '--dsh', NEW_HOST, '--dry-run', '--json'])
  expect(named(dry.json.warnings[0].findings)).toEqual(FOUND)

  const run = await lockstep(['bump', stale, '--dsh', NEW_HOST])
  expect([run.code, run.stdout]).toEqual([0, expect.stringMatching(/Session\.events.*dsh-lockstep repair/s)])
  expect(readFileSync(join(stale, 'package.json'), 'utf8')).toContain(NEW_HOST)
  expect((await lockstep(['bump', clean, '--dsh', NEW_HOST, '--json'])).json.warnings).toEqual([])
})
