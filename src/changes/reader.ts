// Finds each use of the host in a plugin's code. It follows `ctx` and the host's modules through variables,
// destructuring, calls and callbacks, and knows no host: each use is a path, to be looked up in a snapshot.

import { HOST_SCOPE } from '../registry/versions.ts'
import { messageOf } from '../system/errors.ts'
import { remembered } from '../system/values.ts'
import {
  argumentsFor,
  bare,
  calleeName,
  callOf,
  definitionOf,
  entriesOf,
  functionOf,
  isClass,
  itemsFor,
  type Located,
  memberOf,
  mentionsAcross,
  nodeAt,
  parametersOf,
  returnedBy,
  selfOf,
  WRAPPERS,
} from './definitions.ts'
import { descendants, initialValue, isFunction, mentionsOf, type Node, nameOf, type Script, textOf } from './parse.ts'
import type { PluginCode, PluginFile } from './plugin-code.ts'
import { leadsTo, type Path, type Root, type Step } from './snapshot.ts'

const MAX_STEPS = 10
const MAX_VALUES_AT_A_NODE = 12
const MAX_NESTING = 3
/** How many of a listener's arguments are followed into `...rest`. */
const MAX_REST = 3
/** What Cordis itself puts on a context. Any other member is a service. */
const OF_CORDIS =
  /^(effect|logger|fiber|reflect|registry|events|runtime|baseUrl|emit|parallel|serial|bail|waterfall|set|provide|accessor|mixin|timeout|interval|throttle|debounce|set(Timeout|Interval)|then)$/
const SENDS = /^(emit|parallel|serial|bail|waterfall)$/
const FILLS = /^(\?\?|\|\|)=$/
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
type Value = 'ctx' | Path | Holder

interface Calls {
  /** Those that get what the function returns with no call by name: a hook, or a component's props. */
  takers: Located[]
  returned: Value[]
  /** Each call that passes values of the host's. */
  callers: Map<Node, { file: PluginFile; passed: Path[] }>
}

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
  /** The events, services and slots that the plugin itself makes, each as its kind and name. */
  readonly own = new Set<string>()
  /** The members that it fills in where the host has none. */
  readonly filled: Path[] = []
  readonly #code: PluginCode
  readonly #seen = new Map<object, Map<string, Set<string>>>()
  readonly #pending: [PluginFile, () => void][] = []
  readonly #byNode = new Map<Node, Map<string, Use>>()
  /** An identifier can both be given a value and be read, so what it was given is counted apart. */
  readonly #bindings = new Map<Node, object>()
  /** For each call: true once it is known to pass a context, and until then the work that waits for that. */
  readonly #withContext = new Map<Node, true | (() => void)[]>()
  readonly #calls = new Map<Node, Calls>()
  readonly #reads = new Map<Node, Map<string | undefined, Node[]>>()

  constructor(code: PluginCode) {
    this.#code = code
    for (const file of code.files.filter(({ script }) => script)) {
      const seed = (pattern: RegExp, start: (at: Located) => void): void => {
        for (const { index } of file.text.matchAll(pattern))
          this.#pending.push([file, () => start({ file, node: nodeAt(file, index) })])
      }
      seed(/(?<!\.)\bapply\b|(?<=\.)apply(?=\s*=[^=])/g, (at) => this.#seedApply(at))
      seed(/\binject\b(?=\s*[:=])/g, (at) => this.#seedInject(at))
      seed(/(?<=["'`])@deepseek-ai\//g, (at) => this.#seedModule(at))
      seed(/\]:\s*\{\s*kind:/g, ({ node }) => this.#addOwn('slot', { file, node: node.key }))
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
    for (const other of descendants(functionAround(node) ?? file.script?.program))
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
    const byField = remembered(this.#seen, holder, () => new Map<string, Set<string>>())
    const seen = remembered(byField, isHolder(value) ? value.field : '', () => new Set<string>())
    const key = JSON.stringify(value)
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

  #textAt(at: Located): string | undefined {
    return textOf(bare(at.node)) ?? textOf(definitionOf(this.#code, at)?.node)
  }

  #addOwn(kind: Root['kind'], name: Located): void {
    this.own.add(`${kind} ${this.#textAt(name)}`)
  }

  #named(at: Located, kind: Root['kind'], more: Partial<Use> = {}): Path | undefined {
    const name = this.#textAt(at)
    return name ? this.#use(at, { root: { kind, name }, steps: [] }, more).path : undefined
  }

  /** In a loop over names it is each of them, and in a helper each that a caller gives. */
  #eachNamed(at: Located, kind: Root['kind'], more: Partial<Use>, then = (_: Path): void => {}): void {
    const variable = { file: at.file, node: bare(at.node) }
    const add = (name: Located, use: Partial<Use>): void => {
      const path = this.#named(name, kind, use)
      if (path) then(path)
    }
    for (const one of [at, ...itemsFor(this.#code, variable)]) add(one, more)
    // Its callers share the helper's callback, which does not make one name the fallback of another.
    this.#forEachGiven(variable, (name) => add(name, { ...more, callback: undefined }))
  }

  /** A helper that is handed the context may be handed other things too, and only the calls with the context count. */
  #forEachGiven(parameter: Located, then: (given: Located) => void): void {
    for (const { file, node, helper } of argumentsFor(this.#code, parameter)) {
      const takesContext = this.#callsOf(helper)
        .callers.keys()
        .some((call) => this.#withContext.get(call) === true)
      const waiting = !takesContext || remembered(this.#withContext, node.parent, () => [])
      if (waiting === true) then({ file, node })
      else waiting.push(() => then({ file, node }))
    }
  }

  #seedApply({ file, node }: Located): void {
    const { parent } = node ?? {}
    // A plugin's `apply` is handed to the host: it is neither an instance's method nor a function that is only called.
    if (node?.name !== 'apply' || (parent.type === 'MethodDefinition' && !parent.static)) return
    if (parent.id === node && !(parent.init ? parent.parent : parent).parent.type.startsWith('Export')) return
    const value =
      parent.id === node
        ? (parent.init ?? parent)
        : (parent.value ?? parent.local ?? (parent.parent?.left === parent && parent.parent.right))
    const found = value ? functionOf(this.#code, { file, node: value }) : undefined
    const count = found && parametersOf(found.node).length
    // A proxy's `apply` takes three parameters, and a bundler's getter none.
    if (found && count === 0) this.#startPlugin(definitionOf(this.#code, { file: found.file, node: returnedBy(found) }))
    else if (count && count < 3) this.#startPlugin(found)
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
    if (!found) return
    const wait = { isWait: true, callback }
    // Other tools have an option of this name, which lists files or flags.
    for (const node of found.node.elements ?? [])
      if (!textOf(node)?.includes('/')) this.#named({ file: found.file, node }, 'service', wait)
    for (const node of found.node.properties ?? []) {
      const name = node.value?.type === 'Literal' && nameOf(node)
      if (name)
        this.#use(
          { file: found.file, node },
          { root: { kind: 'service', name }, steps: [] },
          { ...wait, isGuess: true },
        )
    }
  }

  #seedModule({ file, node: text }: Located): void {
    let node = text?.type === 'TemplateElement' ? text.parent : text
    if (!textOf(node)?.startsWith(HOST_SCOPE)) return
    while (WRAPPERS.test(node.parent.type)) node = node.parent
    // A name is put in a constant to keep a bundler or a compiler from resolving it.
    const constant = node.parent.init === node && { file, node: node.parent.id }
    for (const at of constant ? mentionsAcross(this.#code, constant) : [{ file, node }]) this.#loadModule(at)
  }

  #loadModule(at: Located): void {
    const { file, node } = at
    const { parent } = node
    if ([parent.importKind, parent.exportKind].includes('type')) return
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
    // A minifier renames `require`, which is then a parameter or is made by `createRequire`.
    const made = callee && initialValue(callee)
    const isMade = made && !isFunction(made) && /require|import\.meta/i.test(file.text.slice(made.start, made.end))
    const isRequire = callee && (/require/i.test(callee.name) || !made || isMade)
    if (!isRequire && parent.source !== node) return
    if (parent.specifiers?.length > 0 && !specifiers.some(isUsed)) return
    const module = this.#named(at, 'module')
    if (!module) return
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
    const isTooLong = isPath(value) ? value.steps.length > MAX_STEPS : nestingOf(value) > MAX_NESTING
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
        if (parent.right !== node) return
        this.#flow(at(parent), value)
        return this.#bind(at(parent.left), value)
      case 'AssignmentPattern':
        return parent.right === node ? this.#bind(at(parent.left), value) : undefined
      case 'ForOfStatement':
        return parent.right === node
          ? this.#item(value, (item) => this.#bind(at(parent.left.declarations?.[0].id ?? parent.left), item))
          : undefined
      case 'Property':
      case 'MethodDefinition':
      case 'PropertyDefinition': {
        if (parent.value !== node || parent.parent.type === 'ObjectPattern') return
        const held = parent.kind === 'get' && isHolder(value) ? value.value : value
        if (parent.type !== 'Property') return this.#store(at(selfOf(parent)), nameOf(parent), held)
        this.#flow(at(parent.parent), { field: nameOf(parent) ?? '[]', value: held })
        const hasMethods = parent.parent.properties.some((one: Node) => one.value?.type === 'FunctionExpression')
        return hasMethods ? this.#store(at(parent.parent), nameOf(parent), held) : undefined
      }
      case 'ArrayExpression':
        return this.#flow(at(parent), { field: String(parent.elements.indexOf(node)), value })
      case 'SpreadElement': {
        const { type, properties = [] } = parent.parent
        const index = parent.parent.arguments?.indexOf(parent) + Number(isHolder(value) ? value.field : Number.NaN)
        if (index >= 0) return this.#argument(at(parent.parent), index, (value as Holder).value)
        const own = properties.flatMap((one: Node) => (one.key && one.start > node.start && nameOf(one)) || [])
        if (isHolder(value) && own.includes(value.field)) return
        const copy = own.length > 0 && !isHolder(value) ? { field: '...', value, own } : value
        return /^(Array|Object)Expression$/.test(type) ? this.#flow(at(parent.parent), copy) : undefined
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
    if (name === undefined && value === 'ctx') return this.#throughGetter({ file: at.file, node: at.node.property })
    if (name === undefined) return this.#item(value, then, at.node.property?.value)
    if (value === 'ctx') {
      if (name === 'root' || (name === 'reflect' && /^(get|provide)$/.test(nameOf(at.node.parent) ?? '')))
        return then('ctx')
      if (isAssigned(at.node)) return void this.own.add(`service ${name}`)
      if (call && this.#onContext({ file: at.file, node: call }, name)) return
      if (!OF_CORDIS.test(name) && !/^(on|once|get|inject|plugin)$/.test(name))
        then(this.#use(at, { root: { kind: 'service', name }, steps: [] }).path)
    } else if ('field' in value) {
      if (value.field === name) then(value.value)
      else if (call && value.field === '[]' && name === 'get') this.#flow({ file: at.file, node: call }, value.value)
      else if (call) this.#onList({ file: at.file, node: call }, name, value)
    } else if (isAssigned(at.node) && FILLS.test(at.node.parent.operator)) {
      this.filled.push(extend(value, `.${name}`))
    } else if (name === 'ctx') then('ctx')
    // A path does not tell a promise from its value.
    else if (call && /^(then|catch|finally)$/.test(name)) this.#onList({ file: at.file, node: call }, name, value)
    else if (
      name === 'call' || name === 'apply'
        ? value.steps.at(-1) === '.rpc'
        : name !== 'bind' && !isAssigned(at.node) && at.node.parent.operator !== 'delete'
    )
      then(this.#use(at, extend(value, `.${name}`)).path)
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
  #onList(at: Located, method: string, list: Value): void {
    const callback = (): Located | undefined => functionOf(this.#code, { file: at.file, node: at.node.arguments[0] })
    if (OVER_ITEMS.test(method)) this.#item(list, (item) => this.#pass(callback(), 0, item))
    if (/^(reduce|sort|toSorted)$/.test(method)) this.#item(list, (item) => this.#pass(callback(), 1, item))
    if (GIVES_ITEM.test(method)) this.#item(list, (item) => this.#flow(at, item))
    if (GIVES_LIST.test(method)) this.#flow(at, list)
    if (method === 'entries')
      this.#item(list, (item) => this.#flow(at, { field: '[]', value: { field: '1', value: item } }))
    if (method === 'then') this.#pass(callback(), 0, list)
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
      this.#eachNamed(first, 'event', { isWait: true, callback: callback ?? second }, (event) =>
        this.#passParameters(callback, event),
      )
    } else if (SENDS.test(method)) {
      // A carrier may come before the name.
      for (const name of second ? [first, second] : [first]) this.#addOwn('event', name)
    } else if (method === 'provide' || method === 'set') this.#addOwn('service', first)
    else if (method === 'inject') {
      this.#waitFor(first, callback)
      this.#pass(callback, 0, 'ctx')
    } else if (method === 'plugin') this.#startPlugin(definitionOf(this.#code, first))
    else return false
    return true
  }

  /** A helper that takes a service's name, as `(name) => ctx.get(name)` does, gives that service to its caller. */
  #throughGetter(name: Located): void {
    this.#forEachGiven(name, ({ file, node }) => {
      const service = !OF_CORDIS.test(textOf(node) ?? '') && this.#named({ file, node }, 'service')
      if (service) this.#flow({ file, node: node.parent }, service)
    })
  }

  /** The plugin calls a function of the host's, or one of its own that returns something of the host's. */
  #call(at: Located, value: Value): void {
    if (isHolder(value) && value.field === '()') this.#flow(at, value.value)
    if (!isPath(value)) return
    const args: Located[] = at.node.arguments.map((node: Node) => ({ file: at.file, node }))
    const callbacks = args.map((arg) => functionOf(this.#code, arg))
    const method = value.steps.at(-1)?.slice(1) ?? ''
    const owner: Path = { root: value.root, steps: value.steps.slice(0, -1) }
    this.#flow(at, extend(value, '()'))
    this.#onList(at, method, owner)
    // A hook gives what its selector returns.
    if (/^use[A-Z]/.test(method)) this.#addTaker(callbacks[0], at)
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
      if (!isWhole) continue
      const added = mentionsAcross(this.#code, arg).flatMap(({ node }) =>
        node.parent.object === node && isAssigned(node.parent) ? node.parent : [],
      )
      this.#use(arg, path, { provides: [...entries, ...added].map((entry) => nameOf(entry) ?? '') })
    }
  }

  #onSlots(method: string, [first]: Located[], [, callback]: (Located | undefined)[]): void {
    if (method === 'inject' && first) this.#eachNamed(first, 'slot', { isWait: true, callback })
    const options = method === 'register' && first && definitionOf(this.#code, first)
    if (!options) return
    const name = entriesOf(options.node).find((entry) => entry.key && nameOf(entry) === 'name')?.value
    if (name) this.#eachNamed({ file: options.file, node: name }, 'slot', { isWait: true, callback })
    this.#pass(callback, 0, { root: { kind: 'slot props', name: '' }, steps: [] })
    // What `inject` returns is added to the component's props.
    const inject = memberOf(this.#code, options, 'inject')
    if (inject && callback?.node.params[0])
      this.#addTaker(inject, { file: callback.file, node: callback.node.params[0] })
  }

  /** The plugin passes the value to a call. */
  #argument(at: Located, index: number, value: Value): void {
    const { file, node: call } = at
    const name = calleeName(call) ?? ''
    const inner = (node: Node): Located => ({ file, node })
    if (call.callee.type === 'Super') {
      const self = selfOf(call)
      this.#pass(functionOf(this.#code, inner(self?.superClass)), index, value)
      if (value !== 'ctx') return
      this.#addOwn('service', inner(call.arguments[1]))
      return this.#store(inner(self), 'ctx', value)
    }
    const result = isHolder(value) && value.field === '()' ? value.value : undefined
    if (index === 0 && HANDS_ON.test(name)) return this.#flow(at, value)
    if (index === 0 && (name === 'useMemo' || name === 'catch' || name === 'then'))
      return result && this.#flow(at, result)
    if (index === 0 && name === 'useState') return this.#flow(at, { field: '0', value: result ?? value })
    if (index === 0 && name === 'map' && result) return this.#flow(at, { field: '[]', value: result })
    if (index > 0 && name === 'assign' && isHolder(value)) {
      const [target] = call.arguments
      return target.type === 'ThisExpression'
        ? this.#store(inner(selfOf(call)), value.field, value.value)
        : this.#bind(inner(target), value)
    }
    if (index === 0 && name === 'useRef') return this.#flow(at, { field: 'current', value })
    if (isCollected(call, index)) return this.#bind(inner(bare(call.callee).object), { field: '[]', value })
    if (index > 0 && (name === 'call' || name === 'bind'))
      return this.#pass(functionOf(this.#code, inner(bare(call.callee).object)), index - 1, value)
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
    const isRequired = isPath(value) && value.root.kind === 'module' && value.steps.length === 0
    if (isRequired && index === 0 && call.callee.type === 'Identifier' && call.arguments[0].type === 'CallExpression')
      this.#flow(at, value)
    const isProps = isHolder(value) || (isPath(value) && value.root.kind === 'slot props' && value.steps.length === 0)
    if (!callee && index === 1 && isProps) this.#render(inner(call.arguments[0]), value)
    // A helper calls the function that it was given.
    for (const given of callee ? [] : argumentsFor(this.#code, inner(bare(call.callee)))) {
      if (this.#callersWith(given.helper, value)?.includes(given.node.parent) !== false)
        this.#pass(functionOf(this.#code, given), index, value)
    }
    if (!callee) return
    const { callers, returned } = this.#callsOf(callee.node)
    const { passed } = remembered(callers, call, () => ({ file, passed: [] as Path[] }))
    const inside = innermost(value)
    if (inside !== 'ctx') passed.push(inside)
    else {
      const waiting = this.#withContext.get(call)
      this.#withContext.set(call, true)
      if (Array.isArray(waiting)) for (const work of waiting) work()
    }
    this.#pass(callee, index, value)
    for (const one of returned) if (this.#callersWith(callee.node, one)?.includes(call) !== false) this.#flow(at, one)
  }

  /** A component gets these props. */
  #render(component: Located, props: Value): void {
    const found = definitionOf(this.#code, component)
    if (found && isClass(found.node)) this.#store(found, 'props', props)
    this.#pass(found && functionOf(this.#code, found), 0, props)
  }

  #passParameters(callback: Located | undefined, path: Path): void {
    const { params = [] } = callback?.node ?? {}
    const count = params.length + (params.at(-1)?.type === 'RestElement' ? MAX_REST - 1 : 0)
    for (let index = 0; index < count; index++) this.#pass(callback, index, extend(path, `(${index})`))
  }

  #pass(callee: Located | undefined, index: number, value: Value): void {
    if (!callee) return
    const parameters = parametersOf(callee.node)
    const last = parameters.length - 1
    if (index >= last && parameters[last]?.type === 'RestElement')
      this.#bind({ file: callee.file, node: parameters[last].argument }, { field: String(index - last), value })
    else this.#bind({ file: callee.file, node: parameters[index] }, value)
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

  #addTaker(callee: Located | undefined, taker: Located): void {
    if (!callee) return
    const { takers, returned } = this.#callsOf(callee.node)
    takers.push(taker)
    for (const value of returned) this.#giveTo(taker, value)
  }

  #giveTo(taker: Located, value: Value): void {
    if (/^(Call|New)Expression$/.test(taker.node.type)) this.#flow(taker, value)
    else this.#bind(taker, value)
  }

  #return({ file, node: from }: Located, value: Value): void {
    const node = functionAround(from)
    if (!node || !this.#isNew(this.#callsOf(node), value)) return
    const { takers, returned, callers } = this.#callsOf(node)
    returned.push(value)
    for (const taker of takers) this.#giveTo(taker, value)
    const only = this.#callersWith(node, value)
    for (const [call, caller] of callers)
      if (!only || only.includes(call)) this.#flow({ file: caller.file, node: call }, value)
    if (only) return
    if (node.type === 'FunctionDeclaration') this.#bind({ file, node: node.id }, { field: '()', value })
    else this.#flow({ file, node }, { field: '()', value })
  }

  /** The value is assigned to a variable, a pattern or a field. */
  #bind({ file, node: target }: Located, value: Value): void {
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
            this.#flow(one, value)
        return
      }
      case 'AssignmentPattern':
        return this.#bind(at(node.left), value)
      case 'TSParameterProperty':
        this.#store(at(selfOf(node)), (node.parameter.left ?? node.parameter).name, value)
        return this.#bind(at(node.parameter), value)
      case 'ObjectPattern':
        for (const property of node.properties) {
          if (property.key) this.#read(at(property), value, (member) => this.#bind(at(property.value), member))
          else this.#bind(at(property.argument), value)
        }
        return
      case 'ArrayPattern':
        for (const [index, element] of node.elements.entries())
          this.#item(value, (item) => this.#bind(at(element), item), index)
        return
      case 'MemberExpression':
        if (bare(node.object).type === 'ThisExpression') return this.#store(at(selfOf(node)), nameOf(node), value)
        return this.#bind(at(node.object), { field: nameOf(node) ?? '[]', value })
    }
  }

  /** Gives the value to each `this.<field>` of a class or an object, and to the class's instances and relatives. */
  #store({ file, node: self }: Located, field: string | undefined, value: Value): void {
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
    for (const { parent } of reads.get(field) ?? []) if (!isAssigned(parent)) this.#flow({ file, node: parent }, value)
    for (const node of reads.get(undefined) ?? []) this.#flow({ file, node }, { field, value })
    if (!isClass(self)) return
    const base = definitionOf(this.#code, { file, node: self.superClass })
    if (base && isClass(base.node)) this.#store(base, field, value)
    for (const { file: other, node } of mentionsAcross(this.#code, { file, node: self.parent.id ?? self.id })) {
      const { parent } = node
      if (parent.superClass === node) this.#store({ file: other, node: parent }, field, value)
      if (parent.type === 'NewExpression' && parent.callee === node)
        this.#flow({ file: other, node: parent }, { field, value })
    }
  }
}

function extend({ root, steps }: Path, step: Step): Path {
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

/** The argument is put into a list, a set or a map of the plugin's own. */
function isCollected(call: Node, index: number): boolean {
  const name = calleeName(call)
  // A map with written keys holds things of several kinds.
  const isPut = name === 'set' ? index === 1 && !textOf(call.arguments[0]) : /^(push|unshift|add)$/.test(name ?? '')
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

function isAssigned(node: Node): boolean {
  return node.parent.type === 'AssignmentExpression' && node.parent.left === node
}

/** Not where it is declared, and not in a type. */
function isValueMention(node: Node): boolean {
  const { parent } = node
  const isDeclaration = parent.id === node || /^Import.*Specifier$/.test(parent.type) || parent.params?.includes(node)
  return !isDeclaration && (!parent.type.startsWith('TS') || (WRAPPERS.test(parent.type) && parent.expression === node))
}
