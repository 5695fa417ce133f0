// One running host with our probe in it.
import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs'
import { createServer, type Socket } from 'node:net'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { pathToFileURL } from 'node:url'
import { acceptsNoOpen } from '../host/eras.ts'
import { listenOnLoopback } from '../system/loopback.ts'
import { type Exit, startChild } from '../system/process.ts'
import { ENDLESS_TASK } from './model/model.ts'
import { PROBE_ROW, type ProbeCalls, type ProbeReply } from './probe/protocol.ts'
import type { Sandbox } from './sandbox.ts'

const READY_LINE = /dsh web: (https?:\/\/(?:127\.0\.0\.1|localhost):\d+\S*)\s/

export class HostExited extends Error {
  constructor({ code, signal }: Exit) {
    super(`The host exited ${signal ? `on ${signal}` : `with code ${code}`}.`)
  }
}

export interface Session extends Disposable {
  /** Rejects with the probe's own error, or with HostExited. */
  ask<Call extends keyof ProbeCalls>(call: Call): ReturnType<ProbeCalls[Call]>
  /** The address on the ready line, token and all. Undefined for a profile that serves no page. */
  url: Promise<string> | undefined
  /** Rejects with HostExited when the host ends. */
  exited: Promise<never>
  output(): string
}

export interface SessionOptions {
  /** The profile's bundles, which tell what kind of app it is. */
  bundles: string[]
  patch?: string
  env: Record<string, string>
}

export async function startSession(sandbox: Sandbox, { bundles, patch, env }: SessionOptions): Promise<Session> {
  const waiting: PromiseWithResolvers<unknown>[] = []
  const connected = Promise.withResolvers<Socket>()
  const server = createServer({ noDelay: true }, (socket) => {
    connected.resolve(socket)
    createInterface(socket)
      .on('error', () => {})
      .on('line', (line) => settle(waiting, line))
  })
  const { port, close } = await listenOnLoopback(server)

  const servesPage = bundles.some((bundle) => bundle.endsWith('/dsh-web-app'))
  const pageFlags = [
    '--host',
    '127.0.0.1',
    '--port',
    '0',
    ...(acceptsNoOpen(sandbox.host.version) ? ['--no-open'] : []),
  ]
  const appArgs = servesPage
    ? pageFlags
    : bundles.some((bundle) => bundle.endsWith('/dsh-headless'))
      ? [ENDLESS_TASK]
      : []
  const patches = [...(patch ? [patch] : []), writeProbe(sandbox, port)].flatMap((file) => ['--patch', file])
  const ready = Promise.withResolvers<string>()
  let recent = ''
  const child = startChild({
    ...sandbox.dsh(['--profile', sandbox.profile, ...patches, ...appArgs], env),
    // Profiles that serve on stdio end when it closes.
    stdio: 'pipe',
    onOutput(text) {
      const url = READY_LINE.exec(recent + text)?.[1]
      if (url) ready.resolve(url)
      recent = (recent + text).slice(-1000)
    },
  })
  const exited = child.exited.then((exit) => Promise.reject(new HostExited(exit)))
  exited.catch(() => {})

  function ask(call: keyof ProbeCalls): Promise<unknown> {
    const reply = Promise.withResolvers()
    const id = waiting.push(reply) - 1
    connected.promise.then((socket) => socket.write(`${JSON.stringify({ id, call })}\n`))
    return Promise.race([reply.promise, exited])
  }
  return {
    ask: ask as Session['ask'],
    url: servesPage ? ready.promise : undefined,
    exited,
    output: child.output,
    [Symbol.dispose]() {
      child.kill()
      close()
    },
  }
}

function settle(waiting: PromiseWithResolvers<unknown>[], line: string): void {
  try {
    const { id, value, error } = JSON.parse(line) as ProbeReply
    if (error === undefined) waiting[id]?.resolve(value)
    else waiting[id]?.reject(new Error(error))
  } catch {
    // The host died in the middle of a line.
  }
}

/** Returns the patch file that mounts the probe. */
function writeProbe({ folder }: Sandbox, port: number): string {
  const home = join(folder, 'probe')
  mkdirSync(home)
  copyFileSync(new URL('probe.js', import.meta.url), join(home, 'probe.js'))
  // The gate judges a row by the nearest package.json above it.
  writeFileSync(join(home, 'package.json'), JSON.stringify({ name: PROBE_ROW, version: '1.0.0', type: 'module' }))
  const row = { id: PROBE_ROW, name: pathToFileURL(join(home, 'probe.js')).href, config: { port } }
  writeFileSync(join(home, 'patch.yml'), JSON.stringify([{ insert: [row] }]))
  return join(home, 'patch.yml')
}
