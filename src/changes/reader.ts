// Finds each use of the host in a plugin's code. It follows `ctx` and the host's modules through variables,
// destructuring, calls and callbacks, and knows no host: each use is a path, to be looked up in a snapshot.

import { HOST_SCOPE } from '../registry/versions.ts'
import { messageOf } from '../system/errors.ts'
import { remembered } from '../system/values.ts'
import {
  bare,
  calleeName,
  definitionOf,
  entriesOf,
  functionOf,
  isClass,
  type Located,
  memberOf,
  nodeAt,
  selfOf,
  WRAPPERS,
} from './definitions.ts'
import { descendants, initialValue, isFunction, mentionsOf, type Node, nameOf, type Script, textOf } from './parse.ts'
import type { PluginCode, PluginFile } from './plugin-code.ts'
import type { Path, Root, Step } from './snapshot.ts'

const MAX_STEPS = 10
const MAX_VALUES_AT_A_NODE = 12
const MAX_NESTING = 3
/** What Cordis itself puts on a context. Any other member is a service. */
const OF_CORDIS =
  /^(effect|logger|fiber|reflect|registry|events|runtime|baseUrl|emit|parallel|serial|bail|waterfall|set|provide|accessor|mixin|timeout|interval|throttle|debounce|set(Timeout|Interval)|then)$/
const OVER_ITEMS = /^(map|flatMap|forEach|filter|find|findLast|findIndex|some|every|sort|toSorted)$/
const GIVES_ITEM = /^(find|findLast|at|pop|shift)$/
const GIVES_LIST = /^(filter|slice|sort|toSorted|reverse|toReversed|values|catch|finally)$/
/** Helpers of bundlers and of the language that hand their argument on. */
const HANDS_ON = /^(_*(toESM|importStar|interop\w+)|values|from|resolve|freeze|Proxy|useMemo|useState)$/

type Value = 'ctx' | Path | { field: string; value: Value }

export interface Use extends Located {
  path: Path
  /** It only waits for something. `callback` is the code that runs when that comes. */
  isWait?: boolean
  callback?: Located
  /** The plugin passes an object with these members. */
  provides?: string[]
  /** It was found by its text alone, so it counts only if the baseline has the name. */
  isGuess?: boolean
  /** It adds an event of this type to a session, or a row of this id to the host. */
  isWrite?: boolean
  /** A run saw it. */
  wasReached?: boolean
}

export class Reader {
  readonly uses: Use[] = []
  readonly #code: PluginCode
  readonly #seen = new Map<object, Set<string>>()
  readonly #pending: [PluginFile, () => void][] = []
  readonly #byNode = new Map<Node, Map<string, Use>>()
  /** For each function: the calls that we know of, and what it has returned. */
  readonly #calls = new Map<Node, { callers: Located[]; returned: Value[] }>()
  readonly #reads = new Map<Node, Map<string | undefined, Node[]>>()

  constructor(code: PluginCode) {
    this.#code = code
    for (const file of code.files.filter(({ script }) => script)) {
      const seed = (pattern: RegExp, start: (at: Located) => void): void => {
        for (const { index } of file.text.matchAll(pattern))
          this.#pending.push([file, () => start({ file, node: nodeAt(file, index) })])
      }
      seed(/(?<!\.)\bapply\b|(?<=exports\.)apply\b/g, (at) => this.#seedApply(at))
      seed(/\binject\b(?=\s*[:=])/g, (at) => this.#seedInject(at))
      seed(/(?<=["'`])@deepseek-ai\//g, (at) => this.#seedModule(at))
      if (file.isEntry)
        this.#pending.push([
          file,
          () => this.#startPlugin(memberOf(code, { file, node: file.script?.program }, 'default')),
        ])
    }
    this.#drain()
  }

  /** Adds a read that a run saw: of `member`, on the object that the path leads to. Answers with it, if it is there in the code. */
  addReached(file: PluginFile, offset: number, owner: Root, member: string): Use | undefined {
    const start = file.text.indexOf(member, offset - 1)
    const node = start < 0 || start > offset + 200 ? undefined : nodeAt(file, start)?.parent
    if (!['MemberExpression', 'Property'].includes(node?.type) || nameOf(node) !== member) return undefined
    const path: Path = { root: owner, steps: [] }
    const object = bare(node.object)
    // The object's other uses may hold the fallback.
    if (object?.type === 'Identifier') this.#bind({ file, node: object }, path)
    else if (object) this.#flowAlike({ file, node: object }, path)
    const use = this.#use({ file, node }, extend(path, `.${member}`))
    this.#drain()
    for (const other of this.#byNode.get(node)?.values() ?? []) other.wasReached = true
    return use
  }

  /** Gives a value to each expression in the same function that is written like this one. */
  #flowAlike({ file, node }: Located, value: Value): void {
    const textAt = ({ start, end }: Node): string => file.text.slice(start, end)
    let scope = node
    while (scope.parent && !isFunction(scope)) scope = scope.parent
    for (const other of descendants(scope))
      if (other.type === node.type && textAt(other) === textAt(node)) this.#flow({ file, node: other }, value)
  }

  #drain(): void {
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
    const [seen, key] = [remembered(this.#seen, holder, () => new Set<string>()), JSON.stringify(value)]
    return !seen.has(key) && seen.size < MAX_VALUES_AT_A_NODE && !!seen.add(key)
  }

  #use(at: Located, path: Path, more: Partial<Use> = {}): Use {
    return remembered(
      remembered(this.#byNode, at.node, () => new Map<string, Use>()),
      JSON.stringify(path),
      () => {
        this.uses.push({ ...at, path, ...more })
        return this.uses.at(-1) as Use
      },
    )
  }

  #named(at: Located, kind: Root['kind'], more: Partial<Use> = {}): Path | undefined {
    const name = textOf(bare(at.node))
    if (name) return this.#use(at, { root: { kind, name }, steps: [] }, more).path
    // In a loop over names, it is each of them.
    const loop = at.node?.variable?.mentions[0]?.parent?.parent?.parent
    const list =
      loop?.type === 'ForOfStatement' ? definitionOf(this.#code, { file: at.file, node: loop.right }) : undefined
    return (list?.node.elements ?? []).map((node: Node) =>
      this.#named({ file: (list as Located).file, node }, kind, more),
    )[0]
  }

  #seedApply({ file, node }: Located): void {
    const { parent } = node ?? {}
    if (node?.name !== 'apply') return
    const value =
      parent.id === node
        ? (parent.init ?? parent)
        : (parent.value ?? parent.local ?? (parent.parent?.left === parent && parent.parent.right))
    const found = value ? functionOf(this.#code, { file, node: value }) : undefined
    // A proxy's `apply` takes three parameters, and a bundler's getter none.
    if (found?.node.params.length === 0)
      this.#startPlugin(definitionOf(this.#code, { file: found.file, node: found.node.body }))
    else if (found && found.node.params.length < 3) this.#startPlugin(found)
  }

  #startPlugin(plugin: Located | undefined): void {
    const start =
      plugin &&
      (plugin.node.type === 'ObjectExpression' ? memberOf(this.#code, plugin, 'apply') : functionOf(this.#code, plugin))
    if (start) this.#pass(start, 0, 'ctx')
    // A service keeps the context that it hands to `super`.
    if (plugin && isClass(plugin.node) && plugin.node.superClass) this.#store(plugin, 'ctx', 'ctx')
  }

  #seedInject({ file, node }: Located): void {
    const { parent } = node ?? {}
    const list = node?.name === 'inject' && (parent.init ?? parent.value ?? parent.parent?.right)
    if (list) this.#waitFor({ file, node: list })
  }

  #waitFor(list: Located, callback?: Located): void {
    const found = definitionOf(this.#code, list)
    for (const node of found?.node.elements ?? [])
      this.#named({ file: (found as Located).file, node }, 'service', { isWait: true, callback })
  }

  #seedModule(at: Located): void {
    const { file, node } = at
    const { parent } = node ?? {}
    if (!String(node?.value).startsWith(HOST_SCOPE) || [parent.importKind, parent.exportKind].includes('type')) return
    const specifiers: Node[] =
      parent.specifiers?.filter((one: Node) => one.importKind !== 'type' && one.exportKind !== 'type') ?? []
    // A compiler drops an import that is only used as a type.
    const isUsed = (one: Node): boolean =>
      !/\.[cm]?tsx?$/.test(file.path) ||
      !one.local.variable ||
      mentionsOf(file.script as Script, one.local.variable).some(isValueMention)
    const callee =
      parent.type === 'CallExpression' &&
      parent.arguments.length === 1 &&
      parent.callee.type === 'Identifier' &&
      parent.callee
    const isRequire = callee && (/require/i.test(callee.name) || !isFunction(initialValue(callee)))
    if (!isRequire && parent.source !== node) return
    if (parent.specifiers?.length > 0 && !specifiers.some(isUsed)) return
    const module = this.#named(at, 'module') as Path
    if (isRequire || parent.type === 'ImportExpression') this.#flow({ file, node: parent }, module)
    for (const specifier of specifiers.filter(isUsed)) {
      const name =
        specifier.type === 'ImportDefaultSpecifier'
          ? 'default'
          : (specifier.imported ?? (specifier.exported && specifier.local))?.name
      const path = name ? this.#use({ file, node: specifier }, extend(module, `.${name}`)).path : module
      if (!specifier.exported) this.#bind({ file, node: specifier.local }, path)
    }
  }

  /** The expression has this value. */
  #flow(at: Located, value: Value): void {
    const isTooLong =
      typeof value === 'object' && ('steps' in value ? value.steps.length > MAX_STEPS : nestingOf(value) > MAX_NESTING)
    if (!isTooLong && this.#isNew(at.node, value)) this.#pending.push([at.file, () => this.#intoParent(at, value)])
  }

  #intoParent({ file, node }: Located, value: Value): void {
    const { parent } = node
    const at = (other: Node): Located => ({ file, node: other })
    if (WRAPPERS.test(parent.type) || parent.type === 'LogicalExpression' || parent.type === 'JSXExpressionContainer') {
      // `a && a.b` is never `a`, where it matters.
      return parent.operator === '&&' && parent.left === node ? undefined : this.#flow(at(parent), value)
    }
    switch (parent.type) {
      case 'ConditionalExpression':
        return parent.test === node ? undefined : this.#flow(at(parent), value)
      case 'SequenceExpression':
        return parent.expressions.at(-1) === node ? this.#flow(at(parent), value) : undefined
      case 'MemberExpression':
      case 'JSXMemberExpression':
        return parent.object === node
          ? this.#read(at(parent), value, (member) => this.#flow(at(parent), member))
          : undefined
      case 'VariableDeclarator':
        return parent.init === node ? this.#bind(at(parent.id), value) : undefined
      case 'AssignmentExpression':
      case 'AssignmentPattern':
        return parent.right === node ? this.#bind(at(parent.left), value) : undefined
      case 'ForOfStatement':
        return parent.right === node
          ? this.#item(value, (item) => this.#bind(at(parent.left.declarations?.[0].id ?? parent.left), item))
          : undefined
      case 'Property':
        return parent.value === node && parent.parent.type === 'ObjectExpression'
          ? this.#flow(at(parent.parent), { field: nameOf(parent) ?? '', value })
          : undefined
      case 'PropertyDefinition':
        return parent.value === node ? this.#store(at(selfOf(parent)), nameOf(parent), value) : undefined
      case 'SpreadElement':
        return /^(Array|Object)Expression$/.test(parent.parent.type) ? this.#flow(at(parent.parent), value) : undefined
      case 'JSXAttribute':
        return this.#pass(functionOf(this.#code, at(parent.parent.name)), 0, { field: parent.name.name, value })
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
    if (name === undefined) return this.#item(value, then)
    if (value === 'ctx') {
      if (name === 'root') return then('ctx')
      const call = callOf(at.node)
      if (call && this.#onContext({ file: at.file, node: call }, name)) return
      if (!OF_CORDIS.test(name) && !/^(on|once|get|inject|plugin)$/.test(name) && !isAssigned(at.node))
        then(this.#use(at, { root: { kind: 'service', name }, steps: [] }).path)
    } else if ('field' in value) {
      if (value.field === name) then(value.value)
    } else if (name === 'ctx') then('ctx')
    else if (
      name === 'call' || name === 'apply' ? value.steps.at(-1) === '.rpc' : name !== 'bind' && !isAssigned(at.node)
    )
      then(this.#use(at, extend(value, `.${name}`)).path)
  }

  #item(value: Value, then: (item: Value) => void): void {
    if (typeof value === 'object' && 'steps' in value) then(extend(value, '[]'))
  }

  #onContext({ file, node: call }: Located, method: string): boolean {
    const [first, second] = call.arguments.map((node: Node) => ({ file, node }))
    const callback = second && functionOf(this.#code, second)
    if (/^(extend|isolate|intercept)$/.test(method)) this.#flow({ file, node: call }, 'ctx')
    else if (!first) return false
    else if (method === 'get') {
      const service = this.#named(first, 'service')
      if (service) this.#flow({ file, node: call }, service)
      else this.#throughGetter(first)
    } else if (method === 'on' || method === 'once') {
      const event = this.#named(first, 'event', { isWait: true, callback })
      if (event) this.#passParameters(callback, event)
    } else if (method === 'inject') {
      this.#waitFor(first, callback)
      this.#pass(callback, 0, 'ctx')
    } else if (method === 'plugin') this.#startPlugin(definitionOf(this.#code, first))
    else return false
    return true
  }

  /** A helper that takes a service's name, as `(name) => ctx.get(name)` does, gives that service to its caller. */
  #throughGetter({ file, node }: Located): void {
    const parameter = node.variable?.mentions[0]
    const helper = parameter?.parent
    const { variable } = (isFunction(helper) && (helper.id ?? helper.parent.id)) || {}
    for (const call of variable ? mentionsOf(file.script as Script, variable).map(callOf) : []) {
      const name = call?.arguments[helper.params.indexOf(parameter)]
      const service = name && this.#named({ file, node: name }, 'service')
      if (service) this.#flow({ file, node: call }, service)
    }
  }

  /** The plugin calls a function of the host's. */
  #call(at: Located, value: Value): void {
    if (value === 'ctx' || !('steps' in value)) return
    const args: Located[] = at.node.arguments.map((node: Node) => ({ file: at.file, node }))
    const callbacks = args.map((arg) => functionOf(this.#code, arg))
    const method = value.steps.at(-1)?.slice(1) ?? ''
    const owner: Path = { root: value.root, steps: value.steps.slice(0, -1) }
    this.#flow(at, extend(value, '()'))
    if (OVER_ITEMS.test(method)) this.#pass(callbacks[0], 0, extend(owner, '[]'))
    if (GIVES_ITEM.test(method)) this.#flow(at, extend(owner, '[]'))
    if (GIVES_LIST.test(method)) this.#flow(at, owner)
    if (method === 'then') this.#pass(callbacks[0], 0, owner)
    // A hook gives what its selector returns.
    if (/^use[A-Z]/.test(method)) this.#addCaller(callbacks[0], at)
    if (method === 'append' && args.length === 2) this.#named(args[0] as Located, 'session event', { isWrite: true })
    if (method === 'call' && textOf(args[0]?.node) === '/api' && args[1]) this.#named(args[1], 'endpoint')
    if (value.root.name === 'slots' && value.steps.length === 1) return this.#onSlots(method, args, callbacks)
    for (const [index, arg] of args.entries()) {
      const path = extend(value, `(${index})`)
      const given = definitionOf(this.#code, arg)
      if (given && isFunction(given.node)) this.#passParameters(given, path)
      const entries = given ? entriesOf(given.node) : []
      for (const entry of entries.filter(({ key, value }) => key && value)) {
        this.#passParameters(
          functionOf(this.#code, { file: (given as Located).file, node: entry.value }),
          extend(path, `.${nameOf(entry)}`),
        )
      }
      const isWhole = entries.length > 0 && entries.every(({ key }) => key) && !given?.node.superClass
      if (isWhole) this.#use(arg, path, { provides: entries.map((entry) => nameOf(entry) ?? '') })
    }
  }

  #onSlots(method: string, [first]: Located[], [, callback]: (Located | undefined)[]): void {
    if (method === 'inject' && first) this.#named(first, 'slot', { isWait: true, callback })
    const options = method === 'register' && first && definitionOf(this.#code, first)
    if (!options) return
    const name = entriesOf(options.node).find((entry) => entry.key && nameOf(entry) === 'name')?.value
    if (name) this.#named({ file: options.file, node: name }, 'slot', { isWait: true, callback })
    this.#pass(callback, 0, { root: { kind: 'slot props', name: '' }, steps: [] })
    // What `inject` returns is added to the component's props.
    const inject = memberOf(this.#code, options, 'inject')
    if (inject && callback?.node.params[0])
      this.#addCaller(inject, { file: callback.file, node: callback.node.params[0] })
  }

  /** The plugin passes the value to a call. */
  #argument(at: Located, index: number, value: Value): void {
    const { file, node: call } = at
    const name = calleeName(call) ?? ''
    if (call.callee.type === 'Super')
      return value === 'ctx' ? this.#store({ file, node: selfOf(call) }, 'ctx', value) : undefined
    if (index === 0 && HANDS_ON.test(name)) return this.#flow(at, value)
    if (
      index === 0 &&
      name === 'get' &&
      call.callee.object?.name === 'Reflect' &&
      call.arguments[1]?.type === 'Literal'
    )
      return this.#read({ file, node: call.arguments[1] }, value, (member) => this.#flow(at, member))
    if (name === 'useSyncExternalStore' && index === 1) return this.#call({ file, node: call }, value)
    const callee = functionOf(this.#code, { file, node: call.callee })
    // A minified `__toESM` has lost its name.
    const isRequired =
      typeof value === 'object' && 'root' in value && value.root.kind === 'module' && value.steps.length === 0
    if (isRequired && index === 0 && call.callee.type === 'Identifier' && call.arguments[0].type === 'CallExpression')
      this.#flow(at, value)
    const component =
      !callee &&
      index === 1 &&
      typeof value === 'object' &&
      'field' in value &&
      functionOf(this.#code, { file, node: call.arguments[0] })
    if (component) return this.#pass(component, 0, value)
    this.#pass(callee, index, value)
    this.#addCaller(callee, at)
  }

  #passParameters(callback: Located | undefined, path: Path): void {
    for (const index of callback?.node.params.keys() ?? []) this.#pass(callback, index, extend(path, `(${index})`))
  }

  #pass(callee: Located | undefined, index: number, value: Value): void {
    const parameter = callee?.node.params.filter(({ name }: Node) => name !== 'this')[index]
    if (callee && parameter) this.#bind({ file: callee.file, node: parameter }, value)
  }

  #callsOf(callee: Located): { callers: Located[]; returned: Value[] } {
    return remembered(this.#calls, callee.node, () => ({ callers: [], returned: [] }))
  }

  #addCaller(callee: Located | undefined, caller: Located): void {
    if (!callee) return
    const { callers, returned } = this.#callsOf(callee)
    callers.push(caller)
    for (const value of returned) this.#giveTo(caller, value)
  }

  #giveTo(caller: Located, value: Value): void {
    if (/^(Call|New)Expression$/.test(caller.node.type)) this.#flow(caller, value)
    else this.#bind(caller, value)
  }

  #return({ file, node: from }: Located, value: Value): void {
    let node = from
    while (node && !isFunction(node)) node = node.parent
    if (!node || !this.#isNew(this.#callsOf({ file, node }), value)) return
    const { callers, returned } = this.#callsOf({ file, node })
    if (returned.push(value) === 1) {
      const { variable } = node.id ?? node.parent.id ?? {}
      const named = variable ? mentionsOf(file.script as Script, variable).map(callOf) : []
      const isHookArgument = /^use(Memo|SyncExternalStore)$/.test(calleeName(node.parent) ?? '')
      for (const call of [...named, callOf(node), isHookArgument && node.parent].filter(Boolean))
        callers.push({ file, node: call })
    }
    for (const caller of callers) this.#giveTo(caller, value)
  }

  /** The value is assigned to a variable, a pattern or a field. */
  #bind({ file, node }: Located, value: Value): void {
    const at = (other: Node): Located => ({ file, node: other })
    switch (node?.type) {
      case 'Identifier':
        if (!node.variable || !this.#isNew(node.variable, value)) return
        for (const mention of mentionsOf(file.script as Script, node.variable))
          if (isValueMention(mention)) this.#flow(at(mention), value)
        return
      case 'AssignmentPattern':
        return this.#bind(at(node.left), value)
      case 'TSParameterProperty':
        this.#store(at(selfOf(node)), (node.parameter.left ?? node.parameter).name, value)
        return this.#bind(at(node.parameter), value)
      case 'ObjectPattern':
        for (const property of node.properties.filter(({ key }: Node) => key))
          this.#read(at(property), value, (member) => this.#bind(at(property.value), member))
        return
      case 'ArrayPattern':
        for (const element of node.elements) this.#item(value, (item) => this.#bind(at(element), item))
        return
      case 'MemberExpression':
        if (node.object.type === 'ThisExpression') return this.#store(at(selfOf(node)), nameOf(node), value)
        return this.#bind(at(node.object), { field: nameOf(node) ?? '', value })
    }
  }

  /** Gives the value to each `this.<field>` of a class or an object. */
  #store({ file, node: self }: Located, field: string | undefined, value: Value): void {
    if (!self) return
    const reads = remembered(this.#reads, self, () => {
      const all = []
      for (const node of descendants(self)) {
        file.script?.unfold(node)
        all.push(node)
      }
      return Map.groupBy(
        all.filter((node) => node.object?.type === 'ThisExpression' && !isAssigned(node)),
        nameOf,
      )
    })
    for (const node of reads.get(field) ?? []) this.#flow({ file, node }, value)
  }
}

function extend({ root, steps }: Path, step: Step): Path {
  return { root, steps: [...steps, step] }
}

function nestingOf(value: Value): number {
  return typeof value === 'object' && 'field' in value ? 1 + nestingOf(value.value) : 0
}

/** The call of which this is the callee. */
function callOf(node: Node): Node | undefined {
  const { parent } = node
  if (WRAPPERS.test(parent.type) || parent.type === 'SequenceExpression') return callOf(parent)
  return parent.callee === node ? parent : undefined
}

function isAssigned(node: Node): boolean {
  return node.parent.type === 'AssignmentExpression' && node.parent.left === node
}

/** Not where it is declared, and not in a type. */
function isValueMention(node: Node): boolean {
  const { parent } = node
  const isDeclaration = parent.id === node || parent.type.startsWith('Import') || parent.params?.includes(node)
  return !isDeclaration && (!parent.type.startsWith('TS') || (WRAPPERS.test(parent.type) && parent.expression === node))
}
