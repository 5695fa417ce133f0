// Runs a package manager on a copy that we wrote ourselves, with no PATH, no home and no address but ours.

import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import pLimit from 'p-limit'
import { firstError } from '../../registry/installer-output.ts'
import { type PackageManagerName, packageManager, pnpmSettings } from '../../registry/package-managers.ts'
import type { Registry } from '../../registry/registry.ts'
import { scratchFolder } from '../../system/cleanup.ts'
import { scrubbedEnvironment } from '../../system/environment.ts'
import { runChild } from '../../system/process.ts'
import { clip, oneLine } from '../../system/text.ts'
import { LockfileError } from './job.ts'
import { narrowed, type Offer } from './offer.ts'
import { serveRegistryView } from './registry-view.ts'

const LIMIT_MS = 5 * 60_000
/** The bot bumps hundreds of repositories at once. */
const twoAtOnce = pLimit(2)

export interface Resolution {
  manager: PackageManagerName
  args(folder: string): string[]
  /** Path to text: all that the package manager will find. */
  contents: Map<string, string>
  lockfile: string
  offer: Offer
  /** What to write where the lockfile records the registry's address. */
  address: string
}

export function resolveInSandbox(resolution: Resolution, registry: Registry): Promise<string> {
  return twoAtOnce(async () => {
    const { command, args } = await packageManager(resolution.manager, registry)
    using scratch = scratchFolder()
    using view = await serveRegistryView(registry, (full) => narrowed(full, resolution.offer))
    const [cwd, home] = [join(scratch.path, 'project'), join(scratch.path, 'home')]
    for (const [path, text] of resolution.contents) {
      mkdirSync(dirname(join(cwd, path)), { recursive: true })
      writeFileSync(join(cwd, path), text)
    }
    const env = { ...scrubbedEnvironment(home), PATH: home, ...settingsFor(view.url, home) }
    const { code, output, timedOut } = await runChild(
      { command, args: [...args, ...resolution.args(cwd)], cwd, env },
      LIMIT_MS,
    )
    // A package manager drops an optional dependency that it cannot fetch, and still succeeds.
    if (view.failure()) throw view.failure()
    const restored = (text: string): string => text.replaceAll(view.url, resolution.address)
    if (code === 0) return restored(readFileSync(join(cwd, resolution.lockfile), 'utf8'))
    const { log } = firstError(output.replaceAll(view.url, '<registry>/').replaceAll(cwd, '.'))
    const complaint = clip(oneLine(log.split('\n', 5).join(' ').replaceAll('npm error', '')), 400)
    throw new LockfileError(
      `${resolution.manager} ${timedOut ? 'took over five minutes' : `failed with "${complaint}"`}`,
    )
  })
}

function settingsFor(url: string, home: string): Record<string, string> {
  return {
    ...pnpmSettings({ registry: url, proxy: url, https_proxy: url, fetch_retries: 0, update_notifier: false }),
    HTTP_PROXY: url,
    HTTPS_PROXY: url,
    npm_config_globalconfig: join(home, 'npmrc'),
  }
}
