import { type Alias, type Document, isAlias, isMap, isScalar, isSeq, type Node, parse, type Scalar, visit } from 'yaml'
import { InputError } from '../../system/errors.ts'
import { remembered } from '../../system/values.ts'
import { parseYaml } from '../../system/yaml.ts'
import type { KeyPath } from './splice.ts'
import { applySplices, newlineOf, type Splice, type ValuePatch } from './splice.ts'

/** Splices the source, because printing the document again would change its layout. */
export function editYaml(source: string, file: string, patches: ValuePatch[]): string {
  const { document } = parseYaml(source, file)
  const { anchored, aliases } = anchorsOf(document)
  const nodeAt = nodeFinder(document, anchored)
  const values = new Map<Scalar | Alias, string>()
  for (const { path, value } of patches) {
    const node = nodeAt(path)
    if (!(isScalar(node) || isAlias(node)) || (values.get(node) ?? value) !== value) {
      throw new InputError(`${file}: "${path.join('.')}" shares its text with another entry. Write it out in full.`)
    }
    values.set(node, value)
  }
  for (const [anchor, { users, isEntry }] of aliases) {
    const old = String(anchor.value)
    // An anchor that is not itself a package's entry exists for its aliases, so it follows when they agree.
    const wishes = new Set(users.map((alias) => values.get(alias) ?? old))
    const [wish = old] = wishes
    if (!isEntry && !values.has(anchor) && wishes.size === 1 && wish !== old) values.set(anchor, wish)
    for (const alias of users) {
      const value = values.get(alias) ?? old
      if (value === (values.get(anchor) ?? old)) values.delete(alias)
      else values.set(alias, value)
    }
  }
  const splices = [...values].map(([node, value]): Splice => {
    const [start, end] = spanOf(source, node)
    return { start, end, text: scalarText(value, isScalar(node) ? node.type : undefined) }
  })
  return applySplices(source, splices)
}

/** Adds to a top-level list in its own layout, and creates the list when there is none. */
export function appendToYamlList(source: string, file: string, key: string, added: string[]): string {
  if (added.length === 0) return source
  const { document, value } = parseYaml(source, file)
  const list = document.get(key, true)
  const newline = newlineOf(source)
  const last = isSeq(list) ? (list.items.at(-1) as Node | undefined) : undefined
  const texts = added.map((entry) => scalarText(entry, isScalar(last) ? last.type : undefined))
  const insert = (at: number, text: string): string => applySplices(source, [{ start: at, end: at, text }])
  const lineEnd = (from: number): number => from + source.slice(from).search(/[\r\n]|$/)
  const lines = (marker: string): string => texts.map((text) => `${newline}${marker}${text}`).join('')

  if (isSeq(list) && list.flow) {
    if (!last) return insert(spanOf(source, list)[0] + 1, texts.join(', '))
    return insert(spanOf(source, last)[1], texts.map((text) => `, ${text}`).join(''))
  }
  if (last) {
    const [start, end] = spanOf(source, last)
    return insert(
      lineEnd(end),
      lines(/^\s*-\s+/.exec(source.slice(source.lastIndexOf(newline.slice(-1), start) + 1))?.[0] ?? '  - '),
    )
  }
  const marker = /^ *- (?=\S)/m.exec(source)?.[0] ?? '  - '
  if (isScalar(list) && list.source === '') return insert(lineEnd(spanOf(source, list)[0]), lines(marker))
  if (list !== undefined || (value !== null && !(isMap(document.contents) && !document.contents.flow))) {
    throw new InputError(`${file}: cannot add to "${key}". Write it as a plain list.`)
  }
  const endsLine = /(^\uFEFF?|[\r\n])$/.test(source)
  return source + (endsLine ? `${key}:${lines(marker)}${newline}` : `${newline}${key}:${lines(marker)}`)
}

function spanOf(source: string, { range }: Node): [start: number, end: number] {
  const [start = 0, end = 0] = range ?? []
  // A block scalar's span takes in the line break after it.
  return [start, start + source.slice(start, end).trimEnd().length]
}

function scalarText(value: string, style: Scalar.Type | undefined): string {
  if (style === 'QUOTE_DOUBLE') return JSON.stringify(value)
  const canBePlain = style !== 'QUOTE_SINGLE' && /^[\w^~=<][\w .|^~<>=@/+-]*$/.test(value) && parse(value) === value
  return canBePlain ? value : `'${value.replaceAll("'", "''")}'`
}

interface Anchors {
  anchored: Map<Alias, Node | undefined>
  /** Each anchored scalar's aliases, and whether it is the entry of a package. */
  aliases: Map<Scalar, { users: Alias[]; isEntry: boolean }>
}

function anchorsOf(document: Document): Anchors {
  const named = new Map<string, Node>()
  const anchors: Anchors = { anchored: new Map(), aliases: new Map() }
  visit(document, {
    Node(_, node, ancestors) {
      if (isAlias(node)) {
        const anchor = named.get(node.source)
        anchors.anchored.set(node, anchor)
        if (isScalar(anchor)) anchors.aliases.get(anchor)?.users.push(node)
      } else if (node.anchor) {
        named.set(node.anchor, node)
        const isEntry = String((ancestors.at(-1) as { key?: unknown }).key).includes('@')
        if (isScalar(node)) anchors.aliases.set(node, { users: [], isEntry })
      }
    },
  })
  return anchors
}

/** Follows aliases of maps and `<<` merges to the node where a value is written. */
function nodeFinder(document: Document, anchored: Anchors['anchored']): (path: KeyPath) => unknown {
  const indexes = new Map<unknown, Map<string, unknown>>()
  const resolved = (node: unknown): unknown => (isAlias(node) ? anchored.get(node) : node)
  function childOf(written: unknown, key: string | number): unknown {
    const parent = resolved(written)
    if (isSeq(parent)) return parent.items[Number(key)]
    if (!isMap(parent)) return undefined
    const index = remembered(
      indexes,
      parent,
      () => new Map(parent.items.map((pair) => [(pair.key as Scalar).source ?? '', pair.value])),
    )
    const merged = index.get('<<')
    const sources = isSeq(merged) ? merged.items : merged ? [merged] : []
    return index.get(String(key)) ?? sources.map((source) => childOf(source, key)).find(Boolean)
  }
  return (path) => path.reduce(childOf, document.contents)
}
