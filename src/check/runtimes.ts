// Gets hosts, and what they run with, ready for one check.

import { existsSync, mkdirSync, statSync, writeFileSync } from 'node:fs'
import { dirname, relative, sep } from 'node:path'
import { HostUnavailable, hostFolder, installHost } from '../host/host.ts'
import { nodeFor } from '../host/node.ts'
import { type PackageManager, packageManager, packageManagerFolder } from '../registry/package-managers.ts'
import { cachePath } from '../system/cache.ts'
import { InputError, RegistryError } from '../system/errors.ts'
import { remembered } from '../system/values.ts'
import type { CheckOptions } from './check.ts'
import type { Runtime } from './sandbox.ts'

/** How long we take an old host's absence for granted, when it would only serve as a baseline. */
const ABSENCE_LASTS_MS = 3600_000

export interface Runtimes {
  /** Throws HostUnavailable or RegistryError, and InputError for a version that was never published. */
  target(version: string): Promise<Runtime>
  baseline(version: string): Promise<Runtime | undefined>
}

export function createRuntimes({ registry, remoteCache, onProgress }: CheckOptions): Runtimes {
  const runtimes = new Map<string, Promise<Runtime>>()
  let pnpm: Promise<PackageManager> | undefined

  async function throughRemote<Value>(folder: string, maySave: boolean, obtain: () => Promise<Value>): Promise<Value> {
    const key = relative(cachePath(), folder).replaceAll(sep, '-')
    if (!existsSync(folder)) await remoteCache?.restore(folder, key)
    const isNew = !existsSync(folder)
    const value = await obtain()
    if (isNew && maySave) await remoteCache?.save(folder, key)
    return value
  }

  async function prepare(version: string, maySave: boolean): Promise<Runtime> {
    pnpm ??= throughRemote(packageManagerFolder('pnpm@12'), maySave, () => packageManager('pnpm@12', registry))
    pnpm.catch(() => {})
    const host = await throughRemote(hostFolder(registry, version), maySave, () =>
      installHost(registry, version, () => onProgress?.(`Installing dsh ${version}`)),
    )
    return { host, node: nodeFor(version), pnpm: await pnpm, npmConfig: registry.config }
  }

  function once(version: string, maySave: boolean): Promise<Runtime> {
    return remembered(runtimes, version, () => prepare(version, maySave))
  }

  return {
    target: (version) => once(version, true),
    async baseline(version) {
      const absence = cachePath('absent', relative(cachePath(), hostFolder(registry, version)))
      const notedAt = statSync(absence, { throwIfNoEntry: false })?.mtimeMs ?? 0
      if (
        !runtimes.has(version) &&
        Date.now() - notedAt < ABSENCE_LASTS_MS &&
        !existsSync(hostFolder(registry, version))
      )
        return undefined
      try {
        // Plugin code has run by now, so nothing more is saved to the remote cache.
        return await once(version, false)
      } catch (error) {
        if (error instanceof RegistryError) return undefined
        if (!(error instanceof HostUnavailable || error instanceof InputError)) throw error
        mkdirSync(dirname(absence), { recursive: true })
        writeFileSync(absence, '')
        return undefined
      }
    },
  }
}
