// `turn`: the agent that users get completes a turn, and each scripted call answers without an error.
import { deadline, within } from '../../system/deadline.ts'
import { diagnose } from '../diagnose.ts'
import type { ScriptedCall } from '../model/model.ts'
import type { Notes } from '../notes.ts'
import { CODE_TOOL, type ObservedCall, PROBE_TOOL, type TurnEnd } from '../probe/protocol.ts'
import { type Run, STEP_LIMIT_MS, stage } from './stage.ts'

/** Answers with the id of the agent's session. */
export function startAgent(run: Run): Promise<string | undefined> {
  return stage(run, 'turn', () => within(STEP_LIMIT_MS, run.session.ask('startAgent')))
}

export async function turnStage(run: Run): Promise<void> {
  await stage(run, 'turn', async () => {
    using limit = deadline(STEP_LIMIT_MS)
    run.model.onStep = limit.restart
    judgeTurn(await Promise.race([run.session.ask('runTurn'), limit.passed]), run)
  })
}

function judgeTurn(end: TurnEnd, { model: { calls: script }, trial: { isCodeMode }, notes }: Run): void {
  const where = isCodeMode ? ' under Code Mode' : ''
  if (end.error) {
    const code = end.isProviderError ? 'model-not-reached' : diagnose(end.error, 'turn-failed')
    return notes.add('turn', code, `The turn failed${where}: ${end.error}`)
  }
  if (isCodeMode && script[0]?.route !== 'code')
    return notes.gap('Code Mode, since this host did not offer `run_code`.')
  const unclaimed = [...end.calls]
  function claim(tool: string): ObservedCall[] {
    const index = unclaimed.findIndex((seen) => seen.tool === tool)
    return index < 0 ? [] : unclaimed.splice(index, 1)
  }
  for (const call of script) {
    const seen = [...claim(call.tool), ...(call.route === 'code' ? claim(CODE_TOOL) : [])]
    // A tool may end the turn on purpose. Then its answer never reaches the model, and later calls are not made.
    if (call.route && (call.result || seen.length > 0)) judgeCall(call, seen, where, notes)
    else if (call.tool !== PROBE_TOOL) notes.gap(`The call of "${call.tool}", since the turn ended before it.`)
    else notes.add('turn', 'turn-failed', `The turn ended${where} before a tool could be called.`)
  }
}

function judgeCall(
  { tool, route, result, expect }: ScriptedCall,
  seen: ObservedCall[],
  where: string,
  notes: Notes,
): void {
  const text = result?.text ?? seen[0]?.text ?? ''
  const isError = result?.isError ?? (seen.length > 0 ? seen.some((call) => call.isError) : text.startsWith('Error'))
  // A program gets the tool's value, where the model gets what it renders.
  const answers = [text, ...(route === 'code' ? seen.map((call) => call.text) : [])]
  if (tool === PROBE_TOOL && seen.some(({ wasRefused }) => wasRefused)) {
    notes.gap(`A whole tool call, since a policy refused the probe's: ${text}`)
  } else if (route === 'unlisted' && (tool !== PROBE_TOOL || isError)) {
    notes.add('turn', 'tool-not-listed', `The model was not offered the tool "${tool}".`)
  } else if (isError) {
    notes.add(
      'turn',
      diagnose(text, tool === PROBE_TOOL ? 'turn-failed' : 'call-failed'),
      `The call of "${tool}" failed${where}: ${text}`,
    )
  } else if (expect !== undefined && !answers.some((answer) => answer.includes(expect))) {
    notes.add('turn', 'unexpected-answer', `"${tool}" answered${where} without "${expect}": ${text}`)
  }
}
