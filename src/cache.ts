import { join, resolve } from 'node:path'
import envPaths from 'env-paths'

/** A path in our cache, which outlives a run and may be shared by several at once. */
export function cachePath(...names: string[]): string {
  return join(resolve(process.env.DSH_LOCKSTEP_CACHE || envPaths('dsh-lockstep', { suffix: '' }).cache), ...names)
}
