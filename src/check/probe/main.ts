// The plugin that we add to the host beside the one under test. It only looks and answers: the checker judges.
import { randomUUID } from 'node:crypto'
import { flushCompileCache } from 'node:module'
import { connect } from 'node:net'
import { createInterface } from 'node:readline'
import { addToWorkspace, createAgent, runTurn } from './agent.ts'
import { describeError, type Foreign, watchTree } from './cordis.ts'
import type { ProbeCalls, ProbeConfig, ProbeReply, ProbeRequest } from './protocol.ts'
import { renderTools } from './tools.ts'

/** A host gives its plugins five seconds to shut down. */
const SHUTDOWN_MS = 6000

export function apply(ctx: Foreign, { port }: ProbeConfig): void {
  const tree = watchTree(ctx)
  const loader = ctx.get('loader')
  const sessionId = `session-${randomUUID()}`
  let agent: Foreign
  const calls: ProbeCalls = {
    tree,
    async settled() {
      await loader.await().catch(() => {})
      return tree()
    },
    async startAgent() {
      agent = await createAgent(ctx, sessionId)
      return sessionId
    },
    listSession: () => addToWorkspace(ctx, sessionId),
    renderTools: async () => renderTools(ctx.get('tools'), agent),
    runTurn: () => runTurn(ctx, agent),
    saveCompileCache: async () => flushCompileCache(),
  }

  const socket = connect({ port, host: '127.0.0.1', noDelay: true })
  let isShuttingDown = false
  function reply(message: ProbeReply): void {
    const send = (): boolean => socket.write(`${JSON.stringify(message)}\n`)
    // What we see in a half-torn tree misleads. The host's exit, and its last words, must arrive first.
    if (isShuttingDown) setTimeout(send, SHUTDOWN_MS).unref()
    else send()
  }
  createInterface(socket)
    .on('error', () => {})
    .on('line', (line) => {
      const { id, call } = JSON.parse(line) as ProbeRequest
      calls[call]().then(
        (value) => reply({ id, value }),
        (error) => reply({ id, error: describeError(error) }),
      )
    })
  // The checker was killed outright, and nobody else will end this process group.
  const abandon = (): boolean => process.kill(process.platform === 'win32' ? process.pid : -process.pid, 'SIGKILL')
  socket.on('close', abandon)
  ctx.effect(() => () => {
    isShuttingDown = true
    // The host must be free to exit.
    socket.unref()
  })
}
