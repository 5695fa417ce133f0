// The package manager that a repository builds with.
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import which from 'which'
import { installedManifest } from '../../registry/manifest.ts'
import { packageManager, pnpmForMajor } from '../../registry/package-managers.ts'
import type { Registry } from '../../registry/registry.ts'

/** The first that a repository has. With two lockfiles, npm's flat layout suits the code of either. */
const LOCKFILES = {
  'pnpm-workspace.yaml': 'pnpm',
  'package-lock.json': 'npm',
  'pnpm-lock.yaml': 'pnpm',
  'yarn.lock': 'yarn',
  'bun.lock': 'bun',
  'bun.lockb': 'bun',
}

export interface Manager {
  name: string
  /** The repository's own manager is not on the PATH, and pnpm stands in for it. */
  isSubstitute: boolean
  /** Commands that install without running scripts, to be tried in turn. */
  installs: string[]
  /** These commands run code of the repository's all the same, such as Yarn's plugins. */
  runsOwnCode: boolean
  /** An install that follows, with the repository's own hooks. */
  finish: string[]
  /** Folders for the PATH. Build scripts call npm and pnpm whichever of them installed. */
  bins: string[]
}

export async function managerOf(folder: string, registry: Registry): Promise<Manager> {
  const [, declared, major] = /^(npm|pnpm|yarn|bun)@(\d+)/.exec(String(installedManifest(folder)?.packageManager)) ?? []
  const has = (file: string): boolean => existsSync(join(folder, file))
  // With nothing to go by, pnpm: npm can take minutes over the host's peers.
  const wanted = declared ?? Object.entries(LOCKFILES).find(([file]) => has(file))?.[1] ?? 'pnpm'
  const isSubstitute = (wanted === 'yarn' || wanted === 'bun') && !which.sync(wanted, { nothrow: true })
  const name = isSubstitute ? 'pnpm' : wanted
  const pnpm = pnpmForMajor(wanted === 'pnpm' && major ? Number(major) : 10)
  const tools = await Promise.all([packageManager(pnpm, registry), packageManager('npm', registry)])
  const withPnpm = `pnpm install --ignore-scripts --no-frozen-lockfile${isSubstitute ? ' --shamefully-hoist' : ''}`
  const installs = {
    pnpm: [`${withPnpm} --ignore-pnpmfile`],
    npm: [
      ...(has('package-lock.json') ? ['npm ci --ignore-scripts'] : []),
      'npm install --ignore-scripts --legacy-peer-deps',
      // A lockfile can name its author's mirror.
      ...(has('package-lock.json') ? ['npm install --ignore-scripts --legacy-peer-deps --no-package-lock'] : []),
    ],
    yarn: [
      has('.yarnrc.yml') || Number(major) > 1 ? 'yarn install --mode=skip-build' : 'yarn install --ignore-scripts',
    ],
    bun: ['bun install --ignore-scripts'],
  }
  return {
    name,
    isSubstitute,
    installs: installs[name as keyof typeof installs],
    runsOwnCode: (name === 'yarn' && has('.yarnrc.yml')) || (name === 'bun' && has('bunfig.toml')),
    finish: name === 'pnpm' && (has('.pnpmfile.cjs') || has('.pnpmfile.mjs')) ? [withPnpm] : [],
    bins: tools.map(({ bin }) => bin),
  }
}
