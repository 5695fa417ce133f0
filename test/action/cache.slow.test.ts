// The real @actions/cache, in the bundle, against a loopback copy of the service's protocol.

import { rmSync } from 'node:fs'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { resolve } from 'node:path'
import { buffer } from 'node:stream/consumers'
import { expect, it, onTestFinished } from 'vitest'
import { runAction } from '../stand-ins/runner.ts'
import { builtAction } from '../support/command.ts'
import { folder } from '../support/folder.ts'

async function cacheService() {
  const archives = new Map<string, Buffer>()
  const server = createServer(async (request, response) => {
    const body = await buffer(request)
    const name = decodeURIComponent(request.url!.split('/').at(-1)!)
    if (request.method === 'PUT') {
      archives.set(name, body)
      return response.writeHead(201).end()
    }
    if (request.method !== 'POST')
      return response.setHeader('content-length', archives.get(name)!.length).end(archives.get(name))
    const { key } = JSON.parse(body.toString())
    const blob = `${url}account/container/${encodeURIComponent(key)}`
    const answers: Record<string, object> = {
      CreateCacheEntry: { ok: true, signed_upload_url: blob },
      FinalizeCacheEntryUpload: { ok: true, entry_id: '1' },
      GetCacheEntryDownloadURL: { ok: archives.has(key), signed_download_url: blob, matched_key: key },
    }
    response.setHeader('content-type', 'application/json').end(JSON.stringify(answers[name]))
  })
  await new Promise<void>((listening) => server.listen(0, '127.0.0.1', listening))
  onTestFinished(() => void server.close())
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`
  return { ACTIONS_RESULTS_URL: url, ACTIONS_CACHE_SERVICE_V2: 'true', ACTIONS_RUNTIME_TOKEN: 'dummy' }
}

it('carries the host to the next machine', { timeout: 300_000 }, async () => {
  const cache = folder()
  const env = { ...(await cacheService()), DSH_LOCKSTEP_CACHE: cache }
  const inputs = { plugin: resolve('test/plugins/tool-ok'), dsh: '0.1.0-rc.8' }
  const first = await runAction({ action: builtAction(), env, inputs })
  expect(first.log).toContain('Installing dsh')
  rmSync(cache, { recursive: true })
  const second = await runAction({ action: builtAction(), env, inputs })
  expect(second.log, first.log).not.toContain('Installing dsh')
  expect(second.outputs.verdict, second.log).toBe('compatible')
})
