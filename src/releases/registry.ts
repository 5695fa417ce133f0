import { readFileSync } from 'node:fs'
import { messageOf, RegistryError } from '../errors.ts'
import type { Manifest } from '../plugin/manifest.ts'
import type { NpmConfig } from './npm-config.ts'

export interface PublishedManifest extends Manifest {
  name: string
  version: string
  dist: { tarball: string; integrity?: string; shasum?: string }
}

export interface Packument {
  name: string
  'dist-tags': Record<string, string>
  versions: Record<string, PublishedManifest>
  time?: Record<string, string>
}

/** One view of the registry: each package is asked for once. Open another to see later changes. */
export interface Registry {
  config: NpmConfig
  /** The full document, or undefined for an unknown package. Throws RegistryError, and never serves stale data. */
  packument(name: string): Promise<Packument | undefined>
  /** The bytes of a version, checked against its integrity. */
  tarball(manifest: PublishedManifest): Promise<Buffer>
}

/** npm's settings as pacote and npm-registry-fetch take them. */
export function fetchOptions(config: NpmConfig): Record<string, unknown> {
  return {
    ...config,
    ca: config.cafile ? readFileSync(config.cafile, 'utf8') : config.ca,
    strictSSL: config['strict-ssl'] !== 'false',
    httpsProxy: config['https-proxy'],
    noProxy: config.noproxy,
    retry: { retries: 2, minTimeout: 200, maxTimeout: 2000 },
    timeout: 60_000,
    // With a cache, pacote answers an outage with stale data.
    cache: undefined,
    allowGit: 'none',
    allowFile: 'none',
    allowDirectory: 'none',
  }
}

export function openRegistry(config: NpmConfig): Registry {
  const packuments = new Map<string, Promise<Packument | undefined>>()
  let options: Record<string, unknown> | undefined

  async function fetchPackument(name: string): Promise<Packument | undefined> {
    if (!isPackageName(name)) return undefined
    const { default: pacote } = await import('pacote')
    try {
      options ??= fetchOptions(config)
      const document = await pacote.packument(`${name}@*`, { ...options, fullMetadata: true })
      return { 'dist-tags': {}, versions: {}, ...(document as object), name }
    } catch (error) {
      if (isNotFound(error)) return undefined
      packuments.delete(name)
      throw new RegistryError(`The registry did not answer for ${name}: ${messageOf(error)}`)
    }
  }

  return {
    config,
    packument(name) {
      const pending = packuments.get(name) ?? fetchPackument(name)
      packuments.set(name, pending)
      return pending
    },
    async tarball({ name, version, dist }) {
      const { default: pacote } = await import('pacote')
      try {
        options ??= fetchOptions(config)
        return await pacote.tarball(`${name}@${version}`, {
          ...options,
          resolved: dist.tarball,
          integrity: dist.integrity,
        })
      } catch (error) {
        throw new RegistryError(`The registry did not deliver ${name}@${version}: ${messageOf(error)}`)
      }
    },
  }
}

export function isNotFound(error: unknown): boolean {
  return (error as { statusCode?: number }).statusCode === 404
}

/** Keeps a name from a manifest from being read as a path, a URL or a git address. */
export function isPackageName(name: string): boolean {
  return name.length <= 214 && /^(@[a-z\d~-][\w.~-]*\/)?[a-z\d~-][\w.~-]*$/i.test(name)
}
