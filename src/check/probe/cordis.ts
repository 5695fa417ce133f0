// Reads a Cordis tree. The host's server and its page are both such trees.
import type { Untyped } from '../../system/values.ts'
import type { Row, RowState, Thrown, TreeState } from './protocol.ts'

const STATES: RowState['state'][] = ['pending', 'loading', 'active', 'failed']
const MAX_CHARACTERS = 4000

export function thrownOf(error: Untyped): Thrown {
  const text = String(error?.message ?? error)
  const named = error instanceof Error && error.name !== 'Error' ? `${error.name}: ${text}` : text
  const cause = error?.cause?.message
  const message = cause && !text.includes(cause) ? `${named}: ${cause}` : named
  const stack = [error?.cause?.stack, error?.stack].filter((part) => typeof part === 'string').join('\n')
  return { message: message.slice(0, MAX_CHARACTERS), stack: stack.slice(0, 2 * MAX_CHARACTERS) || undefined }
}

/** Runs a step that rests on one of the host's inner APIs. When that has moved, the error names it. */
export async function withApi<Value>(api: string, step: () => Value): Promise<Awaited<Value>> {
  try {
    return await step()
  } catch (error) {
    const { message, stack } = thrownOf(error)
    throw Object.assign(new Error(`\`${api}\` failed: ${message}`), { stack })
  }
}

/** From Cordis 4.2, reading `ctx.root` throws. */
export function rootOf(ctx: Untyped): Untyped {
  return ctx[Symbol.for('cordis.root')] ?? ctx.root
}

/** A service itself, without the proxy through which Cordis tells it who is calling. */
export function originalOf(service: Untyped): Untyped {
  return service?.[Symbol.for('cordis.original')] ?? service
}

/** Calls `found` once for each service, before any plugin that injects it starts. */
export function onService(root: Untyped, found: (name: string, service: Untyped) => void): void {
  const seen = new WeakSet<object>()
  function note(name: string, value: Untyped): void {
    const service = originalOf(value)
    if (Object(service) !== service || seen.has(service)) return
    seen.add(service)
    found(name, service)
  }
  root.on('internal/service', note, { global: true })
  for (const name of Object.keys(root.reflect.props)) note(name, root.get(name))
}

/** The row of the plugin that provides a service. Cordis 4.2 keeps the context in place of the fiber. */
export function providerOf(root: Untyped, name: string): Row {
  const { store } = root.reflect
  const record = Object.getOwnPropertySymbols(store)
    .map((key) => store[key])
    .find((one) => one?.name === name)
  return rowOf(record?.fiber ? record : record?.ctx)
}

/** Replaces a method, where it exists, by one that is given the original. */
export function wrap(
  target: Untyped,
  method: string,
  wrapper: (this: Untyped, original: (...args: Untyped[]) => Untyped, ...args: Untyped[]) => unknown,
): void {
  const original = target?.[method]
  if (typeof original !== 'function') return
  const value = new Proxy(original, {
    apply: (_, self, args) => wrapper.call(self, (...given) => Reflect.apply(original, self, given), ...args),
  })
  Reflect.defineProperty(target, method, { value, writable: true, configurable: true })
}

/** The row of the plugin that a context belongs to. */
export function rowOf(ctx: Untyped): Row {
  const options = ctx?.fiber?.entry?.options
  return { id: String(options?.id ?? ''), name: String(options?.name ?? 'A child plugin') }
}

function errorOf(work: () => Promise<unknown>): Promise<Thrown | undefined> {
  return Promise.try(work).then(() => undefined, thrownOf)
}

async function rowState(entry: Untyped): Promise<RowState> {
  const { fiber } = entry
  const row = { ...rowOf({ fiber: { entry } }), mcpServer: fiber?.config?.serverName }
  try {
    if (entry.disabled) return { ...row, state: 'disabled' }
  } catch (error) {
    return { ...row, state: 'failed', error: thrownOf(error) }
  }
  // A failed import leaves no fiber to ask, but fails again in the same way.
  if (!fiber) return { ...row, state: 'failed', error: await errorOf(() => entry.parent.tree.import(row.name)) }
  const state = STATES[fiber.state] ?? 'disabled'
  if (state === 'failed') return { ...row, state, error: await errorOf(() => fiber.await()) }
  if (state !== 'pending') return { ...row, state }
  const missing = Object.keys(fiber.inject).filter((service) => fiber.ctx.get(service) === undefined)
  return { ...row, state, error: { message: `pending (waiting for service: ${missing.join(', ')})` } }
}

/** A plugin that a row has started, and not the row's own. */
function isChild(fiber: Untyped): boolean {
  return fiber.entry?.fiber?.uid !== fiber.uid
}

/** Returns a reader of the tree. A child that throws prints nothing and may be gone by the next look, so it listens too. */
export function watchTree(root: Untyped): () => Promise<TreeState> {
  const failed = new Map<Untyped, Promise<TreeState['children'][0]>>()
  function note(fiber: Untyped): void {
    if (STATES[fiber.state] !== 'failed' || failed.has(fiber) || !isChild(fiber)) return
    const error = errorOf(() => fiber.await())
    failed.set(
      fiber,
      error.then((thrown) => ({ ...rowOf({ fiber }), error: thrown ?? { message: 'it failed' } })),
    )
  }
  root.on('internal/status', note, { global: true })
  return async () => {
    const fibers = await withApi('registry.values', () =>
      [...root.registry.values()].flatMap(({ fibers }) => [...fibers]),
    )
    fibers.forEach(note)
    const injections = (some: Untyped[], isThere: boolean) =>
      some.map((fiber) => ({
        ...rowOf({ fiber }),
        services: Object.keys(fiber.inject).filter((name) => (fiber.ctx.get(name) !== undefined) === isThere),
      }))
    const { active = [], pending = [] } = Object.groupBy(fibers, ({ state }): string => STATES[state] ?? '')
    // A row that waits is an error of its own.
    const waiting = pending.filter(isChild)
    return {
      rows: await withApi('loader.entries', () => Promise.all([...root.get('loader').entries()].map(rowState))),
      children: await Promise.all(failed.values()),
      starting: fibers.filter(({ state }) => STATES[state] === 'loading').map((fiber) => rowOf({ fiber })),
      injected: { started: injections(active, true), waiting: injections(waiting, false) },
    }
  }
}
