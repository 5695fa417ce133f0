// Carries the host's values through a plugin's own code: its variables, patterns, fields, calls and components.
// It knows the language, bundlers and React. What the host's API means is reader.ts's to say.

import { messageOf } from '../system/errors.ts'
import { remembered } from '../system/values.ts'
import { alternativesOf } from './alternatives.ts'
import {
  argumentsFor,
  bare,
  calleeName,
  callOf,
  definitionOf,
  exportedVariable,
  functionOf,
  isClass,
  type Located,
  mentionsAcross,
  parametersOf,
  selfOf,
  WRAPPERS,
} from './definitions.ts'
import { descendants, initialValue, isFunction, type Node, nameOf, textOf } from './parse.ts'
import type { PluginCode, PluginFile } from './plugin-code.ts'
import { leadsTo, type Path, type Step } from './snapshot.ts'

const MAX_STEPS = 10
const MAX_VALUES_AT_A_NODE = 12
const MAX_NESTING = 3
const OVER_ITEMS = /^(map|flatMap|forEach|filter|find|findLast|findIndex|some|every|sort|toSorted)$/
const GIVES_ITEM = /^(find|findLast|at|pop|shift)$/
const GIVES_LIST = /^(filter|slice|sort|toSorted|reverse|toReversed|values|catch|finally)$/
/** Helpers of bundlers and of the language that hand their argument on. */
const HANDS_ON = /^(_*(toESM|importStar|interop\w+)|values|from|resolve|all|freeze|Proxy|useCallback)$/

/**
 * Something of the plugin's that holds a value. Besides a name or an index, the field is `[]` for any item of a
 * collection, `()` for what a function returns, and `...` for a copy, whose `own` members are not the original's.
 */
type Holder = { field: string; value: Value; own?: string[] }
export type Value = 'ctx' | Path | Holder

interface Calls {
  /** Those that get what the function returns with no call by name: a hook, or a component's props. */
  takers: Located[]
  returned: Value[]
  /** Each call that passes values of the host's. */
  callers: Map<Node, { file: PluginFile; passed: Path[] }>
}

/** Told each time the plugin touches a value of the host's. `then` takes what a read gives. */
export interface HostValues {
  /** The name is undefined when it is computed. */
  readContext(at: Located, name: string | undefined, then: (member: Value) => void): void
  readMember(at: Located, name: string, owner: Path, then: (member: Value) => void): void
  call(at: Located, callee: Path): void
  /** A class hands the context and this name to `super`. */
  provide(name: Located): void
}

export class Flow {
  readonly #code: PluginCode
  readonly #host: HostValues
  readonly #seen = new Map<object, Map<string, Set<string>>>()
  readonly #pending: [PluginFile, () => void][] = []
  /** An identifier can both be given a value and be read, so what it was given is counted apart. */
  readonly #bindings = new Map<Node, object>()
  /** For each call: true once it is known to pass a context, and until then the work that waits for that. */
  readonly #withContext = new Map<Node, true | (() => void)[]>()
  readonly #calls = new Map<Node, Calls>()
  readonly #reads = new Map<Node, Map<string | undefined, Node[]>>()

  constructor(code: PluginCode, host: HostValues) {
    this.#code = code
    this.#host = host
  }

  /** The work is done by `drain`. If it throws, the file is named as not wholly read. */
  later(file: PluginFile, work: () => void): void {
    this.#pending.push([file, work])
  }

  drain(): void {
    for (const [file, work] of this.#pending) {
      try {
        work()
      } catch (error) {
        const gap = `A part of ${file.path}, which could not be read: ${messageOf(error)}.`
        if (!this.#code.notRead.includes(gap)) this.#code.notRead.push(gap)
      }
    }
    this.#pending.length = 0
  }

  #isNew(holder: object, value: Value): boolean {
    const byField = remembered(this.#seen, holder, () => new Map<string, Set<string>>())
    const seen = remembered(byField, isHolder(value) ? value.field : '', () => new Set<string>())
    const key = JSON.stringify(value)
    return !seen.has(key) && seen.size < MAX_VALUES_AT_A_NODE && !!seen.add(key)
  }

  /** Gives a value to each expression in the same function that is written like this one. */
  giveAlike({ file, node }: Located, value: Value): void {
    const textAt = ({ start, end }: Node): string => file.text.slice(start, end)
    for (const other of descendants(functionAround(node) ?? file.script?.program))
      if (other.type === node.type && textAt(other) === textAt(node)) this.give({ file, node: other }, value)
  }

  /** The expression has this value. */
  give(at: Located, value: Value): void {
    const isTooLong = isPath(value) ? value.steps.length > MAX_STEPS : nestingOf(value) > MAX_NESTING
    if (!isTooLong && this.#isNew(at.node, value)) this.later(at.file, () => this.#intoParent(at, value))
  }

  #intoParent({ file, node }: Located, value: Value): void {
    const { parent } = node
    const at = (other: Node): Located => ({ file, node: other })
    if (WRAPPERS.test(parent.type) || parent.type === 'LogicalExpression' || parent.type === 'JSXExpressionContainer') {
      // `a && a.b` is never `a`, where it matters.
      return parent.operator === '&&' && parent.left === node ? undefined : this.give(at(parent), value)
    }
    switch (parent.type) {
      case 'ConditionalExpression':
        return parent.test === node ? undefined : this.give(at(parent), value)
      case 'SequenceExpression':
        return parent.expressions.at(-1) === node ? this.give(at(parent), value) : undefined
      case 'MemberExpression':
      case 'JSXMemberExpression':
        return parent.object === node
          ? this.#read(at(parent), value, (member) => this.give(at(parent), member))
          : undefined
      case 'VariableDeclarator':
        return parent.init === node ? this.bind(at(parent.id), value) : undefined
      case 'AssignmentExpression':
        if (parent.right !== node) return
        this.give(at(parent), value)
        return this.bind(at(parent.left), value)
      case 'AssignmentPattern':
        return parent.right === node ? this.bind(at(parent.left), value) : undefined
      case 'ForOfStatement':
        return parent.right === node
          ? this.#item(value, (item) => this.bind(at(parent.left.declarations?.[0].id ?? parent.left), item))
          : undefined
      case 'Property':
      case 'MethodDefinition':
      case 'PropertyDefinition': {
        if (parent.value !== node || parent.parent.type === 'ObjectPattern') return
        const held = parent.kind === 'get' && isHolder(value) ? value.value : value
        if (parent.type !== 'Property') return this.store(at(selfOf(parent)), nameOf(parent), held)
        this.give(at(parent.parent), { field: nameOf(parent) ?? '[]', value: held })
        const hasMethods = parent.parent.properties.some((one: Node) => one.value?.type === 'FunctionExpression')
        return hasMethods ? this.store(at(parent.parent), nameOf(parent), held) : undefined
      }
      case 'ArrayExpression':
        return this.give(at(parent), { field: String(parent.elements.indexOf(node)), value })
      case 'SpreadElement': {
        const { type, properties = [] } = parent.parent
        const index = parent.parent.arguments?.indexOf(parent) + Number(isHolder(value) ? value.field : Number.NaN)
        if (index >= 0) return this.#argument(at(parent.parent), index, (value as Holder).value)
        const own = properties.flatMap((one: Node) => (one.key && one.start > node.start && nameOf(one)) || [])
        if (isHolder(value) && own.includes(value.field)) return
        const copy = own.length > 0 && !isHolder(value) ? { field: '...', value, own } : value
        return /^(Array|Object)Expression$/.test(type) ? this.give(at(parent.parent), copy) : undefined
      }
      case 'JSXAttribute':
        return this.#render(at(parent.parent.name), { field: parent.name.name, value })
      case 'JSXSpreadAttribute':
        return this.#render(at(parent.parent.name), value)
      case 'ReturnStatement':
      case 'ArrowFunctionExpression':
        return this.#return(at(parent), value)
      case 'CallExpression':
      case 'NewExpression':
        return parent.callee === node
          ? this.#call(at(parent), value)
          : this.#argument(at(parent), parent.arguments.indexOf(node), value)
    }
  }

  /** A member expression, or a property of a pattern, reads from the value. */
  #read(at: Located, value: Value, then: (member: Value) => void): void {
    const name = at.node.type === 'Literal' ? textOf(at.node) : nameOf(at.node)
    const call = callOf(at.node)
    if (isHolder(value) && value.own)
      return value.own.includes(name ?? '') ? undefined : this.#read(at, value.value, then)
    if (value === 'ctx') return this.#host.readContext(at, name, then)
    if (name === undefined) return this.#item(value, then, at.node.property?.value)
    if (isPath(value)) {
      // A path does not tell a promise from its value.
      if (call && /^(then|catch|finally)$/.test(name)) this.onList({ file: at.file, node: call }, name, value)
      else this.#host.readMember(at, name, value, then)
    } else if (value.field === name) then(value.value)
    else if (call && name === 'get' && ['[]', keyOf(call.arguments[0])].includes(value.field))
      this.give({ file: at.file, node: call }, value.value)
    else if (call) this.onList({ file: at.file, node: call }, name, value)
  }

  #call(at: Located, value: Value): void {
    if (isPath(value)) this.#host.call(at, value)
    else if (isHolder(value) && value.field === '()') this.give(at, value.value)
  }

  #item(value: Value, then: (item: Value) => void, index?: number): void {
    if (isPath(value)) then(extend(value, '[]'))
    else if (
      isHolder(value) &&
      (value.field === '[]' || value.field === String(index ?? Number.parseInt(value.field, 10)))
    )
      then(value.value)
  }

  /** A method of the language is called on what may be a list or a promise. */
  onList(at: Located, method: string, list: Value): void {
    const callback = (): Located | undefined => functionOf(this.#code, { file: at.file, node: at.node.arguments[0] })
    if (OVER_ITEMS.test(method)) this.#item(list, (item) => this.pass(callback(), 0, item))
    if (/^(reduce|sort|toSorted)$/.test(method)) this.#item(list, (item) => this.pass(callback(), 1, item))
    if (GIVES_ITEM.test(method)) this.#item(list, (item) => this.give(at, item))
    if (GIVES_LIST.test(method)) this.give(at, list)
    if (method === 'entries')
      this.#item(list, (item) => this.give(at, { field: '[]', value: { field: '1', value: item } }))
    if (method === 'then') this.pass(callback(), 0, list)
  }

  /** The plugin passes the value to a call. */
  #argument(at: Located, index: number, value: Value): void {
    const { file, node: call } = at
    const name = calleeName(call) ?? ''
    const inner = (node: Node): Located => ({ file, node })
    if (call.callee.type === 'Super') {
      const self = selfOf(call)
      this.pass(functionOf(this.#code, inner(self?.superClass)), index, value)
      if (value !== 'ctx') return
      this.#host.provide(inner(call.arguments[1]))
      return this.store(inner(self), 'ctx', value)
    }
    const result = isHolder(value) && value.field === '()' ? value.value : undefined
    const receiver = index === 0 && receiverOf(bare(call.callee))
    if (receiver) return this.#giveTo(inner(receiver), value)
    if (index === 0 && HANDS_ON.test(name)) return this.give(at, value)
    if (index === 0 && (name === 'useMemo' || name === 'catch' || name === 'then'))
      return result && this.give(at, result)
    if (index === 0 && name === 'useState') return this.give(at, { field: '0', value: result ?? value })
    if (index === 0 && name === 'map' && result) return this.give(at, { field: '[]', value: result })
    if (index > 0 && name === 'assign' && isHolder(value)) {
      const [target] = call.arguments
      this.give(at, value)
      return target.type === 'ThisExpression'
        ? this.store(inner(selfOf(call)), value.field, value.value)
        : this.bind(inner(target), value)
    }
    if (index === 0 && name === 'useRef') return this.give(at, { field: 'current', value })
    const entry = name === 'fromEntries' && isHolder(value) && isHolder(value.value) && value.value.field === '1'
    if (entry) return this.give(at, underComputedKey((value.value as Holder).value))
    if (isCollected(call, index))
      return this.bind(inner(bare(call.callee).object), {
        field: name === 'set' ? keyOf(call.arguments[0]) : '[]',
        value,
      })
    if (index > 0 && (name === 'call' || name === 'bind'))
      return this.pass(functionOf(this.#code, inner(bare(call.callee).object)), index - 1, value)
    if (
      index === 0 &&
      name === 'get' &&
      call.callee.object?.name === 'Reflect' &&
      call.arguments[1]?.type === 'Literal'
    )
      return this.#read({ file, node: call.arguments[1] }, value, (member) => this.give(at, member))
    if (name === 'useSyncExternalStore' && index === 1) return this.#call({ file, node: call }, value)
    const callee = functionOf(this.#code, { file, node: call.callee })
    // A minified `__toESM` has lost its name.
    const isRequired = isPath(value) && value.root.kind === 'module' && value.steps.length === 0
    if (isRequired && index === 0 && call.callee.type === 'Identifier' && call.arguments[0].type === 'CallExpression')
      this.give(at, value)
    if (!callee) return this.#toUnknownCallee(at, index, value)
    const { callers, returned } = this.#callsOf(callee.node)
    const { passed } = remembered(callers, call, () => ({ file, passed: [] as Path[] }))
    const inside = innermost(value)
    if (inside !== 'ctx') passed.push(inside)
    else {
      const waiting = this.#withContext.get(call)
      this.#withContext.set(call, true)
      if (Array.isArray(waiting)) for (const work of waiting) work()
    }
    this.pass(callee, index, value)
    for (const one of returned) if (this.#isOfCall(callee.node, one, call)) this.give(at, one)
  }

  /** The callee is no one function of the plugin's. It may make an element, be a parameter, or be one of several. */
  #toUnknownCallee({ file, node: call }: Located, index: number, value: Value): void {
    const isProps = isHolder(value) || (isPath(value) && value.root.kind === 'slot props' && value.steps.length === 0)
    if (index === 1 && isProps) this.#render({ file, node: call.arguments[0] }, value)
    for (const given of argumentsFor(this.#code, { file, node: bare(call.callee) }))
      if (this.#isOfCall(given.helper, value, given.node.parent)) this.pass(functionOf(this.#code, given), index, value)
    for (const one of alternativesOf(this.#code, { file, node: call.callee }))
      this.pass(functionOf(this.#code, one), index, value)
  }

  /** A component gets these props. */
  #render(component: Located, props: Value): void {
    if (isHolder(props) && props.field === 'value') this.#provide(component, props.value)
    const found = definitionOf(this.#code, component)
    if (found && isClass(found.node)) this.store(found, 'props', props)
    for (const one of alternativesOf(this.#code, component)) this.pass(functionOf(this.#code, one), 0, props)
  }

  /** The component may be a React context, or its provider. */
  #provide({ file, node: given }: Located, value: Value): void {
    const context = given.object && nameOf(given) === 'Provider' ? given.object : given
    const at = { file, node: context }
    for (const mention of mentionsAcross(this.#code, exportedVariable(this.#code, at) ?? at)) {
      const { parent } = mention.node
      if (parent.callee && /^use(Context)?$/.test(calleeName(parent) ?? ''))
        this.give({ file: mention.file, node: parent }, value)
    }
  }

  pass(callee: Located | undefined, index: number, value: Value): void {
    if (!callee) return
    const parameters = parametersOf(callee.node)
    const last = parameters.length - 1
    if (index >= last && parameters[last]?.type === 'RestElement')
      this.bind({ file: callee.file, node: parameters[last].argument }, { field: String(index - last), value })
    else this.bind({ file: callee.file, node: parameters[index] }, value)
  }

  /** A helper that is handed the context may be handed other things too, and only the calls with the context count. */
  forEachGiven(parameter: Located, then: (given: Located) => void): void {
    for (const { file, node, helper } of argumentsFor(this.#code, parameter)) {
      const takesContext = this.#callsOf(helper)
        .callers.keys()
        .some((call) => this.#withContext.get(call) === true)
      const waiting = !takesContext || remembered(this.#withContext, node.parent, () => [])
      if (waiting === true) then({ file, node })
      else waiting.push(() => then({ file, node }))
    }
  }

  #callsOf(callee: Node): Calls {
    return remembered(this.#calls, callee, () => ({ takers: [], returned: [], callers: new Map() }))
  }

  /** The calls whose argument a value inside the function is made from. Undefined when it is the same for every call. */
  #callersWith(callee: Node, value: Value): Node[] | undefined {
    const inside = innermost(value)
    const callers = [...this.#callsOf(callee).callers].filter(([, { passed }]) =>
      passed.some((path) => isPath(inside) && leadsTo(path, inside)),
    )
    return callers.length > 0 ? callers.map(([call]) => call) : undefined
  }

  /** Whether a value inside the function belongs to this call of it. */
  #isOfCall(callee: Node, value: Value, call: Node): boolean {
    return this.#callersWith(callee, value)?.includes(call) ?? true
  }

  addTaker(callee: Located | undefined, taker: Located): void {
    if (!callee) return
    const { takers, returned } = this.#callsOf(callee.node)
    takers.push(taker)
    for (const value of returned) this.#giveTo(taker, value)
  }

  #giveTo(taker: Located, value: Value): void {
    if (/^(Call|New)Expression$/.test(taker.node.type)) this.give(taker, value)
    else this.bind(taker, value)
  }

  #return({ file, node: from }: Located, value: Value): void {
    const node = functionAround(from)
    if (!node || !this.#isNew(this.#callsOf(node), value)) return
    const { takers, returned, callers } = this.#callsOf(node)
    returned.push(value)
    for (const taker of takers) this.#giveTo(taker, value)
    const only = this.#callersWith(node, value)
    for (const [call, caller] of callers)
      if (!only || only.includes(call)) this.give({ file: caller.file, node: call }, value)
    if (only) return
    if (node.type === 'FunctionDeclaration') this.bind({ file, node: node.id }, { field: '()', value })
    else this.give({ file, node }, { field: '()', value })
  }

  /** The value is assigned to a variable, a pattern or a field. */
  bind({ file, node: target }: Located, value: Value): void {
    const at = (other: Node): Located => ({ file, node: other })
    const node = bare(target)
    switch (node?.type) {
      case 'Identifier': {
        if (
          !node.variable ||
          !this.#isNew(
            remembered(this.#bindings, node, () => ({})),
            value,
          )
        )
          return
        const mentions = mentionsAcross(this.#code, at(node))
        const [start = 0, end = 0] = overwrittenSpan(node, mentions)
        for (const one of mentions)
          if (isValueMention(one.node) && (one.file !== file || one.node.start < start || one.node.start >= end))
            this.give(one, value)
        return
      }
      case 'AssignmentPattern':
        return this.bind(at(node.left), value)
      case 'TSParameterProperty':
        this.store(at(selfOf(node)), (node.parameter.left ?? node.parameter).name, value)
        return this.bind(at(node.parameter), value)
      case 'ObjectPattern':
        for (const property of node.properties) {
          if (property.key) this.#read(at(property), value, (member) => this.bind(at(property.value), member))
          else this.bind(at(property.argument), value)
        }
        return
      case 'ArrayPattern':
        for (const [index, element] of node.elements.entries())
          this.#item(value, (item) => this.bind(at(element), item), index)
        return
      case 'MemberExpression':
        if (bare(node.object).type === 'ThisExpression') return this.store(at(selfOf(node)), nameOf(node), value)
        return this.#fill(at(bare(node.object)), nameOf(node), value)
    }
  }

  /** An object gets a field. If it is a parameter, so do the objects that were passed. */
  #fill(object: Located, field: string | undefined, value: Value): void {
    const holders = field === undefined ? [{ field: '[]', value }, underComputedKey(value)] : [{ field, value }]
    for (const one of [object, ...argumentsFor(this.#code, object)])
      for (const holder of holders) this.bind(one, holder)
  }

  /** Gives the value to each `this.<field>` of a class or an object, and to the class's instances and relatives. */
  store({ file, node: self }: Located, field: string | undefined, value: Value): void {
    if (!self || !field || nestingOf(value) > MAX_NESTING) return
    const reads = remembered(this.#reads, self, () => {
      const all = []
      for (const node of descendants(self)) {
        file.script?.unfold(node)
        if (node.type === 'ThisExpression' && selfOf(node) === self) all.push(node)
      }
      return Map.groupBy(all, (node) => (node.parent.object === node ? nameOf(node.parent) : undefined))
    })
    if (!this.#isNew(reads, { field, value })) return
    for (const { parent } of reads.get(field) ?? []) if (!isAssigned(parent)) this.give({ file, node: parent }, value)
    for (const node of reads.get(undefined) ?? []) this.give({ file, node }, { field, value })
    if (!isClass(self)) return
    const base = definitionOf(this.#code, { file, node: self.superClass })
    if (base && isClass(base.node)) this.store(base, field, value)
    for (const { file: other, node } of mentionsAcross(this.#code, { file, node: self.parent.id ?? self.id })) {
      const { parent } = node
      if (parent.superClass === node) this.store({ file: other, node: parent }, field, value)
      if (parent.type === 'NewExpression' && parent.callee === node)
        this.give({ file: other, node: parent }, { field, value })
    }
  }
}

export function extend({ root, steps }: Path, step: Step): Path {
  return { root, steps: [...steps, step] }
}

function isHolder(value: Value): value is Holder {
  return typeof value === 'object' && 'field' in value
}

function isPath(value: Value): value is Path {
  return typeof value === 'object' && 'steps' in value
}

function innermost(value: Value): 'ctx' | Path {
  return isHolder(value) ? innermost(value.value) : value
}

function nestingOf(value: Value): number {
  return isHolder(value) ? 1 + nestingOf(value.value) : 0
}

function functionAround(start: Node): Node | undefined {
  let node = start
  while (node && !isFunction(node)) node = node.parent
  return node
}

/** The field for a key of a map. One with written keys holds things of several kinds. */
function keyOf(key: Node): string {
  return textOf(key) ? `[${textOf(key)}]` : '[]'
}

/** A bag that is filled in a loop holds each service under its name. */
function underComputedKey(value: Value): Holder {
  const isService = isPath(value) && value.root.kind === 'service' && value.steps.length === 0
  return { field: isService ? value.root.name : '[]', value }
}

/** What gets the argument of this callee: a state, for its setter, and a promise, for its `resolve`. */
function receiverOf(callee: Node): Node | undefined {
  const declared = callee.variable?.mentions[0]
  const { elements, params, parent } = declared?.parent ?? {}
  if (elements?.[1] === declared && parent?.init && calleeName(bare(parent.init)) === 'useState') return elements[0]
  return declared && params?.[0] === declared && parent.callee?.name === 'Promise' ? parent : undefined
}

/** The argument is put into a list, a set or a map of the plugin's own. */
function isCollected(call: Node, index: number): boolean {
  const name = calleeName(call)
  const isPut = name === 'set' ? index === 1 : /^(push|unshift|add)$/.test(name ?? '')
  const owner = isPut && bare(bare(call.callee).object)
  if (!owner) return false
  const made = owner.type === 'Identifier' && bare(initialValue(owner))
  return made
    ? made.type === 'ArrayExpression' || /^(Weak)?(Map|Set)$/.test(made.callee?.name)
    : owner.object?.type === 'ThisExpression'
}

/** The rest of the block after a later statement gives the variable another value. */
function overwrittenSpan(bound: Node, mentions: Located[]): number[] {
  const later = mentions.find(
    ({ node }) =>
      node.start > bound.start &&
      isAssigned(node) &&
      node.parent.operator === '=' &&
      node.parent.parent.parent?.type === 'BlockStatement' &&
      node.parent.parent.type === 'ExpressionStatement' &&
      functionAround(node) === functionAround(bound),
  )?.node.parent
  return later ? [later.end, later.parent.parent.end] : []
}

export function isAssigned(node: Node): boolean {
  return node.parent.type === 'AssignmentExpression' && node.parent.left === node
}

/** Not where it is declared, and not in a type. */
export function isValueMention(node: Node): boolean {
  const { parent } = node
  const isDeclaration = parent.id === node || /^Import.*Specifier$/.test(parent.type) || parent.params?.includes(node)
  return !isDeclaration && (!parent.type.startsWith('TS') || (WRAPPERS.test(parent.type) && parent.expression === node))
}
