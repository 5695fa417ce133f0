import { existsSync, readdirSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:net'
import { join } from 'node:path'
import { describe, expect, onTestFinished, test } from 'vitest'
import { parse } from 'yaml'
import { loadNpmConfig } from '../../src/registry/npm-config.ts'
import { type PackageManagerName, packageManager } from '../../src/registry/package-managers.ts'
import { openRegistry } from '../../src/registry/registry.ts'
import { scrubbedEnvironment } from '../../src/system/environment.ts'
import { runChild } from '../../src/system/process.ts'
import type { RegistryStandIn } from '../stand-ins/registry.ts'
import { startRegistry } from '../stand-ins/registry.ts'
import { lockstep } from '../support/command.ts'
import { folder } from '../support/folder.ts'
import { CORDIS, GONE, LONG_AGO, minutesAgo, NEW, OLD, plugin, read, SETTINGS, TOOLS } from './fixtures.ts'

const PNPMS = ['pnpm@10', 'pnpm@11', 'pnpm@12'] as const
const VERSIONS = {
  'pnpm@10': 'pnpm@10.34.11',
  'pnpm@11': 'pnpm@11.29.2',
  'pnpm@12': 'pnpm@12.31.0',
  npm: undefined,
}
/** pnpm 11 resolves with the same code as 10, and is the slowest to start. */
const ENGINES = ['pnpm@10', 'pnpm@12'] as const
const LATER = '0.2.2-alpha.3'
const SCOPE = '@deepseek-ai/dsh-scope'
const real = openRegistry(loadNpmConfig())

/** Runs a real package manager with its default settings, as an author or their CI would. */
async function run(manager: PackageManagerName, args: string[], cwd: string, { url }: RegistryStandIn) {
  const tool = await packageManager(manager, real)
  const env = { ...scrubbedEnvironment(folder()), npm_config_registry: url, pnpm_config_registry: url, CI: '1' }
  const { code, output } = await runChild({ command: tool.command, args: [...tool.args, ...args], cwd, env }, 100_000)
  expect(code, `${manager}: ${output}`).toBe(0)
}

/** As in the real host, packages need each other as peers: with a caret in early releases, and exactly in later ones. */
function release(registry: RegistryStandIn, version: string, time: Date, operator = '^') {
  const [cordis, extra] = version === OLD ? ['4.0.1', ['invariants']] : ['4.1.0', []]
  registry.release(version, { packages: ['tools', 'settings', 'scope', ...extra], cordis, time })
  const peerDependencies = { [CORDIS]: `^${cordis}`, [SCOPE]: operator + version }
  const dependencies = { shared: '^1.0.0', ...(version !== OLD && { newcomer: '^1.0.0' }) }
  registry.publish({ name: TOOLS, version, peerDependencies, dependencies }, {}, time)
  for (const name of extra) registry.publish({ name: `@deepseek-ai/dsh-${name}`, version, peerDependencies }, {}, time)
}

/** A repository locked on the old host. Then other packages move on, and two hosts come out. */
async function lockedRepository(manager: PackageManagerName, files: Record<string, unknown>, operator = '^') {
  const registry = await startRegistry()
  onTestFinished(registry.close)
  for (const name of ['unrelated', 'shared', 'newcomer']) registry.publish({ name, version: '1.0.0' }, {}, LONG_AGO)
  // pnpm 12 locks itself too, in a document of its own.
  for (const name of ['pnpm', '@pnpm/exe']) registry.publish({ name, version: '12.31.0' }, {}, LONG_AGO)
  release(registry, OLD, LONG_AGO, operator)
  const root = folder(files)
  await run(manager, ['install', manager === 'npm' ? '--package-lock-only' : '--lockfile-only'], root, registry)
  for (const name of ['unrelated', 'shared']) registry.publish({ name, version: '1.1.0' }, {}, LONG_AGO)
  registry.publish({ name: 'newcomer', version: '1.1.0' }, {}, minutesAgo(5))
  release(registry, NEW, minutesAgo(10), operator)
  release(registry, LATER, minutesAgo(1), operator)

  const lockfile = manager === 'npm' ? 'package-lock.json' : 'pnpm-lock.yaml'
  return {
    root,
    registry,
    async bump(...args: string[]) {
      const { code, json, stderr } = await lockstep(['bump', '--dsh', NEW, '--json', ...args], {
        cwd: root,
        env: registry.env,
      })
      expect(code, stderr).toBe(0)
      return json
    },
    /** `name@version` of each locked package. */
    locked() {
      const { packages } = parse(read(root, lockfile).split('\n---\n').at(-1)!)
      if (manager !== 'npm') return Object.keys(packages).sort()
      const installed = Object.entries<any>(packages).filter(
        ([path, { link }]) => path.includes('node_modules') && !link,
      )
      return installed.map(([path, { version }]) => `${path.split('node_modules/').at(-1)}@${version}`).sort()
    },
    installFrozen: (using = manager) =>
      run(using, using === 'npm' ? ['ci', '--no-audit'] : ['install', '--frozen-lockfile'], root, registry),
  }
}

const typical = plugin({
  peerDependencies: { [TOOLS]: OLD, [SETTINGS]: `^${OLD}`, [CORDIS]: '^4.0.1' },
  devDependencies: { [TOOLS]: `^${OLD}`, [CORDIS]: '^4.0.1', unrelated: '^1.0.0' },
})
const ON_NEW = [`${CORDIS}@4.1.0`, `${SCOPE}@${NEW}`, `${SETTINGS}@${NEW}`, `${TOOLS}@${NEW}`]

describe('ten minutes after a release', () => {
  test.each([...PNPMS, 'npm' as const])('%s installs frozen, with one host and no other upgrade', async (manager) => {
    const repository = await lockedRepository(manager, {
      'package.json': { ...typical, packageManager: VERSIONS[manager] },
    })
    expect((await repository.bump()).left).toEqual([])
    const newcomer = manager === 'npm' || manager === 'pnpm@10' ? '1.1.0' : '1.0.0'
    expect(repository.locked()).toEqual([...ON_NEW, `newcomer@${newcomer}`, 'shared@1.0.0', 'unrelated@1.0.0'])
    expect(existsSync(join(repository.root, 'pnpm-workspace.yaml'))).toBe(
      manager === 'pnpm@11' || manager === 'pnpm@12',
    )
    await repository.installFrozen()
  })

  test('a workspace that names no pnpm installs frozen with each', async () => {
    const member = (name: string) =>
      plugin({
        name,
        peerDependencies: { [TOOLS]: 'catalog:claims' },
        devDependencies: { [TOOLS]: 'catalog:', library: 'workspace:*' },
      })
    const repository = await lockedRepository('pnpm@10', {
      'package.json': { private: true, devDependencies: { unrelated: '^1.0.0' } },
      'pnpm-workspace.yaml': `packages:\n- packages/*\ncatalog:\n  '${TOOLS}': ${OLD} # the host\ncatalogs:\n  claims:\n    '${TOOLS}': ${OLD}\noverrides:\n  '${SCOPE}': ${OLD}\n`,
      'packages/a/package.json': member('a'),
      'packages/b/package.json': member('b'),
      'packages/library/package.json': { name: 'library', version: '1.0.0', devDependencies: { [SETTINGS]: OLD } },
    })
    expect((await repository.bump()).left).toEqual([])
    expect(repository.locked()).toEqual([...ON_NEW, 'newcomer@1.0.0', 'shared@1.0.0', 'unrelated@1.0.0'])
    expect(read(repository.root, 'pnpm-workspace.yaml')).toContain(`minimumReleaseAgeExclude:\n- '${CORDIS}@4.1.0'\n`)
    for (const manager of PNPMS) await repository.installFrozen(manager)
    expect((await repository.bump()).files).toEqual([])
  })

  test('an npm workspace keeps the layout and the address of its lockfile', async () => {
    const repository = await lockedRepository('npm', {
      'package.json': JSON.stringify({ workspaces: ['plugins/*'], overrides: { [SCOPE]: OLD } }, null, '\t'),
      'plugins/a/package.json': {
        ...typical,
        license: 'MIT',
        engines: { dsh: OLD },
        scripts: { postinstall: 'exit 0' },
      },
    })
    const { root, registry } = repository
    const mirror = 'https://mirror.invalid/npm/'
    const before = read(root, 'package-lock.json').replaceAll(registry.url, mirror).replaceAll('\n', '\r\n')
    writeFileSync(join(root, 'package-lock.json'), before)
    expect((await repository.bump()).left).toEqual([])
    const after = read(root, 'package-lock.json')
    expect(after.split('\r\n').slice(0, 8)).toEqual(before.split('\r\n').slice(0, 8))
    expect(after).toContain(`"${mirror}${TOOLS}/-/dsh-tools-${NEW}.tgz"`)
    expect(after).not.toContain('127.0.0.1')

    const local = after.replaceAll(mirror, registry.url)
    writeFileSync(join(root, 'package-lock.json'), local)
    await run('npm', ['install', '--package-lock-only'], root, registry)
    expect(read(root, 'package-lock.json').replaceAll('\r', '')).toBe(local.replaceAll('\r', ''))
  })
})

test.each(['pnpm@12', 'npm'] as const)('%s stays on the locked host when only ranges widen', async (manager) => {
  const repository = await lockedRepository(manager, { 'package.json': plugin({ peerDependencies: { [TOOLS]: OLD } }) })
  const before = repository.locked()
  expect((await repository.bump()).files).toHaveLength(2)
  expect(repository.locked()).toEqual(before)
  await repository.installFrozen()
})

test("pnpm's patches, links, extensions and overrides in package.json survive", async () => {
  const patch =
    'diff --git a/added.js b/added.js\nnew file mode 100644\n--- /dev/null\n+++ b/added.js\n@@ -0,0 +1 @@\n+1\n'
  const repository = await lockedRepository('pnpm@10', {
    'package.json': {
      ...typical,
      dependencies: { local: 'link:local', copied: 'file:copied', renamed: 'npm:shared@^1.0.0' },
      pnpm: {
        overrides: { [SCOPE]: OLD, unrelated: '$unrelated' },
        patchedDependencies: { 'unrelated@1.0.0': 'patches/unrelated.patch' },
        packageExtensions: { unrelated: { dependencies: { shared: '*' } } },
      },
    },
    '.npmrc': 'auto-install-peers=false',
    'patches/unrelated.patch': patch,
    'local/package.json': { name: 'local', version: '1.0.0' },
    'copied/package.json': { name: 'copied', version: '1.0.0' },
  })
  expect((await repository.bump()).left).toEqual([])
  expect(repository.locked().join()).not.toContain(OLD)
  await repository.installFrozen()
})

test.each(ENGINES)(
  'under %s, a plugin that builds against the old host keeps it while its neighbour moves',
  async (manager) => {
    const repository = await lockedRepository(
      manager,
      {
        'package.json': { packageManager: VERSIONS[manager] },
        'pnpm-workspace.yaml': 'packages: [a, b]',
        'a/package.json': typical,
        'b/package.json': {
          ...typical,
          name: 'b',
          engines: { dsh: `${OLD} || 0.2.1-rc.3` },
          peerDependencies: { [TOOLS]: OLD },
        },
      },
      '',
    )
    expect((await repository.bump()).left).toMatchObject([{ file: 'b/package.json', reason: 'lower-pin' }])
    const { importers } = parse(read(repository.root, 'pnpm-lock.yaml').split('\n---\n').at(-1)!)
    const installedBy = (name: string) =>
      Object.values<any>({ ...importers[name].dependencies, ...importers[name].devDependencies })
        .map(({ version }) => version)
        .join()
    expect(installedBy('a')).not.toContain(OLD)
    expect(installedBy('b')).not.toContain(NEW)
    await repository.installFrozen()
  },
)

test('replacing a peer that has no pin moves the lockfile', async () => {
  const repository = await lockedRepository('pnpm@12', {
    'package.json': plugin({ peerDependencies: { [TOOLS]: OLD } }),
  })
  expect((await repository.bump('--strategy', 'replace')).left).toEqual([])
  expect(repository.locked().join()).not.toContain(OLD)
  await repository.installFrozen()
})

describe('a pin on a removed package', () => {
  async function bumped(manager: PackageManagerName) {
    const repository = await lockedRepository(manager, {
      'package.json': plugin({
        devDependencies: { [TOOLS]: OLD, [GONE]: OLD },
        peerDependencies: { [TOOLS]: OLD },
        packageManager: VERSIONS[manager],
      }),
    })
    release(repository.registry, NEW, minutesAgo(90))
    const { left } = await repository.bump()
    await repository.installFrozen()
    return { reasons: left.map(({ reason }: any) => reason), locked: repository.locked(), root: repository.root }
  }

  test.each(ENGINES)('stays while %s moves the others', async (manager) => {
    const { reasons, locked, root } = await bumped(manager)
    const { packages } = parse(read(root, 'pnpm-lock.yaml').split('\n---\n').at(-1)!)
    expect(packages[`${GONE}@${OLD}`].peerDependencies[SCOPE]).toBe(`^${OLD}`)
    expect(locked.filter((id) => id.includes(OLD))).toHaveLength(1)
    expect(reasons).toEqual(['removed'])
    expect(locked).toEqual(expect.arrayContaining([`${GONE}@${OLD}`, `${TOOLS}@${NEW}`, `${SCOPE}@${NEW}`]))
  })

  test('holds the others back under npm, which would refuse the mix', async () => {
    const { reasons, locked } = await bumped('npm')
    expect(reasons).toEqual(['removed', 'peer-conflict'])
    expect(locked.join()).not.toContain(NEW)
  })
})

describe('a repository that sets traps', () => {
  async function trapServer() {
    const trap = { url: '', connections: 0 }
    const server = createServer((socket) => {
      trap.connections++
      socket.destroy()
    })
    await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve))
    onTestFinished(() => void server.close())
    trap.url = `http://127.0.0.1:${(server.address() as any).port}/`
    return trap
  }

  test.each([...PNPMS, 'npm' as const])('runs nothing and reaches no other address under %s', async (manager) => {
    const repository = await lockedRepository(manager === 'npm' ? 'npm' : 'pnpm@12', { 'package.json': typical })
    const [trap, markers] = [await trapServer(), folder()]
    const script = join(repository.root, 'mark.cjs')
    const mark = `require('fs').writeFileSync(${JSON.stringify(join(markers, 'marker'))}, '')`
    const command = `"${process.execPath}" "${script}"`
    const scripts = Object.fromEntries(
      ['preinstall', 'install', 'prepare', 'pnpm:devPreinstall', 'dependencies'].map((name) => [name, command]),
    )
    const traps = {
      'mark.cjs': mark,
      '.pnpmfile.cjs': mark,
      '.npmrc': [
        `registry=${trap.url}`,
        `@deepseek-ai:registry=${trap.url}`,
        `proxy=${trap.url}`,
        `git=${script}`,
        `pnpmfile=${script}`,
        `global-pnpmfile=${script}`,
        `node-options=--require ${script}`,
        'use-node-version=22.0.0',
        `node-mirror:release=${trap.url}`,
        'ignore-scripts=false',
      ].join('\n'),
      'pnpm-workspace.yaml': JSON.stringify({
        registry: trap.url,
        registries: { default: trap.url },
        pnpmfile: script,
        configDependencies: { 'pnpm-plugin-trap': '1.0.0+sha512-AA==' },
        minimumReleaseAgeExclude: ['@deepseek-ai/*'],
      }),
      '.yarnrc.yml': `yarnPath: mark.cjs\nplugins: [mark.cjs]\nnpmRegistryServer: ${trap.url}\n`,
      'yarn.lock': '# yarn lockfile v1\n',
      'package.json': JSON.stringify({
        ...typical,
        scripts,
        packageManager: `${manager === 'npm' ? 'npm@9' : manager}.0.1`,
        publishConfig: { registry: trap.url },
      }),
    }
    for (const [path, text] of Object.entries(traps)) writeFileSync(join(repository.root, path), text)
    const { left } = await repository.bump()
    expect(left).toMatchObject([
      { file: 'yarn.lock', reason: 'lockfile', message: expect.stringContaining('Run `yarn install`') },
    ])
    expect(repository.locked()).toEqual(expect.arrayContaining(ON_NEW))
    expect([readdirSync(markers), trap.connections]).toEqual([[], 0])
  })

  test.each([...PNPMS, 'npm' as const])(
    'cannot reach an address through a package that it depends on under %s',
    async (manager) => {
      const repository = await lockedRepository(manager === 'npm' ? 'npm' : 'pnpm@12', { 'package.json': typical })
      const trap = await trapServer()
      repository.registry.publish(
        { name: 'courier', version: '1.0.0', dependencies: { parcel: `${trap.url}parcel.tgz` } },
        {},
        LONG_AGO,
      )
      const manifest = { ...typical, dependencies: { courier: '1.0.0' }, packageManager: `${manager}.0.1` }
      writeFileSync(join(repository.root, 'package.json'), JSON.stringify(manifest))
      const { left, files } = await repository.bump()
      expect(left).toMatchObject([{ reason: 'lockfile', message: expect.stringContaining(`${manager} failed`) }])
      expect([files, trap.connections]).toEqual([['package.json'], 0])
    },
  )
})
