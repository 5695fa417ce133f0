// Builds one side's API from what a bare boot showed, from the host's files, and from the declarations in its catalogues.
// The running host has the last word: a catalogue adds types and signatures, but no method that the code lacks.
import { createHash } from 'node:crypto'
import { remembered, type Untyped } from '../system/values.ts'
import type { HostFiles } from './host-files.ts'
import { type Node, nameOf, parseScript } from './parse.ts'
import type { Api, LiveApi, LiveShape, Shape } from './snapshot.ts'

/** Generic types that give their first argument's members. */
const SEE_THROUGH =
  /^(Promise|PromiseLike|Awaited|Readonly|Partial|Required|NonNullable|DeepReadonly|Omit|Pick|NoInfer)$/
const LISTS = /^(Array|ReadonlyArray|Iterable|AsyncIterable|IterableIterator|Set|ReadonlySet)$/
const MODIFIERS = /^(?:@\w+(?:\([^)]*\))?\s+|(?:public|abstract|async|declare|override)\s+)+/

export function buildApi(live: LiveApi, files: HostFiles): Api {
  const graph = new Graph(entriesOf(files, 'TYPE_API'))
  const serviceEntries = new Map(entriesOf(files, 'SERVICE_API').map((entry) => [entry.key, entry]))
  const eventEntries = new Map(entriesOf(files, 'EVENT_API').map((entry) => [entry.name, entry]))
  const types = mapValues(live.types, (shape, name) => graph.sample(name, shape))

  const services = Object.fromEntries(
    [...new Set([...Object.keys(live.services), ...files.services])].map((name) => {
      const declared = graph.fromSignatures(
        serviceEntries.get(name)?.methods.map(({ signature }: Untyped) => signature) ?? [],
      )
      return [name, graph.withLive(declared, live.services[name] ?? {})]
    }),
  )
  // Cordis reads the service `remote.settings` as a member of `remote`.
  for (const [name, id] of Object.entries(services)) {
    const [parent = '', member] = name.split('.')
    const members = graph.shapes[services[parent] ?? 0]?.members
    if (member && members) members[member] = id
  }

  const isSent = (name: string): boolean => files.named.has(name) && eventEntries.has(name)
  const eventNames = new Set([
    ...Object.keys(live.events),
    ...files.dispatched,
    ...[...eventEntries.keys()].filter(isSent),
  ])
  const events = Object.fromEntries(
    [...eventNames].map((name) => {
      const listener =
        graph.shapes[graph.fromSignatures([eventEntries.get(name)?.signature ?? ''])]?.members?.[name] ?? 0
      return [name, graph.withLive(listener, live.events[name] ?? {})]
    }),
  )

  const modules = {
    ...mapValues(files.modules, (exports) =>
      exports
        ? graph.add({ isClosed: true, members: mapValues(exports, (one, name) => graph.exported(name, one)) })
        : 0,
    ),
    ...mapValues(live.modules ?? {}, (shape) => graph.withLive(graph.add({ isDeclared: true }), shape)),
  }
  const listed = (
    names: Iterable<string> | undefined,
    textOf = (_: string) => '',
  ): Record<string, string> | undefined => {
    const entries = [...(names ?? [])].map((name) => [name, textOf(name)])
    return entries.length > 0 ? Object.fromEntries(entries) : undefined
  }
  return {
    shapes: graph.shapes,
    services,
    events,
    modules,
    types,
    slotProps: live.slotProps ? graph.add({ members: graph.shapes[graph.withLive(0, live.slotProps)]?.members }) : 0,
    names: {
      slot: listed(Object.keys(files.slots), (name) => files.slots[name] ?? ''),
      row: listed(live.rows),
      endpoint: listed(live.endpoints),
      'session event': listed(live.sessionEvents),
      class: listed(files.classes),
      attribute: listed(files.attributes),
    },
    reads: Object.fromEntries(files.reads),
  }
}

function mapValues<From, To>(
  record: Record<string, From>,
  change: (value: From, key: string) => To,
): Record<string, To> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value, key)]))
}

/** A catalogue is read, never run. */
function entriesOf({ catalogues }: HostFiles, name: string): Untyped[] {
  const dataOf = (node: Node): unknown =>
    node.elements?.map(dataOf) ??
    (node.properties
      ? Object.fromEntries(node.properties.map((one: Node) => [nameOf(one), dataOf(one.value)]))
      : node.value)
  return dataOf(parseScript('catalogue.js', catalogues[name] ?? '[]').program.body[0].expression) as Untyped[]
}

function tryParsing(text: string): Node | undefined {
  try {
    const [statement] = parseScript('declaration.ts', text).program.body
    return statement.declaration ?? statement
  } catch {
    return undefined
  }
}

class Graph {
  readonly shapes: Shape[] = [{}]
  readonly #declarations: Map<string, string>
  readonly #named = new Map<string, number>()

  constructor(types: { name: string; declaration: string }[]) {
    this.#declarations = new Map(types.map(({ name, declaration }) => [name, declaration]))
  }

  add(shape: Shape): number {
    return this.shapes.push(shape) - 1
  }

  #at(id: number): Shape {
    return this.shapes[id] ?? {}
  }

  named(name: string): number {
    if (name === 'Context') return remembered(this.#named, name, () => this.add({ name }))
    if (this.#named.has(name) || !this.#declarations.has(name)) return this.#named.get(name) ?? 0
    // The number comes first, since types refer to each other.
    const id = this.add({ name })
    this.#named.set(name, id)
    const text = this.#declarations.get(name) ?? ''
    const node = text.includes('…')
      ? undefined
      : tryParsing(text.replace(/^export (declare )?(abstract )?class/, 'declare abstract class'))
    if (!node?.typeAnnotation && !node?.body?.body) return id
    const bases: Node[] = [...(node.extends ?? []), ...(node.superClass ? [{ expression: node.superClass }] : [])]
    const parts = node.typeAnnotation
      ? [this.#typeOf(node.typeAnnotation, text)]
      : [
          this.#objectOf(node.body.body, text, node.type === 'ClassDeclaration'),
          ...bases.map(({ expression }) => this.named(expression.name)),
        ]
    Object.assign(this.#at(id), this.#merged(parts), { name })
    return id
  }

  /** A type that the running host showed one object of. Other objects of that class are of this type too. */
  sample(name: string, live: LiveShape): number {
    const id = this.withLive(this.named(name) || this.add({ name }), live)
    this.#named.set(live.className ?? name, id)
    return id
  }

  /** The members of all these types. It is closed only when each of them is. */
  #merged(ids: number[]): Shape {
    const parts = ids.map((id) => this.#at(id))
    const withMembers = parts.filter(({ members }) => members)
    const members =
      withMembers.length > 0 ? Object.assign({}, ...withMembers.map((part) => part.members).reverse()) : undefined
    return {
      ...Object.assign({}, ...parts.toReversed()),
      name: undefined,
      members,
      isClosed: parts.every((part) => part.isClosed),
    }
  }

  #objectOf(nodes: Node[], text: string, isClass = false): number {
    const shape: Shape = { members: {}, isClosed: true, isDeclared: true, ...(isClass && { required: [] }) }
    for (const node of nodes) {
      const name = nameOf(node)
      if (node.type === 'TSIndexSignature')
        Object.assign(shape, { isClosed: false, item: this.#typeOf(node.typeAnnotation, text) })
      if (!name || !shape.members || name === 'constructor' || node.static) continue
      const method = node.type === 'TSMethodSignature' || node.value?.params ? (node.value ?? node) : undefined
      const signature = text.slice(node.start, node.end).replace(/\s+/g, ' ').replace(/;$/, '')
      if (node.kind === 'get') shape.members[name] = this.#typeOf(method.returnType ?? method.typeAnnotation, text)
      else if (!method) shape.members[name] = this.#typeOf(node.typeAnnotation, text)
      else shape.members[name] = this.#overloaded(shape.members[name], this.#functionOf(method, text, signature))
      if (method && !node.optional && node.kind !== 'get') shape.required?.push(name)
    }
    return this.add(shape)
  }

  /** A function that takes and gives what either of these does. */
  #overloaded(first: number | undefined, second: number): number {
    if (typeof first !== 'number') return second
    const [one, other] = [this.#at(first), this.#at(second)]
    const either = (a = 0, b = 0): number => (a === b ? a : this.add(this.#merged([a, b])))
    const length = Math.max(one.params?.length ?? 0, other.params?.length ?? 0)
    const params = Array.from({ length }, (_, index) => either(one.params?.[index], other.params?.[index]))
    return this.add({ ...one, params, returns: either(one.returns, other.returns) })
  }

  #functionOf(node: Node, text: string, signature?: string): number {
    const params: Node[] = (node.parameters ?? node.params).filter(({ name }: Node) => name !== 'this')
    return this.add({
      params: params.map((param) => this.#typeOf((param.left ?? param).typeAnnotation, text)),
      returns: this.#typeOf(node.returnType ?? node.typeAnnotation, text),
      signature,
    })
  }

  #typeOf(node: Node, text: string): number {
    const of = (inner: Node): number => this.#typeOf(inner, text)
    switch (node?.type) {
      case 'TSTypeAnnotation':
      case 'TSParenthesizedType':
      case 'TSTypeOperator':
        return of(node.typeAnnotation)
      case 'TSArrayType':
        return this.add({ item: of(node.elementType) })
      case 'TSFunctionType':
        return this.#functionOf(node, text)
      case 'TSTypeLiteral':
        return this.#objectOf(node.members, text)
      case 'TSUnionType':
      case 'TSIntersectionType': {
        const ids = node.types.filter(({ type }: Node) => !/^TS(Undefined|Null|Void)Keyword$/.test(type)).map(of)
        return ids.length === 1 ? ids[0] : this.add(this.#merged(ids))
      }
      case 'TSTypeReference': {
        const { name } = node.typeName
        const [first, second] = (node.typeArguments ?? node.typeParameters)?.params ?? []
        if (SEE_THROUGH.test(name)) return of(first)
        if (LISTS.test(name) || name === 'Record') return this.add({ item: of(second ?? first) })
        return this.named(name)
      }
      default:
        return 0
    }
  }

  /** An object with these members. A catalogue lists only some, so it is not closed. */
  fromSignatures(signatures: string[]): number {
    const asInterface = (members: string[]): string => `interface T { ${members.join('\n')} }`
    const members = signatures.map((signature) =>
      signature
        .replace(MODIFIERS, '')
        .replace(/^(readonly [^=]*?) = .*/s, '$1')
        .replace(/ = (\{\}|\[\]|[\w'.]+)(?=[,)\s])/g, '')
        .concat(';'),
    )
    const isReadable = (some: string[]): boolean => tryParsing(asInterface(some)) !== undefined
    const text = asInterface(isReadable(members) ? members : members.filter((member) => isReadable([member])))
    const { body } = tryParsing(text)?.body ?? {}
    return body?.length > 0 ? this.add({ ...this.#at(this.#objectOf(body, text)), isClosed: false }) : 0
  }

  exported(name: string, { source, signature }: { source?: string; signature?: string }): number {
    const id = this.withLive(0, { source })
    if (id && signature) this.#at(id).signature = signature
    return id || (/^[A-Z]/.test(name) ? this.named(name) : 0)
  }

  /** Adds what the running host showed to a declared type, or makes a type of it. */
  withLive(declared: number, live: LiveShape): number {
    const { className, members, source, params, returns, item } = live
    if (Object.keys(live).length === 0) return declared
    const id = declared || this.named(className ?? '') || this.add({})
    const shape = this.#at(id)
    const below = (known: number | undefined, inner: LiveShape): number => this.withLive(known ?? 0, inner)
    if (source) {
      const head = /^(?:async )?(?:function\*? ?)?[\w$]*/.exec(source)?.[0] ?? ''
      shape.fingerprint = createHash('sha1')
        .update(source.slice(head.length).slice(0, 300))
        .digest('base64')
        .slice(0, 10)
      shape.signature ??= /^[^{]*?\(.*?\)(?=\s*(\{|=>))/s.exec(source)?.[0].replace(/\s+/g, ' ')
    }
    if (params)
      shape.params = [
        ...params.map((param, index) => below(shape.params?.[index], param)),
        ...(shape.params?.slice(params.length) ?? []),
      ]
    if (returns) shape.returns = below(shape.returns, returns)
    if (item) shape.item = below(shape.item, item)
    if (!members || shape.name === 'Context') return id
    // A declared property may be optional, but a declared method that an instance lacks is not there.
    const kept = Object.entries(shape.members ?? {}).filter(
      ([name, member]) => !className || name in members || !this.#at(member).params,
    )
    shape.members = Object.fromEntries(kept)
    for (const [name, member] of Object.entries(members))
      shape.members[name] = below(Object.hasOwn(shape.members, name) ? shape.members[name] : 0, member)
    if (!className) shape.sampled = [...new Set([...(shape.sampled ?? []), ...Object.keys(members)])]
    shape.isClosed = true
    return id
  }
}
