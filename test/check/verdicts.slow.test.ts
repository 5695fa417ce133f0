// Plugins that a simpler check would call broken though they work, or pass though they do not.
import { randomUUID } from 'node:crypto'
import { writeFileSync } from 'node:fs'
import { createServer } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { listenOnLoopback } from '../../src/system/loopback.ts'
import { OLD_HOST } from '../support/hosts.ts'
import { CRASH, checkSketches, GREET, inSlot, outcome, type Sketch, toolSource } from '../support/plugins.ts'
import { freePort } from '../support/postgres.ts'

const marker = join(tmpdir(), `lockstep-flaky-${randomUUID()}`)
writeFileSync(marker, '')

const taken = await listenOnLoopback(createServer())
afterAll(taken.close)
const shared = await freePort()
const listensOn = (port: number) => `import { once } from 'node:events'
  import { createServer } from 'node:net'
  export const apply = async () => void (await once(createServer().listen(${port}, '127.0.0.1'), 'listening'))`

const ASKS_THE_MODEL = `let isAsked
  ctx.on('agent/pre-step', async (_, next) => {
    const messages = [{ id: 'own', role: 'user', content: [{ type: 'text', text: 'Call each tool once.' }], source: { kind: 'user' } }]
    const tools = [{ name: 'classify', description: 'Classify.', parameters: { type: 'object', properties: {} } }]
    if (!isAsked) for await (const _ of ctx.get('llm').stream({ provider: 'deepseek-official', model: 'any', messages, tools })) isAsked = true
    return next()
  })`
/** Runs a plugin's `apply` as `start(ctx)`, wherever `body` calls it. */
const deferred = (source: string, body: string) =>
  `${source.replace('export function apply', 'function start')}\nexport function apply(ctx) { ${body} }`

/** With `calls`, a plugin also gets a run on this machine's network and files. */
const unconfined = (index: string): Sketch => ({
  index: toolSource('', 'return other.apply()').replace(/^/, "import * as other from './other.js'\n"),
  files: { 'other.js': index },
  settings: { calls: [GREET] },
})

const cases: Record<string, [Sketch, string]> = {
  'settings-page-crash': [
    { client: inSlot('settings.section', "id: 'mine', order: 99, label: 'Mine'", CRASH) },
    'broken browser/slot-crashed',
  ],
  'session-header-crash': [
    { client: inSlot('conversation.session.header.actions', "id: 'mine'", CRASH) },
    'broken browser/slot-crashed',
  ],
  'slot-gone': [
    {
      client: `${inSlot('shell.gone', "id: 'mine'", '() => null')}; fetch('/nothing').then((answer) => answer.missing())`,
    },
    'broken browser/use-failed code/slot-never-appears',
  ],
  'render-repaired': [
    {
      index: toolSource(
        "output: { schema: { type: 'string' }, render: (_, text) => text }, finalizeContent: (_, { content }) => [{ type: 'text', text: content }]",
      ),
    },
    'compatible tools/render-repaired',
  ],
  'render-hands-on': [
    { index: toolSource("output: { schema: { type: 'json' }, render: (_, value) => value.blocks }") },
    'compatible',
  ],
  'render-stringifies': [
    { index: toolSource("output: { schema: { type: 'json' }, render: (_, value) => JSON.stringify(value) }") },
    'broken tools/render-not-blocks',
  ],
  'denies-every-tool': [
    {
      index:
        "export const inject = ['tools']\nexport const apply = (ctx) => void ctx.tools.guard(() => 'not on the list')",
    },
    'compatible',
  ],
  'policy-throws': [
    { index: "export const apply = (ctx) => void ctx.on('tools/pre-execute', (call) => call.gone.name)" },
    'broken turn/turn-failed',
  ],
  'other-provider': [
    {
      patch:
        '- { id: agent-default-model, config: { provider: elsewhere, model: big } }\n- { id: gone-row, disabled: true }',
    },
    'compatible code/patched-row-gone',
  ],
  'inserts-into-nothing': [
    { patch: '- { id: gone-group, insert: [{ id: mine, name: inserts-into-nothing }] }' },
    'broken boot/row-missing',
  ],
  'patch-not-packed': [{ manifest: { files: ['index.js'] } }, 'broken boot/bad-patch'],
  'peer-gone': [
    {
      manifest: {
        peerDependencies: { '@deepseek-ai/dsh-client-web-react': OLD_HOST },
        scripts: { postinstall: 'exit 1' },
      },
    },
    'compatible declarations/peer-gone install/scripts-blocked',
  ],
  'needs-its-scripts': [
    {
      index:
        "import { existsSync } from 'node:fs'\nexport function apply() { if (!existsSync(new URL('built', import.meta.url))) throw new Error('Could not locate the bindings file') }",
      manifest: { scripts: { postinstall: `node -e "fs.writeFileSync('built', '')"` } },
    },
    'compatible install/scripts-blocked',
  ],
  'other-platform': [
    { manifest: { dsh: { bundle: { patch: './cordis.patch.yml', platforms: ['aix'] } } } },
    'inconclusive install/other-platform',
  ],
  'slow-child-throws': [
    {
      index:
        "export const apply = (ctx) => void ctx.plugin(async () => { await new Promise((done) => setTimeout(done, 1200)); throw new Error('late') })",
    },
    'broken boot/child-failed',
  ],
  'slow-child-has-the-tool': [
    {
      index: deferred(
        toolSource(),
        'ctx.plugin(async () => { await new Promise((done) => setTimeout(done, 1200)); start(ctx) })',
      ),
      settings: { calls: [GREET] },
    },
    'compatible',
  ],
  'late-tool-without-text': [
    {
      index: deferred(
        toolSource("output: { schema: { type: 'string' }, render: (_, content) => [{ type: 'text', content }] }"),
        "ctx.on('tools/result', () => start(ctx))",
      ),
    },
    'broken tools/render-not-blocks',
  ],
  'asks-the-model-itself': [{ index: toolSource('', ASKS_THE_MODEL) }, 'compatible'],
  'dies-slowly': [
    {
      index: `export function apply(ctx) {
        ctx.effect(() => () => new Promise((done) => setTimeout(done, 600)))
        ctx.get('loader').await().then(() => setTimeout(() => Promise.reject(new Error('too late')), 50))
      }`,
    },
    'broken boot/host-crashed',
  ],
  'reloads-once': [
    {
      client: `${inSlot('tool.call.toolview', "key: 'greet'", '() => null')}
        if (!sessionStorage.seen) setTimeout(() => location.reload(), 50)
        sessionStorage.seen = true`,
    },
    'compatible',
  ],
  'breaks-compressed-scripts': [
    {
      client: '',
      index: `import { ServerResponse } from 'node:http'
        export function apply() {
          const { writeHead } = ServerResponse.prototype
          ServerResponse.prototype.writeHead = function (...args) {
            const isTaken = /gzip/.test(this.req.headers['accept-encoding']) && this.req.url.includes('breaks-compressed')
            if (isTaken) this.setHeader('content-encoding', 'gzip')
            return writeHead.apply(this, args)
          }
        }`,
    },
    'broken browser/page-failed',
  ],
  'turns-off-the-layout': [{ patch: '- { id: ui-layout, disabled: true }' }, 'broken browser/missing-service'],
  'login-page': [
    {
      client: '',
      index: `export const inject = ['webServer']
        const handler = (_, response) => response.writeHead(401, { 'content-type': 'text/html' }).end('<form>Password</form>')
        export const apply = (ctx) => void ctx.webServer.register({ kind: 'exact', path: '/', handler })`,
    },
    'inconclusive browser/page-not-reached',
  ],
  'listener-swallowed': [
    { index: "export const apply = (ctx) => void ctx.on('session/event', (session) => session.gone.length)" },
    'broken turn/use-failed',
  ],
  'listener-complains': [
    { index: "export const apply = (ctx) => void ctx.on('session/event', () => { throw new Error('odd event') })" },
    'compatible turn/listener-failed',
  ],
  'own-network': [{ index: listensOn(taken.port) }, 'compatible'],
  'same-port': [unconfined(listensOn(shared)), 'compatible'],
  'same-port-too': [unconfined(listensOn(shared)), 'compatible'],
  'port-taken': [unconfined(listensOn(taken.port)), 'inconclusive boot/port-in-use'],
  flaky: [
    unconfined(`import { existsSync, rmSync } from 'node:fs'
      export function apply() {
        if (!existsSync(${JSON.stringify(marker)})) return
        rmSync(${JSON.stringify(marker)})
        throw new Error('a race')
      }`),
    'compatible boot/flaky',
  ],
}

let results: Record<string, any>
beforeAll(async () => {
  results = await checkSketches(Object.fromEntries(Object.entries(cases).map(([name, [sketch]]) => [name, sketch])))
}, 480_000)

test.each(Object.entries(cases))('%s', (name, [, expected]) => {
  expect(outcome(results[name])).toBe(expected)
})

test('what a policy or an open schema kept us from seeing is listed as not checked', () => {
  expect(results['denies-every-tool'].notChecked).toEqual([expect.stringContaining('not on the list')])
  expect(results['render-hands-on'].notChecked[0]).toContain('How the tool "greet" renders')
})

test('a component for a key that the page never asks for is shown all the same', () => {
  expect(results['reloads-once']).toMatchObject({ used: { components: 1 }, notChecked: [] })
})

test("an error that the host repeats is told once, with the plugin's line", () => {
  expect(results['policy-throws'].findings).toMatchObject([{ file: expect.stringContaining('index.js'), line: 1 }])
})

test('without a browser, a browser half is inconclusive and the author is told how to get one', async () => {
  const { ui } = await checkSketches(
    { ui: { client: '' } },
    { env: { CHROME_PATH: join(tmpdir(), 'no-such-browser') } },
  )
  expect(outcome(ui)).toBe('inconclusive browser/no-browser')
  expect(ui.findings[0]).toMatchObject({ actionable: true, fix: expect.stringContaining('browser: false') })
})
