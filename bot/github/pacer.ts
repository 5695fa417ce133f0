// Spaces writes out, for each installation and for the App, and stops everything for as long as GitHub says.
import { setTimeout } from 'node:timers/promises'
import { LRUCache } from 'lru-cache'
import type { Config } from '../config.ts'
import { Postponed } from '../jobs/job.ts'
import type { Sql } from '../store/database.ts'
import { bookSlot, countSecondaryPauses, pause } from '../store/paces.ts'
import { APP } from '../store/tasks.ts'
import type { RateLimit } from './rate-limit.ts'
import { type Rank, Turnstile } from './turnstile.ts'

/** GitHub does not say what its secondary limits count. With this many installations refused at once, it is the App. */
const REFUSALS_THAT_MEAN_THE_APP = 3
/** More jobs than this would only wait, while what they have read grows old. */
const MOST_WAITING_FOR_THE_APP = 8
/** Far more than can have a job running. */
const MOST_REMEMBERED = 2000

export interface Pacer {
  /** Throws Postponed while the installation is paused. */
  check(installation: number): void
  beforeWrite(installation: number, rank: Rank): Promise<void>
  /** Returns the error that reschedules the job. */
  obey(installation: number, limit: RateLimit): Promise<Postponed>
  isCongested(): boolean
}

export function createPacer(
  sql: Sql,
  { WRITES_PER_MINUTE, WRITE_INTERVAL_SECONDS }: Config,
  stopping: AbortSignal,
): Pacer {
  const pauses = new LRUCache<number, Date>({ max: MOST_REMEMBERED })
  const postponed = (until: Date): Postponed => new Postponed('GitHub is limiting our rate.', until)

  function turnstile(installation: number, intervalMs: number): Turnstile {
    return new Turnstile(async () => {
      const { waitMs, pausedUntil } = await bookSlot(sql, installation, intervalMs)
      if (pausedUntil) throw postponed(pausedUntil)
      if (waitMs > 0) await setTimeout(waitMs, undefined, { signal: stopping }).catch(() => stopping.throwIfAborted())
    })
  }
  const app = WRITES_PER_MINUTE > 0 ? turnstile(APP, 60_000 / WRITES_PER_MINUTE) : undefined
  const installations = new LRUCache<number, Turnstile>({
    max: MOST_REMEMBERED,
    memoMethod: (installation) => turnstile(installation, WRITE_INTERVAL_SECONDS * 1000),
  })

  function check(installation: number): void {
    for (const until of [pauses.get(APP), pauses.get(installation)])
      if (until && +until > Date.now()) throw postponed(until)
  }

  return {
    check,
    async beforeWrite(installation, rank) {
      await app?.pass(rank)
      await installations.memo(installation).pass(rank)
    },
    async obey(installation, { until, isSecondary }) {
      pauses.set(installation, until)
      await pause(sql, installation, until, isSecondary)
      if (app && isSecondary && (await countSecondaryPauses(sql)) >= REFUSALS_THAT_MEAN_THE_APP) {
        pauses.set(APP, until)
        await pause(sql, APP, until, false)
      }
      return postponed(until)
    },
    isCongested: () => (app?.waiting ?? 0) >= MOST_WAITING_FOR_THE_APP,
  }
}
