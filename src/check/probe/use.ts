// Calls each of the plugin's features with invented input. It is asked to only when the host is confined.
import { setTimeout as sleep } from 'node:timers/promises'
import type { Untyped } from '../../system/values.ts'
import { createAgent, runTurn } from './agent.ts'
import type { Contributions, Route } from './contributions.ts'
import { originalOf, withApi } from './cordis.ts'
import type { Feature } from './protocol.ts'
import { inputFor } from './samples.ts'
import { executeTool } from './tools.ts'

/** Calls start in a fixed order. One that takes longer than this goes on beside the next. */
const HEAD_START_MS = 8
/** For the calls that are still open when the last has started. */
const LAST_CALLS_MS = 1500
const MAX_PATHS_BELOW = 30

/** Answers with an error that the plugin gave in place of throwing it. */
type Call = [Feature, () => Promise<string | undefined>]

export interface UseContext {
  root: Untyped
  contributions: Contributions
  /** The first has the session that calls may change. The others are in the plugin's presets. */
  agents: Untyped[]
  importFromHost(name: string): Promise<Untyped>
}

export async function useFeatures(context: UseContext, except: Feature[], url: string | undefined): Promise<void> {
  const { observer, timers } = context.contributions
  const abort = new AbortController()
  const later = [...timers.values()].filter((timer) => !timer.hasFired && !timer.isCleared())
  const calls: Call[] = [
    ...(await toolCalls(context, abort.signal)),
    ...(await commandCalls(context, abort.signal)),
    ...(url ? await requests(context, url, abort.signal) : []),
    ...(await endpointCalls(context, abort.signal)),
    ...[...context.contributions.providers].map(
      (provider): Call => [`model adapter:${provider}`, () => useAdapter(context, provider)],
    ),
    ...later.map(({ feature, fire }): Call => [feature, async () => void (await fire())]),
  ]
  const open: Promise<unknown>[] = []
  for (const [feature, call] of calls.filter(([feature]) => !except.includes(feature))) {
    observer.note({ type: 'started', feature })
    async function callAndNote(): Promise<void> {
      const answer = await call().catch((error) => (abort.signal.aborted ? undefined : Promise.reject(error)))
      if (abort.signal.aborted || observer.activity?.hasFailed) return
      if (answer === undefined) observer.note({ type: 'worked', feature })
      else observer.fail({ message: answer }, feature, { isHandled: true })
    }
    const done = observer.watch(feature, callAndNote, { isInvented: true }).catch(() => {})
    open.push(done)
    await Promise.race([done, sleep(HEAD_START_MS)])
  }
  await Promise.race([Promise.all(open), sleep(LAST_CALLS_MS)])
  abort.abort()
}

function toolCalls({ root, contributions, agents }: UseContext, signal: AbortSignal): Promise<Call[]> {
  const tools = root.get('tools')
  return withApi('tools.get', () =>
    [...contributions.tools].sort().flatMap((name): Call[] => {
      const agent = agents.find((one) => tools.get(name, one))
      const input = agent && inputFor(tools.get(name, agent).parameters, agent.session.id)
      return agent ? [[`tool:${name}`, () => executeTool(tools, { name, input, agent, signal })]] : []
    }),
  )
}

function commandCalls({ root, contributions, agents }: UseContext, signal: AbortSignal): Promise<Call[]> {
  const commands = root.get('commands')
  async function execute(agent: Untyped, name: string): Promise<string | undefined> {
    const { result } = (await commands.execute(agent, `/${name}`, [], signal)) ?? {}
    return result?.kind === 'error' ? String(result.text) : undefined
  }
  return withApi('commands.find', () =>
    [...contributions.commands].sort().flatMap((name): Call[] => {
      const agent = agents.find((one) => commands.find(one, name))
      return agent ? [[`command:${name}`, () => execute(agent, name)]] : []
    }),
  )
}

/** The words that a handler compares its path or its method with. */
function namesIn({ source }: Route): string[] {
  const literals = source.matchAll(/(?:case|===?|sWith\()\s*["'`](?:\$\{\w+\})?([\w./-]+)["'`]/g)
  return [...new Set([...literals].map(([, name = '']) => name))].slice(0, MAX_PATHS_BELOW)
}

async function requests(
  { contributions: { routes, channels }, agents }: UseContext,
  url: string,
  signal: AbortSignal,
): Promise<Call[]> {
  if (routes.length + channels.length === 0) return []
  const { origin } = new URL(url)
  const login = await fetch(url, { redirect: 'manual', signal }).catch(() => undefined)
  const cookie =
    login?.headers
      .getSetCookie()
      .map((line) => line.split(';')[0])
      .join('; ') ?? ''
  const { id } = agents[0].session
  const values = { id, session: id, sessionId: id }
  async function send(method: string, path: string, body: object): Promise<Response> {
    const headers = { cookie, origin, 'content-type': 'application/json', 'sec-fetch-site': 'same-origin' }
    const hasBody = method !== 'GET' && method !== 'HEAD'
    return fetch(origin + path, {
      method,
      headers,
      signal,
      redirect: 'manual',
      body: hasBody ? JSON.stringify(body) : undefined,
    })
  }
  async function request(method: string, path: string): Promise<string | undefined> {
    const response = await send(method, `${path}?${new URLSearchParams(values)}`, values)
    // The host answers an empty 400 for a handler that threw, and the observer has seen that.
    if (response.status >= 500) return `It answered ${response.status}: ${(await response.text()).slice(0, 300)}`
    return void (await response.body?.cancel())
  }
  async function rpc(channel: string, method: string): Promise<string | undefined> {
    const response = await send('POST', `${channel}/${method}`, {
      type: 'client-request',
      rpcId: 'sample',
      method,
      payload: values,
    })
    const { result } = response.ok
      ? await response.json()
      : { result: { error: { message: `It answered ${response.status}.` } } }
    return result?.ok ? undefined : String(result?.error?.message)
  }
  const paths = (route: Route): string[] => {
    const below = route.isPrefix ? namesIn(route).filter((name) => name.startsWith('/')) : []
    return [...new Set([route.path, ...below.map((name) => (name.startsWith(route.path) ? name : route.path + name))])]
  }
  return [
    ...routes.flatMap((route) =>
      route.methods.flatMap((method) =>
        paths(route).map((path): Call => [`route:${method} ${path}`, () => request(method, path)]),
      ),
    ),
    ...channels.flatMap((channel) =>
      namesIn(channel).map(
        (method): Call => [`RPC endpoint:${channel.path}/${method}`, () => rpc(channel.path, method)],
      ),
    ),
  ]
}

async function endpointCalls(
  { root, contributions, agents, importFromHost }: UseContext,
  signal: AbortSignal,
): Promise<Call[]> {
  const gateway = root.get('typertGateway')
  const services = [...contributions.services]
    .map((name) => originalOf(root.get(name)))
    .filter((service) => service?.typertRemote)
  if (!gateway || contributions.services.size === 0) return []
  const descriptors: Untyped[] = await withApi('typertGateway.resolveDescriptor', async () => {
    const { remoteMethods } = await importFromHost('@deepseek-ai/dsh-typert-protocol')
    const declared = root
      .get('typert')
      .local.list()
      .filter(({ service }: Untyped) => contributions.services.has(service))
    const marked = services.flatMap((service) =>
      remoteMethods(service).map(({ exportName, method }: Untyped) => ({
        namespace: service.typertRemote.namespace,
        method: exportName ?? method,
      })),
    )
    return [...new Map([...marked, ...declared].map((one) => [`${one.namespace}/${one.method}`, one])).values()]
  })
  const { id } = agents[0].session
  async function invoke({ namespace, method }: Untyped): Promise<undefined> {
    const { parameters, invocation } = gateway.resolveDescriptor(namespace, method, `${namespace}/${method}`)
    const argumentFor = ({ source, codec, wire }: Untyped): unknown =>
      source === 'lookup'
        ? id
        : inputFor((codec.schema ?? codec.create?.())?.toJSONSchema?.({ unrepresentable: 'any' }), id, wire)
    const args = Object.fromEntries(parameters.map((parameter: Untyped) => [parameter.wire, argumentFor(parameter)]))
    if (invocation.kind === 'context') args[invocation.wire] = id
    await gateway.invoke({ namespace, method, args, signal, peer: root.get('connection')?.browserPeer })
  }
  return descriptors
    .filter(({ mode }) => mode !== 'stream')
    .map((one): Call => [`RPC endpoint:${one.namespace}/${one.method}`, () => invoke(one)])
}

async function useAdapter({ root }: UseContext, provider: string): Promise<undefined> {
  const llm = root.get('llm')
  const [first] = await llm.listModels(provider)
  const model = first?.id ?? 'sample'
  await llm.prepareCall({ provider, model })
  // A turn does not reach this, but `/compact` and the token meter do.
  llm.imageRequestPricing?.(provider, model)
  const { error } = await runTurn(root, (await createAgent(root, { model: { provider, model } })).agent)
  if (error) throw error
}
