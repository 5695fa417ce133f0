import { hash, timingSafeEqual } from 'node:crypto'
import { once } from 'node:events'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import type { Logger } from 'pino'
import { InputError, messageOf } from '../../src/system/errors.ts'
import type { Config } from '../process/config.ts'

const PLAIN_TEXT = 'text/plain; charset=utf-8'

/** False when the request is not for this route. */
export type Route = (request: IncomingMessage, response: ServerResponse) => Promise<boolean>

export interface Server {
  url: string
  /** Replaces the routes. The first that takes a request answers it. */
  use(...routes: Route[]): void
  close(): Promise<void>
}

export function at(method: string, path: string, answer: (...exchange: Parameters<Route>) => Promise<unknown>): Route {
  return async (request, response) => {
    const isMatch = request.method?.replace('HEAD', 'GET') === method && request.url?.split('?')[0] === path
    if (isMatch) await answer(request, response)
    return isMatch
  }
}

export function reply(response: ServerResponse, status: number, body: string, type = PLAIN_TEXT): void {
  const headers = { 'content-type': type, 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' }
  response.writeHead(status, headers).end(body)
}

export function isSameSecret(given: string, secret: string): boolean {
  return timingSafeEqual(hash('sha256', given, 'buffer'), hash('sha256', secret, 'buffer'))
}

/** Listens at once, so that a port in use is reported before any slow work. It answers 503 until it is given routes. */
export async function startServer({ HOST, PORT }: Config, log: Logger): Promise<Server> {
  let routes: Route[] = []
  const server = createServer(async (request, response) => {
    try {
      if (routes.length === 0) return reply(response, 503, 'Starting\n')
      for (const route of routes) if (await route(request, response)) return
      reply(response, 404, 'Not found\n')
    } catch (err) {
      log.error({ err }, 'A request failed.')
      if (response.headersSent) response.destroy()
      else reply(response, 500, 'Internal error\n')
    }
  })
  await once(server.listen(PORT, HOST), 'listening').catch((error) => {
    throw new InputError(`Cannot listen on ${HOST}, port ${PORT}: ${messageOf(error)}`)
  })
  return {
    url: `http://${HOST.includes(':') ? `[${HOST}]` : HOST}:${(server.address() as AddressInfo).port}`,
    use(...given) {
      routes = given
    },
    async close() {
      const timeout = setTimeout(() => server.closeAllConnections(), 2000)
      await new Promise((resolve) => server.close(resolve))
      clearTimeout(timeout)
    },
  }
}
