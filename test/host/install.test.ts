import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { appendFileSync, globSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, expect, onTestFinished, test, vi } from 'vitest'
import { nodeRange } from '../../src/host/eras.ts'
import { layOut } from '../../src/host/layout.ts'
import { admits } from '../../src/plugin/gate.ts'
import { resolveGraph } from '../../src/registry/graph.ts'
import { openRegistry } from '../../src/registry/registry.ts'
import { startRegistry } from '../stand-ins/registry.ts'
import { BIN, lockstep } from '../support/command.ts'
import { folder } from '../support/folder.ts'
import { HOST, outcome } from '../support/plugins.ts'

const registry = await startRegistry({ upstream: true })
afterAll(registry.close)
const checkArgs = (dsh: string) => ['check', 'test/plugins/config-only', '--dsh', dsh, '--json']
const emptyCache = () => ({ ...registry.env, DSH_LOCKSTEP_CACHE: folder() })

test("the host's own packages are laid out as released, and third parties as npm would", async () => {
  const made = await startRegistry()
  onTestFinished(made.close)
  for (const version of ['1.0.0', '1.5.0', '2.0.0']) made.publish({ name: 'third', version })
  made.publish({ name: 'elsewhere', version: '1.0.0', os: ['aix'] })
  for (const version of ['0.1.0-rc.1', '0.1.0-rc.2']) {
    const tools = { dependencies: { third: '^2.0.0' }, optionalDependencies: { elsewhere: '*', unpublished: '*' } }
    made.publish({ name: '@deepseek-ai/dsh-tools', version, ...tools })
    made.publish({
      name: '@deepseek-ai/dsh',
      version,
      dependencies: { '@deepseek-ai/dsh-tools': `^${version}`, third: '^1.0.0' },
    })
  }
  const graph = await resolveGraph(openRegistry(made.config), '0.1.0-rc.1', {
    follows: () => true,
    fits: ({ os }) => !os,
  })
  expect(graph.missing).toEqual([])
  expect([...layOut(graph.root!, graph)].map(([path, { version }]) => `${path} ${version}`)).toEqual([
    'node_modules/@deepseek-ai/dsh 0.1.0-rc.1',
    'node_modules/@deepseek-ai/dsh-tools 0.1.0-rc.1',
    'node_modules/third 1.5.0',
    'node_modules/@deepseek-ai/dsh-tools/node_modules/third 2.0.0',
  ])
})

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
  const { code, json } = await lockstep(checkArgs(HOST), { env: emptyCache() })
  expect([code, outcome(json.results[0])]).toEqual([3, 'inconclusive install/registry-error'])
})

test('a killed install is not trusted, two checks share the empty cache, and a changed host is installed again', {
  timeout: 300_000,
}, async () => {
  const env = emptyCache()
  const cached = (pattern: string) => globSync(pattern, { cwd: env.DSH_LOCKSTEP_CACHE })
  const killed = spawn(process.execPath, [BIN, ...checkArgs(HOST)], {
    env: { ...process.env, ...env, TMPDIR: folder() },
    stdio: 'ignore',
  })
  await vi.waitFor(() => expect(cached('staging/*/*/package.json').length).toBeGreaterThan(20), 90_000)
  killed.kill('SIGKILL')
  await once(killed, 'exit')
  expect(cached('hosts-1/*/*')).toEqual([])

  const both = await Promise.all([lockstep(checkArgs(HOST), { env }), lockstep(checkArgs(HOST), { env })])
  expect(both.map(({ json }) => outcome(json.results[0]))).toEqual(['compatible', 'compatible'])

  const file = join(env.DSH_LOCKSTEP_CACHE, cached('hosts-1/*/*/node_modules/@deepseek-ai/dsh-tools/lib/index.js')[0]!)
  appendFileSync(file, '\nthrow new Error("patched by a plugin")')
  expect(outcome((await lockstep(checkArgs(HOST), { env })).json.results[0])).toBe('compatible')
  expect(readFileSync(file, 'utf8')).not.toContain('patched by a plugin')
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
