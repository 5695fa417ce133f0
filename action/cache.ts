import type { RemoteCache } from '../src/check/runtimes.ts'
import { messageOf } from '../src/system/errors.ts'
import { log } from './log.ts'

/** The cache only saves time, so its failure is never the check's. */
async function withCache(use: (cache: typeof import('@actions/cache')) => Promise<unknown>): Promise<void> {
  try {
    await use(await import('@actions/cache'))
  } catch (error) {
    log(`The Actions cache could not be used: ${messageOf(error)}`)
  }
}

/** Undefined where the runner offers no cache service. */
export function actionsCache(): RemoteCache | undefined {
  if (!process.env.ACTIONS_RESULTS_URL && !process.env.ACTIONS_CACHE_URL) return undefined
  return {
    restore: (folder, key) => withCache(({ restoreCache }) => restoreCache([folder], key)),
    save: (folder, key) => withCache(({ saveCache }) => saveCache([folder], key)),
  }
}
