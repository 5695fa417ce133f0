// `turn`: the agent that users get completes a turn, and each scripted call answers without an error.
import { deadline } from '../deadline.ts'
import { diagnose } from '../diagnose.ts'
import type { Model, ScriptedCall } from '../model/model.ts'
import type { Notes } from '../notes.ts'
import { type ObservedCall, PROBE_TOOL, type TurnEnd } from '../probe/protocol.ts'
import type { Session } from '../session.ts'

/** For each step of the turn. A tool's own `timeoutMs` is not enough: a host can hang past it. */
export const STEP_LIMIT_MS = 20_000

export async function takeTurn(session: Session, model: Model): Promise<TurnEnd> {
  using limit = deadline(STEP_LIMIT_MS)
  model.onStep = limit.restart
  return await Promise.race([session.ask('runTurn'), limit.passed])
}

export function judgeTurn(end: TurnEnd, script: ScriptedCall[], isCodeMode: boolean, notes: Notes): void {
  const where = isCodeMode ? ' under Code Mode' : ''
  if (end.error) {
    const code = end.isProviderError ? 'model-not-reached' : diagnose(end.error, 'turn-failed')
    return notes.add('turn', code, `The turn failed${where}: ${end.error}`)
  }
  if (isCodeMode && script[0]?.route !== 'code') return notes.gap('Code Mode: this host did not offer `run_code`.')
  const observed = [...end.calls]
  for (const call of script) {
    if (!call.route || !call.result) {
      const what = call.route ? `without the answer of "${call.tool}"` : 'before the model was offered any tool'
      // A tool may end the turn on purpose, and then its answer never reaches the model.
      const isConcluded = call.route && observed.some(({ tool }) => tool === call.tool)
      if (!isConcluded && call !== script[0]) return notes.gap(`The turn ended before "${call.tool}" was called.`)
      if (!isConcluded) return notes.add('turn', 'turn-failed', `The turn ended${where} ${what}.`)
    }
    const index = observed.findIndex(({ tool }) => tool === call.tool)
    judgeCall(call, index < 0 ? undefined : observed.splice(index, 1)[0], where, notes)
  }
}

function judgeCall(
  { tool, route, result, expect }: ScriptedCall,
  seen: ObservedCall | undefined,
  where: string,
  notes: Notes,
): void {
  const text = result?.text ?? seen?.text ?? ''
  // Under Code Mode the program can fail around a call that succeeded.
  const isError = result?.isError ?? ((!seen || route === 'code') && /^Error\b/.test(text) ? true : seen?.isError)
  if (tool === PROBE_TOOL && seen?.wasRefused) notes.gap(`A whole tool call: a policy refused the probe's (${text}).`)
  else if (route === 'unlisted' && (tool !== PROBE_TOOL || isError)) {
    notes.add('turn', 'tool-not-listed', `The model was not offered the tool "${tool}".`)
  } else if (isError) {
    const code = diagnose(text, tool === PROBE_TOOL ? 'turn-failed' : 'call-failed')
    notes.add('turn', code, `The call of "${tool}" failed${where}: ${text}`)
  } else if (expect !== undefined && !text.includes(expect) && !(route === 'code' && seen?.text.includes(expect))) {
    notes.add('turn', 'unexpected-answer', `"${tool}" answered${where} without "${expect}": ${text}`)
  }
}
