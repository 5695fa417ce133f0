import assert from 'node:assert/strict'
import { loadNpmConfig } from '../../src/registry/npm-config.ts'
import { type PackageManagerName, packageManager } from '../../src/registry/package-managers.ts'
import { openRegistry } from '../../src/registry/registry.ts'
import { scratchFolder } from '../../src/system/cleanup.ts'
import { scrubbedEnvironment } from '../../src/system/environment.ts'
import { runChild } from '../../src/system/process.ts'

const real = openRegistry(loadNpmConfig())

/** Puts it in the cache, since a stand-in registry does not have it. */
export const fetchManager = (manager: PackageManagerName) => packageManager(manager, real)

/** A package manager's lockfile, and the arguments that make it and that install from it. */
export function usageOf(manager: PackageManagerName) {
  if (manager === 'npm')
    return {
      lockfile: 'package-lock.json',
      lock: ['install', '--package-lock-only', '--no-audit'],
      frozen: ['ci', '--no-audit'],
    }
  if (manager === 'yarn@1')
    return { lockfile: 'yarn.lock', lock: ['install'], frozen: ['install', '--frozen-lockfile'] }
  if (manager.startsWith('yarn'))
    return {
      lockfile: 'yarn.lock',
      lock: ['install', '--mode=update-lockfile', '--no-immutable'],
      frozen: ['install', '--immutable'],
    }
  const lockfile = manager === 'bun' ? 'bun.lock' : 'pnpm-lock.yaml'
  return { lockfile, lock: ['install', '--lockfile-only'], frozen: ['install', '--frozen-lockfile'] }
}

/** Runs a real package manager with its default settings, as an author or their CI would. */
export async function run(manager: PackageManagerName, args: string[], cwd: string, { url }: { url: string }) {
  const tool = await fetchManager(manager)
  const forYarn =
    manager === 'yarn@1'
      ? { YARN_REGISTRY: url }
      : { YARN_NPM_REGISTRY_SERVER: url, YARN_UNSAFE_HTTP_WHITELIST: '127.0.0.1' }
  using home = scratchFolder()
  const env = {
    ...scrubbedEnvironment(home.path),
    ...forYarn,
    npm_config_registry: url,
    pnpm_config_registry: url,
    CI: '1',
  }
  const { code, output } = await runChild({ command: tool.command, args: [...tool.args, ...args], cwd, env }, 300_000)
  assert.equal(code, 0, `${manager}: ${output}`)
}
