// Reads a Cordis tree. The host's server and its page are both such trees.
import type { FailedFiber, RowState, TreeState } from './protocol.ts'

/** An object of the host's. Its shape changes between releases, so each use detects what it needs. */
// biome-ignore lint/suspicious/noExplicitAny: see above
export type Foreign = any

const STATES: RowState['state'][] = ['pending', 'loading', 'active', 'failed']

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
  const { fiber, options } = entry
  const row = { id: String(options.id), name: String(options.name), mcpServer: fiber?.config?.serverName }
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

/** Returns a reader of the tree. A child that throws prints nothing and may be gone by the next look, so it listens too. */
export function watchTree(ctx: Foreign): () => Promise<TreeState> {
  const failed = new Map<Foreign, Promise<FailedFiber>>()
  function note(fiber: Foreign): void {
    if (STATES[fiber.state] !== 'failed' || failed.has(fiber) || fiber.entry?.fiber?.uid === fiber.uid) return
    const { id: row, name: owner } = fiber.entry?.options ?? {}
    failed.set(
      fiber,
      errorOf(fiber).then((error) => ({ row, owner, error })),
    )
  }
  ctx.on('internal/status', note, { global: true })
  return async () => {
    for (const runtime of ctx.registry.values()) for (const fiber of runtime.fibers) note(fiber)
    const rows = await Promise.all([...ctx.get('loader').entries()].map(rowState))
    return { rows, children: await Promise.all(failed.values()) }
  }
}
