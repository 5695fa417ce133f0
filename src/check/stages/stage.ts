// What the stages after `install` share: one running host, and one way to meet its crashes and hangs.
import { setTimeout } from 'node:timers/promises'
import type { FindingCode } from '../../report/catalog.ts'
import type { StageName } from '../../report/schema.ts'
import { TimedOut, within } from '../../system/deadline.ts'
import { messageOf } from '../../system/errors.ts'
import { NoBrowser } from '../browser/chrome.ts'
import { diagnose, fatalError } from '../diagnose.ts'
import type { Model } from '../model/model.ts'
import type { Notes } from '../notes.ts'
import { HostExited, type Session } from '../session.ts'
import type { Trial } from '../trial.ts'
import type { Installed } from './install.ts'

/** For boot, and for each later step. A tool's own `timeoutMs` is not enough: a host can hang past it. */
export const STEP_LIMIT_MS = 20_000
/** How long the host must stay up after it has booted. */
export const SETTLE_MS = 250
const UNEXPLAINED: Partial<Record<StageName, FindingCode>> = { turn: 'turn-failed', browser: 'page-failed' }

export interface Run {
  trial: Trial
  installed: Installed
  session: Session
  model: Model
  notes: Notes
  /** The host has crashed or hung, and a finding says so. */
  isOver?: boolean
}

/** Rejects with HostExited if the host ends first. */
export function stayUp(session: Session, ms: number): Promise<undefined> {
  return Promise.race([setTimeout(ms, undefined, { ref: false }), session.exited])
}

/** Does a stage's work, and turns a crash, a hang or an error of the probe's into a finding. */
export async function stage<Value>(run: Run, name: StageName, work: () => Promise<Value>): Promise<Value | undefined> {
  const { session, notes } = run
  if (run.isOver) return undefined
  try {
    return await notes.timed(name, () => Promise.race([work(), session.exited]))
  } catch (thrown) {
    // A host that is going down fails our calls a moment before it exits.
    const exit = thrown instanceof TimedOut ? undefined : await stayUp(session, SETTLE_MS).catch((exited) => exited)
    if (exit instanceof HostExited) noteCrash(run, name, exit)
    else if (thrown instanceof TimedOut) await noteHang(run, name, thrown)
    else if (thrown instanceof NoBrowser) notes.add(name, 'no-browser', thrown.message)
    else {
      notes.mayBeOurFault = true
      notes.add(name, diagnose(messageOf(thrown), UNEXPLAINED[name] ?? 'load-failed'), messageOf(thrown))
    }
    return undefined
  }
}

function noteCrash(run: Run, name: StageName, exit: HostExited): void {
  run.isOver = true
  const output = run.session.output()
  const { message = exit.message, log = output.slice(-1500), isRefusal } = fatalError(output) ?? {}
  run.notes.add(name, diagnose(message, isRefusal ? 'load-failed' : 'host-crashed'), message, { log })
}

/** Names the call that is open, and the rows that are still loading when the host can still answer. */
async function noteHang(run: Run, name: StageName, { message }: TimedOut): Promise<void> {
  run.isOver = true
  const tree = await within(500, run.session.ask('tree')).catch(() => undefined)
  const loading = tree?.rows.filter((row) => row.state === 'loading' && !row.name.startsWith('cordis:')) ?? []
  const call = name === 'turn' && run.model.calls.find(({ route, result }) => route && !result)
  const culprits = [
    loading.length > 0 ? ` Still loading: ${loading.map((row) => row.name).join(', ')}.` : '',
    call ? ` Still waiting for the call of "${call.tool}".` : '',
  ].join('')
  run.notes.add(name, 'hang', `The ${name === 'browser' ? 'page' : 'host'} gave ${message}.${culprits}`)
}
