// `turn`: the agent that users get completes a turn, and each scripted call answers without an error.
// `tools`: no tool renders a sample value into something other than content blocks.
import type { ToolRendering } from '../probe/protocol.ts'
import { CODE_TOOL, type ObservedCall, PROBE_TOOL, type TurnEnd } from '../probe/protocol.ts'
import type { Booted } from './boot.ts'
import { diagnose } from './diagnose.ts'
import type { HostProcess } from './host-process.ts'
import type { ScriptedCall } from './model.ts'
import type { Recorder } from './record.ts'
import { type StageContext, stage, step } from './stage.ts'

/** Answers with the session's id, when there is one to show. */
export async function turnStage(context: StageContext): Promise<string | undefined> {
  const { host, model, setup, recorder } = context
  const id = await stage(context, 'turn', async (ask) => {
    const { sessionId, elsewhere } = await ask(
      'startAgent',
      setup.calls.map(({ tool }) => tool),
      setup.isCodeMode ?? false,
    )
    for (const tool of new Set(elsewhere))
      recorder.skip(`The call of "${tool}", which is in another preset than the other calls.`)
    model.calls.splice(0, Infinity, ...model.calls.filter(({ tool }) => !elsewhere.includes(tool)))
    // A host that dies of a bad rendering in the turn does not say which tool it was.
    await noteRenderings(context, ask)
    const callsMade = (): number => model.calls.filter(({ route }) => route && route !== 'unlisted').length
    noteTurn(await step(host.ask('runTurn'), () => host.ask('idleMs'), callsMade), context)
    return sessionId
  })
  return recorder.stopsAt('turn') ? undefined : id
}

async function noteRenderings({ setup, recorder }: StageContext, ask: HostProcess['ask']): Promise<ToolRendering[]> {
  const tools = setup.isCodeMode ? [] : await ask('renderTools')
  for (const { name, outcome, detail, isOwn } of tools) {
    const message = `The tool "${name}" renders a sample as ${detail}.`
    if (outcome === 'not-blocks')
      recorder.add('tools', 'render-not-blocks', message, { isInHost: !isOwn, feature: `tool:${name}` })
    if (outcome === 'repaired' && isOwn) recorder.add('tools', 'render-repaired', message)
  }
  return tools
}

export async function toolsStage(context: StageContext, { ownRows }: Booted): Promise<void> {
  const { setup, recorder } = context
  if (setup.isCodeMode) return
  await stage(context, 'tools', async (ask) => {
    const tools = await noteRenderings(context, ask)
    for (const { name, outcome, detail, isOwn } of tools) {
      const wasRendered = recorder.attempt.notes.some(
        (note) => note.type === 'worked' && note.feature === `tool:${name}`,
      )
      if (isOwn && outcome === 'unknown' && !wasRendered) recorder.skip(`How the tool "${name}" renders: ${detail}.`)
    }
    for (const { id, name, state, mcpServer } of ownRows) {
      const isMcp = name.endsWith('/dsh-mcp-client') && state === 'active'
      if (isMcp && !tools.some((tool) => tool.name.startsWith(`mcp__${mcpServer}__`))) {
        if (setup.confinement)
          recorder.skip(`The tools of the MCP server "${mcpServer}", which is out of reach unless \`calls\` lists one.`)
        else recorder.add('tools', 'mcp-no-tools', `The row "${id}" has no tools from the server "${mcpServer}".`)
      }
    }
  })
}

function noteTurn(end: TurnEnd, { model: { calls: script }, setup: { isCodeMode }, recorder }: StageContext): void {
  const where = isCodeMode ? ' under Code Mode' : ''
  if (end.error) {
    const code = end.isProviderError ? 'model-not-reached' : diagnose(end.error.message, 'turn-failed')
    return recorder.add('turn', code, `The turn failed${where}: ${end.error.message}`, { log: end.error.stack })
  }
  if (isCodeMode && script[0]?.route !== 'code')
    return recorder.skip('Code Mode, since this host did not offer `run_code`.')
  const unclaimed = [...end.calls]
  function claim(tool: string): ObservedCall[] {
    const index = unclaimed.findIndex((seen) => seen.tool === tool)
    return index < 0 ? [] : unclaimed.splice(index, 1)
  }
  for (const call of script) {
    const seen = [...claim(call.tool), ...(call.route === 'code' ? claim(CODE_TOOL) : [])]
    // A tool may end the turn on purpose. Then its answer never reaches the model, and later calls are not made.
    if (call.route && (call.result || seen.length > 0)) noteCall(call, seen, where, recorder)
    else if (call.tool !== PROBE_TOOL) recorder.skip(`The call of "${call.tool}", since the turn ended before it.`)
    else recorder.add('turn', 'turn-failed', `The turn ended${where} before a tool could be called.`)
  }
}

function noteCall(
  { tool, route, result, expect }: ScriptedCall,
  seen: ObservedCall[],
  where: string,
  recorder: Recorder,
): void {
  const text = result?.text ?? seen[0]?.text ?? ''
  const isError = result?.isError ?? (seen.length > 0 ? seen.some((call) => call.isError) : text.startsWith('Error'))
  // A program gets the tool's value, where the model gets what it renders.
  const answers = [text, ...(route === 'code' ? seen.map((call) => call.text) : [])]
  if (tool === PROBE_TOOL && seen.some(({ wasRefused }) => wasRefused)) {
    recorder.skip(`A whole tool call, since a policy refused the probe's: ${text}`)
  } else if (route === 'unlisted' && (tool !== PROBE_TOOL || isError)) {
    recorder.add('turn', 'tool-not-listed', `The model was not offered the tool "${tool}".`)
  } else if (isError) {
    recorder.add(
      'turn',
      diagnose(text, tool === PROBE_TOOL ? 'turn-failed' : 'call-failed'),
      `The call of "${tool}" failed${where}: ${text}`,
    )
  } else if (expect !== undefined && !answers.some((answer) => answer.includes(expect))) {
    recorder.add('turn', 'unexpected-answer', `"${tool}" answered${where} without "${expect}": ${text}`)
  } else if (tool !== PROBE_TOOL) recorder.note('server', { type: 'worked', feature: `tool:${tool}` })
}
