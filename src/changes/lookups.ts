// What a snapshot says of one use.
import type { Use } from './reader.ts'
import { type Api, type Lookup, lookUp, type Path, type Root, type Snapshot } from './snapshot.ts'

export type LossKind = Root['kind'] | 'export' | 'member' | 'method' | 'field' | 'row id' | 'own session event'

/** The side that answers for a use. The page hears the server's events, and calls its endpoints. */
export function apiFor(snapshot: Snapshot, { file, path: { root }, isGuess }: Use): Api | undefined {
  const isServers = ['endpoint', 'session event'].includes(root.kind) || (root.kind === 'event' && isGuess)
  return snapshot[isServers ? 'server' : file.side]
}

export function look(snapshot: Snapshot | undefined, use: Use): Lookup | undefined {
  const api = snapshot && apiFor(snapshot, use)
  return api && lookUp(api, use.path)
}

export function has(snapshot: Snapshot | undefined, use: Use): boolean {
  return look(snapshot, use)?.status === 'present'
}

/** The very name that the use spells out is absent, and not something that leads to it. */
export function lacks(snapshot: Snapshot | undefined, use: Use): boolean {
  const found = look(snapshot, use)
  return found?.status === 'absent' && found.at === use.path.steps.length && !use.provides
}

/** One object of a running host lacks the member, and may do so because it is optional. */
export function isOnlyUnseen(snapshot: Snapshot | undefined, use: Use): boolean {
  const found = look(snapshot, use)
  return found?.status === 'absent' && !!found.owner?.sampled && !found.owner.isDeclared
}

export function lastName({ root, steps }: Path): string {
  return steps.at(-1)?.slice(1) ?? root.name
}

export function kindOf({ root, steps }: Path): LossKind {
  return steps.length === 0 ? root.kind : root.kind === 'module' && steps.length === 1 ? 'export' : 'member'
}
