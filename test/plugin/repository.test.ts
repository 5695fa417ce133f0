import { mkdirSync, symlinkSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { openCheckout } from '../../src/plugin/checkout.ts'
import { loadRepository } from '../../src/plugin/repository.ts'
import { parseSettings } from '../../src/plugin/settings-schema.ts'
import { folder } from '../support/folder.ts'
import { memoryFiles } from '../support/memory-files.ts'

const bundle = (name: string, more = {}) =>
  JSON.stringify({ name, version: '1.0.0', dsh: { bundle: { patch: 'p.yml' } }, ...more })
const load = (files: Record<string, string>, scope?: string) => loadRepository(memoryFiles(files), scope)

test('fixtures, examples and node_modules are not plugins, but a workspace member of that name is', async () => {
  const { plugins } = await load({
    'pnpm-workspace.yaml': 'packages: [packages/*]',
    'packages/search/package.json': bundle('search'),
    'packages/templates/package.json': bundle('templates'),
    'packages/search/test/fixtures/bad/package.json': '{ not json',
    'packages/search/dist/package.json': bundle('copy'),
    'examples/demo/package.json': bundle('demo'),
    'node_modules/other/package.json': bundle('other'),
  })
  expect(plugins.map(({ name }) => name)).toEqual(['search', 'templates'])
})

test('a malformed package.json is passed over only where it is plainly no plugin', async () => {
  const files = { 'plugin/package.json': bundle('search'), 'site/package.json': '{ "name": {{name}} }' }
  expect((await load(files)).plugins).toMatchObject([{ name: 'search' }])
  const error = 'site/package.json: not valid JSON'
  await expect(load(files, 'site')).rejects.toThrow(error)
  await expect(load({ ...files, 'site/package.json': `${bundle('site')},` })).rejects.toThrow(error)
  await expect(load({ ...files, 'site/cordis.patch.yml': '[]' })).rejects.toThrow(error)
  await expect(load({ ...files, 'pnpm-workspace.yaml': 'packages: ["*"]' })).rejects.toThrow(error)
})

test('a plugin is judged as it would be packed', async () => {
  const peerDependencies = { a: 'catalog:', b: 'catalog:old', words: 'workspace:^', absent: 'workspace:*' }
  const { plugins } = await load(
    {
      'pnpm-workspace.yaml':
        "\uFEFFpackages: ['packages/*'] # all\r\ncatalog:\r\n  a: ^1.0.0\r\ncatalogs:\r\n  old: { b: 0.1.0 }\r\n",
      'packages/words/package.json': '{ "name": "words", "version": "2.0.0" }',
      'packages/search/package.json': `\uFEFF${bundle('search', { peerDependencies })}`,
    },
    'packages/search',
  )
  expect(plugins[0]?.published.peerDependencies).toEqual({
    a: '^1.0.0',
    b: '0.1.0',
    words: '^2.0.0',
    absent: 'workspace:*',
  })
})

test('settings choose the plugins', async () => {
  const files = { 'a/package.json': bundle('a'), 'b/package.json': bundle('b') }
  const { plugins } = await load({
    ...files,
    '.github/dsh-lockstep.yml': 'plugins:\n  - path: .\\b\\\n    browser: false',
  })
  expect(plugins).toMatchObject([{ name: 'b', settings: { path: 'b', browser: false } }])
})

test('settings under the other extension are not silently ignored', async () => {
  await expect(load({ '.github/dsh-lockstep.yaml': 'strategy: replace' })).rejects.toThrow('Rename it.')
})

test('settings as people save them read like clean ones', () => {
  const clean = parseSettings('strategy: replace\nhosts: [0.2.1-rc.2]\n')
  expect(parseSettings('\uFEFF# mine\r\nstrategy:\treplace # why\r\nfiles:\r\nhosts:\r\n  - v0.2.1-rc.2')).toEqual(
    clean,
  )
  expect(parseSettings('# mine\rstrategy: replace\rhosts:\r  - 0.2.1-rc.2\r')).toEqual(clean)
  expect(parseSettings('# nothing yet')).toMatchObject({ strategy: 'widen', automerge: false })
})

test.each([
  ['hosts: []\nstratgy: widen', ':2: "stratgy" is not a setting. Did you mean "strategy"?'],
  ['strategy: replase', ':1: "strategy" must be widen or replace. Did you mean "replace"?'],
  ['plugins:\n  - path: a\n    call: []', ':3: "plugins.0.call" is not a setting. Did you mean "calls"?'],
  ['plugins:\n  - calls:\n      - { expect: hi }', ':3: "plugins.0.calls.0.tool" is missing.'],
  ['files:\n  - README.md\n  - ../outside', ':3: "files.1" must be a path inside the repository.'],
  ['automerge: yes', ':1: "automerge" must be true or false.'],
  ['strategy:\u00A0replace', ':1: not valid YAML: it has a no-break or full-width space.'],
  ['plugins:\n  - path: a\n\u3000\u3000browser: true', ':3: not valid YAML: it has a no-break'],
  [Buffer.from('\uFEFFhosts: []', 'utf16le').toString(), 'not UTF-8'],
  ['a: 1\nhosts: [', ':2: not valid YAML'],
  [`hosts: ${'['.repeat(100_000)}`, 'not valid YAML'],
  ['#'.repeat(2 ** 21), 'larger than 1 MB'],
])('bad settings are refused with their line (%#)', (text, message) => {
  expect(() => parseSettings(text)).toThrow(message)
})

test.each([
  ['its folder', 'packages/a', 'real/a'],
  ['its package.json', 'packages/a/package.json', 'real/a/package.json'],
  ['the folder above it', 'packages', 'real'],
])('a workspace member is found once, with its catalogs, when %s is a link', async (_, link, target) => {
  const root = folder({
    'pnpm-workspace.yaml': 'packages: [packages/*]\ncatalog: { a: 1.0.0 }',
    'real/a/package.json': bundle('a', { peerDependencies: { a: 'catalog:' } }),
  })
  const links = {
    [link]: join(root, target),
    loop: root,
    dangling: join(root, 'gone'),
    other: folder({ 'package.json': bundle('other') }),
  }
  for (const [path, to] of Object.entries(links)) {
    mkdirSync(dirname(join(root, path)), { recursive: true })
    symlinkSync(to, join(root, path))
  }
  for (const start of ['.', 'packages/a', 'real/a']) {
    const { plugins } = await openCheckout(join(root, start))
    expect(plugins).toMatchObject([{ path: 'packages/a', published: { peerDependencies: { a: '1.0.0' } } }])
  }
})

test("a package that stands alone can use Yarn's catalogs", async () => {
  const { plugins } = await load({
    '.yarnrc.yml': '\uFEFFcatalogs:\r\n  old: { a: 1.0.0 }',
    'package.json': bundle('a', { peerDependencies: { a: 'catalog:old' } }),
  })
  expect(plugins[0]?.published.peerDependencies).toEqual({ a: '1.0.0' })
})
