// What an expression may stand for when it is one of several written things: an item of a list, an entry of a table,
// a side of a conditional.
import { bare, calleeName, definitionOf, entriesOf, type Located, propertyOf } from './definitions.ts'
import { isFunction, type Node, nameOf } from './parse.ts'
import type { PluginCode } from './plugin-code.ts'

const MAX_DEPTH = 6
const MAX_ALTERNATIVES = 200

/** In the order in which they are written. Any other expression stands for itself. */
export function alternativesOf(code: PluginCode, at: Located, depth = 0): Located[] {
  const { file } = at
  const node = bare(at.node)
  const of = (inner: Node): Located[] => alternativesOf(code, { file, node: inner }, depth + 1)
  if (!node || depth > MAX_DEPTH) return []
  if (definitionOf(code, at)) return [at]
  if (node.type === 'ConditionalExpression') return [node.consequent, node.alternate].flatMap(of)
  if (node.type === 'MemberExpression') return partsOf(code, of(node.object), nameOf(node) ?? node.property.value)
  const declared = node.variable?.mentions[0]
  return (declared?.parent && givenTo(code, { file, node: declared }, depth + 1)) || [at]
}

/** What a variable or a pattern is given where it is declared. */
function givenTo(code: PluginCode, { file, node }: Located, depth: number): Located[] | undefined {
  const at = (other: Node): Located => ({ file, node: other })
  const { parent } = node
  if (parent.type === 'ArrayPattern')
    return partsOf(code, givenTo(code, at(parent), depth) ?? [], parent.elements.indexOf(node))
  if (parent.parent?.type === 'ObjectPattern')
    return partsOf(code, givenTo(code, at(parent.parent), depth) ?? [], nameOf(parent) ?? '')
  if (isFunction(parent)) {
    const list = parent.params[0] === node && bare(parent.parent.callee)?.object
    return list ? itemsOf(code, at(list), depth) : undefined
  }
  if (parent.id !== node || parent.type !== 'VariableDeclarator') return undefined
  const loop = parent.parent.parent
  if (loop.left !== parent.parent) return alternativesOf(code, at(parent.init), depth)
  return itemsOf(code, at(loop.right), depth, loop.type === 'ForInStatement' ? 'keys' : undefined)
}

/** With no key, every part. */
function partsOf(code: PluginCode, owners: Located[], key: string | number | undefined): Located[] {
  const parts = owners.flatMap((owner): (Located | undefined)[] => {
    const found = definitionOf(code, owner)
    if (!found) return []
    if (key === undefined) return itemsOf(code, found, 0, 'values')
    return [typeof key === 'string' ? propertyOf(code, found, key) : { ...found, node: found.node.elements?.[key] }]
  })
  return parts.filter((part): part is Located => !!part?.node).slice(0, MAX_ALTERNATIVES)
}

/** A table is gone through by its `keys`, `values` or `entries`. */
function itemsOf(code: PluginCode, list: Located, depth: number, view?: string): Located[] {
  const call = bare(list.node)
  const how = view ?? (call.callee?.object?.name === 'Object' ? calleeName(call) : undefined)
  const found = depth > MAX_DEPTH ? undefined : definitionOf(code, list)
  if (!found) return []
  const { file } = found
  const ofEntry = ({ key, value, initializer = value }: Node): Node =>
    ({ keys: key, values: initializer, entries: { type: 'ArrayExpression', elements: [key, value] } })[how ?? '']
  const items: Node[] =
    found.node.elements ?? entriesOf(found.node).map((entry) => (entry.argument ? entry : ofEntry(entry)))
  return items
    .filter(Boolean)
    .slice(0, MAX_ALTERNATIVES)
    .flatMap((node) =>
      node.type === 'SpreadElement' ? itemsOf(code, { file, node: node.argument }, depth + 2, how) : { file, node },
    )
}
