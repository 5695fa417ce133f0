// What the stages after `install` share: one running host, and one way to meet its crashes and hangs.
import { setTimeout } from 'node:timers/promises'
import type { FindingCode } from '../../report/catalog.ts'
import type { StageName } from '../../report/schema.ts'
import { NoBrowser } from '../../system/chrome.ts'
import { isMachineBusy, TimedOut, within } from '../../system/deadline.ts'
import { messageOf } from '../../system/errors.ts'
import { diagnose, fatalError } from './diagnose.ts'
import { HostExited, type HostProcess } from './host-process.ts'
import type { InstalledPlugin } from './install.ts'
import type { Model } from './model.ts'
import type { Recorder } from './record.ts'
import type { Setup } from './sandbox.ts'

/** For boot, and for each later step. A tool's own `timeoutMs` is not enough: a host can hang past it. */
const STEP_LIMIT_MS = 20_000
/** How many times the limit a step may take while other programs hold the processor. */
const MAX_ROUNDS = 6
/** How long the host must stay up after it has booted. */
export const SETTLE_MS = 250
const UNEXPLAINED: Partial<Record<StageName, FindingCode>> = {
  turn: 'turn-failed',
  use: 'turn-failed',
  browser: 'page-failed',
}

export interface StageContext {
  setup: Setup
  installed: InstalledPlugin
  host: HostProcess
  model: Model
  recorder: Recorder
  /** The host has crashed or hung, and a finding says so. */
  isOver?: boolean
  /** Replaces `host` by a new process in the same profile. */
  restart(): Promise<void>
}

class MachineTooSlow extends Error {}

/** Rejects with HostExited if the host ends first. */
export function stayUp(host: HostProcess, ms: number): Promise<undefined> {
  return Promise.race([setTimeout(ms, undefined, { ref: false }), host.exited])
}

/**
 * Waits for one step. It has hung when its time is up and it is only waiting, or when it has had the processor all that
 * time. `progress` gives a value that changes whenever the step moves on, which starts its time anew.
 */
export async function step<Value>(
  work: Promise<Value>,
  idleMs: () => Promise<number> = async () => 0,
  progress: () => unknown = () => 0,
): Promise<Value> {
  let idleBefore = 0
  idleMs().then(
    (ms) => {
      idleBefore = ms
    },
    () => {},
  )
  for (let round = 1, before = progress(); ; round++) {
    try {
      return await within(STEP_LIMIT_MS, work)
    } catch (error) {
      if (!(error instanceof TimedOut)) throw error
      if (before !== progress()) return step(work, idleMs, progress)
      const idle = (await within(1000, idleMs()).catch(() => 0)) - idleBefore
      if (idle > 0.6 * STEP_LIMIT_MS || (round > 1 && !isMachineBusy())) throw error
      if (round === MAX_ROUNDS) throw new MachineTooSlow(`One step took over ${(round * STEP_LIMIT_MS) / 1000} s.`)
    }
  }
}

/** Asks the probe, as one step. */
function asker({ host }: StageContext): HostProcess['ask'] {
  return ((call, ...args) => step<unknown>(host.ask(call, ...args), () => host.ask('idleMs'))) as HostProcess['ask']
}

/** Does a stage's work, and turns a crash, a hang or an error of the probe's into a finding. */
export async function stage<Value>(
  context: StageContext,
  name: StageName,
  work: (ask: HostProcess['ask']) => Promise<Value>,
): Promise<Value | undefined> {
  const { host, recorder } = context
  if (context.isOver) return undefined
  try {
    return await recorder.timed(name, () => Promise.race([work(asker(context)), host.exited]))
  } catch (thrown) {
    // A host that is going down fails our calls a moment before it exits.
    const exit = thrown instanceof TimedOut ? undefined : await stayUp(host, SETTLE_MS).catch((exited) => exited)
    if (context.isOver) return undefined
    context.isOver = exit instanceof HostExited || thrown instanceof TimedOut || thrown instanceof MachineTooSlow
    if (exit instanceof HostExited) noteCrash(context, name, exit)
    else if (thrown instanceof TimedOut) await noteHang(context, name, thrown)
    else if (thrown instanceof MachineTooSlow) recorder.add(name, 'machine-too-slow', thrown.message)
    else if (thrown instanceof NoBrowser) recorder.add(name, 'no-browser', thrown.message)
    else {
      recorder.attempt.hasFailedStep = true
      const message = messageOf(thrown)
      recorder.add(name, diagnose(message, UNEXPLAINED[name] ?? 'load-failed'), message, {
        log: (thrown as Error).stack,
      })
    }
    return undefined
  }
}

function noteCrash({ host, installed, recorder }: StageContext, name: StageName, exit: HostExited): void {
  const output = host.output()
  const { message = exit.message, log = output.slice(-1500), isRefusal } = fatalError(output) ?? {}
  const exited = recorder.attempt.notes.find((note) => note.type === 'exit')
  // The plugin's own call of `process.exit` has nothing to do with the stage that we were in.
  if (exited) return recorder.add('boot', 'host-crashed', exit.message, { log: exited.stack, isAfterLoad: true })
  const copy = installed.hostCopies.find(({ folder }) => log.split('\n', 7).join().includes(folder))
  if (copy) recorder.add(name, 'shadowed-host', `Its own copy of ${copy.name} fails on this host. ${message}`, { log })
  else recorder.add(name, diagnose(message, isRefusal ? 'load-failed' : 'host-crashed'), message, { log })
}

/** Names the call that is open, and the rows that are still loading when the host can still answer. */
async function noteHang(
  { host, model, recorder }: StageContext,
  name: StageName,
  { message }: TimedOut,
): Promise<void> {
  const tree = await within(500, host.ask('tree')).catch(() => undefined)
  const loading = tree?.rows.filter((row) => row.state === 'loading' && !row.name.startsWith('cordis:')) ?? []
  const call = name === 'turn' && model.calls.find(({ route, result }) => route && !result)
  const culprits = [
    loading.length > 0 ? ` Still loading: ${loading.map((row) => row.name).join(', ')}.` : '',
    call ? ` Still waiting for the call of "${call.tool}".` : '',
  ].join('')
  recorder.add(name, 'hang', `The ${name === 'browser' ? 'page' : 'host'} gave ${message}.${culprits}`)
}
