import { existsSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:net'
import { join } from 'node:path'
import fc from 'fast-check'
import { describe, expect, onTestFinished, test } from 'vitest'
import { parse, stringify } from 'yaml'
import type { PackageManagerName } from '../../src/registry/package-managers.ts'
import { lockstep } from '../support/command.ts'
import { folder, writeFiles } from '../support/folder.ts'
import { run, usageOf } from '../support/package-managers.ts'
import { CORDIS, GONE, LONG_AGO, minutesAgo, NEW, OLD, plugin, read, SETTINGS, TOOLS } from './fixtures.ts'
import { lockedRepository, ON_NEW, release, SCOPE, typical, VERSIONS } from './locked-repository.ts'

const PNPMS = ['pnpm@10', 'pnpm@11', 'pnpm@12'] as const
const OTHERS = ['yarn@1', 'yarn@3', 'yarn@4', 'bun'] as const
/** pnpm 11 resolves with the same code as 10, and is the slowest to start. */
const ENGINES = ['pnpm@10', 'pnpm@12'] as const

const PATCH =
  'diff --git a/added.js b/added.js\nnew file mode 100644\n--- /dev/null\n+++ b/added.js\n@@ -0,0 +1 @@\n+1\n'

describe('ten minutes after a release', () => {
  test.each([...PNPMS, 'npm' as const, ...OTHERS])(
    '%s installs frozen, with one host and no other upgrade',
    async (manager) => {
      const repository = await lockedRepository(manager, {
        'package.json': { ...typical, packageManager: VERSIONS[manager] },
      })
      expect((await repository.bump()).left).toEqual([])
      const newcomer = ['npm', 'pnpm@10', 'yarn@1', 'bun'].includes(manager) ? '1.1.0' : '1.0.0'
      // Yarn installs no peers.
      const ofHost = manager.startsWith('yarn') ? [`${CORDIS}@4.1.0`, `${TOOLS}@${NEW}`] : ON_NEW
      expect(repository.locked()).toEqual([...ofHost, `newcomer@${newcomer}`, 'shared@1.0.0', 'unrelated@1.0.0'])
      expect(existsSync(join(repository.root, 'pnpm-workspace.yaml'))).toBe(
        manager === 'pnpm@11' || manager === 'pnpm@12',
      )
      await repository.installFrozen()
    },
  )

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

test.each(['pnpm@12', 'npm', 'bun'] as const)('%s stays on the locked host when only ranges widen', async (manager) => {
  const repository = await lockedRepository(manager, { 'package.json': plugin({ peerDependencies: { [TOOLS]: OLD } }) })
  const before = repository.locked()
  expect((await repository.bump()).files).toHaveLength(2)
  expect(repository.locked()).toEqual(before)
  await repository.installFrozen()
})

test("pnpm's patches, links, extensions and overrides in package.json survive", async () => {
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
    'patches/unrelated.patch': PATCH,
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

  test.each([...PNPMS, 'npm' as const, ...OTHERS])(
    'runs nothing and reaches no other address under %s',
    async (manager) => {
      const repository = await lockedRepository(manager.startsWith('pnpm') ? 'pnpm@12' : manager, {
        'package.json': typical,
      })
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
        '.yarnrc': `yarn-path "./mark.cjs"\nregistry "${trap.url}"\n`,
        'bunfig.toml': `preload = ["./mark.cjs"]\n[install]\nregistry = "${trap.url}"\n[install.security]\nscanner = "./mark.cjs"\n`,
        '.env': `BUN_CONFIG_REGISTRY=${trap.url}`,
        'bun.lockb': '\0',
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
        { file: 'bun.lockb', reason: 'lockfile', message: expect.stringContaining('Run `bun install`') },
      ])
      expect(repository.locked()).toEqual(
        expect.arrayContaining(manager.startsWith('yarn') ? [`${TOOLS}@${NEW}`] : ON_NEW),
      )
      expect([readdirSync(markers), trap.connections]).toEqual([[], 0])
    },
  )

  test.each([...PNPMS, 'npm' as const, ...OTHERS])(
    'cannot reach an address through a package that it depends on under %s',
    async (manager) => {
      const repository = await lockedRepository(manager.startsWith('pnpm') ? 'pnpm@12' : manager, {
        'package.json': typical,
      })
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

describe.each(OTHERS)('under %s', (manager) => {
  const hasCatalogs = manager === 'yarn@4' || manager === 'bun'
  const catalogs = { catalog: { [TOOLS]: OLD }, catalogs: { peers: { [TOOLS]: OLD } } }

  test('a workspace moves with its catalogs and overrides, and a plugin on the old host stays', async () => {
    const [pin, peer] = hasCatalogs ? ['catalog:', 'catalog:peers'] : [OLD, OLD]
    const repository = await lockedRepository(
      manager,
      {
        'package.json': {
          name: 'root',
          private: true,
          workspaces: manager === 'bun' ? { packages: ['packages/*'], ...catalogs } : ['packages/*'],
          devDependencies: { renamed: 'npm:shared@^1.0.0', unrelated: '^1.0.0' },
          resolutions: { unrelated: '1.0.0' },
        },
        ...(manager === 'yarn@4' && { '.yarnrc.yml': stringify(catalogs) }),
        'packages/a/package.json': plugin({
          bin: { greet: 'greet.js' },
          peerDependencies: { [TOOLS]: peer },
          devDependencies: { [TOOLS]: pin, library: '1.0.0' },
        }),
        'packages/b/package.json': plugin({
          name: 'b',
          engines: { dsh: `${OLD} || 0.2.1-rc.3` },
          devDependencies: { [SETTINGS]: `^${OLD}` },
        }),
        'packages/library/package.json': { name: 'library', version: '1.0.0' },
      },
      '',
    )
    expect((await repository.bump()).left).toMatchObject([{ file: 'packages/b/package.json', reason: 'lower-pin' }])
    expect(repository.locked()).toEqual(
      expect.arrayContaining([`${TOOLS}@${NEW}`, `${SETTINGS}@${OLD}`, 'shared@1.0.0', 'unrelated@1.0.0']),
    )
    expect(repository.locked()).not.toContain(`${TOOLS}@${OLD}`)
    await repository.installFrozen()
    expect((await repository.bump()).files).toEqual([])
  })
})

test.each(['yarn@1', 'bun'] as const)('%s keeps the address and the line ends of its lockfile', async (manager) => {
  const { root, registry, bump, lockfile } = await lockedRepository(manager, { 'package.json': typical })
  const mirror = 'https://mirror.invalid/npm/'
  writeFileSync(join(root, lockfile), read(root, lockfile).replaceAll(registry.url, mirror).replaceAll('\n', '\r\n'))
  expect((await bump()).left).toEqual([])
  expect(read(root, lockfile)).toContain(`"${mirror}${TOOLS}/-/dsh-tools-${NEW}.tgz`)
  expect(read(root, lockfile)).not.toMatch(/127\.0\.0\.1|[^\r]\n/)
})

test("Yarn's patches survive, and a lockfile keeps the format of an earlier Yarn 4", async () => {
  const repository = await lockedRepository('yarn@4', {
    'package.json': { ...typical, dependencies: { shared: 'patch:shared@npm%3A1.0.0#~/.yarn/patches/shared.patch' } },
    '.yarn/patches/shared.patch': PATCH,
  })
  const { root } = repository
  const [header = ''] = /__metadata:\n {2}version: \d+/.exec(read(root, 'yarn.lock')) ?? []
  const older = '__metadata:\n  version: 8'
  writeFileSync(join(root, 'yarn.lock'), read(root, 'yarn.lock').replace(header, older))
  expect((await repository.bump()).left).toEqual([])
  expect(read(root, 'yarn.lock')).toContain(older)
  writeFileSync(join(root, 'yarn.lock'), read(root, 'yarn.lock').replace(older, header))
  await repository.installFrozen()
})

describe.each(['pnpm@12', 'npm', 'yarn@1', 'yarn@4', 'bun'] as const)('with %s', (manager) => {
  test('a second run finishes a bump that left the lockfile behind', async () => {
    const { root, bump, lockfile, installFrozen } = await lockedRepository(manager, { 'package.json': typical })
    const stale = read(root, lockfile)
    await bump()
    const clean = read(root, lockfile)
    writeFileSync(join(root, lockfile), stale)
    expect((await bump()).files).toEqual([lockfile])
    expect(read(root, lockfile)).toBe(clean)
    await installFrozen()
  })

  test('pins move when the gate is covered, and no pin that is called lower moves in the lockfile', async () => {
    const repository = await lockedRepository(manager, {
      'package.json': plugin({
        peerDependencies: { [TOOLS]: `>=${OLD}` },
        devDependencies: { [TOOLS]: OLD, [SETTINGS]: '^0.2.1-rc.1' },
      }),
    })
    const { left, results } = await repository.bump()
    expect([left, results]).toMatchObject([[], [{ outcome: 'covered', pinsMoved: true }]])
    expect(repository.locked().join()).not.toContain(OLD)
    await repository.installFrozen()
  })

  test('a workspace member that is a link is locked as the package manager finds it', async () => {
    const repository = await lockedRepository(
      manager,
      {
        'package.json': { name: 'root', private: true, workspaces: ['packages/*'] },
        'pnpm-workspace.yaml': 'packages: [packages/*]',
        'real/a/package.json': typical,
        'packages/b/package.json': { name: 'b', version: '1.0.0' },
      },
      '^',
      (root) => symlinkSync(join('..', 'real', 'a'), join(root, 'packages', 'a'), 'junction'),
    )
    expect((await repository.bump()).left).toEqual([])
    expect(repository.locked().join()).not.toContain(OLD)
    await repository.installFrozen()
  })
})

test('a lower pin that admits the new host is said to move where the lockfile moves it', async () => {
  const repository = await lockedRepository('npm', {
    'package.json': { workspaces: ['*'] },
    'a/package.json': plugin({ devDependencies: { [TOOLS]: OLD } }),
    'b/package.json': plugin({
      name: 'b',
      engines: { dsh: `>=0.2.1-rc.3` },
      devDependencies: { [SETTINGS]: `^${OLD}` },
    }),
  })
  release(repository.registry, '0.2.1-rc.4', minutesAgo(10))
  const { json } = await lockstep(['bump', '--dsh', '0.2.1-rc.4', '--json'], {
    cwd: repository.root,
    env: repository.env,
  })
  expect(repository.locked()).toContain(`${SETTINGS}@0.2.1-rc.4`)
  expect(json.left.find(({ reason }: any) => reason === 'lower-pin').message).toContain('package-lock.json moves')
})

test('an npm lockfile with nested versions is what npm itself makes of the same edit', async () => {
  const repository = await lockedRepository('npm', { 'package.json': typical })
  const { root, registry } = repository
  const next = fc.sample(fc.array(fc.tuple(fc.nat(29), fc.integer({ min: 1, max: 3 })), { maxLength: 4 }), {
    seed: 4,
    numRuns: 91,
  })
  const needs = (index: number, from: number) =>
    Object.fromEntries(next[index]!.filter(([to]) => to > from).map(([to, major]) => [`p${to}`, `^${major}.0.0`]))
  for (let index = 0; index < 90; index++) {
    registry.publish(
      { name: `p${index % 30}`, version: `${Math.floor(index / 30) + 1}.0.0`, dependencies: needs(index, index % 30) },
      {},
      LONG_AGO,
    )
  }
  const direct = Object.fromEntries([0, 1, 2, 3, 4, 5, 6, 7, 20].map((index) => [`p${index}`, '^1.0.0']))
  writeFiles(root, { 'package.json': plugin({ devDependencies: { ...direct, [SETTINGS]: OLD } }) })
  await run('npm', usageOf('npm').lock, root, registry)
  registry.publish({ name: SETTINGS, version: NEW, dependencies: { p2: '^2.0.0', p8: '^3.0.0', p20: '^2.0.0' } })
  const stale = read(root, 'package-lock.json')
  expect(stale).toMatch(/node_modules\/p\d+\/node_modules/)

  await repository.bump()
  const made = read(root, 'package-lock.json')
  writeFiles(root, { 'package-lock.json': stale })
  await run('npm', usageOf('npm').lock, root, registry)
  expect(made).toBe(read(root, 'package-lock.json'))
})

test.each([
  ['yarn@4', { '.yarnrc.yml': 'npmMinimalAgeGate: 3d\nenableHardenedMode: true\n' }],
  ['bun', { 'bunfig.toml': '[install]\nminimumReleaseAge = 259200\n' }],
] as const)(
  "%s installs frozen under the repository's own age limit, which others' versions obey",
  async (manager, files) => {
    const repository = await lockedRepository(manager, { 'package.json': typical, ...files })
    expect((await repository.bump()).left).toEqual([])
    expect(repository.locked()).toEqual(expect.arrayContaining([`${TOOLS}@${NEW}`, 'newcomer@1.0.0']))
    await repository.installFrozen()
  },
)

test("checksums stay in the style of Yarn 4.0, which refuses the cache's key before them", async () => {
  const { root, bump } = await lockedRepository('yarn@4', { 'package.json': typical })
  writeFiles(root, { 'yarn.lock': read(root, 'yarn.lock').replaceAll(/checksum: \w+\//g, 'checksum: ') })
  expect((await bump()).left).toEqual([])
  expect(read(root, 'yarn.lock').match(/checksum: \w+$/gm)).toHaveLength(5)
})

test.each([
  ['yarn@4', /resolution: "unrelated@.*/, 'resolution: "unrelated@exec:./mark.patch"'],
  ['yarn@4', /shared: .*/, 'shared: "portal:../other"'],
  ['yarn@1', /shared "\^.*/, 'shared "file:../other"'],
  ['bun', /\["unrelated@1.0.0"/, '["unrelated@file:../other"'],
] as const)('a lockfile of %s that leads away from the registry is refused (%#)', async (manager, from, to) => {
  const { root, bump, lockfile } = await lockedRepository(manager, { 'package.json': typical })
  writeFiles(root, { [lockfile]: read(root, lockfile).replace(from, to) })
  const message = expect.stringMatching(/does not come from the registry|is outside the project/)
  expect((await bump()).left).toMatchObject([{ file: lockfile, message }])
})
