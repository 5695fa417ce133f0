// Runs a package manager on a copy that we wrote ourselves, with no PATH, no home and no address but ours.

import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import pLimit from 'p-limit'
import { firstError } from '../../registry/installer-output.ts'
import {
  type PackageManager,
  type PackageManagerName,
  packageManager,
  pnpmSettings,
} from '../../registry/package-managers.ts'
import type { Registry } from '../../registry/registry.ts'
import { cachePath } from '../../system/cache.ts'
import { scratchFolder } from '../../system/cleanup.ts'
import { scrubbedEnvironment } from '../../system/environment.ts'
import { type Finished, runChild } from '../../system/process.ts'
import { clip, oneLine } from '../../system/text.ts'
import { LockfileError } from './job.ts'
import { type AllowedVersions, startRegistryProxy } from './registry-proxy.ts'

export const MAX_RUN_MS = 5 * 60_000
/** The bot bumps hundreds of repositories at once. */
const twoAtOnce = pLimit(2)

export interface SandboxRun {
  manager: PackageManagerName
  /** Path to text: all that the package manager will find. */
  contents: Map<string, string>
  lockfile: string
  allowed: AllowedVersions
  /** What to write where the lockfile records the registry's address. */
  address: string
  start(setup: SandboxSetup): Promise<RunResult>
}

export interface SandboxSetup {
  tool: PackageManager
  cwd: string
  home: string
  /** Of the registry, which is the proxy too. */
  url: string
}

export type RunResult = Pick<Finished, 'code' | 'output' | 'timedOut'>

/** Returns the new lockfile. Other people's young versions are let in only when it cannot be made without them. */
export async function runInSandbox(run: SandboxRun, registry: Registry): Promise<string> {
  const text = await twoAtOnce(() => runOnce(run, registry))
  return text ?? runInSandbox({ ...run, allowed: { ...run.allowed, publishedBefore: undefined } }, registry)
}

async function runOnce(run: SandboxRun, registry: Registry): Promise<string | undefined> {
  const tool = await packageManager(run.manager, registry)
  using scratch = scratchFolder()
  using proxy = await startRegistryProxy(registry, run.allowed)
  const [cwd, home] = [join(scratch.path, 'project'), join(scratch.path, 'home')]
  for (const [path, text] of run.contents) {
    mkdirSync(dirname(join(cwd, path)), { recursive: true })
    writeFileSync(join(cwd, path), text)
  }
  const { code, output, timedOut } = await run.start({ tool, cwd, home, url: proxy.url })
  // A package manager drops an optional dependency that it cannot fetch, and still succeeds.
  if (proxy.failure) throw proxy.failure
  if (code === 0)
    return readFileSync(join(cwd, run.lockfile), 'utf8').replaceAll('\r\n', '\n').replaceAll(proxy.url, run.address)
  if (proxy.hidYoungVersions && !timedOut) return undefined
  const { log } = firstError(output.replaceAll(proxy.url, '<registry>/').replaceAll(cwd, '.'))
  const complaint = clip(oneLine(log.split('\n', 5).join(' ')), 400)
  throw new LockfileError(`${run.manager} ${timedOut ? 'took over five minutes' : `failed with "${complaint}"`}`)
}

export function runCommand({ tool, cwd, home, url }: SandboxSetup, args: string[], more = {}): Promise<RunResult> {
  const env = {
    ...scrubbedEnvironment(home),
    ...pnpmSettings({ registry: url, proxy: url, https_proxy: url }),
    PATH: home,
    NODE_COMPILE_CACHE: cachePath('compiled'),
    HTTP_PROXY: url,
    HTTPS_PROXY: url,
    npm_config_globalconfig: join(home, 'npmrc'),
    ...more,
  }
  return runChild({ command: tool.command, args: [...tool.args, ...args], cwd, env }, MAX_RUN_MS)
}
