// A host is about a thousand requests, and pacote's HTTP stack spends several times longer on them than the network
// does. This is the plain client for that one job, on the same settings.
import { readFileSync } from 'node:fs'
import http from 'node:http'
import https from 'node:https'
import { setTimeout } from 'node:timers/promises'
import { promisify } from 'node:util'
import { gunzip } from 'node:zlib'
import getAuth from 'npm-registry-fetch/lib/auth.js'
import npmDefaults from 'npm-registry-fetch/lib/default-opts.js'
import { messageOf, RegistryError } from '../system/errors.ts'
import type { NpmConfig } from './npm-config.ts'

const SOCKETS = 8
const IDLE_LIMIT_MS = 60_000
const MAX_BYTES = 2 ** 29
const MAX_REDIRECTS = 5
const RETRY_AFTER_MS = [200, 1000]
const ACCEPT = 'application/vnd.npm.install-v1+json; q=1.0, application/json; q=0.8, */*'

/** The body, or undefined for a 404. Throws RegistryError. */
export type BulkFetch = (url: string, method?: 'GET' | 'HEAD') => Promise<Buffer | undefined>

export function bulkFetcher(config: NpmConfig): BulkFetch {
  const proxy = config['https-proxy'] ?? config.proxy
  const options = {
    keepAlive: true,
    maxSockets: SOCKETS,
    ca: config.cafile ? readFileSync(config.cafile, 'utf8') : config.ca,
    rejectUnauthorized: config['strict-ssl'] !== 'false',
    proxyEnv: proxy ? { HTTP_PROXY: proxy, HTTPS_PROXY: proxy, NO_PROXY: config.noproxy } : process.env,
  }
  const agents = { http: new http.Agent(options), https: new https.Agent(options) }

  async function follow(url: string, method: string, redirects = 0): Promise<Buffer | undefined> {
    const { token, auth } = getAuth(url, config)
    const authorization = token ? `Bearer ${token}` : auth && `Basic ${auth}`
    const headers = { accept: ACCEPT, 'accept-encoding': 'gzip', ...(authorization && { authorization }) }
    const [client, agent] = url.startsWith('https:') ? [https, agents.https] : [http, agents.http]
    const [response, body] = await send(client.request(url, { method, headers, agent, timeout: IDLE_LIMIT_MS }))
    const {
      statusCode: status = 0,
      headers: { location, 'content-encoding': encoding },
    } = response
    if (status === 404) return undefined
    if (location && redirects < MAX_REDIRECTS) return follow(new URL(location, url).href, method, redirects + 1)
    // A mirror that refuses HEAD says nothing against the file.
    if (status !== 200 && !(status === 405 && method === 'HEAD')) throw new Error(`HTTP ${status}`)
    if (encoding !== 'gzip' || method === 'HEAD') return body
    return promisify(gunzip)(body, { chunkSize: 2 ** 18, maxOutputLength: MAX_BYTES })
  }

  return async (given, method = 'GET') => {
    // Like npm, keep to the mirror when it lists the public registry's addresses.
    const url = given.startsWith(npmDefaults.registry)
      ? config.registry + given.slice(npmDefaults.registry.length)
      : given
    for (let attempt = 0; ; attempt++) {
      try {
        return await follow(url, method)
      } catch (error) {
        const wait = RETRY_AFTER_MS[attempt]
        if (!wait)
          throw new RegistryError(`The registry did not answer for ${URL.parse(url)?.pathname}: ${messageOf(error)}`)
        await setTimeout(wait)
      }
    }
  }
}

function send(request: http.ClientRequest): Promise<[http.IncomingMessage, Buffer]> {
  return new Promise((resolve, reject) => {
    request.on('timeout', () => request.destroy(new Error('timed out')))
    request.on('error', reject)
    request.on('response', (response) => {
      const chunks: Buffer[] = []
      let size = 0
      response.on('data', (chunk: Buffer) => {
        size += chunk.length
        if (size > MAX_BYTES) request.destroy(new Error('the answer is too large'))
        else chunks.push(chunk)
      })
      response.on('error', reject)
      response.on('end', () => resolve([response, Buffer.concat(chunks)]))
    })
    request.end()
  })
}
