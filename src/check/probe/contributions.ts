// Notes what the plugin registers with the host, and puts each of its callbacks under the observer.
import { AsyncLocalStorage } from 'node:async_hooks'
import { subscribe } from 'node:diagnostics_channel'
import type { Untyped } from '../../system/values.ts'
import { onService, providerOf, rowOf, wrap } from './cordis.ts'
import { type Activity, Observer } from './observer.ts'
import { type Feature, isSameRow, type Note, type ProbeConfig, type Row } from './protocol.ts'

export interface Route {
  path: string
  methods: string[]
  /** The handler's code, which may name the paths or methods below this one. */
  source: string
  isPrefix: boolean
}

export interface Timer {
  feature: Feature
  dueAt: number
  hasFired: boolean
  isCleared(): boolean
  fire(): unknown
}

export interface Contributions {
  observer: Observer
  tools: Set<string>
  commands: Set<string>
  presets: Set<string>
  providers: Set<string>
  services: Set<string>
  routes: Route[]
  channels: Route[]
  /** The first from each line of the plugin. */
  timers: Map<string, Timer>
}

export function watchContributions(root: Untyped, config: ProbeConfig, send: (note: Note) => void): Contributions {
  const { own, ownRows } = config
  const activities = new AsyncLocalStorage<Activity>()
  const observer = new Observer({
    ownFrame: (frame) =>
      own.folder.some((folder) => frame.includes(folder)) && !own.except.some((folder) => frame.includes(folder))
        ? frame
        : undefined,
    send,
    current: () => activities.getStore(),
    run: (activity, work) => activities.run(activity, work),
  })
  const found: Contributions = {
    observer,
    tools: new Set(),
    commands: new Set(),
    presets: new Set(),
    providers: new Set(),
    services: new Set(),
    routes: [],
    channels: [],
    timers: new Map(),
  }
  const isOwnRow = (row: Row): boolean => ownRows.some((expected) => isSameRow(expected, row))
  /** What is registered on an agent's context shows only by the plugin's folder in the stack. */
  const isOwn = (ctx: Untyped): boolean => isOwnRow(rowOf(ctx)) || observer.caller() !== undefined

  observer.watchListeners(root, () => observer.caller() !== undefined)
  onService(root, (name, service) => {
    if (isOwnRow(providerOf(root, name))) found.services.add(name)
    else observer.watchMembers(service, name)
    for (const [method, onRegister] of Object.entries(REGISTRATIONS[name] ?? {})) {
      wrap(service, method, function (register, ...args) {
        // The connection's methods take the caller's context first.
        const isCaller = isOwn(name === 'connection' ? args[0] : this.ctx)
        return register(...((isCaller && onRegister(found, args)) || args))
      })
    }
  })
  watchTimers(found)
  watchNetwork(observer)
  return found
}

/** The same definition, with one of its methods watched. */
function watched(
  { observer }: Contributions,
  definition: Untyped,
  method: string,
  featureOf: (...args: Untyped[]) => Feature,
  isInvented = false,
): Untyped {
  if (typeof definition?.[method] !== 'function') return definition
  const value = (...args: unknown[]): unknown =>
    observer.watch(featureOf(...args), () => definition[method](...args), { isInvented })
  return Object.create(Object.getPrototypeOf(definition), {
    ...Object.getOwnPropertyDescriptors(definition),
    [method]: { value, enumerable: true },
  })
}

function offer({ observer }: Contributions, names: Set<string>, feature: Feature): void {
  names.add(feature.slice(feature.indexOf(':') + 1))
  observer.note({ type: 'offered', feature })
}

/** We cannot tell which of a request's values came from us, so every request counts as invented. */
function routeFeature({ method, url }: Untyped): Feature {
  return `route:${method} ${new URL(url, 'http://localhost').pathname}`
}

/** By service and method. Each may answer with other arguments for the method. */
const REGISTRATIONS: Record<
  string,
  Record<string, (found: Contributions, args: Untyped[]) => unknown[] | undefined>
> = {
  tools: {
    register(found, [tool, ...rest]) {
      offer(found, found.tools, `tool:${tool?.name}`)
      return [watched(found, tool, 'execute', () => `tool:${tool.name}`), ...rest]
    },
  },
  commands: { register: (found, [command]) => void offer(found, found.commands, `command:${command?.name}`) },
  agentPresets: { register: (found, [preset]) => void found.presets.add(preset?.id) },
  llm: {
    registerAdapter(found, [providers]) {
      for (const provider of [providers].flat()) offer(found, found.providers, `model adapter:${provider}`)
      return undefined
    },
  },
  webServer: {
    register(found, [route, ...rest]) {
      if (found.channels.some(({ path }) => path === route?.path)) return undefined
      // Later hosts also take a handler in the style of `fetch`.
      const method = route?.resource ? 'resource' : 'handler'
      found.routes.push({
        path: route?.path,
        methods: ['GET', 'POST'],
        source: String(route?.[method]),
        isPrefix: route?.kind === 'prefix',
      })
      return [watched(found, route, method, routeFeature, true), ...rest]
    },
  },
  connection: {
    registerFetchRoute(found, [owner, route, ...rest]) {
      found.routes.push({ path: route?.path, methods: route?.methods ?? [], source: '', isPrefix: false })
      return [owner, watched(found, route, 'fetch', routeFeature, true), ...rest]
    },
    register(found, [owner, path, handler, ...rest]) {
      found.channels.push({ path, methods: ['POST'], source: String(handler), isPrefix: true })
      return [
        owner,
        path,
        watched(found, { handler }, 'handler', (method) => `RPC endpoint:${path}/${method}`, true).handler,
        ...rest,
      ]
    },
  },
}

function watchTimers({ observer, timers }: Contributions): void {
  for (const name of ['setTimeout', 'setInterval']) {
    wrap(globalThis, name, (set, callback, ms, ...args) => {
      // A timer that one of our calls starts is mostly that call's own time limit.
      const frame = typeof callback === 'function' && !observer.activity?.isInvented && observer.caller()
      if (!frame) return set(callback, ms, ...args)
      const feature: Feature = `timer:${/[^/\\]+:\d+:\d+/.exec(frame)}`
      function fire(this: unknown): unknown {
        timer.hasFired = true
        observer.note({ type: 'started', feature })
        return observer.watch(feature, () => callback.apply(this, args))
      }
      const handle = set(fire, ms)
      const timer: Timer = {
        feature,
        dueAt: performance.now() + (Number(ms) || 0),
        hasFired: false,
        isCleared: () => handle._destroyed,
        fire,
      }
      const earlier = timers.get(frame)
      if (!earlier || (earlier.isCleared() && !earlier.hasFired)) timers.set(frame, timer)
      return handle
    })
  }
}

function watchNetwork(observer: Observer): void {
  subscribe('net.client.socket', ({ socket }: Untyped) => {
    socket.prependOnceListener(
      'close',
      (hadError: boolean) => hadError && socket.bytesRead === 0 && observer.note({ type: 'offline' }),
    )
  })
}
