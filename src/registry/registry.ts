import { readFileSync } from 'node:fs'
import { messageOf, RegistryError } from '../system/errors.ts'
import { remembered } from '../system/values.ts'
import type { BulkFetch } from './bulk.ts'
import type { Manifest } from './manifest.ts'
import { type NpmConfig, registryFor } from './npm-config.ts'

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
  /** Like `packument`, but quicker, with only what installing needs: no `time`, and no custom fields. */
  listing(name: string): Promise<Packument | undefined>
  /** The bytes of a version, checked against its integrity. */
  tarball(manifest: PublishedManifest): Promise<Buffer>
  hasTarball(manifest: PublishedManifest): Promise<boolean>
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
  let options: Record<string, unknown> | undefined
  let bulk: Promise<BulkFetch> | undefined
  const bulkFetch: BulkFetch = async (...request) => {
    bulk ??= import('./bulk.ts').then(({ bulkFetcher }) => bulkFetcher(config))
    return (await bulk)(...request)
  }

  return {
    config,
    packument: askedOnce(async (name) => {
      const { default: pacote } = await import('pacote')
      options ??= fetchOptions(config)
      return pacote.packument(`${name}@*`, { ...options, fullMetadata: true })
    }),
    listing: askedOnce(async (name) => {
      const body = await bulkFetch(registryFor(config, name) + name.replace('/', '%2f'))
      return body && JSON.parse(body.toString())
    }),
    async tarball(manifest) {
      const { default: pacote } = await import('pacote')
      const id = `${manifest.name}@${manifest.version}`
      try {
        options ??= fetchOptions(config)
        return await pacote.tarball(id, {
          ...options,
          resolved: manifest.dist.tarball,
          integrity: integrityOf(manifest),
        })
      } catch (error) {
        throw new RegistryError(`The registry did not deliver ${id}: ${messageOf(error)}`)
      }
    },
    hasTarball: async ({ dist }) => (await bulkFetch(dist.tarball, 'HEAD')) !== undefined,
  }
}

function askedOnce(ask: (name: string) => Promise<object | undefined>): Registry['packument'] {
  const asked = new Map<string, Promise<Packument | undefined>>()
  async function answer(name: string): Promise<Packument | undefined> {
    try {
      const document = isPackageName(name) ? await ask(name) : undefined
      return document && { 'dist-tags': {}, versions: {}, ...document, name }
    } catch (error) {
      if (isNotFound(error)) return undefined
      asked.delete(name)
      if (error instanceof RegistryError) throw error
      throw new RegistryError(`The registry did not answer for ${name}: ${messageOf(error)}`)
    }
  }
  return (name) => remembered(asked, name, () => answer(name))
}

/** Where a registry keeps a version's tarball, from its own address. */
export function tarballPath(name: string, version: string): string {
  return `${name}/-/${name.split('/').at(-1)}-${version}.tgz`
}

/** Old packages carry only a SHA-1. One with no digest at all matches nothing. */
export function integrityOf({ dist }: PublishedManifest): string {
  return dist.integrity ?? `sha1-${Buffer.from(dist.shasum ?? '00', 'hex').toString('base64')}`
}

function isNotFound(error: unknown): boolean {
  return (error as { statusCode?: number }).statusCode === 404
}

/** Keeps a name from a manifest from being read as a path, a URL or a git address. */
export function isPackageName(name: string): boolean {
  return name.length <= 214 && /^(@[a-z\d~-][\w.~-]*\/)?[a-z\d~-][\w.~-]*$/i.test(name)
}
