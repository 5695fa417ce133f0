import { rolldown } from 'rolldown'
import { describe, expect, test } from 'vitest'
import { folder } from '../support/folder.ts'
import { inApply, KIT, read } from './made-up-hosts.ts'

const SOURCE = `import { dropped } from '${KIT}'
import { pin } from './pin.ts'

export function apply(ctx: Context) {
  ctx.on('chat/closed', ({ session }) => dropped(session.events ?? session.readEvents()))
  pin(ctx)
}
`
const PIN = 'export function pin({ notes }: Context) {\n  notes.list()\n  notes.pin()\n}\n'

async function built(options: object) {
  const root = folder({ 'code/main.ts': SOURCE, 'code/pin.ts': PIN })
  await using bundle = await rolldown({ cwd: root, input: { index: 'code/main.ts' }, external: [KIT] })
  const { output } = await bundle.generate({ dir: 'lib', ...options })
  return Object.fromEntries(output.map((one: any) => [`lib/${one.fileName}`, one.code ?? one.source]))
}

describe('the place of a finding', () => {
  test.each(['esm', 'cjs'])('is in a minified %s build that has no source', async (format) =>
    expect((await read(await built({ format, minify: true }))).lines).toEqual([
      'dsh-kit#dropped lib/index.js:1',
      'notes.pin lib/index.js:1',
    ]),
  )

  test.each([true, 'inline'])('is in the source, through a source map (%s)', async (sourcemap) => {
    const files = { ...(await built({ minify: true, sourcemap })), 'code/main.ts': SOURCE, 'code/pin.ts': PIN }
    expect((await read(files)).lines).toContain('notes.pin code/pin.ts:3')
  })

  test('is in the build when the map leads nowhere, or is broken', async () => {
    const files = await built({ minify: true, sourcemap: true })
    for (const map of [files['lib/index.js.map'], '{'])
      expect((await read({ ...files, 'lib/index.js.map': map })).lines).toContain('notes.pin lib/index.js:1')
  })

  test('is in src/ when that is laid out like the build', async () =>
    expect((await read({ ...(await built({})), 'src/index.ts': SOURCE, 'src/pin.ts': PIN })).lines).toEqual([
      'dsh-kit#dropped src/index.ts:1',
      'notes.pin src/pin.ts:3',
    ]))

  test('is the line of the name, in a call over several lines', async () =>
    expect((await read({ 'index.js': inApply('ctx\n  .notes\n  .pin()') })).lines).toEqual(['notes.pin index.js:4']))
})

test('source that the build left out is no finding', async () =>
  expect((await read({ 'lib/index.js': inApply(''), 'src/index.ts': inApply('ctx.notes.pin()') })).symbols).toEqual([]))

test('a file that nothing imports is not read', async () =>
  expect((await read({ 'index.js': inApply(''), 'old.js': inApply('ctx.notes.pin()') })).symbols).toEqual([]))

test('a file whose import is commented out is not read', async () => {
  const files = { 'index.js': `// import './old.js'\n${inApply('')}`, 'old.js': `import { dropped } from '${KIT}'` }
  expect((await read(files)).symbols).toEqual([])
})

test('a large bundle, whose functions are read only when needed, gives the same findings', async () => {
  const padding = 'const unused = "long enough for the body of this function to be put aside until it is needed";'
  const plugin = `const k = require('${KIT}')
function outer(ctx) { ${padding} const { notes } = ctx; return () => { ${padding} inner({ notes }); k.dropped() } }
function inner({ notes }) { ${padding} { const notes = mine; notes.wipe() } notes.pin() }
class A extends B { constructor(c) { ${padding} super(c); this.c = c } go() { ${padding} this.c.vault } }
exports.apply = function (ctx) { ${padding} outer(ctx); new A(ctx) }\n`
  const library = Array.from({ length: 3000 }, (_, index) => `function f${index}(ctx) { ${padding} ctx.ledger }`)
  const lines = ['dsh-kit#dropped index.js:2', 'notes.pin index.js:3', 'vault index.js:4']
  expect(await read({ 'index.js': plugin })).toMatchObject({ lines, notRead: [] })
  expect(await read({ 'index.js': plugin + library.join('\n') })).toMatchObject({ lines, notRead: [] })
})

const PATCH = `# Serves /api/* and more.
- id: old-row
  disabled: true
# - id: new-row
#   name: '@deepseek-ai/dsh-attic'
- insert:
    - id: mine
      name: mine # not name: '@deepseek-ai/dsh-attic'
    - id: new-row
      name: '@deepseek-ai/dsh-attic'
      config:
        key: !!js ctx.vault.key
`

test.each([
  ['plain', (text: string) => text],
  ['with a BOM', (text: string) => `\uFEFF${text}`],
  ['with CRLF', (text: string) => text.replaceAll('\n', '\r\n')],
  ['with tabs', (text: string) => text.replaceAll(': ', ':\t').replace(/^ {2}(?=ctx)/gm, '\t')],
])('code and patch files give the same lines, %s', async (_, saved) => {
  const files = { 'cordis.patch.yml': saved(PATCH), 'index.js': saved(inApply('\n  ctx.notes.pin()')) }
  expect((await read(files)).lines).toEqual([
    '@deepseek-ai/dsh-attic cordis.patch.yml:10',
    'new-row cordis.patch.yml:9',
    'notes.pin index.js:3',
    'old-row cordis.patch.yml:2',
    'vault cordis.patch.yml:12',
  ])
})

test('each row of a patch on one line is read', async () => {
  const patch = "- insert: [{ id: a, name: '@deepseek-ai/dsh-attic' }, { id: b, name: '@deepseek-ai/dsh-kit' }]\n"
  expect((await read({ 'cordis.patch.yml': patch })).symbols).toEqual(['@deepseek-ai/dsh-attic'])
})

test('a subpath is read only when a row mounts it', async () => {
  const exports = { '.': './index.js', './extra': './extra.js' }
  const symbolsWith = async (row: string) => {
    const patch = `- insert:\n    - { id: a, name: mine }\n${row}    - { id: b, name: mine/extra }\n`
    const files = { 'index.js': inApply(''), 'extra.js': inApply('ctx.notes.pin()'), 'cordis.patch.yml': patch }
    return (await read(files, { exports })).symbols
  }
  expect([await symbolsWith(''), await symbolsWith('#')]).toEqual([['notes.pin'], []])
})

describe('a file that cannot be read is named, and the rest is still read', () => {
  test.each([
    ['a syntax error', 'export const = 1', /Unexpected token/],
    ['past the size limit', ' '.repeat(32 * 2 ** 20 + 1), /larger than 32 MB/],
    ['nested deeper than the stack', `${'['.repeat(50_000)}${']'.repeat(50_000)}`, /stack/],
  ])('%s', async (_, text, why) => {
    const { symbols, notRead } = await read({
      'index.js': `import './a.js'\n${inApply('ctx.notes.pin()')}`,
      'a.js': text,
    })
    expect(symbols).toEqual(['notes.pin'])
    expect(notRead).toEqual([expect.stringMatching(/^a\.js, which could not be read/)])
    expect(notRead[0]).toMatch(why)
  })

  test('an entry that is neither built nor has a source', async () =>
    expect((await read({}, { exports: undefined, main: 'lib/index.js' })).notRead).toEqual([
      expect.stringContaining('lib/index.js'),
    ]))

  test('a browser half that is neither built nor has a source', async () => {
    const exports = { '.': './index.js', './client': './lib/client.js' }
    expect((await read({ 'index.js': inApply('') }, { exports })).notRead).toEqual([
      expect.stringContaining('lib/client.js'),
    ])
  })
})

test.each([
  ['a long chain of calls', `ctx.notes.pin()${'.next()'.repeat(10_000)}`],
  ['many nested blocks', `${'if (a) {'.repeat(300)} ctx.notes.pin() ${'}'.repeat(300)}`],
  [
    'recursion',
    'const go = (a) => go({ a }) ?? go(a.next()); go(ctx.notes); let b = c, c = b; b(ctx); ctx.notes.pin()',
  ],
  ['a class that extends itself', 'class A extends A {}\nnew A(ctx).go(ctx); ctx.notes.pin()'],
  ['a list that holds its own loop variable', 'for (const a of [a]) ctx.on(a, go); ctx.notes.pin()'],
])('%s is read to the end', async (_, body) => {
  const { symbols, notRead } = await read({ 'index.js': inApply(body) })
  expect([symbols, notRead]).toEqual([['notes.pin'], []])
})
