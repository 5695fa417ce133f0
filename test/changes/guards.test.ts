import { describe, expect, test } from 'vitest'
import { lossFinding } from '../../src/changes/findings.ts'
import { BEFORE, inApply, inFactory, KIT, read, WIDGETS } from './made-up-hosts.ts'

const onClose = (body: string) => ({ 'index.js': inApply(`ctx.on('chat/closed', ({ session }) => {\n${body}\n})`) })

/** The oldest host has no baseline to tell a new name from a wrong one. */
async function fitsBothHosts(files: Record<string, string>) {
  const [onNew, onOld] = [await read(files), await read(files, {}, BEFORE)]
  expect(onNew.symbols).toEqual([])
  expect(onOld.losses.map((loss) => lossFinding(loss, BEFORE.dsh, undefined).symbol).filter(Boolean)).toEqual([])
}

describe('a use with another use of the host in its place is no loss', () => {
  test.each([
    'session.events ?? session.readEvents()',
    'session.events || session.readEvents()',
    'session.readEvents?.() ?? session.events',
    'session.readEvents ? session.readEvents() : session.events',
    '"events" in session ? session.events : session.readEvents()',
    'Array.isArray(session.events) ? session.events : session.readEvents()',
    'session.events?.length ?? session.readEvents().length',
    'if (session.events) use(session.events); else use(session.readEvents())',
    'if (typeof session.readEvents === "function") return session.readEvents()\nreturn session.events',
    'if (!session.events) return session.readEvents()\nreturn session.events',
    'const isNew = "readEvents" in session\nreturn isNew ? session.readEvents() : session.events',
    'const { events = session.readEvents() } = session',
    'let all = session.events\nif (!all) all = session.readEvents()',
    'let all = session.events\nall ??= session.readEvents()',
    'try { return [...session.events] } catch { return session.readEvents() }',
    'const fresh = (s) => s.readEvents()\nreturn session.events ?? fresh(session)',
    'switch (typeof session.readEvents) { case "function": return session.readEvents(); default: return session.events }',
  ])('%s', (body) => fitsBothHosts(onClose(body)))

  test.each([
    'const go = () => {}; ctx.on("chat/opened", go); ctx.on("chat/began", go)',
    'ctx.on("chat/opened", () => go()); ctx.on("chat/began", () => go())',
    'for (const name of ["chat/opened", "chat/began"]) ctx.on(name, () => {})',
    '["chat/opened", "chat/began"].forEach((name) => ctx.on(name, () => {}))',
    '(ctx.get("accounts") ?? ctx.get("ledger")).credit()',
    'ctx.inject(["ledger"], (c) => c.ledger.credit()); ctx.inject(["accounts"], (c) => c.accounts.credit())',
    '(ctx.notes.listAll ?? ctx.notes.list)()',
    '(ctx.notes.erase ?? ctx.notes.wipe).call(ctx.notes)',
    'ctx.notes["erase" in ctx.notes ? "erase" : "wipe"]()',
    `const kit = await import('${KIT}'); (kit.buildThing ?? kit.makeThing)()`,
    'await import("@deepseek-ai/dsh-loft").catch(() => import("@deepseek-ai/dsh-attic"))',
    'let m; try { m = require("@deepseek-ai/dsh-attic") } catch { m = require("@deepseek-ai/dsh-loft") }',
    'if (config.type === "chat/scrap" || config.type === "chat/piece") go()',
  ])('%s', (body) => fitsBothHosts({ 'index.js': inApply(body) }))

  test('an icon of either name', async () => {
    const body = `const { GlyphSunPlain, GlyphSun12 } = require('${WIDGETS}')\nconst Sun = GlyphSunPlain || GlyphSun12`
    await fitsBothHosts({ 'client.js': inFactory(body) })
  })
})

describe('a use that is only guarded is a loss, and says how it is guarded', () => {
  test.each([
    ['session.events.length', 'none'],
    ['session.events ?? []', 'default'],
    ['const { events = [] } = session', 'default'],
    ['session.events?.length', 'test'],
    ['if (session.events) use(session.events)', 'test'],
    ['if (!session.events) return\nuse(session.events)', 'test'],
    ['try { use(session.events) } catch {}', 'catch'],
    // The host's `undefined` is then no proof that a feature was lost.
    ['session.events ?? ownCall()', 'else'],
    ['if (session.events) use(session.events); else ownCall()', 'else'],
    // The other branch is about something else.
    ['if (config.all) use(session.events); else use(session.id)', 'none'],
    ['if (!session.id) return\nuse(session.events)', 'none'],
    ['try { use(session.events) } catch { log(session.id) }', 'catch'],
    ['if (!session.events) return\nctx.notes.list()', 'test'],
    ['const isOld = typeof session.events !== "undefined"\nif (isOld) ctx.notes.list()', 'test'],
    ['if (session.events?.length > 9) ctx.notes.list()', 'test'],
    ['if (session.events) ctx.notes.list()', 'test'],
  ])('%s', async (body, guard) =>
    expect((await read(onClose(body))).losses).toMatchObject([{ symbol: 'Chat.events', guard }]),
  )
})

test('a fallback at one line does not excuse another line', async () =>
  expect(
    (await read(onClose('use(session.events ?? session.readEvents())\nuse(session.events.length)'))).lines,
  ).toEqual(['Chat.events index.js:4']))

test('a fallback for one icon does not excuse another icon', async () => {
  const body = `const ui = require('${WIDGETS}')\nh(ui.GlyphSunPlain ?? ui.GlyphSun12)\nh(ui.GlyphMoon12)`
  expect((await read({ 'client.js': inFactory(body) })).symbols).toEqual(['dsh-widgets#GlyphMoon12'])
})

test('a listener on a new event does not excuse a lost event of another subject', async () => {
  const body = 'ctx.on("chat/opened", a); ctx.on("chat/began", a); ctx.on("note/pinned", () => b())'
  expect((await read({ 'index.js': inApply(body) })).symbols).toEqual(['note/pinned'])
})

test('a listener on an event that both hosts have is no fallback', async () => {
  const body = 'ctx.on("chat/opened", () => a()); ctx.on("chat/closed", () => b())'
  expect((await read({ 'index.js': inApply(body) })).symbols).toEqual(['chat/opened'])
})

test('nor is it one when the two share their callback', async () => {
  const body = 'const go = () => {}; ctx.on("chat/opened", go); ctx.on("chat/closed", go)'
  expect((await read({ 'index.js': inApply(body) })).symbols).toEqual(['chat/opened'])
})

test('a child that waits for two services needs both', async () =>
  expect((await read({ 'index.js': inApply('ctx.inject(["notes", "vault"], () => {})') })).symbols).toEqual(['vault']))

test('what a listener on both names does is still read', async () => {
  const body = 'const go = () => ctx.notes.pin(); ctx.on("chat/opened", go); ctx.on("chat/began", go)'
  expect((await read({ 'index.js': inApply(body) })).symbols).toEqual(['notes.pin'])
})

test('what only the listener on the old name does is not', async () => {
  const body = 'ctx.on("chat/opened", () => ctx.notes.pin()); ctx.on("chat/began", () => {})'
  expect((await read({ 'index.js': inApply(body) })).symbols).toEqual([])
})

test('a named import has no fallback, since the module fails to link', async () => {
  const text = `import { makeThing } from '${KIT}'\nimport * as kit from '${KIT}'\nuse(kit.buildThing ?? makeThing)`
  expect((await read({ 'index.js': text })).symbols).toEqual(['dsh-kit#makeThing'])
})

test('a default for a name that no known host has is no loss, though a bare use of it is', async () => {
  const using = (use: string) => ({
    'client.js': inFactory(`const ui = require('${WIDGETS}'), own = {}\nconst Theme = ${use}`),
  })
  expect((await read(using('ui.ForkedTheme ?? own'), {}, BEFORE)).symbols).toEqual([])
  expect((await read(using('ui.ForkedTheme'), {}, BEFORE)).symbols).toEqual([expect.stringContaining('ForkedTheme')])
})
