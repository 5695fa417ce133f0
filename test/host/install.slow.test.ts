import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { appendFileSync, globSync, readFileSync, rmSync, statSync, truncateSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, expect, onTestFinished, test, vi } from 'vitest'
import { nodeRange } from '../../src/host/node.ts'
import { admits } from '../../src/plugin/gate.ts'
import { startRegistry } from '../stand-ins/registry.ts'
import { BIN, lockstep } from '../support/command.ts'
import { folder } from '../support/folder.ts'
import { OLD_HOST } from '../support/hosts.ts'
import { outcome, pluginFiles } from '../support/plugins.ts'

const registry = await startRegistry({ upstream: true })
afterAll(registry.close)
const checkArgs = (dsh: string) => ['check', 'test/plugins/config-only', '--dsh', dsh, '--json']
const emptyCache = () => ({ ...registry.env, DSH_LOCKSTEP_CACHE: folder() })

test.each([
  ['a package that is not listed', '0.5.0', () => registry.halfPublish('0.5.0', ['@deepseek-ai/dsh-tools'])],
  ['a tarball that lags', '0.6.0', () => registry.lagTarball('@deepseek-ai/dsh-tools', '0.6.0')],
])('%s makes the result inconclusive, and is named', async (_, dsh, spoil) => {
  registry.release(dsh, { cordis: '9.0.0', distTag: 'next' })
  spoil()
  const { code, json } = await lockstep(checkArgs(dsh), { env: emptyCache() })
  expect([code, outcome(json.results[0])]).toEqual([3, 'inconclusive install/host-half-published'])
  expect(json.results[0].findings[0].message).toContain(`@deepseek-ai/dsh-tools@${dsh}`)
})

test('a registry that is down makes the result inconclusive', async () => {
  registry.fail(503)
  onTestFinished(() => registry.fail())
  const { code, json } = await lockstep(checkArgs(OLD_HOST), { env: emptyCache() })
  expect([code, outcome(json.results[0])]).toEqual([3, 'inconclusive install/registry-error'])
})

test('a killed install is not trusted, two checks share the empty cache, a damaged cache mends itself, and a warm one needs no registry', {
  timeout: 300_000,
}, async () => {
  const env = emptyCache()
  const cached = (pattern: string) => globSync(pattern, { cwd: env.DSH_LOCKSTEP_CACHE })
  const killed = spawn(process.execPath, [BIN, ...checkArgs(OLD_HOST)], {
    env: { ...process.env, ...env, TMPDIR: folder() },
    stdio: 'ignore',
  })
  await vi.waitFor(
    () => expect(cached('staging/*/content/node_modules/*/package.json').length).toBeGreaterThan(20),
    90_000,
  )
  killed.kill('SIGKILL')
  await once(killed, 'exit')
  expect(cached('hosts-2/*/*/node_modules')).toEqual([])

  const both = await Promise.all([lockstep(checkArgs(OLD_HOST), { env }), lockstep(checkArgs(OLD_HOST), { env })])
  expect(both.map(({ json }) => outcome(json.results[0]))).toEqual(['compatible', 'compatible'])

  // The next install links to the store, and must not move the change time of a script that a running host watches.
  const scripts = cached('hosts-2/*/*/node_modules/@deepseek-ai/dsh-client-ui-*/lib/client.js')
  expect(new Set(scripts.map((path) => statSync(join(env.DSH_LOCKSTEP_CACHE, path)).nlink))).toEqual(new Set([1]))
  const file = join(env.DSH_LOCKSTEP_CACHE, cached('hosts-2/*/*/node_modules/@deepseek-ai/dsh-tools/lib/index.js')[0]!)
  appendFileSync(file, '\nthrow new Error("patched by a plugin")')
  expect(outcome((await lockstep(checkArgs(OLD_HOST), { env })).json.results[0])).toBe('compatible')
  expect(readFileSync(file, 'utf8')).not.toContain('patched by a plugin')

  const [yaml, pnpm] = ['hosts-2/*/*/node_modules/js-yaml/dist/js-yaml.mjs', 'tools/*/pnpm'].map((pattern) =>
    join(env.DSH_LOCKSTEP_CACHE, cached(pattern)[0]!),
  )
  rmSync(yaml!)
  truncateSync(pnpm!, 1000)
  expect(outcome((await lockstep(checkArgs(OLD_HOST), { env })).json.results[0])).toBe('compatible')

  registry.tag('latest', OLD_HOST)
  const withDependency = folder(pluginFiles('counts', { manifest: { dependencies: { 'is-number': '^7.0.0' } } }))
  let cuts = 0
  registry.intercept((path, response, body) => {
    if (!path.includes('is-number') || cuts++ >= 4) return false
    return (
      response
        .writeHead(200, { 'content-length': body.length })
        .write(body.slice(0, body.length / 2), () => response.destroy()) || true
    )
  })
  const online = await lockstep(['check', withDependency, '--json'], { env })
  expect(outcome(online.json.results[0])).toBe('compatible')
  expect(online.stderr).toContain('"declared" means "latest"')
  registry.fail(503)
  onTestFinished(() => registry.fail())
  expect(outcome((await lockstep(['check', withDependency, '--json'], { env })).json.results[0])).toBe('compatible')
})

test.each([
  ['0.2.1-rc.5', '22.19.0', true],
  ['0.2.2-alpha.2', '22.19.0', false],
  ['0.2.2-rc.5', '24.19.0', true],
  ['0.2.3-alpha.2', '24.19.0', false],
  ['1.0.0', '24.24.0', true],
])('dsh %s runs on Node %s: %s', (host, node, fits) => {
  expect(admits(nodeRange(host), node)).toBe(fits)
})

test('a host that needs a newer Node is inconclusive, and the author can fix it', async () => {
  registry.release('0.7.0', { cordis: '9.0.0', distTag: 'next' })
  const runnersNode = "Object.defineProperty(process.versions,'node',{value:'24.19.0'})"
  const env = { ...emptyCache(), NODE_OPTIONS: `--import=data:text/javascript,${runnersNode}`, PATH: '' }
  const [result] = (await lockstep(checkArgs('0.7.0'), { env })).json.results
  expect(outcome(result)).toBe('inconclusive install/node-too-old')
  expect(result.findings[0]).toMatchObject({ actionable: true, message: expect.stringContaining('^24.22.3') })
})
