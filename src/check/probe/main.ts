// Runs inside the host, through `node --import`, so that it is there before any plugin starts.
// It only looks and answers. The checker judges, since a failing host can take the probe down with it.
import { createRequire, flushCompileCache } from 'node:module'
import { Socket } from 'node:net'
import { performance } from 'node:perf_hooks'
import { createInterface } from 'node:readline'
import { pathToFileURL } from 'node:url'
import type { Untyped } from '../../system/values.ts'
import { addToWorkspace, listPresets, runTurn, startAgent } from './agent.ts'
import { type Contributions, watchContributions } from './contributions.ts'
import { rootOf, thrownOf, watchTree, withApi, wrap } from './cordis.ts'
import { PROBE_VARIABLE, type ProbeCalls, type ProbeConfig, type ProbeReply, type ProbeRequest } from './protocol.ts'
import { renderTools } from './tools.ts'

const CHANNEL_FD = 3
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

  await onRoot(config.bin, (root) => {
    calls.resolve(probeCalls(root, watchContributions(root, config)))
    root.effect(() => () => {
      isShuttingDown = true
      // The host must be free to exit.
      channel.unref()
    })
  }).catch(calls.reject)
}

/** The host's tree is the one to which a plugin is first added. */
function onRoot(bin: string, found: (root: Untyped) => void): Promise<void> {
  return withApi('RegistryService.plugin of Cordis', async () => {
    const { RegistryService } = await import(pathToFileURL(createRequire(bin).resolve('@deepseek-ai/cordis')).href)
    const { plugin } = RegistryService.prototype
    if (!plugin) throw new Error('there is no such method')
    wrap(RegistryService.prototype, 'plugin', function (original, ...args) {
      RegistryService.prototype.plugin = plugin
      found(rootOf(this.ctx))
      return original(...args)
    })
  })
}

function probeCalls(root: Untyped, contributions: Contributions): ProbeCalls {
  const tree = watchTree(root)
  const hasRows = Promise.withResolvers<void>()
  root.on('internal/plugin', (fiber: Untyped) => fiber.parent.fiber.entry && hasRows.resolve(), { global: true })
  let agent: Untyped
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
      return tree()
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
    idleMs: async () => performance.eventLoopUtilization().idle,
    saveCompileCache: async () => flushCompileCache(),
  }
}
