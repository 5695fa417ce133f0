import { chmodSync, readdirSync, readFileSync, statSync, symlinkSync, truncateSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { writeChanges } from '../../src/bump/edit/write.ts'
import { lockstep } from '../support/command.ts'
import { folder } from '../support/folder.ts'
import { CORDIS, hostRegistry, NEW, OLD, plugin, read, SETTINGS, TOOLS } from './fixtures.ts'

const pinned = plugin({
  peerDependencies: { [TOOLS]: OLD },
  devDependencies: { [TOOLS]: OLD },
  dependencies: { [SETTINGS]: OLD },
})

async function bumpIn(cwd: string, args: string[], env = {}) {
  return lockstep(['bump', ...args], { cwd, env: { ...(await hostRegistry()).env, ...env } })
}

test.each(['widen', 'replace'])('every row of ranges.tsv holds under %s', async (strategy) => {
  const table = readFileSync(new URL('../data/ranges.tsv', import.meta.url), 'utf8')
  const rows = table
    .trim()
    .split('\n')
    .slice(1)
    .map((row) => row.split('\t') as [string, string, string, string])
  for (const [host, own] of Map.groupBy(rows, ([, host]) => host)) {
    const root = folder(
      Object.fromEntries(
        own.map(([range], index) => [`${index}/package.json`, plugin({ peerDependencies: { [TOOLS]: range } })]),
      ),
    )
    expect((await bumpIn(root, ['--dsh', host, '--strategy', strategy])).code).toBe(0)
    const expected = own.map(([range, , widened, replaced]) =>
      (strategy === 'widen' ? widened : replaced).replace(/^=$/, range),
    )
    expect(own.map((_, index) => JSON.parse(read(root, `${index}/package.json`)).peerDependencies[TOOLS])).toEqual(
      expected,
    )
  }
})

test('--json lists each edit and each thing left alone, and gate then covers the host', async () => {
  const root = folder({ 'package.json': pinned })
  const { code, json } = await bumpIn(root, ['--json'])
  expect(code).toBe(0)
  expect(json).toMatchObject({
    results: [{ plugin: 'dsh-greeter', dsh: NEW, outcome: 'bumped' }],
    files: ['package.json'],
    edits: [
      { file: 'package.json', key: `peerDependencies.${TOOLS}`, from: OLD, to: `${OLD} || ${NEW}` },
      { file: 'package.json', key: `devDependencies.${TOOLS}`, from: OLD, to: NEW },
    ],
    left: [
      { key: `dependencies.${SETTINGS}`, reason: 'shadows-host' },
      { key: 'engines.dsh', reason: 'no-engines' },
    ],
  })
  expect((await lockstep(['gate', '--dsh', NEW], { cwd: root })).code).toBe(0)
  expect((await bumpIn(root, [])).stdout).toContain('Nothing to change.')
})

test('--dry-run shows a coloured diff and writes nothing', async () => {
  const root = folder({ 'package.json': pinned })
  const before = read(root, 'package.json')
  const { stdout } = await bumpIn(root, ['--dry-run'], { FORCE_COLOR: '1', NO_COLOR: undefined })
  expect(stdout).toContain(
    `\x1b[31m-    "${TOOLS}": "${OLD}"\x1b[39m\n\x1b[32m+    "${TOOLS}": "${OLD} || ${NEW}"\x1b[39m`,
  )
  expect(read(root, 'package.json')).toBe(before)
})

test('a folder in a workspace is bumped without the other plugins', async () => {
  const root = folder({
    'package.json': { workspaces: ['*'] },
    'a/package.json': pinned,
    'b/package.json': { ...pinned, name: 'b' },
  })
  expect((await bumpIn(root, ['a', '--json'])).json.files).toEqual(['a/package.json'])
})

test('release-age exclusions move with the pins when there is no lockfile', async () => {
  const root = folder({
    'package.json': pinned,
    'pnpm-workspace.yaml': `minimumReleaseAgeExclude:\n  - "${TOOLS}@${OLD}"\n`,
  })
  await bumpIn(root, [])
  expect(read(root, 'pnpm-workspace.yaml')).toBe(
    `minimumReleaseAgeExclude:\n  - "${TOOLS}@${NEW}"\n  - "${CORDIS}@4.1.0"\n`,
  )
})

const EMPTY_LOCK = "lockfileVersion: '9.0'\n"

test.each([
  ['bun.lock', '{}', {}, 'Run `bun install`'],
  ['bun.lockb', '\0', {}, 'it is binary'],
  ['yarn.lock', '# yarn lockfile v1\n<<<<<<< HEAD\n', {}, 'merge conflicts'],
  ['yarn.lock', '# yarn lockfile v1\n', { other: 'github:someone/other' }, 'does not come from the registry'],
  ['pnpm-lock.yaml', 'a: &a [1]\nb: *a', {}, 'aliases'],
  ['package-lock.json', '{"lockfileVersion": 1}', {}, 'npm 6'],
  ['package-lock.json', '<<<<<<< HEAD', {}, 'not valid JSON'],
  ['pnpm-lock.yaml', "lockfileVersion: '6.0'\n", {}, 'format 6.0'],
  ['pnpm-lock.yaml', `${EMPTY_LOCK}pnpmfileChecksum: abc\n`, {}, 'pnpmfile'],
  ['pnpm-lock.yaml', EMPTY_LOCK, { other: 'someone/repository' }, 'does not come from the registry'],
  ['pnpm-lock.yaml', EMPTY_LOCK, { other: 'https://packages.invalid/other.tgz' }, 'does not come from the registry'],
  ['pnpm-lock.yaml', EMPTY_LOCK, { other: 'file:../other' }, 'outside the project'],
])('%s (%j, %j) is left with what to run', async (name, text, dependencies, cause) => {
  const root = folder({ 'package.json': { ...pinned, dependencies }, [name]: text })
  const { json } = await bumpIn(root, ['--json'])
  expect(json.files).toEqual(['package.json'])
  expect(json.left).toMatchObject([
    { reason: 'no-engines' },
    { file: name, reason: 'lockfile', message: expect.stringMatching(/Run `\w+ install/) },
  ])
  expect(json.left[1].message).toContain(cause)
})

describe('all edits land, or none', () => {
  test('when one file cannot be written as it was read', async () => {
    const root = folder({ 'a/package.json': pinned, 'b/package.json': {} })
    writeFileSync(join(root, 'b/package.json'), JSON.stringify({ ...pinned, author: 'é' }), 'latin1')
    const before = read(root, 'a/package.json')
    const { code, stderr } = await bumpIn(root, [])
    expect([code, stderr]).toEqual([2, expect.stringMatching(/b\/package.json: .*not UTF-8.*No file was changed/)])
    expect([read(root, 'a/package.json'), readdirSync(join(root, 'a'))]).toEqual([before, ['package.json']])
  })

  test('a link is not followed out of the repository, and a file keeps its mode', () => {
    const [root, outside] = [folder({ inside: 'old' }), folder({ outside: 'old' })]
    symlinkSync(outside, join(root, 'link'), 'junction')
    chmodSync(join(root, 'inside'), 0o755)
    const { mode } = statSync(join(root, 'inside'))
    const change = (path: string) => ({ path, before: 'old', after: 'new' })
    expect(() => writeChanges(root, [change('inside'), change('link/outside')])).toThrow('outside the repository')
    writeChanges(root, [change('inside')])
    expect([read(root, 'inside'), read(outside, 'outside'), statSync(join(root, 'inside')).mode]).toEqual([
      'new',
      'old',
      mode,
    ])
  })
})

test.each([[[]], [['--resume']]])('a second run with %j moves the pins that an early one left', async (flags) => {
  const root = folder({ 'package.json': pinned })
  await lockstep(['bump', '--dsh', NEW], { cwd: root, env: (await hostRegistry(null)).env })
  expect((await bumpIn(root, ['--json', ...flags])).json.edits).toMatchObject([
    { key: `devDependencies.${TOOLS}`, to: NEW },
  ])
})

test('limits count bytes, and the rest of the bump stands beside files that are too large', async () => {
  const root = folder({ 'package.json': pinned, 'package-lock.json': '', 'README.md': '' })
  for (const name of ['package-lock.json', 'README.md']) truncateSync(join(root, name), 65 * 2 ** 20)
  const { json } = await bumpIn(root, ['--json'])
  expect([json.files, json.left.at(-1)]).toMatchObject([
    ['package.json'],
    { file: 'package-lock.json', reason: 'lockfile' },
  ])
  const wide = folder({ 'package.json': { ...pinned, description: '你'.repeat(900_000) } })
  expect((await bumpIn(wide, [])).stderr).toContain('package.json: larger than 1 MB')
})
