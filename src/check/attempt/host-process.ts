// One running host with our probe in it.
import { join, sep } from 'node:path'
import { createInterface } from 'node:readline'
import type { Duplex } from 'node:stream'
import { pathToFileURL } from 'node:url'
import { acceptsNoOpen } from '../../host/features.ts'
import { type Exit, startChild } from '../../system/process.ts'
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
}

/** A folder as stacks spell it: as a URL, and as a path. */
export function spellings(folder: string): string[] {
  return [`${pathToFileURL(folder).href}/`, folder + sep]
}

export function startHost(
  setup: Setup,
  sandbox: Sandbox,
  installed: InstalledPlugin,
  env: Record<string, string>,
): HostProcess {
  const { runtime, profile, patch, plugin, companions } = setup
  const hasBundle = (name: string): boolean => installed.bundles.includes(`@deepseek-ai/${name}`)
  const pageFlags = ['--host', '127.0.0.1', '--port', '0', ...(acceptsNoOpen(runtime.host) ? ['--no-open'] : [])]
  const appArgs = hasBundle('dsh-web-app') ? pageFlags : hasBundle('dsh-headless') ? [ENDLESS_TASK] : []
  const config: ProbeConfig = {
    bin: runtime.host.bin,
    own: {
      folder: spellings(sandbox.modules),
      except: (plugin ? companions : []).flatMap(({ name }) => spellings(join(sandbox.modules, name))),
    },
    ownRows: installed.rows.map(({ id, name }) => ({ id, name })),
  }
  const launch = sandbox.dsh(['--profile', profile, ...(patch ? ['--patch', patch] : []), ...appArgs], {
    ...env,
    [PROBE_VARIABLE]: JSON.stringify(config),
  })
  const ready = Promise.withResolvers<string>()
  let recent = ''
  const child = startChild({
    ...launch,
    args: ['--import', new URL('probe.js', import.meta.url).href, ...launch.args],
    // Profiles that serve on stdio end when it closes. The fourth is the probe's.
    stdio: ['pipe', 'pipe', 'pipe', 'pipe'],
    onOutput(text) {
      const url = READY_LINE.exec(recent + text)?.[1]
      if (url) ready.resolve(url)
      recent = (recent + text).slice(-1000)
    },
  })
  const exited = child.exited.then((exit) => Promise.reject(new HostExited(exit)))
  exited.catch(() => {})

  const channel = child.process.stdio[3] as Duplex
  const waiting: PromiseWithResolvers<unknown>[] = []
  createInterface(channel)
    .on('error', () => {})
    .on('line', (line) => settle(waiting, line))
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
    [Symbol.dispose]: child.kill,
  }
}

function settle(waiting: PromiseWithResolvers<unknown>[], line: string): void {
  try {
    const { id, value, error } = JSON.parse(line) as ProbeReply
    if (error) waiting[id]?.reject(Object.assign(new Error(error.message), { stack: error.stack }))
    else waiting[id]?.resolve(value)
  } catch {
    // The host died in the middle of a line.
  }
}
