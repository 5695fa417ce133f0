// A throwaway home in which one plugin meets one host.

import { mkdirSync } from 'node:fs'
import { dirname, join } from 'node:path'
import type { Host } from '../../host/host.ts'
import type { NodeRuntime } from '../../host/node.ts'
import type { ToolCall } from '../../plugin/settings.ts'
import type { NpmConfig } from '../../registry/npm-config.ts'
import type { PackageManager } from '../../registry/package-managers.ts'
import { DERIVED } from '../../system/cache.ts'
import type { Browser } from '../../system/chrome.ts'
import { scratchFolder } from '../../system/cleanup.ts'
import type { Confinement } from '../../system/confinement.ts'
import { scrubbedEnvironment } from '../../system/environment.ts'
import type { Launch } from '../../system/process.ts'
import type { Packed } from '../pack/pack.ts'

/** All that it takes to run one host. */
export interface Runtime {
  host: Host
  node: NodeRuntime
  pnpm: PackageManager
  npmConfig: NpmConfig
}

/** Everything that decides one attempt. */
export interface Setup {
  runtime: Runtime
  /** Absent in a control. */
  plugin?: Packed
  companions: Packed[]
  profile: string
  /** An absolute path. */
  patch?: string
  env: Record<string, string>
  calls: ToolCall[]
  /** Absent when the settings turn the browser off. */
  browser?: () => Promise<Browser>
  /** `name@version` of each package to let through the host's gate. */
  exempt: string[]
  /** The host runs inside it, and only then gets invented input. */
  confinement?: Confinement
  /** For work that costs nothing while we only wait for the host. */
  whileBooting?: () => void
  /** Whether the plugin's code could change how the host sends the page's files. */
  touchesHttp?: () => Promise<boolean>
  /** Only for a bare host: note what its API looks like. */
  describes?: boolean
  /** Run the dependencies' install scripts, as a user who allowed them would. */
  allowsScripts?: boolean
  /** Leave the booted host alone for a while, so that late tools arrive. */
  isPatient?: boolean
  /** No other attempt runs at the same time, since the plugin listens on a fixed port. */
  runsAlone?: boolean
  /** Leave out the `use` stage. */
  isLoadOnly?: boolean
  /** Only boot and take the turn. */
  isCallsOnly?: boolean
  /** The tools are behind `run_code`. */
  isCodeMode?: boolean
}

export interface Sandbox extends Disposable {
  folder: string
  home: string
  profileFolder: string
  /** The profile's node_modules. */
  modules: string
  /** How to start `dsh` with these arguments. */
  dsh(args: string[], env?: Record<string, string>): Launch
}

export function compileCacheOf(host: Host): string {
  return join(host.folder, DERIVED, 'compiled')
}

export function createSandbox({ runtime: { host, node, pnpm }, profile }: Setup): Sandbox {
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
  const profileFolder = join(env.DSH_HOME, 'profiles', profile)
  return {
    folder: scratch.path,
    home,
    profileFolder,
    modules: join(profileFolder, 'node_modules'),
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
