// How a plugin protects a use: by a test, a default or a `catch`, and which code runs in its place.
import { calleeName, definitionOf, type Located, WRAPPERS } from './definitions.ts'
import { descendants, initialValue, isFunction, mentionsOf, type Node, textOf } from './parse.ts'
import type { PluginCode } from './plugin-code.ts'

const MAX_ALIASES = 20
/** A longer branch is not searched for the helpers that it calls. */
const MAX_BRANCH_CHARACTERS = 20_000

/** `default` is `?? []`. `else` is a test whose other branch does something of the plugin's own. */
export type Guard = 'none' | 'default' | 'test' | 'else' | 'catch'

/** A fork in the code, seen from a use that is on one side of it. */
export interface Fork {
  /** The use is itself what decides. */
  isTested: boolean
  /** What decides, when the use is in a branch. */
  test?: Node
  others: Node[]
}

const UNKNOWN = Symbol('unknown')

/** What an expression around a node comes to, when the node has this value. */
function valueAround(start: Node, top: Node, given: unknown): unknown {
  let value = given
  for (let node = start; node !== top && value !== UNKNOWN; node = node.parent) value = valueOfParent(node, value)
  return value
}

function valueOfParent(node: Node, value: unknown): unknown {
  const { parent } = node
  const { type, operator, left, right } = parent
  if (WRAPPERS.test(type) || (value === undefined && (parent.object === node || parent.callee === node))) return value
  if (type === 'CallExpression') return !value && /^(isArray|Boolean)$/.test(calleeName(parent) ?? '') ? false : UNKNOWN
  if (operator === '!') return !value
  if (operator === 'typeof') return typeof value
  if (operator === '&&') return value ? UNKNOWN : false
  if (operator === '||') return value ? true : UNKNOWN
  if (type !== 'BinaryExpression') return UNKNOWN
  if (value === undefined && /^([<>]=?|instanceof)$/.test(operator)) return false
  const other = left === node ? right : left
  const isUndefined = other.name === 'undefined' || other.operator === 'void'
  if (!/^[!=]==?$/.test(operator) || !(isUndefined || /Literal$/.test(other.type))) return UNKNOWN
  const written = textOf(other) ?? other.value
  const isEqual = operator.length === 3 ? value === written : (value ?? null) === (written ?? null)
  return isEqual === operator.startsWith('=')
}

/** The expression whose value a variable would be given: the use, or a test of it. */
function topOf(node: Node): Node {
  let top = node
  while (isTestStep(top.parent, top) && top.parent.type !== 'LogicalExpression') top = top.parent
  return top
}

/** The use, and the variables that hold it or a test of it. */
function aliasesOf({ file, node }: Located): Node[] {
  const top = topOf(node)
  const { parent } = top
  const target =
    node.type === 'Property'
      ? node.value
      : (node.local ??
        (parent?.init === top
          ? parent.id
          : parent?.right === top && parent.type === 'AssignmentExpression'
            ? parent.left
            : undefined))
  const { variable } = target?.left ?? target ?? {}
  return [node, ...(variable && file.script ? mentionsOf(file.script, variable).slice(0, MAX_ALIASES) : [])]
}

/** Whether the parent only passes on, or asks, whether the node is there. */
function isTestStep(parent: Node, node: Node): boolean {
  if (parent?.type === 'CallExpression')
    return /^(isArray|Boolean|get)$/.test(calleeName(parent) ?? '') && parent.callee !== node
  if (parent?.type === 'BinaryExpression') return /^[!=]==?$|^instanceof$/.test(parent.operator)
  return WRAPPERS.test(parent?.type) || /^(Unary|Logical)Expression$|^Literal$/.test(parent?.type)
}

function isTested(start: Node): boolean {
  for (let node = start; node.parent; node = node.parent) {
    const { parent } = node
    if (parent.test === node || (parent.operator === '&&' && parent.left === node) || parent.operator === 'typeof')
      return true
    if (parent.optional && (parent.callee === node || parent.object === node)) return true
    if (!isTestStep(parent, node)) return false
  }
  return false
}

/** The `a ?? b` or `a || b` whose value is, or is made from, this node. */
function defaultsOf(start: Node): Node[] {
  const found: Node[] = []
  for (let node = start; node.parent; node = node.parent) {
    const { parent } = node
    if (parent.type === 'LogicalExpression' && parent.operator !== '&&')
      found.push(parent.left === node ? parent.right : undefined)
    else if (/^(\?\?|\|\|)=$/.test(parent.operator) && parent.left === node) found.push(parent.right)
    else if (
      !WRAPPERS.test(parent.type) &&
      parent.type !== 'LogicalExpression' &&
      !(parent.arguments?.includes(node) && calleeName(parent) === 'get') &&
      !(parent.optional && (parent.object === node || parent.callee === node))
    )
      break
  }
  return [...found, start.value?.right].filter(Boolean)
}

function exits(node: Node): boolean {
  const last = node?.type === 'BlockStatement' ? node.body.at(-1) : node
  return /^(Return|Throw|Continue|Break)Statement$/.test(last?.type)
}

function siblingsOf(statement: Node): { before: Node[]; after: Node[] } {
  const list: Node[] = Array.isArray(statement.parent.body) ? statement.parent.body : []
  const index = list.indexOf(statement)
  return { before: list.slice(Math.max(0, index - 30), index), after: list.slice(index + 1, index + 30) }
}

/** `absent` is the node's value on a host that lacks the use. */
function forksAbove(start: Node, absent: unknown): Fork[] {
  const forks: Fork[] = defaultsOf(start).map((other) => ({ isTested: true, others: [other] }))
  const tested = isTested(start)
  for (let node = start; node.parent; node = node.parent) {
    const { parent } = node
    const rest = (branch: Node): Node[] => (exits(branch) ? siblingsOf(parent).after : [])
    if (parent.type === 'IfStatement' || parent.type === 'ConditionalExpression') {
      const { test, consequent, alternate } = parent
      const branches: Node[][] = [[consequent], alternate ? [alternate] : rest(consequent)]
      // Only the branch that runs without it can stand in for it.
      const outcome = node === test ? valueAround(start, test, absent) : UNKNOWN
      const taken = outcome === UNKNOWN ? branches : [branches[outcome ? 0 : 1] ?? []]
      if (node === test) forks.push(...taken.map((others) => ({ isTested: tested, others })))
      else forks.push({ isTested: false, test, others: branches[node === consequent ? 1 : 0] ?? [] })
    } else if (parent.type === 'LogicalExpression' && parent.right === node) {
      forks.push({ isTested: false, test: parent.left, others: [] })
    } else if (parent.type === 'AssignmentPattern' && parent.right === node && parent.parent.type === 'Property') {
      forks.push({ isTested: false, test: parent.parent, others: [] })
    } else if (parent.type === 'SwitchStatement' && parent.discriminant.operator === 'typeof') {
      forks.push({
        isTested: false,
        test: parent.discriminant,
        others: parent.cases.filter((one: Node) => one !== node),
      })
    } else if (parent.type === 'TryStatement' && parent.handler) {
      forks.push({
        isTested: false,
        others: node === parent.block ? [parent.handler, ...rest(parent.block)] : [parent.block],
      })
    } else if (parent.type === 'CallExpression' && calleeName(parent) === 'catch' && parent.callee.object) {
      forks.push({ isTested: false, others: node === parent.callee ? parent.arguments : [parent.callee.object] })
    } else if (parent.type === 'BlockStatement') {
      const earlier = siblingsOf(node).before.filter(({ consequent, block }) => exits(consequent ?? block))
      forks.push(
        ...earlier.map(({ test, consequent, block }) => ({ isTested: false, test, others: [consequent ?? block] })),
      )
    }
  }
  return forks
}

export function forksOf(use: Located): Fork[] {
  const held = valueAround(use.node, topOf(use.node), undefined)
  return aliasesOf(use).flatMap((alias) => forksAbove(alias, alias === use.node ? undefined : held))
}

export function guardOf(use: Located): Guard {
  const aliases = aliasesOf(use)
  const hasElse = (alias: Node): boolean => {
    let node = alias
    while (isTestStep(node.parent, node)) node = node.parent
    return node.parent?.type === 'IfStatement' && !!node.parent.alternate
  }
  // One of several places where the plugin looks for a value.
  const isCandidate = (alias: Node): boolean =>
    alias.parent?.type === 'ChainExpression' && alias.parent.parent.elements?.length > 1
  if (aliases.some(isCandidate)) return 'else'
  if (aliases.some(isTested)) return aliases.some(hasElse) ? 'else' : 'test'
  const defaults = aliases.flatMap(defaultsOf)
  if (defaults.length > 0)
    return defaults.some(({ type }) => /^(Call|New|\w*Function)Expression$/.test(type)) ? 'else' : 'default'
  for (let node = use.node; node.parent && !isFunction(node); node = node.parent) {
    const { block, handler, callee } = node.parent
    if ((block === node && handler) || (callee === node && calleeName(node.parent) === 'catch')) return 'catch'
  }
  return 'none'
}

/** These nodes, with the plugin's functions and flags that they name. */
export function withHelpers(code: PluginCode, { file }: Located, nodes: Node[], depth = 2): Located[] {
  return nodes.flatMap((node) => {
    const inside = depth > 0 && node.end - node.start < MAX_BRANCH_CHARACTERS ? [...descendants(node)] : []
    const helpers = inside.flatMap((one): Located[] => {
      const called = one.type === 'CallExpression' && definitionOf(code, { file, node: one.callee })
      if (called && isFunction(called.node)) return [called]
      const declared = one.type === 'Identifier' && one.variable?.mentions[0]?.parent
      const flag = declared?.type === 'Property' ? declared : declared && initialValue(one)
      // A variable stands for what it holds only when it is all that the branch has.
      const isValue = one === node && /^(Property|MemberExpression|ImportSpecifier)$/.test(flag?.type)
      return isValue || /^(Binary|Unary|Logical)Expression$/.test(flag?.type) ? [{ file, node: flag }] : []
    })
    return [
      { file, node },
      ...helpers.slice(0, MAX_ALIASES).flatMap((helper) => withHelpers(code, helper, [helper.node], depth - 1)),
    ]
  })
}
