import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { resolve } from 'node:path'

export const BIN = resolve('dist/dsh-lockstep.js')

export type Env = Record<string, string | undefined>

const TELLS_PEAK = `data:text/javascript,process.on('exit', () => console.error('peak KB', process.resourceUsage().maxRSS))`

/**
 * Runs Node with these arguments, and fails unless it ends and prints as expected: a quick wrong answer is no result.
 * Returns the peak memory of that one process, in MB.
 */
export async function node(args: string[], { env = {} as Env, cwd = '.', exitCode = 0, prints = /^/ } = {}) {
  const child = spawn(process.execPath, args[0] === BIN ? ['--import', TELLS_PEAK, ...args] : args, {
    cwd,
    env: { ...process.env, ...env },
    stdio: ['ignore', 'pipe', 'pipe'],
  })
  let output = ''
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (output += text))
  const [code] = await once(child, 'close')
  if (code !== exitCode || !prints.test(output))
    throw new Error(`node ${args.join(' ')} exited with ${code}, and should print ${prints}:\n${output.slice(-3000)}`)
  return Math.round(Number(/^peak KB (\d+)/m.exec(output)?.[1]) / 1024)
}

export async function seconds(work: () => Promise<unknown>) {
  // The disk must not still be writing out what the last measurement left.
  if (process.platform !== 'win32') execFileSync('sync')
  const start = performance.now()
  await work()
  return (performance.now() - start) / 1000
}

/** The median of each measurement. They take turns, so that a slow spell of the machine hits them alike. */
export async function medians<Name extends string>(runs: number, measurements: Record<Name, () => Promise<number>>) {
  const entries = Object.entries<() => Promise<number>>(measurements)
  const samples = entries.map((): number[] => [])
  for (let run = 0; run < runs; run++) {
    for (const [index, [, measure]] of entries.entries()) samples[index]!.push(await measure())
  }
  const middle = samples.map((values) => values.sort((a, b) => a - b)[Math.floor(runs / 2)]!)
  return Object.fromEntries(entries.map(([name], index) => [name, middle[index]])) as Record<Name, number>
}

const round = (value: number) => Number(value.toPrecision(3))

/** One line of figures. The Action may add 0.3 s to the command. */
export function row(
  work: string,
  { ours, action, peakMb, limitMb }: { ours: number; action?: number; peakMb?: number; limitMb?: number },
  baseline: string,
  theirs: number,
  target: number,
) {
  return {
    work,
    seconds: round(ours),
    ...(action !== undefined && { actionSeconds: round(action) }),
    baseline,
    baselineSeconds: round(theirs),
    ratio: round(ours / theirs),
    target: round(target),
    ...(limitMb && { peakMb }),
    isMet: ours / theirs <= target && (action ?? ours) - ours <= 0.3 && (!limitMb || Number(peakMb) < limitMb),
  }
}
