// Spaces writes out, for each installation and for the App, and pauses for as long as a rate limit says.
// The times are in the database, so that all processes keep to them together.
import { setTimeout } from 'node:timers/promises'
import { LRUCache } from 'lru-cache'
import type { Config } from '../process/config.ts'
import { APP } from '../queue/tasks.ts'
import { type Job, Postponed } from '../queue/worker.ts'
import type { Sql } from '../store/database.ts'

/** GitHub asks for at least this when it names no time. */
const DEFAULT_WAIT_SECONDS = 60
/** GitHub does not say what its secondary limits count. With this many installations refused at once, it is the App. */
const REFUSALS_THAT_MEAN_THE_APP = 3
/** More jobs than this would only wait, while what they have read grows old. */
const MAX_WAITING_FOR_THE_APP = 8
/** Far more than can have a job running. */
const MAX_REMEMBERED = 2000
const LIMITED = 'GitHub is limiting our rate.'

export interface GitHubResponse {
  status: number
  headers: Record<string, string | number | undefined>
  data: unknown
}

/** Whether a response is a rate limit, and until when. GraphQL's comes inside HTTP 200. */
export function rateLimitIn(
  { status, headers, data }: GitHubResponse,
  now = Date.now(),
): { until: Date; isSecondary: boolean } | undefined {
  const { message = '', errors } = (data ?? {}) as { message?: string; errors?: { type?: string }[] }
  const retryAfter = Number(headers['retry-after'])
  const isSpent = String(headers['x-ratelimit-remaining']) === '0'
  const isLimited =
    status === 429 ||
    (status === 403 && (isSpent || /rate limit/i.test(message))) ||
    (status >= 400 && retryAfter >= 0) ||
    (status === 200 && errors?.some(({ type }) => type?.startsWith('RATE_LIMIT')))
  if (!isLimited) return undefined
  // The reset is on GitHub's clock, which ours may not match.
  const untilReset = Number(headers['x-ratelimit-reset']) - (Date.parse(String(headers.date)) || now) / 1000
  const seconds = retryAfter >= 0 ? retryAfter : isSpent && untilReset >= 0 ? untilReset : DEFAULT_WAIT_SECONDS
  return { until: new Date(now + Math.max(1, seconds) * 1000), isSecondary: !isSpent }
}

type Urgency = Pick<Job, 'priority' | 'startedAt'>

/** Lets jobs write one at a time: the highest priority first, then the oldest, so that begun work is finished. */
export class WriteQueue {
  readonly waiting: (Urgency & PromiseWithResolvers<void>)[] = []
  readonly #nextSlot: () => Promise<unknown>

  /** If `nextSlot` throws, so does every job that waits. */
  constructor(nextSlot: () => Promise<unknown>) {
    this.#nextSlot = nextSlot
  }

  turnOf({ priority, startedAt }: Urgency): Promise<void> {
    const turn = Promise.withResolvers<void>()
    if (this.waiting.push({ priority, startedAt, ...turn }) === 1) void this.#drain()
    return turn.promise
  }

  async #drain(): Promise<void> {
    try {
      while (this.waiting.length > 0) {
        await this.#nextSlot()
        this.waiting.sort((a, b) => b.priority - a.priority || +a.startedAt - +b.startedAt)
        this.waiting.shift()?.resolve()
      }
    } catch (error) {
      for (const { reject } of this.waiting.splice(0)) reject(error)
    }
  }
}

export class Throttle {
  readonly #sql: Sql
  readonly #pauses = new LRUCache<number, Date>({ max: MAX_REMEMBERED })
  readonly #installations: LRUCache<number, WriteQueue>
  /** Absent when the App has no budget. */
  readonly #app?: WriteQueue

  constructor(sql: Sql, { WRITES_PER_MINUTE, WRITE_INTERVAL_SECONDS }: Config, stopping: AbortSignal) {
    const queue = (id: number, ms: number): WriteQueue => new WriteQueue(() => waitForSlot(sql, id, ms, stopping))
    const memoMethod = (installation: number): WriteQueue => queue(installation, WRITE_INTERVAL_SECONDS * 1000)
    this.#sql = sql
    this.#installations = new LRUCache({ max: MAX_REMEMBERED, memoMethod })
    if (WRITES_PER_MINUTE > 0) this.#app = queue(APP, 60_000 / WRITES_PER_MINUTE)
  }

  isCongested(): boolean {
    return (this.#app?.waiting.length ?? 0) >= MAX_WAITING_FOR_THE_APP
  }

  /** Throws Postponed while the installation is paused. `stored` is a pause that another process may have made. */
  check(installation: number, stored?: Date | null): void {
    for (const until of [stored, this.#pauses.get(APP), this.#pauses.get(installation)]) {
      if (until && +until > Date.now()) throw new Postponed(LIMITED, until)
    }
  }

  async beforeWrite(installation: number, job: Job): Promise<void> {
    await this.#app?.turnOf(job)
    await this.#installations.memo(installation).turnOf(job)
  }

  /** Pauses, and throws Postponed, when the response is a rate limit. */
  async afterResponse(installation: number, response: GitHubResponse): Promise<void> {
    const { until, isSecondary = false } = rateLimitIn(response) ?? {}
    if (!until) return
    await this.#pause(installation, until, isSecondary)
    const refused = await this.#sql.query('SELECT FROM rate_limits WHERE is_secondary AND paused_until > now()')
    if (this.#app && isSecondary && refused.length >= REFUSALS_THAT_MEAN_THE_APP) await this.#pause(APP, until, false)
    throw new Postponed(LIMITED, until)
  }

  async #pause(installation: number, until: Date, isSecondary: boolean): Promise<void> {
    this.#pauses.set(installation, until)
    await this.#sql.query(
      `INSERT INTO rate_limits (installation, paused_until, is_secondary) VALUES ($1, $2, $3)
       ON CONFLICT (installation) DO UPDATE SET paused_until = greatest(rate_limits.paused_until, $2), is_secondary = $3`,
      [installation, until, isSecondary],
    )
  }
}

/** Books the next free moment, keeps the `intervalMs` after it clear, and waits for it. */
async function waitForSlot(sql: Sql, installation: number, intervalMs: number, signal: AbortSignal): Promise<void> {
  const [{ waitMs = 0, pausedUntil } = {}] = await sql.query<{ waitMs?: number; pausedUntil?: Date }>(
    `INSERT INTO rate_limits (installation, next_write) VALUES ($1, now() + $2::float8 * interval '1 ms')
     ON CONFLICT (installation) DO UPDATE
       SET next_write = greatest(rate_limits.next_write, now()) + $2::float8 * interval '1 ms'
     RETURNING extract(epoch FROM next_write - clock_timestamp())::float8 * 1000 - $2::float8 AS "waitMs",
       CASE WHEN paused_until > now() THEN paused_until END AS "pausedUntil"`,
    [installation, intervalMs],
  )
  if (pausedUntil) throw new Postponed(LIMITED, pausedUntil)
  if (waitMs > 0) await setTimeout(waitMs, undefined, { signal }).catch(() => signal.throwIfAborted())
}
