/** Who goes first: the higher priority, then the job that began earlier, so that begun work is finished. */
export interface Rank {
  priority: number
  startedAt: Date
}

interface Waiter extends Rank, PromiseWithResolvers<void> {}

/** Lets waiters through one at a time, best first. */
export class Turnstile {
  readonly #waiters: Waiter[] = []
  readonly #nextTurn: () => Promise<unknown>
  #isTurning = false

  /** If `nextTurn` throws, so does every waiter. */
  constructor(nextTurn: () => Promise<unknown>) {
    this.#nextTurn = nextTurn
  }

  get waiting(): number {
    return this.#waiters.length
  }

  pass({ priority, startedAt }: Rank): Promise<void> {
    const waiter = { priority, startedAt, ...Promise.withResolvers<void>() }
    this.#waiters.push(waiter)
    if (!this.#isTurning) void this.#turn()
    return waiter.promise
  }

  async #turn(): Promise<void> {
    this.#isTurning = true
    try {
      while (this.#waiters.length > 0) {
        await this.#nextTurn()
        this.#waiters.sort((a, b) => b.priority - a.priority || +a.startedAt - +b.startedAt)
        this.#waiters.shift()?.resolve()
      }
    } catch (error) {
      for (const { reject } of this.#waiters.splice(0)) reject(error)
    }
    this.#isTurning = false
  }
}
