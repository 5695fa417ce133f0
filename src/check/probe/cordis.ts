// Reads a Cordis tree. The host's server and its page are both such trees.
import type { Row, RowState, TreeState } from './protocol.ts'

/** An object of the host's. Its shape changes between releases, so each use detects what it needs. */
// biome-ignore lint/suspicious/noExplicitAny: see above
export type Foreign = any

const STATES: RowState['state'][] = ['pending', 'loading', 'active', 'failed']
const WARNINGS_AND_ERRORS = 2
const MAX_SWALLOWED = 10

export function describeError(error: Foreign): string {
  const text = String(error?.message ?? error)
  const named = error instanceof Error && error.name !== 'Error' ? `${error.name}: ${text}` : text
  const cause = error?.cause?.message
  return (cause && !text.includes(cause) ? `${named}: ${cause}` : named).slice(0, 4000)
}

async function errorOf(fiber: Foreign): Promise<string> {
  return fiber.await().then(() => 'it failed', describeError)
}

async function rowState(entry: Foreign): Promise<RowState> {
  const { fiber } = entry
  const row = { ...rowOf(entry), mcpServer: fiber?.config?.serverName }
  try {
    if (entry.disabled) return { ...row, state: 'disabled' }
  } catch (error) {
    return { ...row, state: 'failed', detail: describeError(error) }
  }
  if (!fiber) return { ...row, state: 'failed' }
  const state = STATES[fiber.state] ?? 'disabled'
  if (state === 'failed') return { ...row, state, detail: await errorOf(fiber) }
  if (state !== 'pending') return { ...row, state }
  const missing = Object.keys(fiber.inject).filter((service) => fiber.ctx.get(service) === undefined)
  return { ...row, state, detail: `pending (waiting for service: ${missing.join(', ')})` }
}

function rowOf(entry: Foreign): Row {
  return { id: String(entry?.options.id ?? ''), name: String(entry?.options.name ?? 'A child plugin') }
}

/** Returns a reader of the tree. A child that throws prints nothing and may be gone by the next look, so it listens too. */
export function watchTree(ctx: Foreign): () => Promise<TreeState> {
  const failed = new Map<Foreign, Promise<TreeState['children'][0]>>()
  function note(fiber: Foreign): void {
    if (STATES[fiber.state] !== 'failed' || failed.has(fiber) || fiber.entry?.fiber?.uid === fiber.uid) return
    failed.set(
      fiber,
      errorOf(fiber).then((error) => ({ ...rowOf(fiber.entry), error })),
    )
  }
  ctx.on('internal/status', note, { global: true })
  const swallowed = watchLog(ctx)
  return async () => {
    const fibers = [...ctx.registry.values()].flatMap((runtime) => [...runtime.fibers])
    fibers.forEach(note)
    return {
      rows: await Promise.all([...ctx.get('loader').entries()].map(rowState)),
      children: await Promise.all(failed.values()),
      starting: fibers.filter(({ state }) => STATES[state] === 'loading').map(({ entry }) => rowOf(entry)),
      swallowed: [...swallowed],
    }
  }
}

function watchLog(ctx: Foreign): Set<string> {
  const messages = new Set<string>()
  ctx.logger?.exporter?.({
    levels: { default: WARNINGS_AND_ERRORS },
    export({ args: [text] }: Foreign) {
      const message = typeof text === 'string' && /(listener|observer) (threw|rejected|failed)/.test(text)
      if (message && messages.size < MAX_SWALLOWED) messages.add(text.slice(0, 1000))
    },
  })
  return messages
}
