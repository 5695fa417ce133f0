import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { type Repair, repairEdits } from '../../src/repair/edits.ts'
import { BEFORE, inApply, inFactory, KIT, pluginOf, read, WIDGETS } from '../changes/made-up-hosts.ts'

const RENAMED = { symbol: 'dsh-kit#makeThing', successor: 'dsh-kit#buildThing' }
const MOVED = { symbol: 'dsh-kit#travel', successor: 'dsh-extras#travel' }
const MODULE = { symbol: '@deepseek-ai/dsh-attic', successor: '@deepseek-ai/dsh-loft' }
const PAGE_MODULE = { symbol: '@deepseek-ai/dsh-shed', successor: '@deepseek-ai/dsh-barn' }
const ICON = { symbol: 'dsh-widgets#GlyphSun12', successor: 'dsh-widgets#GlyphSunPlain' }
const EVENT = { symbol: 'chat/opened', successor: 'chat/began' }
const SLOT = { symbol: 'desk.drawer', successor: 'desk.tray' }
const MEMBER = { symbol: 'notes.wipe', successor: 'notes.erase' }

async function edit(sources: Record<string, string>, ...repairs: Repair[]) {
  const plugin = pluginOf(sources)
  const { changes, repaired } = await repairEdits(plugin.files, plugin, repairs)
  return { repaired, files: { ...sources, ...Object.fromEntries(changes.map(({ path, after }) => [path, after])) } }
}

/** The edited file, which must have no finding on either host, and which a second repair must leave alone. */
async function repaired(path: string, text: string, repair: Repair) {
  expect((await read({ [path]: text })).symbols).toEqual([repair.symbol])
  const { files } = await edit({ [path]: text }, repair)
  expect(await read(files)).toMatchObject({ symbols: [], notRead: [] })
  expect((await read(files, {}, BEFORE)).symbols).toEqual([])
  expect(await edit(files, repair)).toEqual({ repaired: [], files })
  return files[path]!
}

describe('each kind of repair', () => {
  test.each([
    [
      'a renamed export',
      ['index.js', RENAMED],
      `import { makeThing as make, stay } from '${KIT}'\n\nmake()\n`,
      `import { stay } from '${KIT}'\nimport * as dshKit from '${KIT}'\n\nconst make = dshKit.buildThing ?? dshKit.makeThing\n\nmake()\n`,
    ],
    [
      'a renamed export in TypeScript, whose compiler knows one host',
      ['src/index.ts', RENAMED],
      `import { makeThing } from "${KIT}";\nmakeThing();\n`,
      `import * as dshKit from "${KIT}";\n\nconst makeThing = Reflect.get(dshKit, "buildThing") ?? Reflect.get(dshKit, "makeThing");\nmakeThing();\n`,
    ],
    [
      'a renamed export that is exported again',
      ['index.js', RENAMED],
      `export { makeThing } from '${KIT}'\n`,
      `import * as dshKit from '${KIT}'\n\nexport const makeThing = dshKit.buildThing ?? dshKit.makeThing\n`,
    ],
    [
      'a renamed export that is destructured',
      ['index.js', RENAMED],
      `const { makeThing } = require('${KIT}')\n`,
      `const { buildThing, makeThing = buildThing } = require('${KIT}')\n`,
    ],
    [
      'a renamed export in JSX',
      ['src/client.jsx', ICON],
      `import * as ui from '${WIDGETS}'\nconst A = () => <ui.GlyphSun12>a</ui.GlyphSun12>\n`,
      `import * as ui from '${WIDGETS}'\n\nconst GlyphSun12 = ui.GlyphSunPlain ?? ui.GlyphSun12\nconst A = () => <GlyphSun12>a</GlyphSun12>\n`,
    ],
    [
      'a moved export',
      ['index.js', MOVED],
      `import { travel } from '${KIT}'\n`,
      `import * as dshKit from '${KIT}'\n\nconst dshExtras = await import('@deepseek-ai/dsh-extras').catch(() => ({}))\nconst travel = dshExtras.travel ?? dshKit.travel\n`,
    ],
    [
      'a moved export that is destructured',
      ['index.js', MOVED],
      `const { travel } = require('${KIT}')`,
      `const { travel = (() => { try { return require('@deepseek-ai/dsh-extras') } catch { return {} } })().travel } = require('${KIT}')`,
    ],
    [
      'a moved module',
      ['index.js', MODULE],
      "import { store as keep, fetchBox } from '@deepseek-ai/dsh-attic'\n",
      "const { store: keep, fetchBox } = await import('@deepseek-ai/dsh-loft').catch(() => import('@deepseek-ai/dsh-attic'))\n",
    ],
    [
      'a moved module of the page',
      ['client.js', PAGE_MODULE],
      inFactory('var m=require("@deepseek-ai/dsh-shed");m.useHay()'),
      inFactory(
        'var m=(() => { try { return require("@deepseek-ai/dsh-barn") } catch { return require("@deepseek-ai/dsh-shed") } })();m.useHay()',
      ),
    ],
    [
      'an event',
      ['index.js', EVENT],
      inApply('  // It\'s early.\n  ctx.on("chat/opened", () => {\n    go()\n  })'),
      inApply(
        '  // It\'s early.\n  for (const eventName of ["chat/began", "chat/opened"]) ctx.on(eventName, () => {\n    go()\n  })',
      ),
    ],
    [
      'an event in TypeScript',
      ['src/index.ts', EVENT],
      inApply("ctx.on('chat/opened', go)"),
      inApply("for (const eventName of ['chat/began', 'chat/opened'] as 'chat/began'[]) ctx.on(eventName, go)"),
    ],
    [
      'an event whose listener is taken off later',
      ['index.js', EVENT],
      inApply("const off = ctx.on('chat/opened', go)"),
      inApply(
        "const off = ['chat/began', 'chat/opened'].map((eventName) => ctx.on(eventName, go)).reduce((first, second) => () => (first?.(), second?.()))",
      ),
    ],
    [
      'an event in a minified sequence',
      ['index.js', EVENT],
      inApply('go();on&&ctx.on("chat/opened",go),go()'),
      inApply('go();on&&["chat/began", "chat/opened"].map((eventName) => ctx.on(eventName,go)),go()'),
    ],
    [
      'a slot inside an effect, in TypeScript',
      ['src/client.ts', SLOT],
      inApply(
        "ctx.effect(() => ctx.slots.inject('desk.drawer', () => ctx.slots.register({ name: 'desk.drawer' }, A)))",
      ),
      inApply(
        "ctx.effect(() => (['desk.tray', 'desk.drawer'] as 'desk.tray'[]).map((slotName) => ctx.slots.inject(slotName, () => ctx.slots.register({ name: slotName }, A))).reduce((first, second) => () => (first?.(), second?.())))",
      ),
    ],
    [
      'a member of a service that may be absent',
      ['index.js', MEMBER],
      inApply("ctx.get('notes')?.wipe()"),
      inApply("ctx.get('notes')?.['erase' in ctx.get('notes') ? 'erase' : 'wipe']()"),
    ],
    [
      'a member that is destructured',
      ['index.js', MEMBER],
      inApply('const { wipe } = ctx.notes; wipe()'),
      inApply('const { erase, wipe = erase } = ctx.notes; wipe()'),
    ],
    [
      'a slot',
      ['client.js', SLOT],
      inApply("ctx.slots.inject('desk.drawer', () => ctx.slots.register({ name: 'desk.drawer' }, A))"),
      inApply(
        "for (const slotName of ['desk.tray', 'desk.drawer']) ctx.slots.inject(slotName, () => ctx.slots.register({ name: slotName }, A))",
      ),
    ],
    [
      'a member',
      ['index.js', MEMBER],
      inApply('ctx.notes.wipe(); mine.wipe()'),
      inApply("ctx.notes['erase' in ctx.notes ? 'erase' : 'wipe'](); mine.wipe()"),
    ],
    [
      'a member in TypeScript, after a line with no semicolon',
      ['src/index.ts', MEMBER],
      inApply('go()\nctx.notes.wipe()'),
      inApply("go()\n;(ctx.notes as any)['erase' in ctx.notes ? 'erase' : 'wipe']()"),
    ],
  ] as const)('%s', async (_, [path, repair], before, after) =>
    expect(await repaired(path, before, repair)).toBe(after),
  )
})

test.each([
  ['const a = @', 'const a = @'],
  ['go(@, 1)', 'go(@, 1)'],
  ['a = [@, { b: @ }, () => @, on ? @ : b]', 'a = [@, { b: @ }, () => @, on ? @ : b]'],
  ['(0, @)()', '(0, @)()'],
  ['a = @()', 'a = (@)()'],
  ['a = new @()', 'a = new (@)()'],
  ['a = on && @', 'a = on && (@)'],
  ['a = @.name', 'a = (@).name'],
  ['go()\n@()', 'go()\n;(@)()'],
  ['// Makes it {\n@()', '// Makes it {\n;(@)()'],
])('parentheses are written only where they are needed: %j', async (before, after) => {
  const head = `const kit = require('${KIT}');go()\n`
  expect(await repaired('index.js', head + before.replaceAll('@', 'kit.makeThing'), RENAMED)).toBe(
    head + after.replaceAll('@', 'kit.buildThing ?? kit.makeThing'),
  )
})

test.each([
  ['index.js', `import { wander } from '${KIT}'`],
  ['src/index.ts', `import { wander } from '${KIT}'\nwander()`],
  ['index.js', `const { wander } = require('${KIT}')`],
])('an export that moved to a module which the old host lacks is no finding there: %s, %j', async (path, text) =>
  expect(await repaired(path, text, { symbol: 'dsh-kit#wander', successor: 'dsh-roads#wander' })).toContain(
    'dsh-roads',
  ),
)

test('a new constant comes before the code that uses it, whatever is exported below', async () => {
  const text = await repaired(
    'index.js',
    `import { makeThing } from '${KIT}'\nmakeThing()\nexport { a } from 'a'\n`,
    RENAMED,
  )
  expect(text).toMatch(/const makeThing = .*\nmakeThing\(\)\nexport/)
})

test("a new name does not take one of the plugin's", async () => {
  const text = await repaired('index.js', `import { makeThing } from '${KIT}'\nconst dshKit = 1\n`, RENAMED)
  expect(text).toContain('const makeThing = dshKit2.buildThing ?? dshKit2.makeThing')
})

test('a line that has its fallback is left alone, and another in the same file is repaired', async () => {
  const mended = `const kit = require('${KIT}')\nif (kit.buildThing) kit.buildThing()\nelse kit.makeThing()\n`
  expect(await repaired('index.js', `${mended}go(kit.makeThing)`, RENAMED)).toBe(
    `${mended}go(kit.buildThing ?? kit.makeThing)`,
  )
})

test('the source and its committed build are both edited, for several symbols at once', async () => {
  const sources = {
    'src/index.ts': `import { makeThing, travel } from '${KIT}'\n${inApply("ctx.on('chat/opened', () => makeThing(travel))")}`,
    'lib/index.js': `import{makeThing as m,travel as t}from"${KIT}";function a(c){c.on(\`chat/opened\`,()=>m(t))}export{a as apply};`,
  }
  const { files, repaired } = await edit(sources, RENAMED, MOVED, EVENT)
  expect(repaired).toEqual([RENAMED.symbol, MOVED.symbol, EVENT.symbol])
  for (const [path, text] of Object.entries(files))
    expect(await read({ [path]: text })).toMatchObject({ symbols: [], notRead: [] })
})

describe('nothing is edited', () => {
  test.each([
    [
      'when one line of two has no edit',
      inApply("ctx.on('chat/opened', a)\nconst off = ctx.on('chat/opened', await b)"),
      EVENT,
    ],
    ['when a pattern declares nothing', inApply('let wipe; ({ wipe } = ctx.notes)'), MEMBER],
    ['when the holder would be computed twice', inApply('const get = () => ctx.notes\nget().wipe()'), MEMBER],
    ['when the module may be absent', `const kit = tryRequire('${KIT}')\nkit?.makeThing()`, RENAMED],
    ['when a part of the plugin could not be read', `import './bad.js'\n${inApply('ctx.notes.wipe()')}`, MEMBER],
    ['for a service', inApply('ctx.ledger.credit()'), { symbol: 'ledger', successor: 'accounts' }],
    ['for a successor that is no name', inApply('ctx.notes.wipe()'), { ...MEMBER, successor: "notes.a'+go()+'" }],
    [
      "for a module that is not the host's",
      "import { store } from '@deepseek-ai/dsh-attic'",
      { ...MODULE, successor: 'other' },
    ],
  ])('%s', async (_, text, repair) => {
    const files = { 'index.js': text, 'bad.js': 'const = 1' }
    expect(await edit(files, repair)).toEqual({ repaired: [], files })
  })
})

test('in any style, a repair changes only its own lines, keeps the style, and runs on both hosts', async () => {
  const USES: [Repair, string][] = [
    [RENAMED, 'kit.makeThing()'],
    [RENAMED, 'seen.push([kit.makeThing].length)'],
    [MOVED, 'kit.travel()'],
    [MODULE, "require('@deepseek-ai/dsh-attic').store()"],
    [EVENT, "ctx.on('chat/opened', () => seen.push('heard'))"],
    [EVENT, "ctx.on('chat/opened', () => seen.push('heard')), seen.push('after')"],
    [EVENT, "seen.push(ctx.on('chat/opened', () => seen.push('heard'))() && 'off')"],
    [MEMBER, 'ctx.notes.wipe()'],
    [MEMBER, 'ctx.notes?.wipe()'],
    [MEMBER, '{ const { wipe } = ctx.notes; wipe() }'],
  ]
  const OTHERS = ['', '// kit.makeThing(), «chat/opened» 😀', "seen.push('notes.wipe')", 'mine.wipe()', '/* ; */']
  const style = fc.record({
    bom: fc.constantFrom('', '\uFEFF'),
    newline: fc.constantFrom('\n', '\r\n'),
    quote: fc.constantFrom("'", '"'),
    indent: fc.constantFrom('  ', '    ', '\t'),
    end: fc.constantFrom('', ';'),
  })
  const lines = fc.array(fc.tuple(fc.constantFrom(...OTHERS), fc.constantFrom(...USES)), { minLength: 1, maxLength: 5 })

  function run(text: string, isOld: boolean) {
    const seen: unknown[] = []
    const does = (what: string) => () => seen.push(what)
    const modules: any = isOld
      ? { kit: { makeThing: does('make'), travel: does('travel') }, attic: { store: does('store') } }
      : { kit: { buildThing: does('make') }, extras: { travel: does('travel') }, loft: { store: does('store') } }
    const require = (name: string) => modules[name.split('-').at(-1)!] ?? expect.unreachable(name)
    const exports: any = {}
    new Function('require', 'exports', 'seen', 'mine', text)(require, exports, seen, { wipe: does('mine') })
    exports.apply({
      on(name: string, listener: () => void) {
        const isKnown = name === (isOld ? EVENT.symbol : EVENT.successor)
        if (isKnown) listener()
        return () => !isKnown || seen.push('taken off')
      },
      notes: { [isOld ? 'wipe' : 'erase']: does('wipe') },
    })
    return seen
  }

  await fc.assert(
    fc.asyncProperty(style, lines, async ({ bom, newline, quote, indent, end }, pairs) => {
      const body = pairs.flatMap(([other, [, use]]) => [other, use].map((line) => indent + line + end))
      const before = [`${bom}const kit = require('${KIT}')${end}`, 'exports.apply = (ctx) => {', ...body, '}', '']
        .join(newline)
        .replaceAll("'", quote)
      const repairs = [...new Set(pairs.map(([, [repair]]) => repair))]
      const { files, repaired } = await edit({ 'index.js': before }, ...repairs)
      const after = files['index.js']!
      expect(repaired).toHaveLength(repairs.length)

      const isUse = (index: number) => index > 2 && index < body.length + 2 && index % 2 === 1
      const kept = (text: string) =>
        text.split(newline).map((line, index) => (isUse(index) ? /^\s*/.exec(line)![0] : line))
      expect(kept(after)).toEqual(kept(before))
      expect(after).not.toContain(quote === '"' ? "'" : '"')
      expect([run(after, true), run(after, false)]).toEqual([run(before, true), run(before, true)])
      expect(await read(files)).toMatchObject({ symbols: [], notRead: [] })
      expect((await read(files, {}, BEFORE)).symbols).toEqual([])
      expect((await edit(files, ...repairs)).files).toEqual(files)
    }),
    { seed: 15, numRuns: 60 },
  )
})

test('an import is repaired with the BOM, the line ends and the comments around it', async () => {
  const before = `\uFEFF// Mine.\r\nimport {\r\n\tmakeThing,\r\n\tstay, // Stays.\r\n} from "${KIT}"; // The kit.\r\n\r\nstay();\r\n`
  expect(await repaired('index.js', before, RENAMED)).toBe(
    `\uFEFF// Mine.\r\nimport {\r\n\tstay, // Stays.\r\n} from "${KIT}"; // The kit.\r\nimport * as dshKit from "${KIT}";\r\n\r\nconst makeThing = dshKit.buildThing ?? dshKit.makeThing;\r\n\r\nstay();\r\n`,
  )
})

test.each([
  ['\n  stay, // Stays.\n  makeThing,\n', '\n  stay, // Stays.\n'],
  ['\n  makeThing,\n  // Stays.\n  stay\n', '\n  // Stays.\n  stay\n'],
  [' stay, makeThing ', ' stay '],
])("taking a name out of an import keeps another name's comment: %j", async (before, after) =>
  expect(await repaired('index.js', `import {${before}} from '${KIT}'\n`, RENAMED)).toContain(`import {${after}} from`),
)
