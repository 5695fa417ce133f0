export class TimedOut extends Error {}

export async function within<Value>(ms: number, work: Promise<Value>): Promise<Value> {
  const { promise: passed, reject } = Promise.withResolvers<never>()
  const timer = setTimeout(() => reject(new TimedOut(`no answer within ${ms / 1000} s`)), ms)
  try {
    return await Promise.race([work, passed])
  } finally {
    clearTimeout(timer)
  }
}

const SAMPLE_MS = 300

/** Whether other programs leave us under 40% of a core. One child that spins on our core still leaves half. */
export function isMachineBusy(): boolean {
  const [start, before] = [performance.now(), process.cpuUsage()]
  while (performance.now() - start < SAMPLE_MS);
  const { user, system } = process.cpuUsage(before)
  return (user + system) / 1000 < 0.4 * (performance.now() - start)
}
