// A host's API snapshot: the names that a plugin can use, and how to look one up.

/** The host's server, or its page. */
export type Side = 'server' | 'page'

/** An object or a function of a running host. An empty one is unknown. */
export interface LiveShape {
  className?: string
  members?: Record<string, LiveShape>
  /** The start of a function's code. */
  source?: string
  params?: LiveShape[]
  returns?: LiveShape
  /** What a list or a dictionary holds. */
  item?: LiveShape
}

/** What one bare boot shows of one side. */
export interface LiveApi {
  services: Record<string, LiveShape>
  events: Record<string, LiveShape>
  /** Sample objects, by the name that the host's declarations give their type. */
  types: Record<string, LiveShape>
  modules?: Record<string, LiveShape>
  slotProps?: LiveShape
  rows?: string[]
  endpoints?: string[]
  sessionEvents?: string[]
}

/** A type, in a graph that may have cycles. Each number is an index into `Api.shapes`, and 0 is the unknown type. */
export interface Shape {
  name?: string
  members?: Record<string, number>
  /** `members` is all that it has, so a name that is not there is absent. */
  isClosed?: boolean
  /** The members that a running host's plain object had. With no declaration, an optional one may be missing from them. */
  sampled?: string[]
  isDeclared?: boolean
  /** A plugin that passes such an object must give it these methods. */
  required?: string[]
  params?: number[]
  returns?: number
  item?: number
  signature?: string
  /** Of a function's code without its name. It stays the same through a rename. */
  fingerprint?: string
}

/** Names that are only there or not. Each has a text that tells where or how it is declared. */
export type NameKind = 'slot' | 'row' | 'endpoint' | 'session event' | 'class' | 'attribute'

export interface Api {
  shapes: Shape[]
  services: Record<string, number>
  /** Each is the shape of its listener. */
  events: Record<string, number>
  modules: Record<string, number>
  types: Record<string, number>
  slotProps: number
  /** A kind that could not be read is left out. */
  names: Partial<Record<NameKind, Record<string, string>>>
  /** How often the host's own code reads each export. Of two new names for one thing, that tells the usual one. */
  reads: Record<string, number>
}

export interface Snapshot extends Partial<Record<Side, Api>> {
  dsh: string
  /** The upgrade guides that the host ships: each one's path, and the names that it has in backticks. */
  guides: Record<string, string[]>
}

/** Where a value comes from. */
export interface Root {
  kind: 'service' | 'event' | 'module' | 'type' | 'slot props' | NameKind
  name: string
}

/** `.name` reads a member, `()` calls, `[]` takes an item, and `(0)` is a function's first parameter. */
export type Step = `.${string}` | '()' | '[]' | `(${number})`

export interface Path {
  root: Root
  steps: Step[]
}

export type Lookup =
  | { status: 'present' | 'unknown'; shape: Shape; owner?: Shape }
  /** `at` is the number of steps up to and with the one that is absent. It is 0 for the root. */
  | { status: 'absent'; at: number; owner?: Shape }

/** Whether the second path is the first, or goes on from it. */
export function leadsTo(start: Path, { root, steps }: Path): boolean {
  return (
    start.root.kind === root.kind &&
    start.root.name === root.name &&
    start.steps.every((step, index) => step === steps[index])
  )
}

function rootOf(api: Api, { kind, name }: Root): number | undefined {
  const own = (table: Record<string, number>, key = name): number | undefined =>
    Object.hasOwn(table, key) ? table[key] : undefined
  if (kind === 'service') return own(api.services)
  if (kind === 'event') return own(api.events)
  // The page knows a module with and without this ending.
  if (kind === 'module')
    return own(api.modules) ?? (api.slotProps ? own(api.modules, name.replace(/\/client$/, '')) : undefined)
  if (kind === 'type') return own(api.types) ?? 0
  if (kind === 'slot props') return api.slotProps
  const names = api.names[kind]
  // A selector may name only a part of a class.
  const isPart = (): boolean => kind === 'class' && Object.keys(names ?? {}).some((whole) => whole.includes(name))
  return !names || Object.hasOwn(names, name) || isPart() ? 0 : undefined
}

export function lookUp(api: Api, { root, steps }: Path): Lookup {
  const first = rootOf(api, root)
  if (first === undefined) return { status: 'absent', at: 0 }
  let id = first
  let owner: Shape | undefined
  for (const [index, step] of steps.entries()) {
    owner = api.shapes[id] ?? {}
    const { members = {}, isClosed, returns, item, params } = owner
    const name = step.slice(1)
    if (step === '()') id = returns ?? 0
    else if (step === '[]') id = item ?? 0
    else if (step.startsWith('(')) id = params?.[Number.parseInt(name, 10)] ?? 0
    else if (Object.hasOwn(members, name)) id = members[name] ?? 0
    else
      return isClosed && !(name in Object.prototype)
        ? { status: 'absent', at: index + 1, owner }
        : { status: 'unknown', shape: {} }
  }
  return { status: 'present', shape: api.shapes[id] ?? {}, owner }
}

/** The name under which findings and `accept` know the end of a path, such as `settings.register` or `Session.events`. */
export function symbolOf(api: Api, { root, steps }: Path): string {
  const member = steps.at(-1)?.slice(1)
  if (member === undefined) return root.name
  if (root.kind === 'module' && steps.length === 1) return `${root.name.replace('@deepseek-ai/', '')}#${member}`
  const owner = lookUp(api, { root, steps: steps.slice(0, -1) })
  const type = owner.status === 'absent' ? undefined : owner.shape.name
  const plain = steps.join('').replaceAll('.getSnapshot()', '')
  const isSample = type !== undefined && Object.hasOwn(api.types, type)
  // A result's type may have stayed, while the call now gives another.
  const isNear = root.kind === 'service' && !isSample && !/\(\d|\.byId/.test(plain) && steps.length <= 4
  if (type && !isNear) return `${type}.${member}`
  return (root.kind === 'slot props' ? plain.slice(1) : root.name + plain).replace(/\(\d+\)/g, '')
}
