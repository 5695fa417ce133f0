// `tools`: no tool renders a sample value into something other than content blocks.
import { within } from '../deadline.ts'
import type { RowState, ToolRendering } from '../probe/protocol.ts'
import { type Run, STEP_LIMIT_MS, stage } from './stage.ts'

export async function toolsStage(run: Run, ownRows: RowState[]): Promise<void> {
  await stage(run, 'tools', async () =>
    judgeTools(await within(STEP_LIMIT_MS, run.session.ask('renderTools')), ownRows, run),
  )
}

function judgeTools(tools: ToolRendering[], ownRows: RowState[], { trial: { calls }, notes }: Run): void {
  const isUncalled = ({ name }: ToolRendering): boolean => !calls.some(({ tool }) => tool === name)
  for (const tool of tools) {
    const { name, outcome, detail, isGlobal } = tool
    const message = `The tool "${name}" renders a sample as ${detail}.`
    if (outcome === 'not-blocks') notes.add('tools', 'render-not-blocks', message, { isForeign: !isGlobal })
    if (outcome === 'repaired') notes.add('tools', 'render-repaired', message)
    if (outcome === 'unknown' && isGlobal && isUncalled(tool)) notes.gap(`How the tool "${name}" renders: ${detail}.`)
  }
  const uncalled = tools.filter((tool) => tool.isGlobal && isUncalled(tool)).map(({ name }) => name)
  if (uncalled.length > 0) notes.gap(`Tools run only when \`calls\` lists them. Not run: ${uncalled.join(', ')}.`)
  for (const { id, name, state, mcpServer } of ownRows) {
    const isMcp = name.endsWith('/dsh-mcp-client') && state === 'active'
    if (isMcp && !tools.some((tool) => tool.name.startsWith(`mcp__${mcpServer}__`))) {
      notes.add('tools', 'mcp-no-tools', `The row "${id}" has no tools from the server "${mcpServer}".`)
    }
  }
}
