// Hosts made of empty packages, installed by the real pnpm.
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { createRequire } from 'node:module'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, afterEach, expect, test, vi } from 'vitest'
import { installHost } from '../../src/host/host.ts'
import { packageManager } from '../../src/registry/package-managers.ts'
import { openRegistry } from '../../src/registry/registry.ts'
import { missingPackages } from '../../src/registry/release.ts'
import { startRegistry } from '../stand-ins/registry.ts'

const cache = mkdtempSync(join(tmpdir(), 'lockstep-cache-'))
const registry = await startRegistry({ upstream: true })
vi.stubEnv('DSH_LOCKSTEP_CACHE', cache)
await packageManager('pnpm@12', openRegistry(registry.config))
afterEach(() => registry.intercept())
afterAll(async () => {
  await registry.close()
  rmSync(cache, { recursive: true })
})

const OWN = '@deepseek-ai/dsh-made-up'
const publish = (id: string, fields = {}, files = {}) =>
  registry.publish({ name: id.replace(/(?<=.)@.*/, ''), version: id.split('@').at(-1)!, ...fields }, files)

/** Answers with the version that a chain of requires reaches. */
async function install(version: string, dependencies: object, fields = {}) {
  publish(`@deepseek-ai/dsh@${version}`, { bin: { dsh: 'bin.js' }, dependencies, ...fields }, { 'bin.js': '' })
  const { bin, folder } = await installHost(openRegistry(registry.config), version)
  const resolve = (...names: string[]) =>
    names.reduce((from, name) => createRequire(from).resolve(`${name}/package.json`), bin)
  return { folder, versionOf: (...names: string[]) => JSON.parse(readFileSync(resolve(...names), 'utf8')).version }
}

test("the host's own packages are as released, and third parties as npm would have them", async () => {
  for (const version of ['1.0.0', '1.5.0', '2.0.0']) publish(`made-up-third@${version}`)
  publish('made-up-elsewhere@1.0.0', { os: ['aix'] })
  const optionalDependencies = { 'made-up-elsewhere': '*', 'made-up-unpublished': '*' }
  for (const version of ['1.0.0-rc.1', '1.0.0-rc.2'])
    publish(`${OWN}@${version}`, { dependencies: { 'made-up-third': '^2.0.0' }, optionalDependencies })
  const { versionOf, folder } = await install('1.0.0-rc.1', { [OWN]: '^1.0.0-rc.1', 'made-up-third': '^1.0.0' })
  expect([versionOf(OWN), versionOf('made-up-third'), versionOf(OWN, 'made-up-third')]).toEqual([
    '1.0.0-rc.1',
    '1.5.0',
    '2.0.0',
  ])
  expect(existsSync(join(folder, 'node_modules/made-up-elsewhere'))).toBe(false)

  publish('made-up-third@1.6.0')
  const next = await install('1.0.0-rc.2', { [OWN]: '^1.0.0-rc.2', 'made-up-third': '^1.0.0' })
  expect([next.versionOf(OWN), next.versionOf('made-up-third')]).toEqual(['1.0.0-rc.2', '1.5.0'])
})

test('a range whose lowest version was never published is no half-published release', async () => {
  for (const name of ['a', 'b'])
    for (const version of ['4.0.1', '4.2.0']) publish(`@deepseek-ai/made-up-${name}@${version}`)
  const { versionOf } = await install('2.0.0', { '@deepseek-ai/made-up-a': '^4.0.0', '@deepseek-ai/made-up-b': '*' })
  expect([versionOf('@deepseek-ai/made-up-a'), versionOf('@deepseek-ai/made-up-b')]).toEqual(['4.0.1', '4.2.0'])
  expect(await missingPackages(openRegistry(registry.config), '2.0.0')).toEqual([])
})

test('aliases, tarball addresses, and an optional package whose child is missing', async () => {
  publish('made-up-real@3.0.0')
  publish('made-up-optional@1.0.0', { dependencies: { 'made-up-absent': '1.0.0' } })
  const dependencies = { alias: 'npm:made-up-real', linked: `${registry.url}made-up-real/-/made-up-real-3.0.0.tgz` }
  const { versionOf } = await install('3.0.0', dependencies, { optionalDependencies: { 'made-up-optional': '*' } })
  expect([versionOf('alias'), versionOf('linked')]).toEqual(['3.0.0', '3.0.0'])
})

test("a package shares its dependent's copy of a peer, and a cycle ends", async () => {
  for (const version of ['3.0.0', '4.0.0']) publish(`made-up-z@${version}`)
  publish('made-up-adapter@1.0.0', { peerDependencies: { 'made-up-z': '3 || 4' } })
  publish('made-up-user@1.0.0', { dependencies: { 'made-up-adapter': '1', 'made-up-z': '3' } })
  for (const [id, next] of [
    ['a@1', 'b@1'],
    ['b@1', 'a@2'],
    ['a@2', 'b@2'],
    ['b@2', 'a@1'],
  ])
    publish(`made-up-${id}.0.0`, { dependencies: { [`made-up-${next![0]}`]: next![2] } })
  const { versionOf } = await install('4.0.0', { 'made-up-user': '1', 'made-up-z': '4', 'made-up-a': '1' })
  expect(versionOf('made-up-user', 'made-up-adapter', 'made-up-z')).toBe('3.0.0')
  expect(versionOf('made-up-a', 'made-up-b', 'made-up-a')).toBe('2.0.0')
})

test('install scripts run, and commands are linked', async () => {
  const scripts = { postinstall: `node -e "fs.writeFileSync('built', '')"` }
  publish('made-up-native@1.0.0', { scripts, bin: { native: 'cli.js' } }, { 'cli.js': '' })
  const { folder } = await install('5.0.0', { 'made-up-native': '1' })
  expect(['made-up-native/built', '.bin/native'].map((path) => existsSync(join(folder, 'node_modules', path)))).toEqual(
    [true, true],
  )
})

test.each([
  ['6.0.0', OWN],
  ['6.1.0', 'made-up-limited'],
])('dsh %s waits out a rate limit that starts at %s', async (version, start) => {
  publish(`${OWN}@${version}`)
  publish(`made-up-limited@${version}`)
  let until: number | undefined
  registry.intercept((path, response) => {
    if (path === start) until ??= Date.now() + 3000
    return Date.now() < (until ?? 0) && response.writeHead(429, { 'retry-after': '3' }).end()
  })
  const { versionOf } = await install(version, { [OWN]: version, 'made-up-limited': version })
  expect([versionOf('made-up-limited'), until]).toEqual([version, expect.any(Number)])
})

test('one corrupt tarball is fetched again', async () => {
  publish('made-up-corrupt@1.0.0')
  let spoiled = 0
  registry.intercept(
    (path, response) => path.includes('corrupt-1.0.0.tgz') && spoiled++ === 0 && response.end('not a tarball'),
  )
  expect((await install('7.0.0', { 'made-up-corrupt': '1' })).versionOf('made-up-corrupt')).toBe('1.0.0')
  expect(spoiled).toBeGreaterThan(1)
})

test('an error that comes with status 200 is an error of the registry', async () => {
  registry.intercept((_, response) => response.end('{"error":"try later"}'))
  await expect(installHost(openRegistry(registry.config), '8.0.0')).rejects.toThrow(
    /registry did not answer.*try later/,
  )
})
