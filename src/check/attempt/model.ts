// A model on loopback that calls each tool of its script once, in order, and then ends the turn.
import { createServer } from 'node:http'
import { text } from 'node:stream/consumers'
import type { ToolCall } from '../../plugin/settings.ts'
import { listenOnLoopback } from '../../system/loopback.ts'
import { CODE_TOOL, PROBE_TOOL, PROMPT } from '../probe/protocol.ts'
import { type ModelReply, type ModelRequest, protocolAt } from './model-protocols.ts'

/** A prompt that is never answered. It keeps a one-shot profile running while we look at it. */
export const ENDLESS_TASK = 'dsh-lockstep-keeps-this-task-open'

export interface ScriptedCall extends ToolCall {
  /** How the model reached the tool. `unlisted` means that it was offered no way to. */
  route?: 'native' | 'code' | 'unlisted'
  result?: { text: string; isError?: boolean }
}

export interface Model extends Disposable {
  port: number
  calls: ScriptedCall[]
}

export async function startModel(script: ToolCall[]): Promise<Model> {
  const calls: ScriptedCall[] = script.map((call) => ({ ...call }))
  const idOf = (index: number): string => `lockstep_call_${index}`

  function replyTo({ tools: offered, results }: ModelRequest, body: string): ModelReply {
    const [tools, codeToolText = ''] = [[...offered.keys()], offered.get(CODE_TOOL)]
    for (const [index, call] of calls.entries()) call.result ??= results.get(idOf(index))
    // A request that lacked a tool and never brought its result back was a plugin's own, so the call is still due.
    const index = calls.findIndex(
      ({ tool, route, result }) => !route || (route === 'unlisted' && !result && tools.includes(tool)),
    )
    const call = calls[index]
    // Other requests are for a title, or are a plugin's own.
    const isOurTurn =
      tools.includes(PROBE_TOOL) || tools.includes(CODE_TOOL) || (tools.length > 0 && body.includes(PROMPT))
    if (!call || !isOurTurn) return { text: 'Done.' }
    const input = call.arguments ?? {}
    call.route = tools.includes(call.tool) ? 'native' : tools.includes(CODE_TOOL) ? 'code' : 'unlisted'
    if (call.route !== 'code') return { id: idOf(index), tool: call.tool, input }
    const value = `await tools[${JSON.stringify(call.tool)}](${JSON.stringify(input)})`
    // Later hosts refuse `return`, and tell the model to call `inspect` instead.
    const code = codeToolText.includes('inspect(') ? `inspect(JSON.stringify(${value}))` : `return ${value}`
    return { id: idOf(index), tool: CODE_TOOL, input: { description: 'Call one tool', code } }
  }

  const server = createServer(async (request, response) => {
    try {
      const protocol = protocolAt(request.url?.split('?')[0] ?? '')
      const body = await text(request)
      if (!protocol) return void response.writeHead(404).end()
      if (body.includes(ENDLESS_TASK)) return
      const events = protocol.write(replyTo(protocol.read(JSON.parse(body)), body))
      response.writeHead(200, { 'content-type': 'text/event-stream' }).end(events)
    } catch {
      response.writeHead(400).end()
    }
  })
  const { port, close } = await listenOnLoopback(server)
  return { port, calls, [Symbol.dispose]: close }
}
