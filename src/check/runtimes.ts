// Gets hosts, and what they run with, ready for one check.

import { existsSync } from 'node:fs'
import { join, relative, sep } from 'node:path'
import lt from 'semver/functions/lt.js'
import { HalfPublished, hostsFolder, installHost } from '../host/host.ts'
import { NodeTooOld, nodeFor } from '../host/node.ts'
import { evaluateGate } from '../plugin/gate.ts'
import type { Manifest } from '../registry/manifest.ts'
import { type PackageManager, packageManager, packageManagerFolder } from '../registry/package-managers.ts'
import type { Packument, Registry } from '../registry/registry.ts'
import { hostPackument, readRelease } from '../registry/release.ts'
import { exactVersion, HOST_PACKAGE, sortVersions } from '../registry/versions.ts'
import { cachePath, discard, isIntact, readCached, writeCached } from '../system/cache.ts'
import { InputError, isDiskFull, RegistryError } from '../system/errors.ts'
import { lazy, remembered } from '../system/values.ts'
import type { Runtime } from './attempt/sandbox.ts'

/** How long we go by what we last saw of old hosts, which only serve as baselines. */
const OLD_NEWS_LASTS_MS = 3600_000

/** Somewhere that keeps folders of our cache between machines, such as the Actions cache. */
export interface RemoteCache {
  restore(folder: string, key: string): Promise<void>
  /** Only ever called before any plugin or build code has run. */
  save(folder: string, key: string): Promise<void>
}

export interface CheckOptions {
  registry: Registry
  onProgress?: (message: string) => void
  remoteCache?: RemoteCache
  /** The host to compare with, in place of each plugin's own baseline. */
  baseline?: string
  /** Also run the plugin's own typecheck and tests. */
  scripts?: boolean
  /** Plugin code never runs outside confinement, where there is one, even if it then does not start. */
  staysConfined?: boolean
}

export interface Runtimes {
  /** The registry, which answers for the host's versions from our cache when it is down. */
  registry: Registry
  /** Throws as `installHost` and `nodeFor` do. Before any plugin code has run, the host may be saved remotely. */
  prepare(version: string, maySave?: boolean): Promise<Runtime>
  /** Whether the host's files are as they were installed. It looks once, at 15,000 file sizes. */
  isIntact(runtime: Runtime): boolean
  /** Does the work again on a new install if the host's files turn out to have changed. */
  use<Value>(version: string, work: (runtime: Runtime) => Promise<Value>): Promise<Value>
  /** The newest older host that the plugin covers and that can be installed, or else the newest that it covers. */
  baseline(manifest: Manifest, version: string): Promise<{ dsh: string; isAvailable: boolean } | undefined>
  /** The host that the plugin's code is read against: its baseline, or failing that the host before this one. */
  hostBefore(manifest: Manifest, version: string): Promise<string | undefined>
}

export function createRuntimes({ registry, remoteCache, onProgress, baseline: given }: CheckOptions): Runtimes {
  const runtimes = new Map<string, Promise<Runtime>>()
  const verified = new Map<Runtime, boolean>()
  const hosts = hostsFolder(registry)
  let pnpm: Promise<PackageManager> | undefined

  async function throughRemote<Value>(folder: string, maySave: boolean, obtain: () => Promise<Value>): Promise<Value> {
    const key = relative(cachePath(), folder).replaceAll(sep, '-')
    if (!existsSync(folder)) await remoteCache?.restore(folder, key)
    const isNew = !existsSync(folder)
    const value = await obtain()
    if (isNew && maySave) await remoteCache?.save(folder, key)
    return value
  }

  function prepare(version: string, maySave = false): Promise<Runtime> {
    return remembered(runtimes, version, async () => {
      const node = nodeFor(version)
      pnpm ??= throughRemote(packageManagerFolder('pnpm@12'), maySave, () => packageManager('pnpm@12', registry))
      pnpm.catch(() => {})
      let isNew = false
      const host = await throughRemote(join(hosts, version), maySave, () =>
        installHost(registry, version, () => {
          isNew = true
          onProgress?.(`Installing dsh ${version}`)
        }),
      )
      const runtime = { host, node, pnpm: await pnpm, npmConfig: registry.config }
      if (isNew) verified.set(runtime, true)
      return runtime
    })
  }

  const isHostIntact = (runtime: Runtime): boolean => remembered(verified, runtime, () => isIntact(runtime.host.folder))

  async function use<Value>(version: string, work: (runtime: Runtime) => Promise<Value>): Promise<Value> {
    const runtime = await prepare(version)
    const done = work(runtime)
    await Promise.allSettled([done])
    if (isHostIntact(runtime)) return done
    if ((await prepare(version)) === runtime) {
      discard(runtime.host.folder)
      runtimes.set(
        version,
        installHost(registry, version).then((host) => ({ ...runtime, host })),
      )
    }
    return work(await prepare(version))
  }

  const listingFile = join(hosts, 'versions.json')
  const lastListing = (): { at: number; packument: Packument } | undefined => readCached(listingFile)
  async function hostListing(): Promise<Packument> {
    try {
      const { name, versions, 'dist-tags': tags } = await hostPackument(registry)
      const packument = {
        name,
        'dist-tags': tags,
        versions: Object.fromEntries(Object.keys(versions).map((key) => [key, {}])),
      }
      writeCached(listingFile, { at: Date.now(), packument })
      return packument as Packument
    } catch (error) {
      const last = lastListing()
      if (!last) throw error
      onProgress?.(
        `The registry did not answer, so the hosts are those that it listed on ${new Date(last.at).toUTCString()}`,
      )
      return last.packument
    }
  }

  async function canInstall(version: string): Promise<boolean> {
    const note = join(hosts, `${version}.absent.json`)
    const isCached = runtimes.has(version) || existsSync(join(hosts, version))
    if (!isCached && Date.now() - (readCached<number>(note) ?? 0) < OLD_NEWS_LASTS_MS) return false
    try {
      const { missing = [] } = isCached ? {} : await readRelease(registry, version, { stopsEarly: true })
      if (missing.length > 0) throw new HalfPublished(version, missing)
      await prepare(version)
      return true
    } catch (error) {
      if (!(error instanceof HalfPublished || error instanceof NodeTooOld || error instanceof InputError)) throw error
      writeCached(note, Date.now())
      return false
    }
  }

  async function baseline(manifest: Manifest, version: string): ReturnType<Runtimes['baseline']> {
    const last = lastListing()
    const isRecent = last && Date.now() - last.at < OLD_NEWS_LASTS_MS && Object.hasOwn(last.packument.versions, version)
    const listing = isRecent ? last.packument : await listed().catch(() => undefined)
    const older = sortVersions([...Object.keys(listing?.versions ?? {}).filter(exactVersion)]).filter((one) =>
      lt(one, version),
    )
    const covered = given
      ? [given].filter((one) => one !== version)
      : older.filter((one) => evaluateGate(manifest, one).covered).reverse()
    for (const dsh of covered) {
      try {
        if (await canInstall(dsh)) return { dsh, isAvailable: true }
      } catch (error) {
        if (error instanceof RegistryError || isDiskFull(error)) return { dsh, isAvailable: false }
        throw error
      }
    }
    return covered[0] ? { dsh: covered[0], isAvailable: false } : undefined
  }

  async function hostBefore(manifest: Manifest, version: string): Promise<string | undefined> {
    for (const declared of [manifest, {}]) {
      const found = await baseline(declared, version)
      if (found?.isAvailable) return found.dsh
    }
    return undefined
  }

  const listed = lazy(hostListing)
  const listing: Registry['listing'] = (name) => (name === HOST_PACKAGE ? listed() : registry.listing(name))
  return { registry: { ...registry, listing }, prepare, isIntact: isHostIntact, use, baseline, hostBefore }
}
