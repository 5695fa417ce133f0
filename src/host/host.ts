// An installed host in our cache: finding it, trusting it, and installing it when it is not there.
import { existsSync, readdirSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { unknownHost } from '../plugin/hosts.ts'
import { parseManifest } from '../registry/manifest.ts'
import { registryFor } from '../registry/npm-config.ts'
import type { Registry } from '../registry/registry.ts'
import { hostPackument } from '../registry/release.ts'
import { HOST_PACKAGE, HOST_SCOPE } from '../registry/versions.ts'
import { cachedFolder, cachePath } from '../system/cache.ts'
import { scratchFolder } from '../system/cleanup.ts'
import { platformName } from '../system/platform.ts'
import { valueAt } from '../system/values.ts'
import type { HostLock } from './lock.ts'

const LOCK_FILE = 'lock.json'
const KEPT_HOSTS = 8
const IN_USE_MS = 24 * 3600_000

export interface Host {
  version: string
  folder: string
  /** The script behind the `dsh` command. */
  bin: string
  lock: HostLock
}

/** The host cannot be had here and now, through no fault of any plugin. */
export class HostUnavailable extends Error {
  readonly code: 'host-half-published' | 'node-too-old'
  constructor(code: HostUnavailable['code'], message: string) {
    super(message)
    this.code = code
  }

  static halfPublished(version: string, missing: string[]): HostUnavailable {
    const more = missing.length > 4 ? `, and ${missing.length - 4} more` : ''
    return new HostUnavailable(
      'host-half-published',
      `dsh ${version} is not wholly published. The registry lacks ${missing.slice(0, 4).join(', ')}${more}.`,
    )
  }
}

/** Registries can disagree on what a version is, so each has its own hosts. */
export function hostFolder(registry: Registry, version: string): string {
  const source = new URL(registryFor(registry.config, HOST_PACKAGE)).host.replace(/\W/g, '-')
  return cachePath('hosts-1', `${platformName()}-${source}`, version)
}

/** The version of a package that a plugin on this host would be given. */
export function versionOnHost(host: Host, name: string): string | undefined {
  return host.lock.packages[`node_modules/${name}`]?.version
}

export async function installHost(registry: Registry, version: string, onInstall?: () => void): Promise<Host> {
  const folder = hostFolder(registry, version)
  if (existsSync(folder) && !isIntact(folder)) discard(folder)
  await cachedFolder(folder, async (staging) => {
    const packument = await hostPackument(registry)
    if (!Object.hasOwn(packument.versions, version)) throw unknownHost(version, packument)
    onInstall?.()
    const others = installedHosts(dirname(folder))
    const previous = others.find(isIntact)
    const { assemble } = await import('./assemble.ts')
    const lock = await assemble(registry, version, staging, previous ? readHost(previous) : undefined)
    writeFileSync(join(staging, LOCK_FILE), JSON.stringify(lock))
    for (const old of others.slice(KEPT_HOSTS)) if (Date.now() - statSync(old).mtimeMs > IN_USE_MS) discard(old)
  })
  return readHost(folder)
}

function readHost(folder: string): Host {
  const cli = join(folder, 'node_modules', HOST_PACKAGE)
  const { bin } = parseManifest(readFileSync(join(cli, 'package.json'), 'utf8'), HOST_PACKAGE)
  const lock = JSON.parse(readFileSync(join(folder, LOCK_FILE), 'utf8'))
  return { version: basename(folder), folder, bin: join(cli, String(valueAt(bin, 'dsh') ?? bin)), lock }
}

/** Newest first. */
function installedHosts(parent: string): string[] {
  const folders = existsSync(parent) ? readdirSync(parent).map((name) => join(parent, name)) : []
  return folders.sort((a, b) => statSync(b).mtimeMs - statSync(a).mtimeMs)
}

/** Some plugins patch the host's own files when they load. A host changed since its install is not the released one. */
function isIntact(folder: string): boolean {
  try {
    const installedAt = statSync(join(folder, LOCK_FILE)).mtimeMs
    const entries = readdirSync(join(folder, 'node_modules', HOST_SCOPE), { recursive: true, withFileTypes: true })
    const loaded = entries.filter((entry) => !/\.(md|map|d\.ts)$/.test(entry.name))
    return loaded.every((entry) => statSync(join(entry.parentPath, entry.name)).mtimeMs <= installedAt)
  } catch {
    return false
  }
}

function discard(folder: string): void {
  using scratch = scratchFolder(cachePath('staging'))
  try {
    renameSync(folder, join(scratch.path, 'discarded'))
  } catch (error) {
    // Another check may have discarded it first.
    if (existsSync(folder)) throw error
  }
}
