import { expect, onTestFinished } from 'vitest'
import { parse } from 'yaml'
import type { PackageManagerName } from '../../src/registry/package-managers.ts'
import { cachePath } from '../../src/system/cache.ts'
import type { RegistryStandIn } from '../stand-ins/registry.ts'
import { startRegistry } from '../stand-ins/registry.ts'
import { lockstep } from '../support/command.ts'
import { folder } from '../support/folder.ts'
import { fetchManager, run, usageOf } from '../support/package-managers.ts'
import { CORDIS, LONG_AGO, minutesAgo, NEW, OLD, plugin, read, SETTINGS, TOOLS } from './fixtures.ts'

export const VERSIONS = {
  'pnpm@10': 'pnpm@10.34.11',
  'pnpm@11': 'pnpm@11.29.2',
  'pnpm@12': 'pnpm@12.31.0',
  npm: undefined,
  'yarn@1': 'yarn@1.22.22',
  'yarn@3': 'yarn@3.8.7',
  'yarn@4': 'yarn@4.19.0',
  bun: 'bun@1.5.0',
}
const LATER = '0.2.2-alpha.3'
export const SCOPE = '@deepseek-ai/dsh-scope'

/** As in the real host, packages need each other as peers: with a caret in early releases, and exactly in later ones. */
export function release(registry: RegistryStandIn, version: string, time: Date, operator = '^') {
  const [cordis, extra] = version === OLD ? ['4.0.1', ['invariants']] : ['4.1.0', []]
  registry.release(version, { packages: ['tools', 'settings', 'scope', ...extra], cordis, time })
  const peerDependencies = { [CORDIS]: `^${cordis}`, [SCOPE]: operator + version }
  const dependencies = { shared: '^1.0.0', ...(version !== OLD && { newcomer: '^1.0.0' }) }
  registry.publish({ name: TOOLS, version, peerDependencies, dependencies }, {}, time)
  for (const name of extra) registry.publish({ name: `@deepseek-ai/dsh-${name}`, version, peerDependencies }, {}, time)
}

/** A repository locked on the old host. Then other packages move on, and two hosts come out. */
export async function lockedRepository(
  manager: PackageManagerName,
  files: Record<string, unknown>,
  operator = '^',
  prepare = (_root: string) => {},
) {
  const registry = await startRegistry()
  onTestFinished(registry.close)
  for (const name of ['unrelated', 'shared', 'newcomer']) registry.publish({ name, version: '1.0.0' }, {}, LONG_AGO)
  // pnpm 12 locks itself too, in a document of its own.
  for (const name of ['pnpm', '@pnpm/exe']) registry.publish({ name, version: '12.31.0' }, {}, LONG_AGO)
  release(registry, OLD, LONG_AGO, operator)
  const root = folder(files)
  const { lockfile, lock } = usageOf(manager)
  const env = { ...registry.env, DSH_LOCKSTEP_CACHE: cachePath() }
  if (manager.startsWith('pnpm')) await Promise.all((['pnpm@10', 'pnpm@11', 'pnpm@12'] as const).map(fetchManager))
  prepare(root)
  await run(manager, lock, root, registry)
  for (const name of ['unrelated', 'shared']) registry.publish({ name, version: '1.1.0' }, {}, LONG_AGO)
  registry.publish({ name: 'newcomer', version: '1.1.0' }, {}, minutesAgo(5))
  release(registry, NEW, minutesAgo(10), operator)
  release(registry, LATER, minutesAgo(1), operator)

  return {
    root,
    registry,
    env,
    lockfile,
    async bump(...args: string[]) {
      const { code, json, stderr } = await lockstep(['bump', '--dsh', NEW, '--json', ...args], {
        cwd: root,
        env,
      })
      expect(code, stderr).toBe(0)
      // Few of these plugins have `engines.dsh`, which is tested elsewhere.
      return { ...json, left: json.left.filter(({ reason }: any) => reason !== 'no-engines') }
    },
    /** `name@version` of each locked package. */
    locked() {
      const idsBy = (pattern: RegExp) =>
        [
          ...new Set([...read(root, lockfile).matchAll(pattern)].map(([, name, version]) => `${name}@${version}`)),
        ].sort()
      if (manager === 'yarn@1') return idsBy(/resolved "\w+:\/\/[^/]+\/(.+)\/-\/.*?-(\d+\.\d.*)\.tgz/g)
      if (manager.startsWith('yarn')) return idsBy(/resolution: "(@?[^@]+)@npm:([^"]+)/g)
      if (manager === 'bun') return idsBy(/: \["(@?[^@"]+)@(\d[^"]+)/g)
      const { packages } = parse(read(root, lockfile).split('\n---\n').at(-1)!)
      if (manager !== 'npm') return Object.keys(packages).sort()
      const installed = Object.entries<any>(packages).filter(
        ([path, { link }]) => path.includes('node_modules') && !link,
      )
      return installed.map(([path, { version }]) => `${path.split('node_modules/').at(-1)}@${version}`).sort()
    },
    /** Yarn 1 and Bun overlook some differences when frozen, so a plain install must change nothing either. */
    async installFrozen(using = manager) {
      const before = read(root, lockfile)
      await run(using, usageOf(using).frozen, root, registry)
      if (using === 'yarn@1' || using === 'bun') await run(using, ['install', '--force'], root, registry)
      expect(read(root, lockfile)).toBe(before)
    },
  }
}

export const typical = plugin({
  peerDependencies: { [TOOLS]: OLD, [SETTINGS]: `^${OLD}`, [CORDIS]: '^4.0.1' },
  devDependencies: { [TOOLS]: `^${OLD}`, [CORDIS]: '^4.0.1', unrelated: '^1.0.0' },
})
export const ON_NEW = [`${CORDIS}@4.1.0`, `${SCOPE}@${NEW}`, `${SETTINGS}@${NEW}`, `${TOOLS}@${NEW}`]
