// The only thing that a package manager can reach. It is the registry and the proxy, and as a proxy it refuses
// every other address. It also keeps our registry's credentials out of the package manager's hands.

import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import type { Packument, Registry } from '../../registry/registry.ts'
import { listenOnLoopback } from '../../system/loopback.ts'

export interface RegistryView extends Disposable {
  /** Ends in a slash. */
  url: string
  /** The first failure of the real registry. */
  failure(): unknown
}

export async function serveRegistryView(
  registry: Registry,
  narrow: (full: Packument) => Packument,
): Promise<RegistryView> {
  let failure: unknown

  async function bodyFor(path: string): Promise<string | Buffer | undefined> {
    const [name = '', file] = path.split('/-/')
    const packument = await registry.packument(name)
    if (!packument) return undefined
    const fileOf = (version: string): string => `${name.split('/').at(-1)}-${version}.tgz`
    if (file !== undefined) {
      const manifest = Object.values(packument.versions).find(({ version }) => fileOf(version) === file)
      return manifest && registry.tarball(manifest)
    }
    const shown = narrow(packument)
    const versions = Object.entries(shown.versions).map(([version, manifest]) => {
      return [version, { ...manifest, dist: { ...manifest.dist, tarball: `${url}${name}/-/${fileOf(version)}` } }]
    })
    return JSON.stringify({ ...shown, versions: Object.fromEntries(versions) })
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
      failure ??= error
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
  return {
    url,
    failure: () => failure,
    [Symbol.dispose]: close,
  }
}
