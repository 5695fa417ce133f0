export interface Loop {
  /** Ends the current rest, or skips the next. */
  wake(): void
  /** Resolves when the current step has ended. */
  stop(): Promise<void>
}

/** Runs `step` again and again, never two at once, resting after each unless it returns true. */
export function startLoop(restMs: number, step: () => Promise<unknown>, onError: (error: unknown) => void): Loop {
  let isStopped = false
  let rest = Promise.withResolvers<void>()
  async function run(): Promise<void> {
    while (!isStopped) {
      rest = Promise.withResolvers()
      const timer = setTimeout(rest.resolve, restMs)
      if ((await step().catch(onError)) !== true) await rest.promise
      clearTimeout(timer)
    }
  }
  const ended = run()
  return {
    wake: () => rest.resolve(),
    stop() {
      isStopped = true
      rest.resolve()
      return ended
    },
  }
}
