// One running host with our probe in it.

import { rmSync } from 'node:fs'
import { join, sep } from 'node:path'
import { createInterface } from 'node:readline'
import type { Duplex } from 'node:stream'
import { fileURLToPath, pathToFileURL } from 'node:url'
import { acceptsNoOpen } from '../../host/features.ts'
import type { Confinement } from '../../system/confinement.ts'
import { nodeFiles } from '../../system/confinement.ts'
import { listenOnLoopback, relayTo } from '../../system/loopback.ts'
import { type Exit, startChild } from '../../system/process.ts'
import type { Note } from '../probe/protocol.ts'
import { PROBE_VARIABLE, type ProbeCalls, type ProbeConfig, type ProbeReply } from '../probe/protocol.ts'
import type { InstalledPlugin } from './install.ts'
import { ENDLESS_TASK } from './model.ts'
import type { Sandbox, Setup } from './sandbox.ts'

const READY_LINE = /dsh web: (https?:\/\/(?:127\.0\.0\.1|localhost):\d+\S*)\s/

export class HostExited extends Error {
  constructor({ code, signal }: Exit) {
    super(`The host exited ${signal ? `on ${signal}` : `with code ${code}`}.`)
  }
}

export interface HostProcess extends Disposable {
  /** Rejects with the probe's own error, or with HostExited. */
  ask<Call extends keyof ProbeCalls>(call: Call, ...args: Parameters<ProbeCalls[Call]>): ReturnType<ProbeCalls[Call]>
  /** The address on the ready line, token and all. Undefined for a profile that serves no page. */
  url: Promise<string> | undefined
  /** Rejects with HostExited when the host ends. */
  exited: Promise<never>
  output(): string
  /** The port of its page, when it is confined. */
  port?: number
}

/** A folder as stacks spell it: as a URL, and as a path. */
export function spellings(folder: string): string[] {
  return [`${pathToFileURL(folder).href}/`, folder + sep]
}

export interface HostOptions {
  env: Record<string, string>
  modelPort: number
  onNote(note: Note): void
}

/** Where the host has a loopback of its own, each of its two ports crosses by a Unix socket in the sandbox. */
async function openPorts(
  { hasOwnNetwork }: Confinement,
  { folder }: Sandbox,
  modelPort: number,
  stack: DisposableStack,
) {
  const [model, page] = [join(folder, 'model.sock'), join(folder, 'page.sock')]
  for (const path of [model, page]) rmSync(path, { force: true })
  const { port, close } = await listenOnLoopback(relayTo({ path: page }))
  // On our own network, the listener only found a free port for the host.
  if (!hasOwnNetwork) close()
  else {
    stack.defer(close)
    stack.adopt(relayTo({ host: '127.0.0.1', port: modelPort }).listen(model), (server) => server.close())
  }
  return {
    port,
    relays: hasOwnNetwork ? { model: { path: model, port: modelPort }, page: { path: page, port } } : undefined,
  }
}

export async function startHost(
  setup: Setup,
  sandbox: Sandbox,
  installed: InstalledPlugin,
  { env, modelPort, onNote }: HostOptions,
): Promise<HostProcess> {
  const stack = new DisposableStack()
  const { port, relays } = setup.confinement
    ? await openPorts(setup.confinement, sandbox, modelPort, stack)
    : ({} as Record<string, undefined>)
  const { runtime, profile, patch, plugin, companions } = setup
  const hasBundle = (name: string): boolean => installed.bundles.includes(`@deepseek-ai/${name}`)
  const pageFlags = [
    '--host',
    '127.0.0.1',
    '--port',
    String(port ?? 0),
    ...(acceptsNoOpen(runtime.host) ? ['--no-open'] : []),
  ]
  const appArgs = hasBundle('dsh-web-app') ? pageFlags : hasBundle('dsh-headless') ? [ENDLESS_TASK] : []
  const config: ProbeConfig = {
    bin: runtime.host.bin,
    own: {
      folder: spellings(sandbox.modules),
      except: (plugin ? companions : []).flatMap(({ name }) => spellings(join(sandbox.modules, name))),
    },
    ownRows: installed.rows.map(({ id, name }) => ({ id, name })),
    relays,
    describes: setup.describes,
  }
  const launch = sandbox.dsh(['--profile', profile, ...(patch ? ['--patch', patch] : []), ...appArgs], {
    ...env,
    [PROBE_VARIABLE]: JSON.stringify(config),
  })
  const ready = Promise.withResolvers<string>()
  let recent = ''
  const probe = new URL('probe.js', import.meta.url)
  const probed = { ...launch, args: ['--import', probe.href, ...launch.args] }
  const readable = [
    ...nodeFiles(runtime.node.path),
    runtime.host.folder,
    runtime.pnpm.bin,
    fileURLToPath(probe),
    fileURLToPath(new URL('package.json', probe)),
    ...(patch ? [patch] : []),
  ]
  const child = startChild({
    ...(setup.confinement?.confine(probed, { writable: sandbox.folder, readable, ports: [modelPort, port ?? 0] }) ??
      probed),
    // Profiles that serve on stdio end when it closes. The fourth is the probe's.
    stdio: ['pipe', 'pipe', 'pipe', 'pipe'],
    onOutput(text) {
      const url = READY_LINE.exec(recent + text)?.[1]
      if (url) ready.resolve(url)
      recent = (recent + text).slice(-1000)
    },
  })
  stack.defer(child.kill)
  const exited = child.exited.then((exit) => Promise.reject(new HostExited(exit)))
  exited.catch(() => {})

  const channel = child.process.stdio[3] as Duplex
  const waiting: PromiseWithResolvers<unknown>[] = []
  createInterface(channel)
    .on('error', () => {})
    .on('line', (line) => settle(waiting, line, onNote))
  function ask(call: keyof ProbeCalls, ...args: unknown[]): Promise<unknown> {
    const reply = Promise.withResolvers()
    channel.write(`${JSON.stringify({ id: waiting.push(reply) - 1, call, args })}\n`)
    return Promise.race([reply.promise, exited])
  }
  return {
    ask: ask as HostProcess['ask'],
    url: hasBundle('dsh-web-app') ? ready.promise : undefined,
    exited,
    output: child.output,
    port,
    [Symbol.dispose]: () => stack.dispose(),
  }
}

function settle(waiting: PromiseWithResolvers<unknown>[], line: string, onNote: HostOptions['onNote']): void {
  try {
    const reply = JSON.parse(line) as ProbeReply
    if ('note' in reply) return onNote(reply.note)
    const { id, value, error } = reply
    if (error) waiting[id]?.reject(Object.assign(new Error(error.message), { stack: error.stack }))
    else waiting[id]?.resolve(value)
  } catch {
    // The host died in the middle of a line.
  }
}
