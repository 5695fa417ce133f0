export class TimedOut extends Error {}

export interface Deadline extends Disposable {
  /** Rejects with TimedOut when the time is up. */
  passed: Promise<never>
  restart(): void
}

export function deadline(ms: number): Deadline {
  const { promise: passed, reject } = Promise.withResolvers<never>()
  passed.catch(() => {})
  const timer = setTimeout(() => reject(new TimedOut(`no answer within ${ms / 1000} s`)), ms)
  return { passed, restart: () => void timer.refresh(), [Symbol.dispose]: () => clearTimeout(timer) }
}

export async function within<Value>(ms: number, work: Promise<Value>): Promise<Value> {
  using limit = deadline(ms)
  return await Promise.race([work, limit.passed])
}
