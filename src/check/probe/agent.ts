// Creates the agent that users get, takes it through a turn, and reopens its session.

import { randomUUID } from 'node:crypto'
import type { Untyped } from '../../system/values.ts'
import type { Contributions } from './contributions.ts'
import { thrownOf, withApi } from './cordis.ts'
import type { PresetState } from './protocol.ts'
import { type ObservedCall, PROBE_TOOL, PROMPT, type TurnEnd } from './protocol.ts'
import { textOf } from './tools.ts'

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
async function chooseModel(ctx: Untyped): Promise<{ provider: string; model: string }> {
  const llm = ctx.get('llm')
  // The smallest profiles have no default model.
  const { provider, model } = ctx.get('agentDefaultModel')?.currentSelection() ?? {}
  const official = llm.listProviders().find(({ id }: Untyped) => id === 'deepseek-official')?.id
  if (!official || provider === official) return { provider, model }
  return { provider: official, model: (await llm.listModels(official))[0].id }
}

export async function listPresets(ctx: Untyped, { presets }: Contributions): Promise<PresetState[]> {
  const listed: Untyped[] = await withApi('agentPresets.list', () => ctx.get('agentPresets')?.list() ?? [])
  // Early hosts read presets from folders, and trust only their own.
  return listed.map(({ id, trust = 'system', broken }) => ({
    id,
    broken,
    isOwn: presets.has(id) || trust !== 'system',
  }))
}

interface AgentChoice {
  preset?: string
  model?: { provider: string; model: string }
  /** The id of a stored session. */
  resume?: string
}

/** Answers with the agent and its `dispose`. */
export async function createAgent(ctx: Untyped, { preset, model, resume }: AgentChoice = {}): Promise<Untyped> {
  const presets = ctx.get('agentPresets')
  const agentPreset = preset ?? (await withApi('agentPresets.resolve', () => presets?.resolve()))?.id
  const shared = {
    agentOptions: model ?? (await withApi('llm.listProviders', () => chooseModel(ctx))),
    async setup(scope: Untyped) {
      // Without its preset the agent has no built-in tools, and healthy plugins fail.
      await withApi('agentPresets.mount', () => presets?.mount(scope, agentPreset))
      // In the agent's own scope, where a plugin's allow-list does not hide it.
      await withApi('tools.register', () => scope.get('tools').register(probeTool))
    },
  }
  const meta = { cwd: process.cwd(), ...(agentPreset && { agentPreset }) }
  const handle = resume
    ? await withApi('agents.resume', () => ctx.get('agents').resume({ ...shared, resumeSessionId: resume }))
    : await withApi('agents.create', () =>
        ctx.get('agents').create({ ...shared, sessionId: `session-${randomUUID()}`, meta }),
      )
  await withApi('agent.whenIdle', () => handle.agent.whenIdle())
  return handle
}

/** What a restart does to a session. While it is live, the host would answer from memory. */
export async function reopenSession(ctx: Untyped, handle: Untyped): Promise<void> {
  const { session } = handle.agent
  const stored = ctx.get('sessionPersistence')
  if (!stored) return
  await withApi('sessions.flush', () => ctx.get('sessions').flush(session))
  await withApi('agent.dispose', () => handle.dispose())
  await withApi('sessionPersistence.open', async () => {
    if (!stored.open) return stored.readFrom(session.id, 0)
    const reader = await stored.open(session.id, 'read')
    await reader.read().finally(() => reader.close?.())
  })
  await createAgent(ctx, { resume: session.id })
}

export async function startAgent(
  ctx: Untyped,
  contributions: Contributions,
  tools: string[],
  isCodeMode: boolean,
): Promise<{ agent: Untyped; elsewhere: string[] }> {
  const presets = tools.length > 0 ? await listPresets(ctx, contributions) : []
  // Later hosts have no switch for Code Mode, only a preset.
  const usual = isCodeMode ? presets.find(({ id }) => /^(ptc|code)$/.test(id))?.id : undefined
  const candidates: { agent: Untyped; has: string[] }[] = []
  for (const preset of [usual, ...presets.filter(({ isOwn }) => isOwn).map(({ id }) => id)]) {
    const { agent } = await createAgent(ctx, { preset })
    const has = await withApi('tools.get', () => tools.filter((name) => ctx.get('tools').get(name, agent)))
    candidates.push({ agent, has })
    if (has.length === tools.length) break
  }
  const { agent, has } = candidates.reduce((best, next) => (next.has.length > best.has.length ? next : best))
  // The host runs Code Mode in a sandbox of its own, which some machines lack, and which hides the temporary folder.
  if (isCodeMode)
    await Promise.try(() => agent.session.append('sandbox/mode', { mode: 'danger-full-access' })).catch(() => {})
  return { agent, elsewhere: candidates.flatMap((other) => other.has).filter((name) => !has.includes(name)) }
}

export async function runTurn(ctx: Untyped, agent: Untyped): Promise<TurnEnd> {
  const calls = observeCalls(ctx)
  // A person would approve the calls that the settings list, and ours are confined.
  ctx.on('approval/request', async () => 'allowed-once', FIRST_FOR_EVERY_AGENT)
  const { promise: ended, resolve: end } = Promise.withResolvers<Untyped>()
  ctx.on('agent/error', (event: Untyped) => event.agent === agent && end(event.error), FIRST_FOR_EVERY_AGENT)
  ctx.on(
    'session/event',
    (session: Untyped, { type, data }: Untyped) => {
      if (session.id !== agent.session.id) return
      if (type === 'turn/end') end(data?.reason?.error)
      // Our model never asks for a retry, so this is another provider that cannot be reached.
      if (type === 'llm/retry') end({ message: data?.failure?.message, code: 'TRANSPORT' })
    },
    FIRST_FOR_EVERY_AGENT,
  )
  const content = [{ type: 'text', text: PROMPT }]
  await withApi('agent.followup', () =>
    agent.followup({ id: randomUUID(), role: 'user', content, source: { kind: 'user' } }),
  )
  const error = await Promise.race([ended, agent.whenIdle()])
  return error ? { calls, error: thrownOf(error), isProviderError: PROVIDER_ERROR.test(error.code) } : { calls }
}

/** The model sees only text. From inside, an error, a refusal and a result that begins with "Error" differ. */
function observeCalls(ctx: Untyped): ObservedCall[] {
  const calls: ObservedCall[] = []
  const [decided, dispatched] = [new Set<string>(), new Set<string>()]
  const listeners = {
    async 'tools/pre-execute'({ callId }: Untyped, next: () => Promise<unknown>) {
      const decision = await next()
      if (decision) decided.add(callId)
      return decision
    },
    'tools/execute'({ callId }: Untyped, next: () => Promise<unknown>) {
      dispatched.add(callId)
      return next()
    },
    'tools/result'({ name, callId }: Untyped, { isError, content }: Untyped) {
      calls.push({
        tool: name,
        isError,
        text: textOf(content),
        wasRefused: decided.has(callId) && !dispatched.has(callId),
      })
    },
  }
  for (const [event, listener] of Object.entries(listeners)) ctx.on(event, listener, FIRST_FOR_EVERY_AGENT)
  return calls
}

/** The page lists a session under its workspace. Without one it can still be opened, so a failure here is no matter. */
export async function addToWorkspace(ctx: Untyped, sessionId: string): Promise<void> {
  try {
    await (await ctx.get('workspaceRegistry')?.create(process.cwd()))?.attachSession(sessionId)
  } catch {}
}
