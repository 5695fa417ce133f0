// Two small hosts with invented names, and a way to read a plugin against them. No real host has any of these names.
import { buildApi } from '../../src/changes/declarations.ts'
import { isWorthTelling } from '../../src/changes/findings.ts'
import type { HostFiles } from '../../src/changes/host-files.ts'
import { findLosses, PluginUses } from '../../src/changes/losses.ts'
import { PluginCode } from '../../src/changes/plugin-code.ts'
import type { LiveApi, LiveShape, Snapshot } from '../../src/changes/snapshot.ts'
import { memoryFiles } from '../support/memory-files.ts'

export const KIT = '@deepseek-ai/dsh-kit'
export const WIDGETS = '@deepseek-ai/dsh-widgets'
const GLYPHS = ['Sun', 'Moon', 'Star', 'Leaf', 'Wave']

/** A function keeps its code through a rename, so `doing` is what tells it. */
const code = (name: string, doing = name) => ({ source: `function ${name}(value) { return "${doing}" }` })
const functions = (...names: string[]) => Object.fromEntries(names.map((name) => [name, code(name)]))
const instance = (className: string, members: Record<string, LiveShape>) => ({ className, members })

function api(live: Partial<LiveApi>, files: Partial<HostFiles>) {
  const sets = Object.fromEntries(
    ['dispatched', 'named', 'services', 'classes', 'attributes'].map((key) => [key, new Set()]),
  )
  const empty = { ...sets, modules: {}, catalogues: {}, slots: {}, reads: new Map() } as HostFiles
  return buildApi({ services: {}, events: {}, types: {}, ...live }, { ...empty, ...files })
}

function host(dsh: string, isOld: boolean): Snapshot {
  const either = <Value>(old: Value, fresh: Value) => (isOld ? old : fresh)
  const renamed = (old: string, fresh: string) => ({ [either(old, fresh)]: code(either(old, fresh), old) })
  const events = {
    [either('chat/opened', 'chat/began')]: 'payload: { session: Chat; reason: string }',
    'chat/closed': `payload: { session: Chat${either('; cause: string', '')} }`,
    [either('note/pinned', 'note/pinning')]: either('count: Pins', 'where: Board'),
    'note/saved': 'note: Note',
  }
  const types = {
    Chat: `interface Chat { id: string; ${either('events: string[]', 'readEvents(): string[]')} }`,
    Note: `interface Note { title: string; ${either('colour: string', '')} }`,
    Pins: 'interface Pins { total: number }',
    Board: 'interface Board { width: number }',
    Printer: `class Printer { print(): void; ${either('', 'price(): number')} }`,
    SaveOptions: `interface SaveOptions { title: string; ${either('urgent?: boolean', '')} }`,
  }
  const methods = [
    'list(): Note[]',
    'open(id: string): Promise<Note>',
    'watch(listener: (note: Note) => void): void',
    'save(options: SaveOptions): void',
    'addPrinter(printer: Printer): void',
  ]
  const notes = instance('NoteStore', {
    ...functions('list', 'open', 'watch', 'save', 'addPrinter'),
    ...renamed('wipe', 'erase'),
    ...functions(either('archive', 'archived')),
    ...(isOld && functions('pin', 'listAll')),
  })
  const server = api(
    {
      services: {
        notes,
        clock: instance('Clock', functions('now')),
        ...(isOld && { vault: instance('Vault', functions('unlock')) }),
        [either('ledger', 'accounts')]: instance('Ledger', functions('credit', 'debit')),
      },
      events: Object.fromEntries(Object.keys(events).map((name) => [name, {}])),
      rows: ['notes', either('old-row', 'new-row')],
      endpoints: ['notes.list', either('notes.purge', 'notes.sweep')],
      sessionEvents: ['chat/line', either('chat/scrap', 'chat/piece')],
    },
    {
      modules: {
        [KIT]: {
          ...functions('stay', ...either(['dropped', 'travel', 'wander'], [])),
          ...renamed('makeThing', 'buildThing'),
        },
        ...(!isOld && { '@deepseek-ai/dsh-roads': functions('wander') }),
        '@deepseek-ai/dsh-extras': functions('extra', ...either([], ['travel'])),
        [either('@deepseek-ai/dsh-attic', '@deepseek-ai/dsh-loft')]: functions('store', 'fetchBox'),
      },
      catalogues: {
        TYPE_API: JSON.stringify(Object.entries(types).map(([name, declaration]) => ({ name, declaration }))),
        SERVICE_API: JSON.stringify([{ key: 'notes', methods: methods.map((signature) => ({ signature })) }]),
        EVENT_API: JSON.stringify(
          Object.entries(events).map(([name, params]) => ({ name, signature: `'${name}'(${params}): void` })),
        ),
      },
    },
  )
  const page = api(
    {
      services: {
        slots: instance('Slots', functions('inject', 'register')),
        tabs: instance('Tabs', functions('close', ...either(['focus'], []))),
      },
      modules: {
        [WIDGETS]: {
          members: functions('Knob', ...GLYPHS.map((name) => `Glyph${name}${either('12', 'Plain')}`)),
        },
        [either('@deepseek-ai/dsh-shed', '@deepseek-ai/dsh-barn')]: { members: functions('useHay') },
      },
      slotProps: { members: { tab: { members: { id: {}, ...(isOld && { badge: {} }) } } } },
    },
    {
      slots: {
        'desk.top': 'a list slot, in desk',
        [either('desk.drawer', 'desk.tray')]: 'a keyed slot, in desk',
        ...(isOld && { 'wall.hook': 'a list slot, in wall' }),
      },
      classes: new Set(['Ab3dEf_frame', either('Qw7rTy_banner', 'Zx9cVb_banner')]),
      attributes: new Set(['data-desk', ...either(['data-lamp'], [])]),
    },
  )
  return { dsh, server, page, guides: either({}, { 'docs/upgrade-guide/2/notes/guide.md': ['ctx.notes.pin()'] }) }
}

export const BEFORE = host('1.0.0', true)
export const AFTER = host('2.0.0', false)

/** The entries are the files named `index` and `client`. A plugin with only `src/` is one that is not built. */
export function pluginOf(files: Record<string, string>, more = {}) {
  const entry = (name: string) => {
    const paths = Object.keys(files).filter((path) => new RegExp(`(^|/)${name}\\.[cm]?[jt]sx?$`).test(path))
    const path = paths.find((one) => !one.startsWith('src/')) ?? (paths[0] && `lib/${name}.js`)
    return path && `./${path}`
  }
  const manifest: any = {
    name: 'mine',
    version: '1.0.0',
    exports: { '.': entry('index'), './client': entry('client') },
    dsh: { bundle: files['cordis.patch.yml'] ? { patch: './cordis.patch.yml' } : undefined },
    ...more,
  }
  return { files: memoryFiles(files), path: '.', manifest }
}

/** What a check would tell of a plugin's code, on the newer host unless it is given another. */
export async function read(sources: Record<string, string>, more = {}, target = AFTER) {
  const { files, path, manifest } = pluginOf(sources, more)
  const plugin = new PluginUses(await PluginCode.read(files, path, manifest))
  const losses = (await findLosses(plugin, target, target === AFTER ? BEFORE : undefined)).filter(isWorthTelling)
  return {
    losses,
    symbols: losses.map(({ symbol }) => symbol).sort(),
    lines: losses.flatMap(({ symbol, places }) => places.map(({ file, line }) => `${symbol} ${file}:${line}`)).sort(),
    notRead: plugin.code.notRead,
  }
}

export const inApply = (body: string) => `export async function apply(ctx, config) {\n${body}\n}\n`
export const inFactory = (body: string) =>
  `window.__ModuleLoader__.load({ id: 'mine', factory(require) {\n${body}\n} })\n`
