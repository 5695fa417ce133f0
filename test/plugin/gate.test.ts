import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, expect, test } from 'vitest'
import { evaluateGate } from '../../src/plugin/gate.ts'
import { startRegistry } from '../stand-ins/registry.ts'
import { lockstep } from '../support/command.ts'
import { folder } from '../support/folder.ts'
import { packFiles } from '../support/tarball.ts'

const rows: any[] = JSON.parse(readFileSync('test/data/gate.json', 'utf8'))
const plugin = { name: 'dsh-sample', version: '1.0.0', dsh: { bundle: { patch: './cordis.patch.yml' } } }
const pinned = { ...plugin, peerDependencies: { '@deepseek-ai/dsh-tools': '0.2.1-rc.2' } }
const registry = await startRegistry()
registry.release('0.2.1-rc.2')
registry.release('0.2.2-alpha.2', { distTag: 'alpha' })
registry.publish(pinned)
afterAll(registry.close)

async function coverage(...args: string[]) {
  const { json } = await lockstep(['gate', ...args, '--json'], { env: registry.env })
  return json.results.map(({ dsh, gate }: any) => [dsh, gate.covered])
}

test.each(rows)('$why', async ({ manifest, dsh, covered, enforced }) => {
  const { json, code } = await lockstep([
    'gate',
    folder({ 'package.json': { ...plugin, ...manifest } }),
    '--dsh',
    dsh,
    '--json',
  ])
  expect(json).toMatchObject({ schema: 1, results: [{ plugin: 'dsh-sample', dsh, gate: { covered, enforced } }] })
  expect(code).toBe(covered ? 0 : 1)
})

test.each([
  [{ peerDependencies: [] }, '0.2.0-rc.1', false],
  [{ peerDependencies: { react: 18 } }, '0.2.0-rc.1', false],
  [{ peerDependencies: { react: 18 }, engines: { dsh: '*' } }, '0.2.1-alpha.4', true],
  [{ engines: ['node'] }, '0.2.1-alpha.3', true],
  [{ engines: ['node'] }, '0.2.1-alpha.4', false],
  [{ engines: { dsh: 'workspace:^' } }, '0.2.1-alpha.4', false],
  [{ peerDependencies: { '@deepseek-ai/dsh-tools': 'workspace:^0.2.0-0' } }, '0.2.0-rc.1', false],
  [{ peerDependencies: { '@deepseek-ai/dsh': '^0.1.7' } }, '0.1.7-rc.1', false],
  [{ dsh: { engines: { dsh: '0.0.1' } } }, '0.2.2-rc.1', true],
])('%j on %s is covered: %s', (manifest, host, covered) => {
  expect(evaluateGate(manifest, host).covered).toBe(covered)
})

test('a tarball and a registry spec are judged like a folder', async () => {
  const tarball = join(folder(), 'sample.tgz')
  writeFileSync(tarball, packFiles({ 'package.json': JSON.stringify(pinned) }))
  for (const target of [tarball, 'dsh-sample', 'dsh-sample@1.0.0', 'dsh-sample@^1']) {
    expect(await coverage(target, '--dsh', 'alpha', '--dsh', 'dsh-v0.2.1-rc.2')).toEqual([
      ['0.2.1-rc.2', true],
      ['0.2.2-alpha.2', false],
    ])
  }
})

test('`declared` is the oldest and newest published versions in the manifest, or else latest', async () => {
  const declaring = (dsh: string) => folder({ 'package.json': { ...plugin, engines: { dsh } } })
  expect(await coverage(declaring('0.1.9 || 0.2.1-rc.2 || ^0.2.2-alpha.2'), '--dsh', 'declared')).toEqual([
    ['0.2.1-rc.2', true],
    ['0.2.2-alpha.2', true],
  ])
  expect(await coverage(declaring('<0.2.2-alpha.2'), '--dsh', 'declared')).toEqual([['0.2.1-rc.2', true]])
})
