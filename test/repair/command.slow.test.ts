import { cpSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { lockstep } from '../support/command.ts'
import { folder } from '../support/folder.ts'
import { NEW_HOST, OLD_HOST, REAL_HOSTS } from '../support/hosts.ts'
import { outcome, pluginFiles } from '../support/plugins.ts'
import { GONE } from '../support/repairable.ts'

const contentsOf = (root: string) =>
  Object.fromEntries(readdirSync(root).map((file) => [file, readFileSync(join(root, file), 'utf8')]))
const manifest = { peerDependencies: { '@deepseek-ai/dsh-tools': `${OLD_HOST} || ${NEW_HOST}` } }
const MOVED = "import { deepEqualJson } from '@deepseek-ai/dsh-settings'\n"

test('a plugin whose icon was renamed passes on both hosts once it is repaired', async () => {
  const root = folder()
  cpSync(new URL('../field/ui-own-boundary-ok', import.meta.url), root, { recursive: true })
  await lockstep(['bump', root, '--dsh', NEW_HOST, '--no-read'])
  const before = contentsOf(root)

  const run = await lockstep(['repair', root, '--dsh', NEW_HOST, '--json'])
  expect(run.json.results).toMatchObject([{ repairs: [{ symbol: GONE.symbol, successor: GONE.successor }] }])
  expect(run.code).toBe(0)
  expect(contentsOf(root)).toEqual({
    ...before,
    'client.js': before['client.js']!.replace('primitives.Icon', 'primitives.IconCheckOutlineRegular ?? $&'),
  })

  const checked = await lockstep(['check', root, ...REAL_HOSTS.flatMap((dsh) => ['--dsh', dsh]), '--json'])
  expect(checked.json.results.map(outcome)).toEqual(['compatible', 'compatible'])
})

test('--dry-run shows the edit and writes nothing', async () => {
  const root = folder(pluginFiles('mine', { manifest, index: `${MOVED}export const apply = () => {}\n` }))
  const before = contentsOf(root)
  const run = await lockstep(['repair', root, '--dsh', NEW_HOST, '--dry-run'])
  expect(run.stdout).toMatch(/^\+const deepEqualJson = .*would repair/ms)
  expect([run.code, contentsOf(root)]).toEqual([0, before])
})

test('a plugin that cannot be repaired is left untouched', async () => {
  // Nothing took the export's place, and an event that is named in a table has no edit.
  const index = `import { settingsNamespace } from '@deepseek-ai/dsh-settings'
export function apply(ctx) {
  const listeners = { 'agent/session-start': ({ source }) => source }
  for (const [name, listener] of Object.entries(listeners)) ctx.on(name, listener)
}`
  const root = folder(pluginFiles('mine', { manifest, index }))
  const before = contentsOf(root)
  const run = await lockstep(['repair', root, '--dsh', NEW_HOST, '--json'])
  expect(run.json).toMatchObject({
    files: [],
    results: [
      { verdict: 'broken', repairs: [], refused: [{ symbol: 'agent/session-start', successor: 'agent/created' }] },
    ],
  })
  expect(run.json.results[0].findings[0]).toMatchObject({ symbol: 'dsh-settings#settingsNamespace', line: 1 })
  expect([run.code, contentsOf(root)]).toEqual([1, before])
})
