// Creates the agent that users get, and takes it through one turn.
import { randomUUID } from 'node:crypto'
import { describeError, type Foreign } from './cordis.ts'
import { type ObservedCall, PROBE_TOOL, PROMPT, type TurnEnd } from './protocol.ts'

const FIRST_FOR_EVERY_AGENT = { global: true, prepend: true }
const PROVIDER_ERROR = /CREDENTIAL|AUTH|TRANSPORT|NETWORK|TIMEOUT|RATE_LIMIT|QUOTA|NO_ADAPTER/

const probeTool = {
  name: PROBE_TOOL,
  description: 'Answers, so that a tool call is known to work.',
  parameters: { type: 'object', properties: {} },
  output: { schema: { type: 'string' }, render: (_: unknown, text: string) => [{ type: 'text', text }] },
  execute: async () => 'The probe answers.',
}

/** Only DeepSeek's own provider leads to the scripted model, and a plugin may have made another the default. */
async function chooseModel(ctx: Foreign): Promise<{ provider: string; model: string }> {
  const { provider, model } = ctx.get('agentDefaultModel').currentSelection()
  const llm = ctx.get('llm')
  const official = llm.listProviders?.().find(({ id }: Foreign) => id === 'deepseek-official')?.id
  if (!official || provider === official) return { provider, model }
  return { provider: official, model: (await llm.listModels(official))[0].id }
}

export async function createAgent(ctx: Foreign, sessionId: string): Promise<Foreign> {
  const presets = ctx.get('agentPresets')
  const agentPreset = (await presets?.resolve?.())?.id
  const { agent } = await ctx.get('agents').create({
    sessionId,
    meta: { cwd: process.cwd(), ...(agentPreset && { agentPreset }) },
    agentOptions: await chooseModel(ctx),
    async setup(scope: Foreign) {
      // Without its preset the agent has no built-in tools, and healthy plugins fail.
      await presets?.mount(scope, agentPreset)
      // In the agent's own scope, where a plugin's allow-list does not hide it.
      scope.get('tools').register(probeTool)
    },
  })
  await agent.whenIdle()
  return agent
}

export async function runTurn(ctx: Foreign, agent: Foreign): Promise<TurnEnd> {
  const calls = observeCalls(ctx)
  // A person would approve the calls that the settings list.
  ctx.on('approval/request', async () => 'allowed-once', FIRST_FOR_EVERY_AGENT)
  const { promise: ended, resolve: end } = Promise.withResolvers<Foreign>()
  ctx.on('agent/error', (event: Foreign) => event.agent === agent && end(event.error), FIRST_FOR_EVERY_AGENT)
  ctx.on(
    'session/event',
    (session: Foreign, { type, data }: Foreign) => {
      if (session.id !== agent.session.id) return
      if (type === 'turn/end') end(data?.reason?.error)
      // Our model never asks for a retry, so this is another provider that cannot be reached.
      if (type === 'llm/retry') end({ message: data?.failure?.message, code: 'TRANSPORT' })
    },
    FIRST_FOR_EVERY_AGENT,
  )
  const content = [{ type: 'text', text: PROMPT }]
  agent.followup({ id: randomUUID(), role: 'user', content, source: { kind: 'user' } })
  const error = await Promise.race([ended, agent.whenIdle()])
  return error ? { calls, error: describeError(error), isProviderError: PROVIDER_ERROR.test(error.code) } : { calls }
}

/** The model sees only text. From inside, an error, a refusal and a result that begins with "Error" differ. */
function observeCalls(ctx: Foreign): ObservedCall[] {
  const calls: ObservedCall[] = []
  const [decided, dispatched] = [new Set<string>(), new Set<string>()]
  const listeners = {
    async 'tools/pre-execute'({ callId }: Foreign, next: () => Promise<unknown>) {
      const decision = await next()
      if (decision) decided.add(callId)
      return decision
    },
    'tools/execute'({ callId }: Foreign, next: () => Promise<unknown>) {
      dispatched.add(callId)
      return next()
    },
    'tools/result'({ name, callId }: Foreign, { isError, content }: Foreign) {
      const text = [content]
        .flat()
        .map((block) => block?.text ?? '')
        .join('\n')
      calls.push({ tool: name, isError, text, wasRefused: decided.has(callId) && !dispatched.has(callId) })
    },
  }
  for (const [event, listener] of Object.entries(listeners)) ctx.on(event, listener, FIRST_FOR_EVERY_AGENT)
  return calls
}

/** The page lists a session under its workspace. Without one it can still be opened, so a failure here is no matter. */
export async function addToWorkspace(ctx: Foreign, sessionId: string): Promise<void> {
  try {
    await (await ctx.get('workspaceRegistry')?.create(process.cwd()))?.attachSession(sessionId)
  } catch {}
}
