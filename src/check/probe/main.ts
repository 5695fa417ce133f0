// Runs inside the host, through `node --import`, so that it is there before any plugin starts.
// It only looks and answers. The checker judges, since a failing host can take the probe down with it.

import { createRequire, flushCompileCache } from 'node:module'
import { Socket } from 'node:net'
import { performance } from 'node:perf_hooks'
import { createInterface } from 'node:readline'
import { setTimeout as sleep } from 'node:timers/promises'
import { pathToFileURL } from 'node:url'
import type { LiveApi } from '../../changes/snapshot.ts'
import { relayTo } from '../../system/loopback.ts'
import type { Untyped } from '../../system/values.ts'
import { addToWorkspace, createAgent, listPresets, reopenSession, runTurn, startAgent } from './agent.ts'
import type { Timer } from './contributions.ts'
import { watchContributions } from './contributions.ts'
import { originalOf, rootOf, thrownOf, watchTree, withApi, wrap } from './cordis.ts'
import { watchApi } from './describe.ts'
import type { Observer } from './observer.ts'
import type { TurnEnd } from './protocol.ts'
import { PROBE_VARIABLE, type ProbeCalls, type ProbeConfig, type ProbeReply, type ProbeRequest } from './protocol.ts'
import { renderTools } from './tools.ts'
import type { UseContext } from './use.ts'
import { useFeatures } from './use.ts'

const CHANNEL_FD = 3
const DUE_WITHIN_MS = 3000
/** A host gives its plugins five seconds to shut down. */
const SHUTDOWN_MS = 6000

const given = process.env[PROBE_VARIABLE]
// Workers and forks inherit `--import`, and must not start a second probe.
delete process.env[PROBE_VARIABLE]
if (given) await start(JSON.parse(given))

async function start(config: ProbeConfig): Promise<void> {
  const channel = new Socket({ fd: CHANNEL_FD })
  const calls = Promise.withResolvers<ProbeCalls>()
  calls.promise.catch(() => {})
  let isShuttingDown = false
  const { model, page } = config.relays ?? {}
  if (model) relayTo({ path: model.path }).listen(model.port, '127.0.0.1').unref()
  if (page) relayTo({ host: '127.0.0.1', port: page.port }).listen(page.path).unref()
  function reply(message: ProbeReply): void {
    const send = (): boolean => channel.write(`${JSON.stringify(message)}\n`)
    // What we see in a half-torn tree misleads. The host's exit, and its last words, must arrive first.
    if (isShuttingDown) setTimeout(send, SHUTDOWN_MS).unref()
    else send()
  }
  createInterface(channel)
    .on('error', () => {})
    .on('line', (line) => {
      const { id, call, args } = JSON.parse(line) as ProbeRequest
      calls.promise
        .then((known) => Reflect.apply(known[call], known, args))
        .then(
          (value) => reply({ id, value }),
          (error) => reply({ id, error: thrownOf(error) }),
        )
    })
  // The checker was killed outright, and nobody else will end this process group.
  channel.on('close', () => process.kill(process.platform === 'win32' ? process.pid : 0, 'SIGKILL'))

  const importFromHost = (name: string): Promise<Untyped> =>
    import(pathToFileURL(createRequire(config.bin).resolve(name)).href)
  await onRoot(importFromHost, (root) => {
    const contributions = watchContributions(root, config, (note) => channel.write(`${JSON.stringify({ note })}\n`))
    calls.resolve(probeCalls({ root, contributions, agents: [], importFromHost }, config))
    root.effect(() => () => {
      isShuttingDown = true
      // The host must be free to exit.
      channel.unref()
    })
  }).catch(calls.reject)
}

/** The host's tree is the one to which a plugin is first added. */
function onRoot(importFromHost: UseContext['importFromHost'], found: (root: Untyped) => void): Promise<void> {
  return withApi('RegistryService.plugin of Cordis', async () => {
    const { RegistryService } = await importFromHost('@deepseek-ai/cordis')
    const { plugin } = RegistryService.prototype
    if (!plugin) throw new Error('there is no such method')
    wrap(RegistryService.prototype, 'plugin', function (original, ...args) {
      RegistryService.prototype.plugin = plugin
      found(rootOf(this.ctx))
      return original(...args)
    })
  })
}

function probeCalls(context: UseContext, config: ProbeConfig): ProbeCalls {
  const { root, contributions, agents, importFromHost } = context
  const { observer, timers } = contributions
  const tree = watchTree(root)
  const describe = config.describes ? watchApi(root) : undefined
  const hasRows = Promise.withResolvers<void>()
  root.on('internal/plugin', (fiber: Untyped) => fiber.parent.fiber.entry && hasRows.resolve(), { global: true })
  // Sessions and agents reach the plugin through events, so their classes are watched from the first one on.
  for (const [event, type] of [
    ['session/created', 'Session'],
    ['agent/created', 'Agent'],
  ] as const) {
    root.on(event, (given: Untyped) => observer.watchMembers(originalOf(given?.agent ?? given), type), {
      global: true,
      prepend: true,
    })
  }
  watchExit(observer)
  let agent: Untyped
  let second: Untyped
  return {
    tree,
    async settled() {
      await hasRows.promise
      await withApi('loader.await', () =>
        root
          .get('loader')
          .await()
          .catch(() => {}),
      )
      const state = await tree()
      if (state.rows.every((row) => row.state !== 'failed' && row.state !== 'pending')) survive(observer)
      return state
    },
    presets: () => listPresets(root, contributions),
    async startAgent(tools, isCodeMode) {
      const started = await startAgent(root, contributions, tools, isCodeMode)
      agent = started.agent
      return { sessionId: agent.session.id, elsewhere: started.elsewhere }
    },
    listSession: () => addToWorkspace(root, agent.session.id),
    renderTools: () => renderTools(root.get('tools'), agent, contributions),
    runTurn: () => runTurn(root, agent),
    async awaitTimers() {
      const end = performance.now() + DUE_WITHIN_MS
      const isDue = (timer: Timer): boolean => !timer.hasFired && !timer.isCleared() && timer.dueAt <= end
      while ([...timers.values()].some(isDue) && performance.now() < end + 1000) await sleep(10)
    },
    async startInventing() {
      observer.isInventing = true
    },
    async usePresets() {
      second = await createAgent(root)
      agents.push(second.agent)
      await runTurn(root, second.agent)
      const failed = []
      for (const { id } of (await listPresets(root, contributions)).filter(({ isOwn, broken }) => isOwn && !broken)) {
        observer.note({ type: 'offered', feature: `preset:${id}` })
        const end = await createAgent(root, { preset: id }).then(
          (handle) => {
            agents.push(handle.agent)
            return runTurn(root, handle.agent)
          },
          (error): TurnEnd => ({ error: thrownOf(error), calls: [] }),
        )
        if (end.error && !end.isProviderError) failed.push({ id, error: end.error })
        else observer.note({ type: 'worked', feature: `preset:${id}` })
      }
      return failed
    },
    useFeatures: (except, url) => useFeatures(context, except, url),
    reopenSession: () => reopenSession(root, second),
    async describe() {
      const { KNOWN_SESSION_EVENT_TYPES: types = [] } = await importFromHost('@deepseek-ai/dsh-session').catch(
        () => ({}),
      )
      const endpoints = root
        .get('typert')
        ?.local.list()
        .map(({ namespace, method }: Untyped) => `${namespace}/${method}`)
      const rows = (await tree()).rows.map(({ id }) => id)
      return {
        ...((await describe?.({ Session: agent.session, Agent: agent })) as LiveApi),
        rows,
        endpoints,
        sessionEvents: [...types],
      }
    },
    idleMs: async () => performance.eventLoopUtilization().idle,
    saveCompileCache: async () => flushCompileCache(),
  }
}

/** An error that nothing catches ends the host. We note it and go on, so that it hides no other. */
function survive(observer: Observer): void {
  wrap(process, 'emit', (emit, event, error, ...rest) => {
    if (event !== 'uncaughtException' && event !== 'unhandledRejection') return emit(event, error, ...rest)
    observer.fail(error, 'host:uncaught', { isFatal: true })
    return true
  })
}

function watchExit(observer: Observer): void {
  wrap(process, 'exit', (exit, code) => {
    const stack = observer.caller()
    if (stack && observer.isInventing) throw new Error(`It called process.exit(${code ?? ''}).`)
    if (stack) observer.note({ type: 'exit', stack })
    return exit(code)
  })
}
