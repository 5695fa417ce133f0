// A loopback npm registry. It serves packages published to it and, with `upstream`, the real ones too.
import { createHash } from 'node:crypto'
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { isAbsolute } from 'node:path'
import { Parser } from 'tar'
import { loadNpmConfig } from '../../src/registry/npm-config.ts'
import { openRegistry, type Packument, type PublishedManifest } from '../../src/registry/registry.ts'
import { readRelease } from '../../src/registry/release.ts'
import { exactVersion, HOST_PACKAGE, HOST_SCOPE, isLockstepName, sortVersions } from '../../src/registry/versions.ts'
import { cachePath } from '../../src/system/cache.ts'
import { lazy, remembered } from '../../src/system/values.ts'
import { NEW_HOST } from '../support/hosts.ts'
import { packFiles } from '../support/tarball.ts'
import { wheelPackages } from './wheel.ts'

export type PackageFiles = Record<string, string | Buffer>
/** Answers true when it has taken the request. `body` is what would have been sent. */
type Interceptor = (path: string, response: ServerResponse, body: Buffer | string) => unknown
export type RegistryStandIn = Awaited<ReturnType<typeof startRegistry>>

const sha = (algorithm: string, bytes: Buffer | string, as: 'hex' | 'base64') =>
  createHash(algorithm).update(bytes).digest(as)
const configured = openRegistry(loadNpmConfig())

/** The gated real host comes from the registry where that has all of it, and otherwise from its makers' wheel. */
const fromWheel = lazy(async () => {
  const { missing } = await readRelease(configured, NEW_HOST, { stopsEarly: true })
  return new Map(
    (missing.length > 0 ? await wheelPackages(configured) : []).map((manifest) => [manifest.name, manifest]),
  )
})

async function realPackument(name: string): Promise<Packument | undefined> {
  const [listed, added] = [await configured.packument(name), (await fromWheel()).get(name)]
  if (!added) return listed
  const time = { [added.version]: '2026-10-17T00:00:00.000Z', ...listed?.time }
  const tags = isLockstepName(name) ? { latest: NEW_HOST } : listed?.['dist-tags']
  return { name, 'dist-tags': { ...tags }, versions: { ...listed?.versions, [added.version]: added }, time }
}
const real = { ...configured, packument: realPackument, listing: realPackument }

function unpackFiles(tarball: Buffer) {
  const files: PackageFiles = {}
  const parser = new Parser({
    onReadEntry(entry) {
      const chunks: Buffer[] = []
      entry.on('data', (chunk) => chunks.push(chunk))
      entry.on('end', () => {
        if (entry.type === 'File') files[entry.path.replace(/^[^/]+\//, '')] = Buffer.concat(chunks)
      })
    },
  })
  parser.end(tarball)
  return files
}

/** Real tarballs never change, so every test run shares them on disk. */
async function realTarball(manifest: PublishedManifest) {
  if (isAbsolute(manifest.dist.tarball)) return readFileSync(manifest.dist.tarball)
  const file = cachePath('stand-in-tarballs', sha('sha1', manifest.dist.integrity ?? manifest.dist.tarball, 'hex'))
  if (existsSync(file)) return readFileSync(file)
  const bytes = await real.tarball(manifest)
  mkdirSync(cachePath('stand-in-tarballs'), { recursive: true })
  writeFileSync(`${file}.${process.pid}`, bytes)
  renameSync(`${file}.${process.pid}`, file)
  return bytes
}

export async function startRegistry({ upstream = false } = {}) {
  if (upstream) await fromWheel()
  const own = new Map<string, Map<string, { manifest: PublishedManifest; tarball: Buffer; time: string }>>()
  const tags = new Map<string, Record<string, string>>()
  /** Host version to the packages of it that are not listed, or to `all`. */
  const hidden = new Map<string, string[] | 'all'>()
  const laggingTarballs = new Set<string>()
  const requests: string[] = []
  let outage: number | undefined
  let intercept: Interceptor | undefined
  /** Third parties' documents are large, and a benchmark should not wait for us to write them again. */
  const documents = new Map<string, Promise<string>>()

  const isHidden = (name: string, version: string) => {
    const names = hidden.get(version)
    return names === 'all' ? isLockstepName(name) : names?.includes(name)
  }

  async function packument(name: string): Promise<Packument | undefined> {
    const base = upstream ? await real.packument(name) : undefined
    const published = [...(own.get(name)?.values() ?? [])]
    const manifests = [...Object.values(base?.versions ?? {}), ...published.map(({ manifest }) => manifest)]
    const versions = Object.fromEntries(
      manifests
        .filter(({ version }) => !isHidden(name, version))
        .map((manifest) => {
          const tarball = `${url}${name}/-/${name.split('/').at(-1)}-${manifest.version}.tgz`
          return [manifest.version, { ...manifest, dist: { ...manifest.dist, tarball } }]
        }),
    )
    const newest = sortVersions(Object.keys(versions).filter(exactVersion)).at(-1)
    if (!newest) return undefined
    const listed = Object.entries({ ...base?.['dist-tags'], ...tags.get(name) }).filter(
      ([, version]) => versions[version],
    )
    const time = {
      ...base?.time,
      ...Object.fromEntries(published.map(({ manifest, time }) => [manifest.version, time])),
    }
    return { name, 'dist-tags': { latest: newest, ...Object.fromEntries(listed) }, versions, time }
  }

  async function tarball(name: string, version: string) {
    if (isHidden(name, version) || laggingTarballs.has(`${name}@${version}`)) return undefined
    const published = own.get(name)?.get(version)
    if (published || !upstream) return published?.tarball
    const manifest = (await real.packument(name))?.versions[version]
    return manifest && realTarball(manifest)
  }

  async function answer(request: IncomingMessage, response: ServerResponse) {
    const path = decodeURIComponent(new URL(request.url!, url).pathname.slice(1))
    requests.push(`${request.method} ${path}`)
    if (outage) return response.writeHead(outage).end()
    const [name, file] = path.split('/-/') as [string, string?]
    const isThirdParty = upstream && !name.startsWith(HOST_SCOPE) && !own.has(name)
    const body = file
      ? await tarball(name, file.slice(name.split('/').at(-1)!.length + 1, -'.tgz'.length))
      : await remembered(isThirdParty ? documents : new Map(), name, async () => JSON.stringify(await packument(name)))
    if (!body) return response.writeHead(404, { 'content-type': 'application/json' }).end('{"error":"Not found"}')
    if (intercept?.(path, response, body)) return
    if (file) return response.writeHead(200, { 'content-type': 'application/octet-stream' }).end(body)
    const etag = `"${sha('md5', body, 'hex')}"`
    if (request.headers['if-none-match'] === etag) return response.writeHead(304, { etag }).end()
    response
      .writeHead(200, { etag, 'content-type': 'application/json', 'cache-control': 'public, max-age=300' })
      .end(body)
  }

  const server = createServer((request, response) =>
    answer(request, response).catch(() => response.writeHead(502).end()),
  )
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve))
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`

  function publish(
    manifest: { name: string; version: string; [field: string]: unknown },
    files: PackageFiles = {},
    time = new Date(),
  ) {
    const bytes = packFiles({ ...files, 'package.json': JSON.stringify(manifest, null, 2) })
    const dist = {
      tarball: '',
      integrity: `sha512-${sha('sha512', bytes, 'base64')}`,
      shasum: sha('sha1', bytes, 'hex'),
    }
    const versions = own.get(manifest.name) ?? new Map()
    own.set(
      manifest.name,
      versions.set(manifest.version, { manifest: { ...manifest, dist }, tarball: bytes, time: time.toISOString() }),
    )
  }

  function tag(distTag: string, version: string, name = HOST_PACKAGE) {
    tags.set(name, { ...tags.get(name), [distTag]: version })
  }

  return {
    url,
    /** `METHOD path` of each request so far. */
    requests,
    /** Points npm, pnpm and our command at this registry. */
    env: { npm_config_registry: url },
    config: { registry: url },
    publish,
    tag,
    /** Publishes a host made of empty packages: enough to resolve, bump and lock, but not to boot. */
    release(
      version: string,
      { packages = ['tools', 'settings'], distTag = 'latest', cordis = '4.0.1', time = new Date() } = {},
    ) {
      const names = packages.map((name) => `${HOST_PACKAGE}-${name}`)
      const shared = { '@deepseek-ai/cordis': `^${cordis}` }
      if (!own.get('@deepseek-ai/cordis')?.has(cordis))
        publish({ name: '@deepseek-ai/cordis', version: cordis }, {}, time)
      for (const name of names) publish({ name, version, peerDependencies: shared }, {}, time)
      const dependencies = { ...shared, ...Object.fromEntries(names.map((name) => [name, `^${version}`])) }
      publish({ name: HOST_PACKAGE, version, dependencies }, {}, time)
      tag(distTag, version)
    },
    /** Publishes the real host `from` again as `to`. `alter` may change each package's files in place. */
    async republish(from: string, to: string, alter?: (name: string, files: PackageFiles) => void) {
      const { packages } = await readRelease(real, from)
      const lockstep = [...packages.values()].filter(({ name }) => isLockstepName(name))
      await Promise.all(
        lockstep.map(async (manifest) => {
          const files = unpackFiles(await realTarball(manifest))
          files['package.json'] = String(files['package.json']).replaceAll(from, to)
          alter?.(manifest.name, files)
          publish(JSON.parse(String(files['package.json'])), files)
        }),
      )
    },
    hide: (version: string) => void hidden.set(version, 'all'),
    /** Lists the release, but not these packages of it. */
    halfPublish: (version: string, missing: string[]) => void hidden.set(version, missing),
    /** Lists a package, but answers 404 for its tarball until the release is revealed. */
    lagTarball: (name: string, version: string) => void laggingTarballs.add(`${name}@${version}`),
    reveal(version: string, distTag?: string) {
      hidden.delete(version)
      for (const id of laggingTarballs) if (id.endsWith(`@${version}`)) laggingTarballs.delete(id)
      if (distTag) tag(distTag, version)
    },
    /** Answers everything with this status, until it is called with none. */
    fail(status?: number) {
      outage = status
    },
    /** Lets a test spoil answers, until it is called with nothing. */
    intercept(interceptor?: Interceptor) {
      intercept = interceptor
    },
    async close() {
      server.closeAllConnections()
      await new Promise((resolve) => server.close(resolve))
    },
  }
}
