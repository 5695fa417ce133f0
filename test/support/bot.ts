// The real `serve` process, against the stand-ins. Tests, benchmarks and the demo all start it here.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { setTimeout } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import type { GitHubStandIn } from '../stand-ins/github/index.ts'
import type { RegistryStandIn } from '../stand-ins/registry.ts'

const BIN = fileURLToPath(new URL('../../dist/dsh-lockstep.js', import.meta.url))
const METRICS_TOKEN = 'metrics-token'
/** The operator's own settings must not reach a rehearsal. */
const INHERITED =
  /^(PATH|PATHEXT|HOME|USERPROFILE|SYSTEMROOT|LOCALAPPDATA|TE?MP|TMPDIR|XDG_CACHE_HOME|DSH_LOCKSTEP_CACHE)$/i
const UNPACED = { POLL_SECONDS: '0.2', WRITES_PER_MINUTE: '0', WRITE_INTERVAL_SECONDS: '0' }

export type Bot = Awaited<ReturnType<typeof startBot>>

export interface BotOptions {
  github: GitHubStandIn
  registry: RegistryStandIn
  /** By default it polls five times a second and does not pace its writes. */
  env?: Record<string, string | undefined>
  args?: string[]
  /** Its working folder, which holds its data. By default a temporary one, removed by `stop`. */
  folder?: string
  onLog?: (line: any) => void
  /** A program that becomes the bot's process, with its arguments before the bot's. */
  wrapper?: string[]
}

/** Resolves to the first truthy value of `look`. */
export async function until<Value>(look: () => Value | Promise<Value>, { seconds = 90, everyMs = 25 } = {}) {
  for (const deadline = Date.now() + seconds * 1000; Date.now() < deadline; await setTimeout(everyMs)) {
    const value = await look()
    if (value) return value
  }
  throw new Error(`Gave up waiting for ${look}`)
}

/** Starts the process, and does not wait for it to listen. */
export function spawnBot({ github, registry, env, args = [], folder, onLog, wrapper = [] }: BotOptions) {
  const cwd = folder ?? mkdtempSync(join(tmpdir(), 'lockstep-bot-'))
  const inherited = Object.fromEntries(Object.entries(process.env).filter(([name]) => INHERITED.test(name)))
  const [command, ...rest] = [...wrapper, process.execPath, BIN, 'serve', ...args]
  const child = spawn(command!, rest, {
    cwd,
    env: { ...inherited, ...github.env, ...registry.env, ...UNPACED, PORT: '0', METRICS_TOKEN, ...env },
    stdio: ['ignore', 'pipe', 'pipe'],
  })
  const killNow = () => void child.kill('SIGKILL')
  process.once('exit', killNow)
  const logs: any[] = []
  let stderr = ''
  createInterface(child.stdout).on('line', (line) => {
    logs.push(line.startsWith('{') && line.endsWith('}') ? JSON.parse(line) : { msg: line })
    onLog?.(logs.at(-1))
  })
  child.stderr.on('data', (chunk) => {
    stderr += chunk
  })
  let hasExited = false
  const exited = once(child, 'close').then(([code]) => {
    hasExited = true
    process.off('exit', killNow)
    if (!folder) rmSync(cwd, { recursive: true, force: true, maxRetries: 3 })
    return { code: code as number | null, stderr }
  })
  const signal = (name: NodeJS.Signals) => {
    child.kill(name)
    return exited
  }
  return {
    pid: child.pid!,
    /** Its log so far, parsed. */
    logs,
    exited,
    stop: () => signal('SIGTERM'),
    kill: () => signal('SIGKILL'),
    /** The first line whose message starts so. */
    logged: (start: string) =>
      until(() => {
        const line = logs.find(({ msg }) => msg?.startsWith(start))
        if (!line && hasExited) throw new Error(`The bot has exited.\n${stderr}`)
        return line
      }),
  }
}

/** Resolves once it listens. The stand-in's webhooks then go to it. */
export async function startBot(options: BotOptions) {
  const { webhooks } = options.github
  const bot = spawnBot(options)
  const { url } = (await bot.logged('Listening')) as { url: string }
  const webhookUrl = `${url}/api/github/webhooks`
  if (typeof webhooks.url !== 'function') webhooks.url = webhookUrl

  async function metrics(): Promise<Record<string, number>> {
    const text = await (await fetch(`${url}/metrics`, { headers: { authorization: `Bearer ${METRICS_TOKEN}` } })).text()
    return Object.fromEntries([...text.matchAll(/^(\w\S*) (\S+)$/gm)].map(([, name, value]) => [name, Number(value)]))
  }

  async function isIdle() {
    await webhooks.settled()
    const delivered = webhooks.deliveries.length
    const { lockstep_tasks_pending: pending, lockstep_tasks_postponed: postponed } = await metrics()
    return pending === 0 && postponed === 0 && webhooks.deliveries.length === delivered
  }

  return {
    ...bot,
    url,
    webhookUrl,
    metrics,
    /** So far. On Linux it includes the package managers that the bot has run. */
    async cpuSeconds() {
      const stat = process.platform === 'linux' ? readFileSync(`/proc/${bot.pid}/stat`, 'utf8').split(') ')[1]! : ''
      const childTicks = stat.split(' ').slice(13, 15)
      return childTicks.reduce((sum, ticks) => sum + Number(ticks) / 100, (await metrics()).process_cpu_seconds_total!)
    },
    /** Resolves once it has polled the registry afresh, and has no work left from that or from any webhook. */
    async idle(patience = {}) {
      const since = Date.now() / 1000
      try {
        await until(async () => (await metrics()).lockstep_registry_answered_timestamp_seconds! >= since, patience)
        await until(isIdle, patience)
      } catch (cause) {
        const complaints = bot.logs.filter(({ level }) => level !== 'info').slice(-3)
        throw new Error(`The bot did not come to rest: ${JSON.stringify(complaints, null, 2)}`, { cause })
      }
    },
  }
}
