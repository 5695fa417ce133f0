// The only thing that a package manager can reach. It is the registry and the proxy, and as a proxy it refuses
// every other address. It also keeps our registry's credentials out of the package manager's hands.

import { randomUUID } from 'node:crypto'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import gt from 'semver/functions/gt.js'
import type { Packument, PublishedManifest, Registry } from '../../registry/registry.ts'
import { tarballPath } from '../../registry/registry.ts'
import { exactVersion, HOST_SCOPE, isLockstepName, sortVersions } from '../../registry/versions.ts'
import { RegistryError } from '../../system/errors.ts'
import { listenOnLoopback } from '../../system/loopback.ts'
import { HostPackages, isVendored } from '../host-packages.ts'
import type { LockedVersions, LockfileJob } from './job.ts'

/** Most of a document's size, and of no use for resolving. */
const UNUSED_FIELD =
  /^(_(?!hasShrinkwrap).*|readme.*|description|keywords|author|maintainers|contributors|repository|bugs|homepage|devDependencies|exports|imports|files|browser|typesVersions|gitHead)$/
/** Stands for the proxy's address, so that the same text serves every repository on release day. */
const ADDRESS_MARK = `${randomUUID()}/`
const manifestTexts = new WeakMap<PublishedManifest, string>()

/** A package manager takes the newest version that fits, so hiding the others is how it is held to one host. */
export interface AllowedVersions {
  locked: LockedVersions
  /** Each locked package of the host that moves, to its new versions. */
  upgrades: Map<string, string[]>
  /** The newest host that may be installed. */
  ceiling: string | undefined
  hosts: string[]
  /** Other people's versions are hidden when they were published after this. */
  publishedBefore?: Date
  /** `name@version`, to the peers that are shown in place of its own. */
  relaxedPeers?: Map<string, Record<string, string>>
}

interface RegistryProxy extends Disposable {
  /** Ends in a slash. */
  url: string
  /** The first failure of the real registry. */
  failure?: unknown
  hidYoungVersions: boolean
}

export async function startRegistryProxy(registry: Registry, allowed: AllowedVersions): Promise<RegistryProxy> {
  async function bodyFor(path: string): Promise<string | Buffer | undefined> {
    const [name = '', file] = path.split('/-/')
    const packument = await registry.packument(name)
    if (!packument) return undefined
    if (file !== undefined) {
      const manifest = Object.values(packument.versions).find(({ version }) => tarballPath(name, version) === path)
      return manifest && registry.tarball(manifest)
    }
    const { shown, latest, hidYoung } = shownVersions(packument, allowed)
    proxy.hidYoungVersions ||= hidYoung
    return documentText(packument, shown, latest, allowed).replaceAll(ADDRESS_MARK, url)
  }

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const asked = URL.parse(request.url ?? '', url)
    if (!asked?.href.startsWith(url)) return void response.writeHead(403).end()
    const body = await bodyFor(asked.pathname.slice(1).replace(/%2f/i, '/').replace('%40', '@'))
    response.writeHead(body ? 200 : 404, {
      'content-type': Buffer.isBuffer(body) ? 'application/octet-stream' : 'application/json',
    })
    response.end(body ?? '{}')
  }

  const server = createServer((request, response) =>
    answer(request, response).catch((error) => {
      proxy.failure ??= error
      response.writeHead(502).end()
    }),
  )
  server.on('connect', (request, socket) => {
    socket.on('error', () => socket.destroy())
    if (`http://${request.url}/` !== url) return void socket.end('HTTP/1.1 403 Forbidden\r\n\r\n')
    socket.write('HTTP/1.1 200 OK\r\n\r\n')
    server.emit('connection', socket)
  })
  const { port, close } = await listenOnLoopback(server)
  const url = `http://127.0.0.1:${port}/`
  const proxy: RegistryProxy = { url, hidYoungVersions: false, [Symbol.dispose]: close }
  return proxy
}

export async function allowedVersions(
  { hosts, registry, now }: LockfileJob,
  locked: LockedVersions,
): Promise<AllowedVersions> {
  const packages = new HostPackages(registry, now)
  const lockstep = [...locked.keys()].filter(isLockstepName)
  const others = lockstep.map((name) => ({ name }))
  async function upgradesOf(name: string): Promise<[string, string[]]> {
    const found = hosts.map(async (host) =>
      isLockstepName(name)
        ? (await packages.manifest(name, host))?.version
        : packages.vendoredVersion(name, host, others),
    )
    const oldest = ordered(locked.get(name) ?? [])[0]
    const versions = (await Promise.all(found)).filter((version) => version !== undefined)
    return [name, versions.filter((version) => oldest && gt(version, oldest))]
  }
  const own = await Promise.all([...lockstep, ...[...locked.keys()].filter(isVendored)].map(upgradesOf))
  if (packages.outage) throw new RegistryError(packages.outage)
  const ceiling = hosts.at(-1) ?? ordered(lockstep.flatMap((name) => locked.get(name) ?? [])).at(-1)
  return { locked, hosts, ceiling, upgrades: new Map(own.filter(([, versions]) => versions.length > 0)) }
}

/** Package managers try `latest` first, so it marks the version that we prefer. */
function shownVersions(
  packument: Packument,
  allowed: AllowedVersions,
): { shown: string[]; latest?: string; hidYoung: boolean } {
  const { name, versions } = packument
  const listed = Object.keys(versions)
  const locked = (allowed.locked.get(name) ?? []).filter((version) => Object.hasOwn(versions, version))
  const ofHost = hostVersions(name, listed, locked, allowed)
  if (ofHost.length > 0) return { shown: [...new Set(ofHost)], latest: ordered(ofHost).at(-1), hidYoung: false }
  const shown = listed.filter((version) => locked.includes(version) || isOldEnough(packument, version, allowed))
  return { shown, latest: ordered(locked).at(-1), hidYoung: shown.length < listed.length }
}

function documentText(
  packument: Packument,
  shown: string[],
  latest: string | undefined,
  { relaxedPeers }: AllowedVersions,
): string {
  const { name, versions, time } = packument
  const manifests = shown.map((version) => {
    const manifest = versions[version] as PublishedManifest
    const peers = relaxedPeers?.get(`${name}@${version}`)
    const relaxed = peers && { ...manifest, peerDependencies: { ...(manifest.peerDependencies as object), ...peers } }
    return `${JSON.stringify(version)}:${manifestText(name, version, relaxed ?? manifest)}`
  })
  const tags = Object.entries({ ...packument['dist-tags'], ...(latest && { latest }) }).filter(([, version]) =>
    shown.includes(version),
  )
  const head = JSON.stringify({ name, 'dist-tags': Object.fromEntries(tags), time })
  return `${head.slice(0, -1)},"versions":{${manifests.join(',')}}}`
}

function manifestText(name: string, version: string, manifest: PublishedManifest): string {
  let text = manifestTexts.get(manifest)
  if (!text) {
    const { integrity, shasum } = manifest.dist ?? {}
    const fields = Object.fromEntries(Object.entries(manifest).filter(([field]) => !UNUSED_FIELD.test(field)))
    text = JSON.stringify({
      ...fields,
      dist: { integrity, shasum, tarball: ADDRESS_MARK + tarballPath(name, version) },
    })
    manifestTexts.set(manifest, text)
  }
  return text
}

function hostVersions(
  name: string,
  listed: string[],
  locked: string[],
  { upgrades, hosts, ceiling }: AllowedVersions,
): string[] {
  if (!isLockstepName(name))
    return isVendored(name) && upgrades.has(name) ? [...locked, ...(upgrades.get(name) ?? [])] : []
  const chosen = [...locked, ...hosts.filter((host) => listed.includes(host))]
  return chosen.length > 0 ? chosen : ordered(listed).filter((version) => ceiling && !gt(version, ceiling))
}

function isOldEnough({ name, time }: Packument, version: string, { publishedBefore }: AllowedVersions): boolean {
  return !publishedBefore || name.startsWith(HOST_SCOPE) || !(new Date(time?.[version] ?? 0) > publishedBefore)
}

function ordered(versions: string[]): string[] {
  return sortVersions(versions.filter((version) => exactVersion(version) === version))
}
