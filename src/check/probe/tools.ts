// The host's tools API, which has had three shapes: listing tools, rendering sample values through them, and calling one.

import { inspect } from 'node:util'
import type { Untyped } from '../../system/values.ts'
import type { Contributions } from './contributions.ts'
import { thrownOf, withApi } from './cordis.ts'
import { CODE_TOOL, PROBE_TOOL, type ToolRendering } from './protocol.ts'
import { type Sample, samplesOf } from './samples.ts'

type Outcome = Pick<ToolRendering, 'outcome' | 'detail'>
const WORST_FIRST: Outcome['outcome'][] = ['not-blocks', 'repaired', 'blocks', 'unknown']

function definitions(tools: Untyped, agent?: Untyped): Untyped[] {
  const list = ['getAll', 'definitions', 'schemas'].find((method) => typeof tools[method] === 'function')
  if (!list) throw new Error('it has none of these methods')
  const listed: Untyped[] = [...tools[list](agent).values()]
  return listed.map((tool) => (tool.output ? tool : (tool.definition ?? tools.get?.(tool.name, agent) ?? tool)))
}

export async function renderTools(tools: Untyped, agent: Untyped, own: Contributions): Promise<ToolRendering[]> {
  const all = await withApi('tools.getAll, tools.definitions or tools.schemas', () => [
    ...definitions(tools),
    ...definitions(tools, agent),
  ])
  return [...new Map(all.map((tool) => [tool.name, tool])).values()]
    .filter(({ name }) => name !== PROBE_TOOL && name !== CODE_TOOL)
    .map((tool) => {
      const args = samplesOf(tool.parameters)
      const outcomes = samplesOf(tool.output?.schema).map((sample, index) =>
        render(tool, args[index] as Sample, sample),
      )
      outcomes.sort((a, b) => WORST_FIRST.indexOf(a.outcome) - WORST_FIRST.indexOf(b.outcome))
      return { name: tool.name, isOwn: own.tools.has(tool.name), ...(outcomes[0] as Outcome) }
    })
}

/** Answers with the tool's error, if it gives one. */
export async function executeTool(
  tools: Untyped,
  { name, input, ...shared }: { name: string; input: unknown; agent: Untyped; signal: AbortSignal },
): Promise<string | undefined> {
  const id = `sample-${name}`
  // From 0.2.2, calls come in batches.
  const result =
    tools.schemas && !tools.definitions
      ? await tools.execute({ ...shared, callId: id, name, arguments: input })
      : (await tools.execute({ ...shared, calls: [{ type: 'tool-call', id, name, arguments: JSON.stringify(input) }] }))
          .results[0].result
  return result.isError ? textOf(result.content) : undefined
}

export function textOf(content: Untyped): string {
  return [content]
    .flat()
    .map((block) => block?.text ?? '')
    .join('\n')
}

function isBlocks(content: Untyped): boolean {
  return Array.isArray(content) && content.every((block) => typeof block?.type === 'string' && !lacksText(block))
}

/** An undefined `text` may only be a lookup that our invented value misses. */
function lacksText(block: Untyped): boolean {
  return block.type === 'text' && (!('text' in block) || (typeof block.text === 'object' && block.text !== null))
}

function render(tool: Untyped, { value: args, guesses: guessedArgs }: Sample, { value, guesses }: Sample): Outcome {
  const isGuess = (part: unknown): boolean => guesses.has(part) || guessedArgs.has(part)
  try {
    const content = tool.output.render(args, value)
    if (isBlocks(content)) return { outcome: 'blocks' }
    if (content instanceof Promise) content.catch(() => {})
    // It handed on part of a value that we had to guess, which in a real call may well be blocks.
    const isEcho = [content]
      .flat()
      .some((part) => (part == null ? guesses.size > 0 : guesses.has(part) || isGuess(part.text)))
    if (isEcho) return { outcome: 'unknown', detail: 'its output schema does not say what the value looks like' }
    const detail = inspect(content, { depth: 2, breakLength: Number.POSITIVE_INFINITY }).slice(0, 200)
    const call = { name: tool.name, callId: 'sample', arguments: args, signal: new AbortController().signal }
    const final = tool.finalizeContent?.(call, { isError: false, value, content })
    return { outcome: isBlocks(final) ? 'repaired' : 'not-blocks', detail }
  } catch (error) {
    return { outcome: 'unknown', detail: thrownOf(error).message }
  }
}
