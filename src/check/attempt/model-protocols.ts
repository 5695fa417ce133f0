// The two wire protocols that hosts speak to a model: chat completions, and later Messages.
import type { Untyped } from '../../system/values.ts'

export interface ModelRequest {
  /** Each tool's description, by its name. */
  tools: Map<string, string>
  /** By call id. Chat completions has no error flag. */
  results: Map<string, { text: string; isError?: boolean }>
}

export type ModelReply = { text: string } | { id: string; tool: string; input: unknown }

interface Protocol {
  read(body: Untyped): ModelRequest
  /** The server-sent events of one reply. */
  write(reply: ModelReply): string
}

function textOf(content: Untyped): string {
  return [content]
    .flat()
    .map((part) => part?.text ?? (typeof part === 'string' ? part : ''))
    .join('\n')
}

const chatCompletions: Protocol = {
  read: ({ tools = [], messages }) => ({
    tools: new Map(tools.map((tool: Untyped) => [tool.function.name, tool.function.description])),
    results: new Map(
      messages
        .filter(({ role }: Untyped) => role === 'tool')
        .map((message: Untyped) => [message.tool_call_id, { text: textOf(message.content) }]),
    ),
  }),
  write(reply) {
    const isText = 'text' in reply
    const call = !isText && { name: reply.tool, arguments: JSON.stringify(reply.input) }
    const delta = isText
      ? { content: reply.text }
      : { tool_calls: [{ index: 0, id: reply.id, type: 'function', function: call }] }
    const chunks = [
      { choices: [{ index: 0, delta: { role: 'assistant', ...delta } }] },
      {
        choices: [{ index: 0, delta: {}, finish_reason: isText ? 'stop' : 'tool_calls' }],
        usage: { prompt_tokens: 1, completion_tokens: 1, total_tokens: 2 },
      },
    ]
    return `${chunks.map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`).join('')}data: [DONE]\n\n`
  },
}

const messages: Protocol = {
  read: ({ tools = [], messages }) => ({
    tools: new Map(tools.map((tool: Untyped) => [tool.name, tool.description])),
    results: new Map(
      messages
        .flatMap(({ content }: Untyped) => content)
        .filter(({ type }: Untyped) => type === 'tool_result')
        .map((block: Untyped) => [block.tool_use_id, { text: textOf(block.content), isError: block.is_error }]),
    ),
  }),
  write(reply) {
    const isText = 'text' in reply
    const block = isText ? { type: 'text', text: '' } : { type: 'tool_use', id: reply.id, name: reply.tool, input: {} }
    const delta = isText
      ? { type: 'text_delta', text: reply.text }
      : { type: 'input_json_delta', partial_json: JSON.stringify(reply.input) }
    const usage = { input_tokens: 1, output_tokens: 1 }
    const events = [
      { type: 'message_start', message: { id: 'scripted', type: 'message', role: 'assistant', content: [], usage } },
      { type: 'content_block_start', index: 0, content_block: block },
      { type: 'content_block_delta', index: 0, delta },
      { type: 'content_block_stop', index: 0 },
      { type: 'message_delta', delta: { stop_reason: isText ? 'end_turn' : 'tool_use' }, usage },
      { type: 'message_stop' },
    ]
    return events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join('')
  },
}

export function protocolAt(path: string): Protocol | undefined {
  if (path.endsWith('/chat/completions')) return chatCompletions
  return path.endsWith('/messages') ? messages : undefined
}
