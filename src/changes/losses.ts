// The symbols that a plugin uses and a host lacks, each with its lines. A use with a fallback on this host is none.
import { applyLayers, parseLayer } from '../plugin/patches.ts'
import type { Finding, Place } from '../report/schema.ts'
import { lazy } from '../system/values.ts'
import { Fallbacks } from './fallbacks.ts'
import { type Guard, guardOf } from './guards.ts'
import { apiFor, has, isOnlyUnseen, kindOf, type LossKind, lacks, look } from './lookups.ts'
import { namedUses, ownNames } from './names.ts'
import type { PluginCode } from './plugin-code.ts'
import { Reader, type Use } from './reader.ts'
import { type Api, leadsTo, lookUp, type Path, type Root, type Side, type Snapshot, symbolOf } from './snapshot.ts'
import { successorOf } from './successors.ts'

/** Of one symbol. Past this, its uses are listed but no longer searched for fallbacks. */
const MAX_JUDGED_USES = 100
const MAX_PLACES = 50

export interface Loss extends Pick<Finding, 'successor' | 'oldSignature' | 'newSignature' | 'guide'> {
  symbol: string
  kind: LossKind
  side: Side
  /** Those with no fallback, in the build and in the source. */
  uses: Use[]
  places: Place[]
  /** Undefined when there is no baseline. */
  isOnBaseline?: boolean
  /** The weakest of its uses' guards. */
  guard: Guard
  /** The plugin also uses what only the target has, so its author has seen this host. */
  isAdapted: boolean
  hints?: string[]
}

/** A plugin's code, and all that it asks of a host. */
export class PluginUses {
  readonly code: PluginCode
  readonly reader: Reader
  readonly isOwn: (root: Root) => boolean
  readonly #named: Use[]

  constructor(code: PluginCode) {
    this.code = code
    this.reader = new Reader(code)
    const isSpelledOut = ownNames(code)
    this.isOwn = (root) => this.reader.own.has(`${root.kind} ${root.name}`) || isSpelledOut(root)
    this.#named = namedUses(code, rowIdsOf(code))
  }

  get all(): Use[] {
    const followed = new Set(this.reader.uses.map(({ node }) => node))
    return [
      ...this.reader.uses.filter(({ path }) => !this.reader.filled.some((filled) => leadsTo(filled, path))),
      ...this.#named.filter(({ node, path }) => path.root.kind !== 'event' || !followed.has(node.parent)),
    ]
  }
}

function rowIdsOf({ files }: PluginCode): { inserted: string[]; changed: string[] } {
  try {
    const { rows, changedIds } = applyLayers(
      files.filter(({ path }) => /\.ya?ml$/.test(path)).map(({ path, text }) => parseLayer(text, path)),
      { followsIncludes: false },
    )
    return { inserted: rows.flatMap(({ id, isNested }) => (id && !isNested ? id : [])), changed: changedIds }
  } catch {
    // A bad patch file is a finding of its own.
    return { inserted: [], changed: [] }
  }
}

/** What lies behind a name that is gone is still used, once that name is mended. So it is looked up by its type. */
function byType(use: Use, target: Snapshot, baseline: Snapshot | undefined): Use {
  const [found, api] = [look(target, use), baseline && apiFor(baseline, use)]
  if (found?.status !== 'absent' || !api) return use
  const { root, steps } = use.path
  for (let count = steps.length - 1; count > found.at; count--) {
    const before = lookUp(api, { root, steps: steps.slice(0, count) })
    const name = before.status === 'present' ? before.shape.name : undefined
    if (name && Object.hasOwn(api.types, name))
      return { ...use, path: { root: { kind: 'type', name }, steps: steps.slice(count) } }
  }
  return use
}

export async function findLosses(plugin: PluginUses, target: Snapshot, baseline?: Snapshot): Promise<Loss[]> {
  const { code } = plugin
  const all = plugin.all.map((use) => byType(use, target, baseline))
  const present = new Set(all.filter((use) => !use.provides && has(target, use)))
  // A helper that several services pass through has each one's path at every line, and only one of them is right.
  const answered = new Set([...present].map(({ node }) => node))
  const shipped = lazy(() => code.files.filter(({ isShipped, script }) => isShipped && script))
  /** The build may leave source out, or bundle a host package that the source imports. */
  function isBuilt({ file, path: { root, steps } }: Use): boolean {
    const builds = shipped().filter(({ side }) => side === file.side)
    const words = [
      ...(root.kind === 'module' ? [new RegExp(`["'\`]${RegExp.escape(root.name)}["'\`]`)] : []),
      RegExp.escape(steps.at(-1)?.slice(1) ?? root.name),
    ]
    return (
      file.isShipped || builds.length === 0 || words.every((word) => builds.some(({ text }) => text.search(word) >= 0))
    )
  }
  const isOptional = (use: Use): boolean => {
    const before = look(baseline, use)
    const name = use.path.steps.at(-1)?.slice(1) ?? ''
    return !!before && isOnlyUnseen(target, use) && !use.wasReached && !before.owner?.sampled?.includes(name)
  }
  const missing = all.filter(
    (use) =>
      !use.isWrite && lacks(target, use) && !isOptional(use) && !answered.has(use.node) && !plugin.isOwn(use.path.root),
  )
  const bySymbol = Map.groupBy(missing, (use) =>
    symbolOf(apiFor(has(baseline, use) && baseline ? baseline : target, use) as Api, use.path),
  )
  const fallbacks = new Fallbacks({ code, target, baseline, all, present, bySymbol })

  const judged = [...bySymbol].map(([symbol, uses]) => {
    const groups = [...Map.groupBy(uses.filter(isBuilt), ({ file }) => file.isShipped).values()]
    const open = groups.map((group) => group.filter((use, index) => index >= MAX_JUDGED_USES || !fallbacks.covers(use)))
    // A minifier can hide a fallback that the source shows.
    return { symbol, uses, open: open.some((group) => group.length === 0) ? [] : open.flat() }
  })
  const unreached = fallbacks.unreached(judged.flatMap(({ uses, open }) => uses.filter((use) => !open.includes(use))))

  const losses = judged.flatMap(({ symbol, open }) => {
    const uses = open.filter((use) => !unreached.has(use))
    return uses[0]
      ? [{ symbol, kind: kindOf(uses[0].path), uses, isOnBaseline: baseline && uses.some((use) => has(baseline, use)) }]
      : []
  })
  return Promise.all(
    [...losses, ...additions(all, target, baseline)].map(async (loss) => {
      const guards = loss.uses.slice(0, MAX_JUDGED_USES).map(guardOf)
      const guard = (['default', 'test', 'else', 'catch'] as const).find((one) => guards.includes(one)) ?? 'none'
      const side = (loss.uses[0] as Use).file.side
      const places = await placesOf(code, loss.uses)
      return {
        ...loss,
        side,
        guard,
        isAdapted: fallbacks.newUses.length > 0,
        places,
        ...(baseline && loss.isOnBaseline && succession(loss, all, target, baseline)),
      }
    }),
  )
}

type Found = Pick<Loss, 'symbol' | 'kind' | 'uses' | 'isOnBaseline'>

/** Where the host has gained something: a method that it now calls, a row with the plugin's id. Fields that it no longer takes. And events that it cannot read back. */
function additions(all: Use[], target: Snapshot, baseline: Snapshot | undefined): Found[] {
  const found = all.flatMap((use): Found[] => {
    const [now, before] = [look(target, use), look(baseline, use)]
    const { kind, name } = use.path.root
    const one = (symbol: string, lossKind: LossKind, isChanged: boolean): Found => ({
      symbol,
      kind: lossKind,
      uses: [use],
      isOnBaseline: baseline && isChanged,
    })
    if (use.isWrite && kind === 'row')
      return now?.status === 'present' && target.server?.names.row
        ? [one(name, 'row id', before?.status === 'absent')]
        : []
    if (use.isWrite) return lacks(target, use) ? [one(name, 'own session event', before?.status === 'present')] : []
    if (!use.provides || now?.status !== 'present') return []
    // Without a baseline, each method that is left out may be a new one.
    const known = before?.status === 'present' ? before.shape.required : before ? undefined : []
    const gained =
      now.shape.required?.filter((method) => known && ![...known, ...(use.provides ?? [])].includes(method)) ?? []
    const [fields = {}, oldFields = {}] = [
      now.shape.members,
      before?.status === 'present' ? before.shape.members : undefined,
    ]
    const isAdapted = !!before && use.provides.some((field) => field in fields && !(field in oldFields))
    const ignored =
      now.shape.isClosed && now.shape.isDeclared && !now.shape.required && !isAdapted
        ? use.provides.filter((field) => !(field in fields) && (!before || field in oldFields))
        : []
    const type =
      (before?.status === 'present' && before.shape.name) ||
      `${name}${use.path.steps.join('').replace(/\(\d+\)/g, '()')}`
    return [
      ...gained.map((method) => one(`${now.shape.name}.${method}`, 'method', true)),
      ...ignored.map((field) => one(`${type}.${field}`, 'field', true)),
    ]
  })
  return [...Map.groupBy(found, ({ symbol }) => symbol).values()].map((alike) => ({
    ...(alike[0] as Found),
    uses: alike.flatMap(({ uses }) => uses),
  }))
}

async function placesOf(code: PluginCode, uses: Use[]): Promise<Place[]> {
  const inSource = uses.filter(({ file }) => !file.isShipped)
  const shown = (inSource.length > 0 ? inSource : uses).toSorted(
    (a, b) => a.file.path.localeCompare(b.file.path) || a.node.start - b.node.start,
  )
  const places = await Promise.all(
    shown.slice(0, 4 * MAX_PLACES).map(({ file, node }) => code.placeAt(file, (node.property ?? node).start)),
  )
  return [...new Map(places.map((place) => [`${place.file}:${place.line}`, place])).values()].slice(0, MAX_PLACES)
}

function succession({ symbol, kind, uses }: Found, all: Use[], target: Snapshot, baseline: Snapshot): Partial<Loss> {
  const use = uses.find((one) => has(baseline, one)) ?? (uses[0] as Use)
  const [before, now] = [apiFor(baseline, use) as Api, apiFor(target, use) as Api]
  const signatureAt = (api: Api, path: Path | undefined): string | undefined => {
    const found = path && lookUp(api, path)
    return found?.status === 'present' ? found.shape.signature : undefined
  }
  const guide = guideFor(symbol, target, baseline)
  if (kind === 'method')
    return {
      guide,
      newSignature: signatureAt(now, { ...use.path, steps: [...use.path.steps, `.${symbol.split('.')[1]}`] }),
    }
  if (kind === 'row id') return { guide }
  const call = { ...use.path, steps: use.path.steps.slice(0, -1) }
  if (kind === 'field') return { guide, oldSignature: signatureAt(before, call), newSignature: signatureAt(now, call) }
  const exports = all
    .filter(({ path: { root, steps } }) => root.name === use.path.root.name && steps.length === 1)
    .map(({ path }) => path.steps[0]?.slice(1) ?? '')
  const { path, hints } = successorOf(use.path, before, now, exports)
  // Where the baseline sends both events, a listener on both must be able to tell them apart.
  const isDoubled =
    kind === 'event' &&
    path &&
    lookUp(before, path).status === 'present' &&
    !all.some(
      (other) =>
        other.path.root.name === symbol && lookUp(before, { ...other.path, root: path.root }).status === 'absent',
    )
  if (isDoubled) return { guide, hints: [path.root.name] }
  return {
    successor: path && symbolOf(now, path),
    hints,
    guide,
    oldSignature: signatureAt(before, use.path),
    newSignature: signatureAt(now, path),
  }
}

/** The newest guide that names the symbol, among those that came with this host. */
export function guideFor(symbol: string, target: Snapshot, baseline: Snapshot): string | undefined {
  const [member = symbol] = /[^#]+$/.exec(symbol) ?? []
  const names = (word: string): boolean => word.replace(/^ctx\.|\(.*/g, '').toLowerCase() === member.toLowerCase()
  return Object.keys(target.guides).findLast((path) => !baseline.guides[path] && target.guides[path]?.some(names))
}
