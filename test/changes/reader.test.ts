// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the strings are plugins' code
import { describe, expect, test } from 'vitest'
import { inApply, inFactory, KIT, read, WIDGETS } from './made-up-hosts.ts'

async function symbolsIn(files: Record<string, string>) {
  const { symbols, notRead } = await read(files)
  expect(notRead).toEqual([])
  return symbols
}
const cases = <Value>(table: Record<string, Value>) => Object.entries(table)

describe('a plugin is found', () => {
  test.each(
    cases({
      'as an arrow': 'export const apply = (c) => c.notes.pin()',
      'under another name': 'function start(c) { c.notes.pin() }\nexport { start as apply }',
      'as a default function': 'export default function (c) { c.notes.pin() }',
      'as a default object': 'export default { name: "a", apply(c) { c.notes.pin() } }',
      'as an object with a shorthand': 'const apply = (c) => c.notes.pin()\nexport default { apply }',
      'as a class': 'export default class A { constructor(c) { c.notes.pin() } }',
      'as a service that hands its context to super()':
        'export default class A extends Service { constructor(c) { super(c, "a") } go() { this.ctx.notes.pin() } }',
      'as a service with no constructor': 'export default class A extends Service { go() { this.ctx.notes.pin() } }',
      'as a class exported by name': 'class A { constructor(c) { c.notes.pin() } }\nexport { A as default }',
      'in exports.apply': 'exports.apply = function (c) { c.notes.pin() }',
      'in module.exports.apply': 'module.exports.apply = (c) => c.notes.pin()',
      'in an object given to module.exports': 'function apply(c) { c.notes.pin() }\nmodule.exports = { apply }',
      'as a function given to module.exports': 'module.exports = function (c) { c.notes.pin() }',
      'as a class given to module.exports': 'module.exports = class { constructor(c) { c.notes.pin() } }',
      "in tsc's exports.default": 'function start(c) { c.notes.pin() }\nexports.default = start',
      "in esbuild's getters": 'var o={};x(o,{apply:()=>r});module.exports=y(o);function r(e){e.notes.pin()}',
      "in webpack's getters": 'n.d(t,{apply:function(){return r}});function r(e){e.notes.pin()}',
      'in a minified module': 'function t(e){let{notes:n}=e;n.pin()}export{t as apply};',
      'with a destructured context': 'export function apply({ notes }) { notes.pin() }',
      'behind a wrapper': 'export const apply = traced((c) => c.notes.pin())',
      'in sloppy CommonJS': 'with (Math) {}\nexports.apply = (c) => c.notes.pin()',
      'after a hashbang': '#!/usr/bin/env node\nexport const apply = (c) => c.notes.pin()',
    }),
  )('%s', async (_, text) => expect(await symbolsIn({ 'index.js': text })).toEqual(['notes.pin']))
})

describe('a service is followed', () => {
  test.each(
    cases({
      'from the context': 'ctx.notes.pin()',
      'from ctx.get': 'ctx.get("notes").pin()',
      'from ctx.root': 'ctx.root.notes.pin()',
      'by a name in a constant': 'const NAME = "notes"; ctx.get(NAME).pin()',
      'through brackets': 'ctx["notes"][`pin`]()',
      'into an injected child': 'ctx.inject(["notes"], (child) => child.notes.pin())',
      'into a child that destructures': 'ctx.inject(["notes"], ({ notes }) => notes.pin())',
      'into a child plugin': 'ctx.plugin({ inject: ["notes"], apply: (c) => c.notes.pin() })',
      'into a child class': 'class A { constructor(c) { c.notes.pin() } }\nctx.plugin(A)',
      'through an alias': 'const a = ctx, b = a.notes; b.pin()',
      'through a later assignment': 'let store; ctx.effect(() => { store = ctx.notes }); later(() => store.pin())',
      'through ??=': 'let store; store ??= ctx.notes; store.pin()',
      'through the value of an assignment': 'let store; (store = ctx.notes).pin()',
      'through destructuring': 'const { notes: { pin: stick } } = ctx; stick()',
      'through an object shorthand': 'const { notes } = ctx; const deps = { notes }; deps.notes.pin()',
      'through an options object': 'const go = ({ store }) => store.pin(); go({ store: ctx.notes })',
      'through a spread': 'const a = { ctx }, b = { ...a, more: 1 }; b.ctx.notes.pin()',
      'through a rest': 'const { a, ...rest } = { a: 1, ctx }; rest.ctx.notes.pin()',
      'through a field of a state object': 'const state = {}; state.store = ctx.notes; state.store.pin()',
      'through a field of a nested object': 'const s = { a: {} }; s.a.store = ctx.notes; s.a.store.pin()',
      'into a helper': 'function go(_, store) { store.pin() }\ngo(1, ctx.notes)',
      'into a helper with a default': 'function go(store = ctx.notes) { store.pin() }\ngo()',
      'into a helper through call': 'function go(store) { store.pin() }\ngo.call(null, ctx.notes)',
      'into a helper through bind': 'function go(store) { store.pin() }\nlater(go.bind(null, ctx.notes))',
      'into a function that is called at once': '(async (c) => { c.notes.pin() })(ctx)',
      'into a callback of its own helper': 'const using = (go) => go(ctx.notes); using((store) => store.pin())',
      'out of a helper': 'const store = () => ctx.notes; store().pin()',
      'out of an async helper': 'async function store() { return ctx.notes }\n(await store()).pin()',
      'out of a helper that takes the name': 'const get = (name) => ctx.get(name); get("notes").pin()',
      'out of a helper that takes the context and the name':
        'function get(c, name) { try { return c.get(name) } catch {} }\nget(ctx, "notes").pin()',
      'out of a helper that reads by the name': 'const get = (name) => ctx[name]; get("notes").pin()',
      "out of an object's method": 'const deps = { store: () => ctx.notes }; deps.store().pin()',
      'out of a function that was passed on': 'function go(store) { store().pin() }\ngo(() => ctx.notes)',
      'out of a function in an options object': 'const go = (o) => o.store().pin(); go({ store: () => ctx.notes })',
      "out of an object's getter": 'const deps = { get store() { return ctx.notes } }; deps.store.pin()',
      "out of a class's getter":
        'class A { constructor(c) { this.c = c } get store() { return this.c.notes } go() { this.store.pin() } }\nnew A(ctx)',
      "out of a class's method":
        'class A { constructor(c) { this.c = c } store() { return this.c.notes } go() { this.store().pin() } }\nnew A(ctx)',
      'through a private field':
        'class A { #s; constructor(c) { this.#s = c.notes } go() { this.#s.pin() } }\nnew A(ctx)',
      'through a field that is read from outside':
        'class A { constructor(c) { this.store = c.notes } }\nconst a = new A(ctx); a.store.pin()',
      'through a destructured this':
        'class A { constructor(c) { this.c = c } go() { const { c } = this; c.notes.pin() } }\nnew A(ctx)',
      "through an object's this": 'const a = { ctx, go() { this.ctx.notes.pin() } }; a.go()',
      'from ctx.reflect': 'ctx.reflect.get("notes").pin()',
      'past an assignment that may not run': 'let s = ctx.notes; if (config.a) { s = mine } s.pin()',
      'into a function that is assigned later': 'let go = null; go = (s) => s.pin(); go(ctx.notes)',
      'into a method of a field':
        'class B { go(s) { s.pin() } }\nclass A { constructor(c) { this.b = new B(); this.b.go(c.notes) } }\nnew A(ctx)',
      'through Object.assign':
        'class A { constructor(o) { Object.assign(this, o) } go() { this.s.pin() } }\nnew A({ s: ctx.notes })',
      'out of a helper that gives its argument back': 'const same = (value) => value; same(ctx.notes).pin()',
      'out of a getter, at a call that is found later':
        'const get = (c, name) => c.get(name); get(ctx, "clock"); const a = ctx, b = a, c = b; get(c, "notes").pin()',
      'into a method': 'class A { go(store) { store.pin() } }\nconst a = new A(); a.go(ctx.notes)',
      'into its own base class, through super()':
        'class B { constructor(s) { s.pin() } }\nclass A extends B { constructor(c) { super(c.notes) } }\nnew A(ctx)',
      'into an inherited constructor': 'class B { constructor(s) { s.pin() } }\nclass A extends B {}\nnew A(ctx.notes)',
      'through a method that is bound': 'const pin = ctx.notes.pin.bind(ctx.notes); pin()',
      'through a conditional': '(config.on ? ctx.notes : undefined).pin()',
      'through a bag that a loop fills':
        'const bag = {}; for (const name of ["notes", "clock"]) bag[name] = ctx.get(name); bag.notes.pin()',
      'through a bag that is made from entries':
        'const bag = Object.fromEntries(["notes", "clock"].map((n) => [n, ctx.get(n)])); bag.notes.pin()',
      'through a Map with written keys': 'const bag = new Map(); bag.set("notes", ctx.notes); bag.get("notes").pin()',
      'through a bag that a helper fills':
        'const bag = {}; fill(bag, ctx); function fill(b, c) { b.notes = c.notes }\nbag.notes.pin()',
      'out of Object.assign': 'const bag = Object.assign({}, { notes: ctx.notes }); bag.notes.pin()',
      'out of a method that takes the name':
        'const make = (c) => ({ get: (n) => c.get(n) }); const bag = make(ctx); bag.get("notes").pin()',
      'out of a class that takes the name':
        'class Bag { constructor(c) { this.c = c } get(n) { return this.c.get(n) } }\nnew Bag(ctx).get("notes").pin()',
      'through a promise of its own':
        'const ready = new Promise((resolve) => ctx.inject(["notes"], (c) => resolve(c.notes))); (await ready).pin()',
      'into each function of a list':
        'const a = (c) => c.notes.pin(), b = () => {}; for (const setup of [a, b]) setup(ctx)',
      'into a method of each object of a list':
        'const a = { install(c) { c.notes.pin() } }; [a].forEach((m) => m.install(ctx))',
      'into a table of handlers': 'const handlers = { a: (c) => c.notes.pin() }; handlers[config.kind](ctx)',
      'past an optional service': 'ctx.get("notes")?.pin()',
    }),
  )('%s', async (_, body) => expect(await symbolsIn({ 'index.js': inApply(body) })).toEqual(['notes.pin']))

  const HELPER = 'function go(c) { c.notes.pin() }\n'
  test.each(
    cases({
      'a named import': ['import { go } from "./a.js"', `export ${HELPER}`],
      'a default import': ['import go from "./a"', `export default ${HELPER}`],
      'a namespace': ['import * as a from "./a.js"; const go = a.go', `${HELPER}export { go }`],
      'a require': ['const go = require("./a.js").go', `${HELPER}exports.go = go`],
      'a destructured require': ['const { go } = require("./a")', `${HELPER}module.exports = { go }`],
      'a required function': ['const go = require("./a")', `${HELPER}module.exports = go`],
      'a dynamic import': ['const { go } = await import("./a.js")', `export ${HELPER}`],
    }),
  )('into another file, by %s', async (_, [head, other]) =>
    expect((await read({ 'index.js': `${head}\n${inApply('go(ctx)')}`, 'a.js': other! })).lines).toEqual([
      'notes.pin a.js:1',
    ]),
  )

  test('out of a helper in another file that takes the name', async () => {
    const files = {
      'index.js': `import { get } from './a.js'\n${inApply('get(ctx, "notes").pin()')}`,
      'a.js': 'export const get = (c, name) => c.get(name)',
    }
    expect(await symbolsIn(files)).toEqual(['notes.pin'])
  })

  test('out of a helper in another file that kept the context', async () => {
    const files = {
      'index.js': `import { keep, store } from './a.js'\n${inApply('keep(ctx); store().pin()')}`,
      'a.js': 'let kept\nexport function keep(c) { kept = c }\nexport function store() { return kept.notes }',
    }
    expect(await symbolsIn(files)).toEqual(['notes.pin'])
  })
})

describe('what the host hands over is followed', () => {
  test.each(
    cases({
      'to a callback': 'ctx.notes.watch((note) => note.colour)',
      'to a named callback': 'function seen({ colour }) {}\nctx.notes.watch(seen)',
      'to a bound method':
        'class A { constructor(c) { c.notes.watch(this.seen.bind(this)) } seen(n) { n.colour } }\nnew A(ctx)',
      'to a listener': 'ctx.on("note/saved", (note) => note.colour)',
      'to a listener with a rest parameter': 'ctx.on("note/saved", (...args) => args[0].colour)',
      'to a wrapped listener':
        'const safe = (go) => (...all) => go(...all); ctx.on("note/saved", safe((note) => note.colour))',
      'through a list of promises': '(await Promise.all(ids.map((id) => ctx.notes.open(id))))[0].colour',
      'through entries': 'for (const [index, note] of ctx.notes.list().entries()) note.colour',
      'through catch': '(await ctx.notes.open("a").catch(() => null))?.colour',
      'through await': 'const note = await ctx.notes.open("a"); note.colour',
      'through then': 'ctx.notes.open("a").then((note) => note.colour)',
      'through Promise.all': 'const [, note] = await Promise.all([other(), ctx.notes.open("a")]); note.colour',
      'through a loop': 'for (const note of ctx.notes.list()) note.colour',
      'through filter and map': 'ctx.notes.list().filter(Boolean).map((note) => note.colour)',
      'through reduce': 'ctx.notes.list().reduce((all, note) => all + note.colour, "")',
      'through find': 'ctx.notes.list().find(Boolean).colour',
      'through an index': 'ctx.notes.list()[0].colour',
      'through a copy of a list': '[...ctx.notes.list()].at(-1).colour',
      'through an array pattern': 'const [first] = ctx.notes.list(); first.colour',
      'through a Map of its own':
        'const seen = new Map(); ctx.on("note/saved", (note) => seen.set(note.title, note)); later(() => seen.get("a").colour)',
      'through a list of its own':
        'const seen = []; ctx.on("note/saved", (note) => seen.push(note)); later(() => seen.map((note) => note.colour))',
    }),
  )('%s', async (_, body) =>
    expect(await symbolsIn({ 'index.js': inApply(body) })).toEqual([expect.stringMatching(/\.colour$/)]),
  )
})

describe('each kind of loss is named', () => {
  test.each([
    ['a service', 'ctx.vault.unlock()', 'vault'],
    ['a service that a child waits for', 'ctx.inject(["vault"], () => {})', 'vault'],
    ['a service in an inject map', 'ctx.plugin({ inject: { vault: true }, apply() {} })', 'vault'],
    ['an event', 'ctx.on("chat/opened", () => {})', 'chat/opened'],
    ['an event in a table of names', 'const ON = { open: "chat/opened" }; ctx.on(ON.open, () => {})', 'chat/opened'],
    ['an event given to a helper', 'const on = (name, go) => ctx.on(name, go); on("chat/opened", go)', 'chat/opened'],
    ['an event on a context that was lost', 'globalThis.kept.on("chat/opened", () => {})', 'chat/opened'],
    ["a member of an event's payload", 'ctx.on("chat/closed", ({ session }) => session.events)', 'Chat.events'],
    ["a field that an event's payload dropped", 'ctx.on("chat/closed", ({ cause }) => cause)', 'chat/closed.cause'],
    ['a field that the host no longer takes', 'ctx.notes.save({ title, urgent: true })', 'SaveOptions.urgent'],
    ['a method that the host now calls', 'ctx.notes.addPrinter({ print() {} })', 'Printer.price'],
    ['a session event type', 'if (config.type === "chat/scrap") go()', 'chat/scrap'],
    ['a session event type, written first', 'if ("chat/scrap" === config.type) go()', 'chat/scrap'],
  ])('%s', async (_, body, symbol) => expect(await symbolsIn({ 'index.js': inApply(body) })).toEqual([symbol]))

  test.each(
    cases({
      'an import': `import { dropped } from '${KIT}'`,
      'a renamed import': `import { stay, dropped as d } from '${KIT}'`,
      'a namespace': `import * as kit from '${KIT}'\nkit.dropped()`,
      'a re-export': `export { dropped } from '${KIT}'`,
      'a dynamic import': `const { dropped } = await import('${KIT}')`,
      'a dynamic import with then': `import('${KIT}').then((kit) => kit.dropped())`,
      'a dynamic import of a constant': `const NAME = '${KIT}'\nconst { dropped } = await import(NAME)`,
      'a dynamic import in backticks': `const { dropped } = await import(\`${KIT}\`)`,
      'a require': `const { dropped } = require('${KIT}')`,
      createRequire: `const load = createRequire(import.meta.url)\nload('${KIT}').dropped()`,
      "esbuild's interop": `var k = __toESM(require('${KIT}'), 1);(0, k.dropped)()`,
      'a minified interop': `var k=u(require("${KIT}"));(0,k.dropped)()`,
    }),
  )('an export, in %s', async (_, text) => expect(await symbolsIn({ 'index.js': text })).toEqual(['dsh-kit#dropped']))

  test('a module, and not each of its exports', async () =>
    expect(await symbolsIn({ 'index.js': "import { store, fetchBox } from '@deepseek-ai/dsh-attic'" })).toEqual([
      '@deepseek-ai/dsh-attic',
    ]))

  test('what lies behind an event that is gone', async () =>
    expect(await symbolsIn({ 'index.js': inApply('ctx.on("note/pinned", go); ctx.vault; ctx.notes.pin()') })).toEqual([
      'note/pinned',
      'notes.pin',
      'vault',
    ]))
})

describe('an event is named', () => {
  test.each(
    cases({
      'in a Set': 'for (const name of new Set(["chat/opened"])) ctx.on(name, go)',
      'by a key, through Object.entries':
        'const H = { "chat/opened": go }; for (const [n, f] of Object.entries(H)) ctx.on(n, f)',
      'by a key, through Object.keys':
        'const H = { "chat/opened": go }; for (const n of Object.keys(H)) ctx.on(n, H[n])',
      'by a value of a table': 'const H = { a: "chat/opened" }; for (const n of Object.values(H)) ctx.on(n, go)',
      'in a list of pairs': 'for (const [n, f] of [["chat/opened", go]]) ctx.on(n, f)',
      'in a list of objects': 'for (const { name, run } of [{ name: "chat/opened", run: go }]) ctx.on(name, run)',
      'in a template': 'const NS = "chat"; ctx.on(`${NS}/opened`, go)',
      'in a sum': 'const NS = "chat"; ctx.on(NS + "/opened", go)',
      'to a bound `on`': 'const on = ctx.on.bind(ctx); on("chat/opened", go)',
      'by a key, in for…in': 'const H = { "chat/opened": go }; for (const name in H) ctx.on(name, H[name])',
      'in a list inside a list': 'const A = ["chat/opened"]; for (const name of [...A]) ctx.on(name, go)',
      'on one side of a conditional': 'ctx.on(config.a ? "chat/opened" : config.event, go)',
    }),
  )('%s', async (_, body) => expect(await symbolsIn({ 'index.js': inApply(body) })).toEqual(['chat/opened']))

  test('in a table, whose listeners each get their own event', async () => {
    const table = '{ "note/pinned": (mine) => mine.colour, "note/saved": go, "chat/closed": ({ cause }) => cause }'
    const body = `for (const [name, run] of Object.entries(${table})) ctx.on(name, run)`
    expect(await symbolsIn({ 'index.js': inApply(body) })).toEqual(['chat/closed.cause', 'note/pinned'])
  })
})

test.each(
  cases({
    'a Set': 'const KINDS = new Set(["chat/scrap"]); ctx.on("note/saved", (e) => KINDS.has(e.type))',
    'a list': 'ctx.on("note/saved", (e) => ["chat/line", "chat/scrap"].includes(e.type))',
    'a constant': 'const SCRAP = "chat/scrap"; ctx.on("note/saved", (e) => e.type === SCRAP)',
  }),
)('a session event type is found in %s', async (_, body) =>
  expect(await symbolsIn({ 'index.js': inApply(body) })).toEqual(['chat/scrap']),
)

describe('an import is followed', () => {
  const helper = 'export const go = (c) => c.notes.pin()'
  const using = (spec: string) => `import { go } from '${spec}'\n${inApply('go(ctx)')}`

  test.each([
    ['paths', '@/deep/go', { 'tsconfig.json': '{ "compilerOptions": { "paths": { "@/*": ["./src/*"] } } }' }],
    [
      'paths from a base, in a file with a BOM, comments and CRLF',
      '~go',
      {
        'tsconfig.build.json':
          '\uFEFF{\r\n\t// ours\r\n"compilerOptions": { "baseUrl": "src", "paths": { "~go": ["none", "deep/go.ts"], }, }\r\n}',
      },
    ],
    ['imports, beside settings that do not parse', '#deep/go', { 'tsconfig.json': '['.repeat(100_000) }],
  ])('through %s', async (_, spec, settings) => {
    const files = { 'src/index.ts': using(spec), 'src/deep/go.ts': helper, ...settings }
    const { lines } = await read(files, { imports: { '#deep/*': { import: './src/deep/*.js' } } })
    expect(lines).toEqual(['notes.pin src/deep/go.ts:1'])
  })

  test('through a namespace of its own', async () => {
    const files = {
      'index.js': `import * as state from './state.js'\n${inApply('state.keep(ctx); state.host.notes.pin()')}`,
      'state.js': 'export let host\nexport function keep(c) { host = c }',
    }
    expect(await symbolsIn(files)).toEqual(['notes.pin'])
  })

  test.each([
    [
      'export *',
      "import { dropped, mine } from './host.js'\ndropped(mine)",
      `export * from '${KIT}'\nexport * from 'x'`,
    ],
    ['export * as', "import { kit } from './host.js'\nkit.dropped()", `export * as kit from '${KIT}'`],
    ['import = require', `import kit = require('${KIT}')\nkit.dropped()`, ''],
  ])('through %s', async (_, index, host) =>
    expect(await symbolsIn({ 'src/index.ts': index, 'src/host.ts': host })).toEqual(['dsh-kit#dropped']),
  )
})

describe("the plugin's own things are not the host's", () => {
  test.each(
    cases({
      'another key of its Map':
        'const bag = new Map(); bag.set("notes", ctx.notes); bag.set("mine", mine); bag.get("mine").pin()',
      'a list of services to try': '["ledger", "accounts"].map((name) => ctx.get(name)).find(Boolean).credit()',
      'an event whose name it joins': 'const NS = "mine"; ctx.on(`${NS}/done`, go)',
      'the events that it sends from a list':
        'const ALL = ["mine/a", "mine/b"]; ALL.forEach((name) => ctx.emit(name)); ctx.on("mine/a", go)',
      'a list with both types of a session event': 'const KINDS = ["chat/scrap", "chat/piece"]',
      'a type that it only logs': 'log("saw", "chat/scrap", 1)',
      'its own session.events': 'const session = { events: [] }; ctx.on("chat/closed", () => session.events.push(1))',
      'a parameter of the same name':
        'const count = (session) => session.events; count(load()); ctx.on("chat/closed", ({ session }) => session.id)',
      'a context that is shadowed': 'items.forEach((ctx) => ctx.notes.pin())',
      "a canvas's context": '{ const ctx = canvas.getContext("2d"); ctx.vault() }',
      'a caught error of the same name': 'try { go() } catch (ctx) { ctx.vault }',
      'its config': 'config.notes.pin(); config.vault',
      'a member that it adds': 'ctx.notes.pin = () => {}',
      'a member that it adds and then calls': 'ctx.notes.pin ??= () => {}; ctx.notes.pin()',
      'a service that it provides': 'ctx.provide("vault", {}); ctx.vault.unlock()',
      'an event that it sends': 'ctx.emit("chat/opened"); ctx.on("chat/opened", go)',
      'an event that it sends, in backticks': 'ctx.emit(`chat/opened`); ctx.on(`chat/opened`, go)',
      'an event and a service that it names in constants':
        'const A = "mine/done", B = "mine"; ctx.emit(A); ctx.on(A, go); ctx.provide(B, {}); ctx.inject([B], go)',
      'a field that it adds to a copy':
        'ctx.notes.watch((note) => { const mine = { ...note, colour: 1 }; mine.colour })',
      'what it maps a list to': 'ctx.notes.list().map((note) => ({ colour: note.title })).map((mine) => mine.colour)',
      'another field of the same object': 'const deps = { a: ctx.notes, b: mine }; deps.b.pin()',
      'another item of Promise.all': 'const [mine] = await Promise.all([load(), ctx.notes.open("a")]); mine.colour',
      'what a helper gives for another argument':
        'const same = (value) => value; same(ctx.notes).list(); same(mine).pin()',
      'what a getter gives for another name':
        'const get = (name) => ctx.get(name); get("notes").list(); get("theirs").pin()',
      'a variable that is given another value': 'let it = ctx.notes; it.list(); it = { pin() {} }; it.pin()',
      'a service that it sets': 'ctx.set("vault", mine); ctx.vault.unlock(); ctx.ledger = mine; ctx.ledger.credit()',
      'a member that it deletes': 'ctx.notes.watch((note) => delete note.colour)',
      'what a helper reads from another object':
        'const pick = (of, key) => of[key]; pick(ctx, "notes"); pick(config, "vault")',
      'what a helper hears on another object':
        'const on = (of, name) => of.on(name, go); on(ctx, "note/saved"); on(bus, "click")',
      "what a helper gives another caller's callback":
        'const use = (it, go) => go(it); use(ctx.notes, (a) => a.list()); use(mine, (b) => b.pin())',
      "another tool's inject option": 'build({ inject: ["./shim.js"] }); style({ inject: { css: true } })',
      'a method named apply': 'class Patch { apply(doc) { doc.vault.unlock() } }\nnew Patch().apply(load())',
      'a local function named apply': '{ const apply = (theme) => theme.vault; apply(load()) }',
      "a proxy's trap": 'new Proxy(go, { apply(target, self, args) { return target.vault } })',
      'a comment': '// ctx.notes.pin(), ctx.on("chat/opened", go)\n/* type === "chat/scrap" */',
      'a text that names a module': 'const say = make(); say("@deepseek-ai/dsh-attic is needed")',
      'a module name given to another function': `const version = make(); version("${KIT}").dropped`,
      'what every object has': 'ctx.notes.toString(); ctx.notes.constructor.name; ctx.notes.list().length',
      'what Cordis gives a context': 'ctx.logger.info("a"); ctx.effect(go); ctx.setTimeout(go, 1)',
      'a printer that has the new method': 'ctx.notes.addPrinter({ print() {}, price() {} })',
      'a printer that inherits': 'class P extends Base { print() {} }\nctx.notes.addPrinter(new P())',
      'a printer that gets the method later': 'const p = { print() {} }; p.price = () => 1; ctx.notes.addPrinter(p)',
    }),
  )('%s', async (_, body) => expect(await symbolsIn({ 'index.js': inApply(body) })).toEqual([]))

  test('a host package that it depends on', async () => {
    const dependencies = { '@deepseek-ai/dsh-attic': '1.0.0' }
    expect((await read({ 'index.js': "import '@deepseek-ai/dsh-attic'" }, { dependencies })).symbols).toEqual([])
  })

  test('an export of a host package that it depends on, which the host has too', async () => {
    const files = { 'index.js': `import { dropped } from '${KIT}'` }
    expect((await read(files, { dependencies: { [KIT]: '1.0.0' } })).symbols).toEqual([])
  })
})

describe('TypeScript', () => {
  test.each(
    cases({
      assertions: 'export function apply(ctx: Context): void { (<any>(ctx as any).notes! satisfies object).pin() }',
      'a this parameter': 'export function apply(this: void, ctx: Context, config: Config) { ctx.notes.pin() }',
      overloads: 'function go(c: A): void\nfunction go(c: any) { c.notes.pin() }\nexport const apply = (c) => go(c)',
      'a parameter property':
        'export default class A { constructor(private readonly c: Context) {} go() { this.c.notes.pin() } }',
      'an abstract class and a decorator':
        'abstract class B { abstract a(): void }\nexport default class A extends B { @Inject() accessor b = 1; override a() { this.ctx.notes.pin() } }',
      'enums, namespaces and declarations':
        'declare module "x" { interface Context { a: A } }\nconst enum E { A }\nnamespace N { export const a = 1 }\nexport const apply = <const T,>(c: T) => c.notes.pin<E>()',
      'a type and a value of one name':
        'export interface Config {}\nexport const Config = 1\ntype go = 1\nconst go = (c) => c.notes.pin()\nexport const apply = (c) => go(c)',
      using: 'export async function apply(c: Context) { await using store = c.notes; store.pin() }',
      'import attributes': 'import a from "./a.json" with { type: "json" }\nexport const apply = (c) => c.notes.pin()',
    }),
  )('with %s', async (_, text) => expect(await symbolsIn({ 'src/index.ts': text })).toEqual(['notes.pin']))

  test.each(
    cases({
      'import type': `import type { dropped } from '${KIT}'`,
      'an inline type': `import { type dropped, stay } from '${KIT}'\nstay()`,
      'an import that is only used as a type': `import { dropped } from '${KIT}'\nlet a: dropped, b: typeof dropped`,
      'an import that is only implemented': `import { dropped } from '${KIT}'\nclass A implements dropped {}`,
      'export type': "export type { Box } from '@deepseek-ai/dsh-attic'",
      'an empty type import': "import type {} from '@deepseek-ai/dsh-attic'",
      'an import in a type': "let a: import('@deepseek-ai/dsh-attic').Box",
      'an augmentation': "declare module '@deepseek-ai/dsh-attic' { interface Box {} }",
    }),
  )('%s is no use', async (_, text) => expect(await symbolsIn({ 'src/index.ts': text })).toEqual([]))

  test('an event named by an enum, or by a constant of another file', async () => {
    const files = {
      'src/index.ts': `import { OPENED } from './names.js'\nenum On { Pin = 'note/pinned' }\n${inApply('ctx.on(OPENED, go); ctx.on(On.Pin, go)')}`,
      'src/names.ts': "export const OPENED = 'chat/opened' as const",
    }
    expect(await symbolsIn(files)).toEqual(['chat/opened', 'note/pinned'])
  })
})

describe('the browser half', () => {
  const SUN = 'dsh-widgets#GlyphSun12'
  const slot = (name: string, component = '() => null') =>
    `ctx.slots.inject('${name}', () => ctx.slots.register({ name: '${name}' }, ${component}))`

  test.each([
    ['JSX', 'src/client.jsx', `import { GlyphSun12 } from '${WIDGETS}'\nexport const A = () => <GlyphSun12 />`],
    ['a JSX member', 'src/client.tsx', `import * as ui from '${WIDGETS}'\nconst A = () => <><ui.GlyphSun12 /></>`],
    [
      'a generic arrow in TSX',
      'src/client.tsx',
      `import { GlyphSun12 } from '${WIDGETS}'\nconst A = <T,>(a: T) => <GlyphSun12 />\nconst B = <T extends object>(b: T) => b`,
    ],
    ['a factory', 'client.js', inFactory(`const { GlyphSun12 } = require('${WIDGETS}')`)],
    [
      'a minified factory',
      'client.js',
      `window.__ModuleLoader__.load({id:"a",factory:e=>{var t=e("${WIDGETS}");return(0,j.jsx)(t.GlyphSun12,{})}})`,
    ],
  ])('an export in %s', async (_, path, text) => expect(await symbolsIn({ [path]: text })).toEqual([SUN]))

  test.each([
    ['a slot', slot('wall.hook'), ['wall.hook']],
    ['a slot that stays', slot('desk.top'), []],
    ["a slot's props", slot('desk.top', '({ tab }) => tab.badge'), ['tab.badge']],
    [
      "a slot's props in a child",
      `const Child = ({ of }) => of.badge\n${slot('desk.top', '(props) => <Child of={props.tab} />')}`,
      ['tab.badge'],
    ],
    [
      "a slot's props spread on a child",
      `const Child = ({ tab }) => tab.badge\n${slot('desk.top', '(props) => <Child {...props} />')}`,
      ['tab.badge'],
    ],
    [
      'a service given to createElement',
      'const A = memo(({ tabs }) => tabs.focus()); h(A, { tabs: ctx.tabs })',
      ['tabs.focus'],
    ],
    [
      'a service given to a class component',
      'class A extends Component { render() { this.props.tabs.focus() } }\nh(A, { tabs: ctx.tabs })',
      ['tabs.focus'],
    ],
    [
      'a service that `inject` adds to the props',
      "ctx.slots.register({ name: 'desk.top', inject: () => ({ tabs: ctx.tabs }) }, ({ tabs }) => tabs.focus())",
      ['tabs.focus'],
    ],
    ['a service in a ref', 'const ref = useRef(ctx.tabs); ref.current.focus()', ['tabs.focus']],
    ['a service in a state', 'const [tabs] = useState(ctx.tabs); tabs.focus()', ['tabs.focus']],
    ['a class in a selector', 'document.querySelector("div.Qw7rTy_banner > p")', ['Qw7rTy_banner']],
    ['a class in a style sheet', 'style.textContent = `.Qw7rTy_banner { top: ${top}px }`', ['Qw7rTy_banner']],
    ['a class in a joined selector', 'find(".Ab3dEf_frame.Qw7rTy_banner")', ['Qw7rTy_banner']],
    ['a part of a class', `find('[class*="Qw7rTy"]'); find('[class*="_frame"]')`, ['Qw7rTy']],
    ['an attribute', 'find("[data-lamp], [data-desk], [data-mine]")', ['data-lamp']],
    ['a slot in a selector', `find('[data-slot="wall.hook"]')`, ['wall.hook']],
    ['a class in a CSS comment', 'style.textContent = "/* .Qw7rTy_banner */ p {}"', []],
    ['its own class', 'const css = ".myplug_box {}"; h("p", { className: "myplug_box" })', []],
    ['its own class in backticks', 'const css = `.myplug_box {}`; h("p", { className: `myplug_box` })', []],
    ['its own class before a hole', 'const css = ".myplug_box {}"; h("p", { className: `myplug_box${on}` })', []],
    ['its own class in escaped HTML', 'const css = ".myplug_box {}"; p.innerHTML = "<p class=\\"myplug_box\\">"', []],
    [
      'its own slot, named by a constant',
      "const A = 'a.b', children = { [A]: { kind: 'list' } }; ctx.slots.inject(A, go)",
      [],
    ],
    ['a class of each host', 'find(".Qw7rTy_banner, .Zx9cVb_banner")', []],
    ['its own attribute', 'p.setAttribute("data-lamp", ""); find("[data-lamp]")', []],
    ['its own attribute, through dataset', 'p.dataset.lamp = ""; find("[data-lamp]")', []],
    ['a file name or a key', 'load("./a.sample_rate"); t("menu.delete_all")', []],
  ])('%s', async (_, body, symbols) =>
    expect(await symbolsIn({ 'client.js': inFactory(`return { apply(ctx) {\n${body}\n} }`) })).toEqual(symbols),
  )

  test.each(
    cases({
      'a React context':
        'const C = React.createContext(); function In() { React.useContext(C).tabs.focus() }\nctx.slots.register({ name: "desk.top" }, () => h(C.Provider, { value: ctx }, h(In)))',
      'a state that is set later':
        'function In() { const [t, setT] = React.useState(null); React.useEffect(() => setT(ctx.tabs)); t.focus() }\nctx.slots.register({ name: "desk.top" }, In)',
      'one of two components':
        'const A = (p) => p.tabs.focus(), In = config.a ? A : B; ctx.slots.register({ name: "desk.top" }, () => h(In, { tabs: ctx.tabs }))',
    }),
  )('a service is followed through %s', async (_, body) =>
    expect(await symbolsIn({ 'client.js': inFactory(`return { apply(ctx) { ${body} } }`) })).toEqual(['tabs.focus']),
  )

  test('a React context in a file of its own', async () => {
    const files = {
      'src/client.tsx': `import { Host } from './host'\nimport './inner'\n${inApply('show(<Host.Provider value={ctx} />)')}`,
      'src/host.ts': 'export const Host = createContext()',
      'src/inner.tsx': "import { Host } from './host'\nconst In = () => useContext(Host).tabs.focus()",
    }
    expect(await symbolsIn(files)).toEqual(['tabs.focus'])
  })

  test('a slot is named in options that are spread', async () => {
    const body = 'const base = { name: "wall.hook" }; ctx.slots.register({ ...base, id: "a" }, A)'
    expect(await symbolsIn({ 'client.js': inFactory(`return { apply(ctx) { ${body} } }`) })).toEqual(['wall.hook'])
  })

  test("a CSS module's classes are its own", async () => {
    const css = '.header_title {}\n:global(.Qw7rTy_banner) {}\n'
    expect(await symbolsIn({ 'src/client.ts': "import './a.module.css'", 'src/a.module.css': css })).toEqual([
      'Qw7rTy_banner',
    ])
  })

  test('a style sheet that the source imports', async () => {
    const css = '/* .Qw7rTy_banner */\n.Ab3dEf_frame {}\n.Qw7rTy_banner:hover {}\n'
    expect((await read({ 'src/client.ts': "import './a.css?inline'", 'src/a.css': css })).lines).toEqual([
      'Qw7rTy_banner src/a.css:3',
    ])
  })
})
