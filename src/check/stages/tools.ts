// `tools`: no tool renders a sample value into something other than content blocks.
import { within } from '../../system/deadline.ts'
import type { RowState, ToolRendering } from '../probe/protocol.ts'
import { type Run, STEP_LIMIT_MS, stage } from './stage.ts'

export async function toolsStage(run: Run, ownRows: RowState[]): Promise<void> {
  await stage(run, 'tools', async () =>
    judgeTools(await within(STEP_LIMIT_MS, run.session.ask('renderTools')), ownRows, run),
  )
}

/** Some tools are registered only by a timer, or during the turn. */
export async function judgeLateTools(run: Run): Promise<void> {
  await stage(run, 'tools', async () => judgeRenders(await within(STEP_LIMIT_MS, run.session.ask('renderTools')), run))
}

function judgeRenders(tools: ToolRendering[], { notes }: Run): void {
  for (const { name, outcome, detail, isGlobal } of tools) {
    const message = `The tool "${name}" renders a sample as ${detail}.`
    if (outcome === 'not-blocks') notes.add('tools', 'render-not-blocks', message, { isForeign: !isGlobal })
    if (outcome === 'repaired') notes.add('tools', 'render-repaired', message)
  }
}

function judgeTools(tools: ToolRendering[], ownRows: RowState[], run: Run): void {
  const { trial, notes } = run
  judgeRenders(tools, run)
  const uncalled = tools.filter(({ name, isGlobal }) => isGlobal && !trial.calls.some(({ tool }) => tool === name))
  for (const { name, outcome, detail } of uncalled) {
    if (outcome === 'unknown') notes.gap(`How the tool "${name}" renders: ${detail}.`)
  }
  if (uncalled.length > 0) {
    notes.gap(`Tools run only when \`calls\` lists them. Not run: ${uncalled.map(({ name }) => name).join(', ')}.`)
  }
  for (const { id, name, state, mcpServer } of ownRows) {
    const isMcp = name.endsWith('/dsh-mcp-client') && state === 'active'
    if (isMcp && !tools.some((tool) => tool.name.startsWith(`mcp__${mcpServer}__`))) {
      notes.add('tools', 'mcp-no-tools', `The row "${id}" has no tools from the server "${mcpServer}".`)
    }
  }
}
