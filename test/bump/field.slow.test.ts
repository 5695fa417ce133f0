// Samples of what real repositories do, bumped to the real 0.1.0-rc.8.
import { cpSync } from 'node:fs'
import { expect, test } from 'vitest'
import { peersNpmRefuses } from '../../src/plugin/npm-peers.ts'
import { loadNpmConfig } from '../../src/registry/npm-config.ts'
import { lockstep } from '../support/command.ts'
import { folder, writeFiles } from '../support/folder.ts'
import { run, usageOf } from '../support/package-managers.ts'
import { read, TOOLS } from './fixtures.ts'

const HOST = '0.1.0-rc.8'
const PATHS = '@deepseek-ai/dsh-home-paths'
const registry = { url: loadNpmConfig().registry }

function sample(name: string) {
  const root = folder()
  cpSync(new URL(`../field/${name}`, import.meta.url), root, { recursive: true })
  return {
    root,
    manifest: () => JSON.parse(read(root, 'package.json')),
    command: (command: string, ...args: string[]) => lockstep([command, '--dsh', HOST, ...args], { cwd: root }),
  }
}

test("yarn-catalog: Yarn's catalog is read and bumped, and Yarn installs frozen", async () => {
  const { root, command } = sample('yarn-catalog')
  const manifest = read(root, 'packages/a/package.json')
  await run('yarn@4', usageOf('yarn@4').lock, root, registry)
  // Yarn writes `*` over a peer that is `catalog:`.
  writeFiles(root, { 'packages/a/package.json': manifest })
  expect((await command('gate', '--json')).json.results).toMatchObject([{ gate: { covered: false } }])
  expect((await command('bump', '--json')).json.files).toContain('.yarnrc.yml')
  expect(read(root, '.yarnrc.yml')).toBe(`catalog:\n  "${TOOLS}": 0.1.0-rc.6 || ${HOST}\n`)
  expect((await command('gate', '--json')).json.results).toMatchObject([{ gate: { covered: true } }])
  await run('yarn@4', usageOf('yarn@4').frozen, root, registry)
})

test('lock-bun: the pin and the lockfile move although the gate is covered, and Bun installs frozen', async () => {
  const { root, command } = sample('lock-bun')
  const before = read(root, 'bun.lock')
  const { json } = await command('bump', '--json')
  expect(json).toMatchObject({
    results: [{ outcome: 'covered', pinsMoved: true }],
    files: ['package.json', 'bun.lock'],
  })
  const changed = read(root, 'bun.lock')
    .split('\n')
    .filter((line) => !before.includes(line))
  expect(changed).toEqual([
    expect.stringContaining(`"${PATHS}": "${HOST}"`),
    expect.stringContaining(`["${PATHS}@${HOST}", "", `),
  ])
  await run('bun', usageOf('bun').frozen, root, registry)
  expect(JSON.parse(read(root, `node_modules/${PATHS}/package.json`)).version).toBe(HOST)
})

test('peer-npm-rejects: the peer is named, and gets one term once the repository has a lockfile', async () => {
  const { root, command, manifest } = sample('peer-npm-rejects')
  const healthy = sample('peer-npm-rejects-ok').manifest()
  expect([manifest(), healthy].map((one) => peersNpmRefuses(one, HOST))).toEqual([[[PATHS, '>=0.0.1-rc.3']], []])
  expect((await command('bump', '--json')).json.files).toEqual([])

  await run('npm', [...usageOf('npm').lock, '--legacy-peer-deps'], root, registry)
  expect((await command('bump', '--json')).json.files).toEqual(['package.json', 'package-lock.json'])
  expect(manifest().peerDependencies).toEqual(healthy.peerDependencies)
  await run('npm', usageOf('npm').frozen, root, registry)
  expect(JSON.parse(read(root, `node_modules/${PATHS}/package.json`)).version).toBe(HOST)
})

test('workflow-pin: the README is edited through a glob, and the pin and engines.dsh are named', async () => {
  const { root, command } = sample('workflow-pin')
  const workflow = read(root, '.github/workflows/ci.yml')
  const { stdout } = await command('bump')
  expect([read(root, 'README.md'), read(root, '.github/workflows/ci.yml')]).toEqual([
    `Tested with dsh ${HOST}.\n`,
    workflow,
  ])
  expect(stdout).toContain('workflow-pin  .github/workflows/ci.yml line 6')
  expect(stdout).toContain(`"engines": { "dsh": "0.1.0-rc.6 || ${HOST}" }`)
  expect(stdout).toMatch(/npm version patch && npm publish\n$/)
})
