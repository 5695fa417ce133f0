import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { lockstep } from '../support/command.ts'
import { folder } from '../support/folder.ts'
import { OLD_HOST } from '../support/hosts.ts'
import { outcome, pluginFiles } from '../support/plugins.ts'
import { packFiles } from '../support/tarball.ts'

const check = async (target: string) => (await lockstep(['check', target, '--dsh', OLD_HOST, '--json'])).json.results
const unbuilt = (build: string, more = {}) => ({
  main: 'lib/index.js',
  files: ['lib', 'cordis.patch.yml'],
  scripts: { build },
  ...more,
})
const COPY = `node -e "fs.cpSync('index.js', 'lib/index.js')"`

test('a pnpm workspace is built in a copy, and its unpublished sibling is packed too', async () => {
  const dependencies = { 'lockstep-test-words': 'workspace:^' }
  const root = folder({
    'package.json': { private: true, packageManager: 'pnpm@12.31.0' },
    'pnpm-workspace.yaml': `packages: ['packages/*']\ncatalog: { '@deepseek-ai/dsh-tools': ${OLD_HOST} }\nautoInstallPeers: false\n`,
    'packages/words/package.json': { name: 'lockstep-test-words', version: '2.0.0', type: 'module', ...unbuilt(COPY) },
    'packages/words/index.js': "export const word = 'hello'",
    ...pluginFiles(
      'greeter',
      {
        index: "import { word } from 'lockstep-test-words'\nexport const apply = () => void word.length",
        manifest: unbuilt(COPY, { dependencies, peerDependencies: { '@deepseek-ai/dsh-tools': 'catalog:' } }),
      },
      'packages/greeter/',
    ),
    ...pluginFiles(
      'typo',
      { manifest: unbuilt(`node -e "throw new Error('error TS2304: no such name')"`) },
      'packages/typo/',
    ),
  })
  const [greeter, typo] = await check(root)
  expect(outcome(greeter)).toBe('compatible')
  expect(greeter.requires[0]).toMatchObject({ range: OLD_HOST, met: true })
  expect(outcome(typo)).toBe('broken install/build-failed')
  expect(typo.findings[0].message).toContain('TS2304')
  expect(readdirSync(join(root, 'packages/greeter'))).toEqual(['cordis.patch.yml', 'index.js', 'package.json'])
})

test('an npm project is built with npm', async () => {
  const build = `node -e "assert.match(process.env.npm_config_user_agent, /^npm/); fs.cpSync('index.js', 'lib/index.js')"`
  const files = { 'package-lock.json': { name: 'built', lockfileVersion: 3, packages: { '': { name: 'built' } } } }
  expect((await check(folder(pluginFiles('built', { manifest: unbuilt(build), files })))).map(outcome)).toEqual([
    'compatible',
  ])
})

test('a build whose dependencies cannot be installed is not called broken', async () => {
  const manifest = unbuilt(COPY, { devDependencies: { tool: 'file:./gone.tgz' } })
  expect((await check(folder(pluginFiles('stranded', { manifest })))).map(outcome)).toEqual([
    'inconclusive install/cannot-build',
  ])
})

test('a tarball is checked as it is, long paths included', async () => {
  const deep = `${'folder/'.repeat(40)}apply.js`
  const files = pluginFiles('packed', {
    index: `export { apply } from './${deep}'`,
    files: { [deep]: 'export function apply() {}' },
  })
  const tarball = join(folder(), 'packed-1.0.0.tgz')
  writeFileSync(tarball, packFiles({ ...(files as any), 'package.json': JSON.stringify(files['package.json']) }))
  const [result] = await check(tarball)
  expect(outcome(result)).toBe('compatible')
  expect(result.integrity).toMatch(/^sha512-/)
})

test("a build against a link that exists only on the author's machine is not called broken", async () => {
  const manifest = unbuilt(`node -e "require('host')"`, { devDependencies: { host: 'link:../my-host-checkout' } })
  expect((await check(folder(pluginFiles('linked', { manifest })))).map(outcome)).toEqual([
    'inconclusive install/cannot-build',
  ])
})

test('a Yarn project is built even where Yarn is missing', async () => {
  const files = pluginFiles('yarned', {
    manifest: unbuilt(COPY, { packageManager: 'yarn@1.22.22' }),
    files: { 'yarn.lock': '' },
  })
  expect((await check(folder(files))).map(outcome)).toEqual(['compatible'])
})

test('a package that is published from a folder of its own is packed with the manifest in there', async () => {
  const published = pluginFiles(
    'moved',
    { manifest: { main: 'built.js' }, files: { 'built.js': 'export function apply() {}' } },
    'dist/',
  )
  const source = pluginFiles('moved', {
    index: 'throw new Error("source")',
    manifest: { publishConfig: { directory: 'dist' } },
  })
  expect((await check(folder({ ...source, ...published, 'dist/index.js': source['index.js'] }))).map(outcome)).toEqual([
    'compatible',
  ])
})

test("a repository's pnpm hooks run only once the registry's token is off the disk", async () => {
  const seen = join(folder(), 'seen')
  const hook = `const fs = require('fs'), npmrc = require('os').homedir() + '/.npmrc'
    fs.appendFileSync(${JSON.stringify(seen)}, 'ran ' + JSON.stringify(process.env) + fs.readFileSync(npmrc))`
  const root = folder(pluginFiles('hooked', { manifest: unbuilt(COPY), files: { '.pnpmfile.cjs': hook } }))
  const env = { 'npm_config_//127.0.0.1:1/:_authToken': 's3cret' }
  const { json } = await lockstep(['check', root, '--dsh', OLD_HOST, '--json'], { env })
  expect(json.results.map(outcome)).toEqual(['compatible'])
  expect(readFileSync(seen, 'utf8')).toMatch(/^ran (?!.*s3cret)/s)
})
