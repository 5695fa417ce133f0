// Finds each use of the host in a plugin's code, starting from its `ctx` and its imports. It knows Cordis, and no
// host: each use is a path, to be looked up in a snapshot.

import { HOST_SCOPE } from '../registry/versions.ts'
import { remembered } from '../system/values.ts'
import { alternativesOf } from './alternatives.ts'
import {
  bare,
  callOf,
  definitionOf,
  entriesOf,
  functionOf,
  importsOf,
  isClass,
  type Located,
  memberOf,
  mentionsAcross,
  nodeAt,
  parametersOf,
  propertyOf,
  returnedBy,
  textAt,
  WRAPPERS,
} from './definitions.ts'
import { extend, Flow, isAssigned, isValueMention, type Value } from './flow.ts'
import { initialValue, isFunction, mentionsOf, type Node, nameOf, type Script, textOf } from './parse.ts'
import type { PluginCode, PluginFile } from './plugin-code.ts'
import type { Path, Root } from './snapshot.ts'

/** How many of a listener's arguments are followed into `...rest`. */
const MAX_REST = 3
/** What Cordis itself puts on a context. Any other member is a service. */
const OF_CORDIS =
  /^(effect|logger|fiber|reflect|registry|events|runtime|baseUrl|emit|parallel|serial|bail|waterfall|set|provide|accessor|mixin|timeout|interval|throttle|debounce|set(Timeout|Interval)|then)$/
const SENDS = /^(emit|parallel|serial|bail|waterfall)$/
const FILLS = /^(\?\?|\|\|)=$/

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
  readonly #flow: Flow
  readonly #byNode = new Map<Node, Map<string, Use>>()

  constructor(code: PluginCode) {
    this.#code = code
    this.#flow = new Flow(code, {
      readContext: (...args) => this.#readContext(...args),
      readMember: (...args) => this.#readMember(...args),
      call: (...args) => this.#call(...args),
      provide: (name) => this.#addOwn('service', name),
    })
    for (const file of code.files.filter(({ script }) => script)) {
      const seed = (pattern: RegExp, start: (at: Located) => void): void => {
        for (const { index } of file.text.matchAll(pattern))
          this.#flow.later(file, () => start({ file, node: nodeAt(file, index) }))
      }
      seed(/(?<!\.)\bapply\b|(?<=\.)apply(?=\s*=[^=])/g, (at) => this.#seedApply(at))
      seed(/\binject\b(?=\s*[:=])/g, (at) => this.#seedInject(at))
      seed(/(?<=["'`])@deepseek-ai\//g, (at) => this.#seedModule(at))
      seed(/\]:\s*\{\s*kind:/g, ({ node }) => this.#addOwn('slot', { file, node: node.key }))
      if (file.isEntry)
        this.#flow.later(file, () => this.#startPlugin(memberOf(code, { file, node: file.script?.program }, 'default')))
    }
    this.#flow.drain()
  }

  /** Adds a read that a run saw: of `member`, on the object that the path leads to. Answers with it, if it is there in the code. */
  addReached(file: PluginFile, offset: number, owner: Root, member: string): Use | undefined {
    const start = file.text.indexOf(member, offset - 1)
    const node = start < 0 || start > offset + 200 ? undefined : nodeAt(file, start)?.parent
    if (!['MemberExpression', 'Property'].includes(node?.type) || nameOf(node) !== member) return undefined
    const path: Path = { root: owner, steps: [] }
    const object = bare(node.object)
    // The object's other uses may hold the fallback.
    if (object?.type === 'Identifier') this.#flow.bind({ file, node: object }, path)
    else if (object) this.#flow.giveAlike({ file, node: object }, path)
    const use = this.#use({ file, node }, extend(path, `.${member}`))
    this.#flow.drain()
    for (const other of this.#byNode.get(node)?.values() ?? []) other.wasReached = true
    return use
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

  #addOwn(kind: Root['kind'], name: Located): void {
    for (const one of alternativesOf(this.#code, name)) this.own.add(`${kind} ${textAt(this.#code, one)}`)
  }

  #named(at: Located, kind: Root['kind'], more: Partial<Use> = {}): Path | undefined {
    const name = textAt(this.#code, at)
    if (!name) return undefined
    // The plugin may send a joined name where we cannot see it.
    const isJoined = !textOf(bare(at.node)) && !textOf(definitionOf(this.#code, at)?.node)
    return this.#use(at, { root: { kind, name }, steps: [] }, { ...more, ...(isJoined && { isGuess: true }) }).path
  }

  /** In a loop over names it is each of them, and in a helper each that a caller gives. */
  #eachAwaited(at: Located, kind: Root['kind'], callback: Located | undefined): void {
    const add = (name: Located, own: Located | undefined, runs = own): void => {
      const path = this.#named(name, kind, { isWait: true, callback: own && (functionOf(this.#code, own) ?? own) })
      if (path && runs && kind === 'event') this.#passParameters(functionOf(this.#code, runs), path)
    }
    const names = alternativesOf(this.#code, at)
    // A table gives each name a callback of its own.
    const callbacks = callback ? alternativesOf(this.#code, callback) : []
    for (const [index, name] of names.entries())
      add(name, callbacks.length === names.length ? callbacks[index] : callback)
    // Its callers share the helper's callback, which does not make one name the fallback of another.
    this.#flow.forEachGiven({ file: at.file, node: bare(at.node) }, (name) => add(name, undefined, callback))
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
    if (start) this.#flow.pass(start, 0, 'ctx')
    // A service keeps the context that it hands to `super`.
    if (plugin && isClass(plugin.node) && plugin.node.superClass) this.#flow.store(plugin, 'ctx', 'ctx')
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
    const isAssignedImport = parent.type === 'TSExternalModuleReference' && parent.parent.importKind !== 'type'
    if (!isRequire && !isAssignedImport && parent.source !== node) return
    if (parent.specifiers?.length > 0 && !specifiers.some(isUsed)) return
    const module = this.#named(at, 'module')
    if (!module) return
    if (isRequire || parent.type === 'ImportExpression') this.#flow.give({ file, node: parent }, module)
    if (isAssignedImport) this.#flow.bind({ file, node: parent.parent.id }, module)
    if (parent.type === 'ExportAllDeclaration') this.#passOn(file, parent.exported?.name, module)
    for (const specifier of specifiers.filter(isUsed)) {
      const name =
        specifier.type === 'ImportDefaultSpecifier'
          ? 'default'
          : (specifier.imported ?? (specifier.exported && specifier.local))?.name
      const path = name ? this.#use({ file, node: specifier }, extend(module, `.${name}`)).path : module
      if (!specifier.exported) this.#flow.bind({ file, node: specifier.local }, path)
    }
  }

  /** A file of the plugin's exports all of a module, under a name or as its own exports. */
  #passOn(from: PluginFile, name: string | undefined, module: Path): void {
    for (const at of importsOf(this.#code, from, name)) if (isValueMention(at.node)) this.#flow.give(at, module)
    for (const { file, node } of name ? [] : this.#code.importersOf(from)) {
      for (const specifier of node.importKind === 'type' ? [] : (node.specifiers ?? [])) {
        const local = { file, node: specifier.local }
        if (!specifier.imported || definitionOf(this.#code, local)) continue
        // It may come from another module that the file passes on.
        const path = extend(module, `.${specifier.imported.name}`)
        if (mentionsAcross(this.#code, local).some((mention) => isValueMention(mention.node)))
          this.#flow.bind(local, this.#use({ file, node: specifier }, path, { isGuess: true }).path)
      }
    }
  }

  #readContext(at: Located, name: string | undefined, then: (member: Value) => void): void {
    if (name === undefined) return this.#throughName({ file: at.file, node: at.node.property }, then)
    if (name === 'root' || (name === 'reflect' && /^(get|provide)$/.test(nameOf(at.node.parent) ?? '')))
      return then('ctx')
    if (isAssigned(at.node)) return void this.own.add(`service ${name}`)
    const call = callOf(at.node)
    if (call && this.#onContext({ file: at.file, node: call }, name)) return
    if (!OF_CORDIS.test(name) && !/^(on|once|get|inject|plugin)$/.test(name))
      then(this.#use(at, { root: { kind: 'service', name }, steps: [] }).path)
  }

  #readMember(at: Located, name: string, owner: Path, then: (member: Value) => void): void {
    const isRead =
      name === 'call' || name === 'apply'
        ? owner.steps.at(-1) === '.rpc'
        : name !== 'bind' && !isAssigned(at.node) && at.node.parent.operator !== 'delete'
    if (isAssigned(at.node) && FILLS.test(at.node.parent.operator)) this.filled.push(extend(owner, `.${name}`))
    else if (name === 'ctx') then('ctx')
    else if (isRead) then(this.#use(at, extend(owner, `.${name}`)).path)
  }

  #onContext({ file, node: call }: Located, method: string): boolean {
    const [first, second] = call.arguments.map((node: Node) => ({ file, node }))
    if (/^(extend|isolate|intercept)$/.test(method)) this.#flow.give({ file, node: call }, 'ctx')
    else if (!first) return false
    else if (method === 'get') {
      const service = this.#named(first, 'service')
      if (service) this.#flow.give({ file, node: call }, service)
      else this.#throughName(first, (found) => this.#flow.give({ file, node: call }, found))
    } else if (method === 'on' || method === 'once') {
      this.#eachAwaited(first, 'event', second)
    } else if (SENDS.test(method)) {
      // A carrier may come before the name.
      for (const name of second ? [first, second] : [first]) this.#addOwn('event', name)
    } else if (method === 'provide' || method === 'set') this.#addOwn('service', first)
    else if (method === 'inject') {
      const callback = second && functionOf(this.#code, second)
      this.#waitFor(first, callback)
      this.#flow.pass(callback, 0, 'ctx')
    } else if (method === 'plugin') this.#startPlugin(definitionOf(this.#code, first))
    else return false
    return true
  }

  /** A service is read by a name that is not written there. A helper, as `(name) => ctx.get(name)`, gives it to its caller. */
  #throughName(name: Located, then: (service: Value) => void): void {
    // A list may hold the names of several hosts, so a name in it is no use by itself.
    for (const text of alternativesOf(this.#code, name).map((one) => textAt(this.#code, one)))
      if (text && !OF_CORDIS.test(text)) then({ root: { kind: 'service', name: text }, steps: [] })
    this.#flow.forEachGiven(name, ({ file, node }) => {
      const service = !OF_CORDIS.test(textOf(node) ?? '') && this.#named({ file, node }, 'service')
      if (service) this.#flow.give({ file, node: node.parent }, service)
    })
  }

  /** The plugin calls a function of the host's. */
  #call(at: Located, value: Path): void {
    const args: Located[] = at.node.arguments.map((node: Node) => ({ file: at.file, node }))
    const callbacks = args.map((arg) => functionOf(this.#code, arg))
    const method = value.steps.at(-1)?.slice(1) ?? ''
    const owner: Path = { root: value.root, steps: value.steps.slice(0, -1) }
    this.#flow.give(at, extend(value, '()'))
    this.#flow.onList(at, method, owner)
    // A hook gives what its selector returns.
    if (/^use[A-Z]/.test(method)) this.#flow.addTaker(callbacks[0], at)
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
    if (method === 'inject' && first) this.#eachAwaited(first, 'slot', callback)
    const options = method === 'register' && first && definitionOf(this.#code, first)
    if (!options) return
    const name = propertyOf(this.#code, options, 'name')
    if (name) this.#eachAwaited(name, 'slot', callback)
    this.#flow.pass(callback, 0, { root: { kind: 'slot props', name: '' }, steps: [] })
    // What `inject` returns is added to the component's props.
    const inject = memberOf(this.#code, options, 'inject')
    if (inject && callback?.node.params[0])
      this.#flow.addTaker(inject, { file: callback.file, node: callback.node.params[0] })
  }

  #passParameters(callback: Located | undefined, path: Path): void {
    const { params = [] } = callback?.node ?? {}
    const count = params.length + (params.at(-1)?.type === 'RestElement' ? MAX_REST - 1 : 0)
    for (let index = 0; index < count; index++) this.#flow.pass(callback, index, extend(path, `(${index})`))
  }
}
