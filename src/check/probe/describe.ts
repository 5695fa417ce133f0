// Describes the objects of a bare host, in the server and in the page alike: the live part of its API snapshot.
import type { LiveApi, LiveShape } from '../../changes/snapshot.ts'
import type { Untyped } from '../../system/values.ts'
import { originalOf } from './cordis.ts'

const MAX_DEPTH = 4
/** An object with more keys is a dictionary, not an interface. Modules are exempt. */
const MAX_MEMBERS = 150
/** Below a service, these lead into Cordis or into private state. */
const NOT_FOLLOWED = /^(_|ctx$|fiber$|context$|owner$|config$)/
/** Methods that only answer, and that may do so with no arguments. They show what their results look like. */
const GETTERS = ['list', 'resolve']
const GETTER_LIMIT_MS = 500
const ID_KEY = /[\da-f]{8}-|^\d+$|[/:. ]/

/** An object that will not be looked at is unknown. */
export function shapeOf(value: Untyped, depth = 0, above: unknown[] = [], maxMembers = MAX_MEMBERS): LiveShape {
  return attempt(() => look(value, depth, above, maxMembers)) ?? {}
}

function look(value: Untyped, depth: number, above: unknown[], maxMembers: number): LiveShape {
  const self = originalOf(value)
  if (Object(self) !== self || above.includes(self)) return {}
  if (depth > MAX_DEPTH)
    return typeof self === 'object' && self.constructor?.name !== 'Object' ? { className: self.constructor?.name } : {}
  if (typeof self === 'function') return { source: String(self).slice(0, 400) }
  const below = (inner: unknown): LiveShape => shapeOf(inner, depth + 1, [...above, self])
  if (Array.isArray(self)) return { item: below(self[0]) }
  const names = new Set<string>()
  for (let level = self; level && level !== Object.prototype; level = Object.getPrototypeOf(level)) {
    if (level !== self && Object.hasOwn(level, 'constructor') && /\[native code\]/.test(String(level.constructor)))
      return {}
    for (const name of Object.getOwnPropertyNames(level)) if (name !== 'constructor') names.add(name)
  }
  const isClass = self.constructor?.name !== undefined && self.constructor.name !== 'Object'
  const [first = ''] = names
  if (!isClass && (names.size > maxMembers || ID_KEY.test(first))) return { item: below(self[first]) }
  // A proxy that answers every name has no list of members.
  if (attempt(() => self.noSuchMember === undefined) !== true) return {}
  const members = [...names].map((name): [string, LiveShape] => {
    const member = NOT_FOLLOWED.test(name)
      ? undefined
      : attempt(() => Object.getOwnPropertyDescriptor(self, name)?.value ?? Reflect.get(self, name, value))
    // A store's state is the one result that we can ask for without side effects.
    const state = name === 'getSnapshot' ? { returns: below(attempt(() => self.getSnapshot())) } : {}
    // Other services are described under their own names.
    const isService = depth > 0 && originalOf(member)?.[Symbol.for('cordis.tracker')]
    return [
      name,
      { ...(isService ? {} : shapeOf(member, depth + (isClass && depth > 0 ? 2 : 1), [...above, self])), ...state },
    ]
  })
  return { ...(isClass && { className: self.constructor.name }), members: Object.fromEntries(members) }
}

function attempt<Value>(read: () => Value): Value | undefined {
  try {
    return read()
  } catch {
    return undefined
  }
}

/** Listens from the start, for the events. The answer describes the host as it is then, with these samples of its types. */
export function watchApi(root: Untyped): (samples: Record<string, unknown>) => Promise<LiveApi> {
  const events: LiveApi['events'] = {}
  root.on(
    'internal/dispatch',
    (_: string, name: unknown, args: unknown[]) => {
      if (typeof name === 'string') events[name] ??= { params: args.map((arg) => shapeOf(arg, MAX_DEPTH)) }
    },
    { global: true },
  )
  const describeAll = (values: [string, unknown][]): Record<string, LiveShape> =>
    Object.fromEntries(values.map(([name, value]) => [name, shapeOf(value)]))
  return async (samples) => {
    const names = Object.keys(root.reflect.props).filter((name) => root.reflect.props[name].type === 'service')
    const services = describeAll(names.map((name) => [name, root.get(name)]))
    const calls = names.flatMap((name) =>
      GETTERS.map(async (method) => {
        const getter = services[name]?.members?.[method]
        if (!getter?.source) return
        const late = new Promise((resolve) => setTimeout(resolve, GETTER_LIMIT_MS))
        const answer = await Promise.race([Promise.try(() => root.get(name)[method]()), late]).catch(() => undefined)
        getter.returns = shapeOf(answer, MAX_DEPTH - 1)
      }),
    )
    await Promise.all(calls)
    return {
      services,
      events,
      types: describeAll(Object.entries(samples)),
    }
  }
}
