// The npm registry, through pacote.

import { readFileSync } from 'node:fs'
import { setTimeout } from 'node:timers/promises'
import { isDiskFull, messageOf, RegistryError } from '../system/errors.ts'
import { isRecord, lazy, remembered, valueAt } from '../system/values.ts'
import type { Manifest } from './manifest.ts'
import type { NpmConfig } from './npm-config.ts'
import { PUBLIC_REGISTRY } from './npm-config.ts'

const RETRY_AFTER_MS = [200, 1000]
/** A registry that asks us to wait for longer is taken to be down. */
const MAX_RETRY_AFTER_MS = 60_000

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
  /** The same, streamed to a file. */
  download(manifest: PublishedManifest, file: string): Promise<void>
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
    // The library retries neither a cut body nor after Retry-After, so `withRetries` does it.
    retry: { retries: 0 },
    timeout: 60_000,
    // With a cache, pacote answers an outage with stale data.
    cache: undefined,
    allowGit: 'none',
    allowFile: 'none',
    allowDirectory: 'none',
  }
}

export function openRegistry(config: NpmConfig): Registry {
  const options = lazy(() => fetchOptions(config))
  const optionsWith = (more: object): Record<string, unknown> => ({ ...options(), ...more })
  const pacote = async () => (await import('pacote')).default

  function documents(fullMetadata: boolean): Registry['packument'] {
    const asked = new Map<string, Promise<Packument | undefined>>()
    async function ask(name: string): Promise<Packument> {
      const document: unknown = await (await pacote()).packument(`${name}@*`, optionsWith({ fullMetadata }))
      // Some proxies answer an error with status 200.
      if (!isRecord(valueAt(document, 'versions')) && !valueAt(document, 'time', 'unpublished'))
        throw new Error(String(valueAt(document, 'error') ?? 'the answer lists no versions'))
      return { 'dist-tags': {}, versions: {}, ...(document as object), name }
    }
    const askOnce = (name: string): Promise<Packument | undefined> =>
      withRetries(`answer for ${name}`, () => ask(name).catch(ignoreNotFound)).catch((error) => {
        asked.delete(name)
        throw error
      })
    return async (name) => (isPackageName(name) ? remembered(asked, name, () => askOnce(name)) : undefined)
  }

  function deliver<Value>(
    { name, version, dist }: PublishedManifest,
    get: (library: Awaited<ReturnType<typeof pacote>>, id: string, options: object) => Promise<Value>,
  ): Promise<Value> {
    // Old packages carry only a SHA-1. One with no digest at all matches nothing.
    const integrity = dist.integrity ?? `sha1-${Buffer.from(dist.shasum ?? '00', 'hex').toString('base64')}`
    const id = `${name}@${version}`
    return withRetries(`deliver ${id}`, async () =>
      get(await pacote(), id, optionsWith({ resolved: dist.tarball, integrity })),
    )
  }

  return {
    config,
    packument: documents(true),
    listing: documents(false),
    tarball: (manifest) => deliver(manifest, (library, id, given) => library.tarball(id, given)),
    download: (manifest, file) =>
      deliver(manifest, async (library, id, given) => void (await library.tarball.file(id, file, given))),
    hasTarball: ({ name, dist }) =>
      withRetries(`answer for the tarball of ${name}`, async () => {
        const { default: npmFetch } = await import('npm-registry-fetch')
        // Like npm, keep to the mirror when it lists the public registry's addresses.
        const url = dist.tarball.replace(PUBLIC_REGISTRY, config.registry)
        const response = await npmFetch(url, optionsWith({ method: 'HEAD', spec: name, ignoreBody: true })).catch(
          // A mirror that refuses HEAD says nothing against the file.
          (error) => error.statusCode === 405 || ignoreNotFound(error),
        )
        return response !== undefined
      }),
  }
}

async function withRetries<Value>(what: string, request: () => Promise<Value>): Promise<Value> {
  for (let tries = 0; ; tries++) {
    try {
      return await request()
    } catch (error) {
      if (isDiskFull(error)) throw error
      const { statusCode = 0, headers } = error as { statusCode?: number; headers?: Record<string, string[]> }
      const wait = Math.max(RETRY_AFTER_MS[tries] ?? Infinity, 1000 * Number(headers?.['retry-after']?.[0]) || 0)
      if (wait > MAX_RETRY_AFTER_MS || [401, 403, 404].includes(statusCode))
        throw new RegistryError(`The registry did not ${what}: ${messageOf(error)}`)
      await setTimeout(wait)
    }
  }
}

function ignoreNotFound(error: { statusCode?: number }): undefined {
  if (error.statusCode !== 404) throw error
}

/** Where a registry keeps a version's tarball, from its own address. */
export function tarballPath(name: string, version: string): string {
  return `${name}/-/${name.split('/').at(-1)}-${version}.tgz`
}

/** Keeps a name from a manifest from being read as a path, a URL or a git address. */
export function isPackageName(name: string): boolean {
  return name.length <= 214 && /^(@[a-z\d~-][\w.~-]*\/)?[a-z\d~-][\w.~-]*$/i.test(name)
}
