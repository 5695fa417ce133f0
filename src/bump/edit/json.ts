import { type Node, parseTree } from 'jsonc-parser'
import { exactVersion } from '../../registry/versions.ts'
import { InputError } from '../../system/errors.ts'
import { remembered } from '../../system/values.ts'
import type { KeyPath } from './splice.ts'
import { applySplices, placeFor, type Splice, type ValuePatch } from './splice.ts'

/** Versions to put in, and take out of, a list of versions or a map that is keyed by version. */
export interface ListPatch {
  path: KeyPath
  add: string[]
  drop: string[]
  /** What each added key of a map is set to. */
  mark: unknown
}

/** Undefined when the text is not JSON. */
export function parseJson(source: string): unknown {
  try {
    return JSON.parse(source.replace(/^\uFEFF/, ''))
  } catch {
    return undefined
  }
}

/** `source` must be valid JSON that has each path. */
export function editJson(source: string, file: string, patches: (ValuePatch | ListPatch)[]): string {
  const nodeAt = nodeFinder(treeOf(source, file))
  const splices = patches.map((patch): Splice => {
    const node = nodeAt(patch.path)
    if (!('value' in patch)) return listSplice(source, node, patch)
    return { start: node.offset, end: endOf(node), text: JSON.stringify(patch.value) }
  })
  return applySplices(source, splices)
}

function treeOf(source: string, file: string): Node {
  try {
    return parseTree(source.replace(/^\uFEFF/, ' ')) as Node
  } catch {
    // The parser recurses, and reports no other fault by throwing.
    throw new InputError(`${file}: nested too deeply.`)
  }
}

function endOf(node: Node): number {
  return node.offset + node.length
}

/** As in JSON.parse, the last of two equal keys counts. */
function nodeFinder(root: Node): (path: KeyPath) => Node {
  const indexes = new Map<Node, Map<unknown, Node | undefined>>()
  function childOf(parent: Node, key: string | number): Node {
    if (parent.type === 'array') return parent.children?.[Number(key)] as Node
    const index = remembered(
      indexes,
      parent,
      () => new Map(parent.children?.map(({ children = [] }) => [children[0]?.value, children[1]])),
    )
    return index.get(key) as Node
  }
  return (path) => path.reduce(childOf, root)
}

/** Each entry that stays keeps its text and the gap before it. New entries copy the layout of the last. */
function listSplice(source: string, list: Node, { add, drop, mark }: ListPatch): Splice {
  const nodes = list.children ?? []
  const start = nodes[0]?.offset ?? list.offset + 1
  const indent = source.slice(list.offset + 1, start)
  const gaps = nodes.slice(1).map((node, index) => source.slice(endOf(nodes[index] as Node), node.offset))
  const [lastKey, lastValue] = nodes.at(-1)?.children ?? []
  const colon = lastKey && lastValue ? source.slice(endOf(lastKey), lastValue.offset) : ': '
  const gap = gaps.at(-1) ?? `,${indent || colon.slice(colon.indexOf(':') + 1)}`
  const dropped = new Set(drop)
  const entries = nodes
    .map((node, index) => ({
      version: String((node.type === 'property' ? node.children?.[0] : node)?.value),
      gap: gaps[index - 1] ?? gap,
      text: source.slice(node.offset, endOf(node)),
    }))
    .filter(({ version }) => !dropped.has(version))
  for (const version of add) {
    const text = JSON.stringify(version) + (list.type === 'object' ? colon + JSON.stringify(mark) : '')
    const versions = entries.map((entry) => exactVersion(entry.version))
    entries.splice(placeFor(versions, version), 0, { version, gap, text })
  }
  const text = entries.map((entry, index) => (index === 0 ? entry.text : entry.gap + entry.text)).join('')
  return { start, end: nodes.map(endOf).at(-1) ?? start, text }
}
