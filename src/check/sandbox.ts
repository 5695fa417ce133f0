// A throwaway home in which one plugin meets one host. It keeps secrets and state apart; it does not confine.
import { mkdirSync } from 'node:fs'
import { dirname, join } from 'node:path'
import type { Host } from '../host/host.ts'
import type { NodeRuntime } from '../host/node.ts'
import type { NpmConfig } from '../registry/npm-config.ts'
import type { PackageManager } from '../registry/package-managers.ts'
import { scratchFolder } from '../system/cleanup.ts'
import { scrubbedEnvironment } from '../system/environment.ts'
import type { Launch } from '../system/process.ts'

/** All that it takes to run one host. */
export interface Runtime {
  host: Host
  node: NodeRuntime
  pnpm: PackageManager
  npmConfig: NpmConfig
}

export interface Sandbox extends Runtime, Disposable {
  folder: string
  home: string
  profile: string
  profileFolder: string
  /** How to start `dsh` with these arguments. */
  dsh(args: string[], env?: Record<string, string>): Launch
}

export function compileCacheOf(host: Host): string {
  return join(host.folder, 'compiled')
}

export function createSandbox(runtime: Runtime, profile: string): Sandbox {
  const { host, node, pnpm } = runtime
  const scratch = scratchFolder()
  const [home, cwd] = [join(scratch.path, 'home'), join(scratch.path, 'workspace')]
  // The host reads a .env in its working directory, so it gets an empty one.
  mkdirSync(cwd)
  const env = {
    ...scrubbedEnvironment(home, [pnpm.bin, dirname(node.path)]),
    DSH_HOME: join(home, '.dsh'),
    DSH_TELEMETRY_DISABLED: '1',
    NODE_COMPILE_CACHE: compileCacheOf(host),
  }
  return {
    ...runtime,
    folder: scratch.path,
    home,
    profile,
    profileFolder: join(env.DSH_HOME, 'profiles', profile),
    dsh: (args, extra) => ({
      command: node.path,
      args: [host.bin, ...args],
      cwd,
      env: { ...env, ...extra },
      ownsCwd: true,
    }),
    [Symbol.dispose]: scratch[Symbol.dispose],
  }
}
