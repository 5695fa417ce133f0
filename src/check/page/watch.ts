// Runs in the page, before the host's own scripts. It finds the page's Cordis tree, and watches what the plugin does.
import type { LiveApi } from '../../changes/snapshot.ts'
import type { Untyped } from '../../system/values.ts'
import { onService, providerOf, rootOf, rowOf, thrownOf, watchTree, wrap } from '../probe/cordis.ts'
import { watchApi } from '../probe/describe.ts'
import { type Activity, Observer } from '../probe/observer.ts'
import type { Note, Thrown, TreeState } from '../probe/protocol.ts'

const HOST_MODULE = /^@deepseek-ai\//
const FRAME = /(https?:\/\/\S+?):(\d+):(\d+)/
/** The gateway's own refusals. Any other error of a request is the endpoint's answer. */
const REFUSED = /arguments-invalid|input-invalid|bad-request|(invocation|method|definition)-unavailable/

export interface BrowserHalf {
  name: string
  /** Its script, from the profile's node_modules. */
  file: string
  lines: number
  /** Line and column of each `load(` in it. Later hosts join several scripts, and the call tells where this one starts. */
  loads: [number, number][]
}

export interface PageConfig {
  halves: BrowserHalf[]
  describes?: boolean
}

/** A component of the plugin's, or its wait for a slot. */
export interface SlotUse {
  slot: string
  /** Which of a slot's components it is. */
  key?: string
  /** For a wait: the host declared the slot. */
  wasRendered?: boolean
  error?: Thrown
}

export interface Component extends SlotUse {
  /** The plugin's own `slots`, and what it gave to `register`. */
  registration: { service: Untyped; options: Untyped; Noted: unknown }
}

export class PageWatch {
  root?: Untyped
  tree?: () => Promise<TreeState>
  describe?: (samples: Record<string, unknown>) => Promise<LiveApi>
  /** Why there is no tree. */
  error = 'No module of the page was started through `__ModuleLoader__.load`.'
  /** Requests that the page is still waiting for. */
  requests = 0
  require: Untyped
  /** What we are doing to the page now. It has no async context, so this lasts until the page is calm. */
  activity?: Activity
  readonly notes: Note[] = []
  readonly waits: SlotUse[] = []
  readonly components: Component[] = []
  /** Elements to which the plugin added a click listener of its own. */
  readonly clickable = new Set<HTMLElement>()
  /** The names of the modules that the host's own code requires. */
  readonly required = new Set<string>()
  readonly observer: Observer
  readonly #config: PageConfig
  readonly #scripts: (BrowserHalf & { url: string; offset: number })[] = []

  constructor(config: PageConfig) {
    this.#config = config
    let running: Activity | undefined
    this.observer = new Observer({
      ownFrame: (frame) => this.ownFrame(frame),
      send: (note) => this.notes.push(note),
      current: () => running ?? this.activity,
      run(activity, work) {
        const outer = running
        running = activity
        try {
          return work()
        } finally {
          running = outer
        }
      },
    })
    // With only loopback up, the browser calls itself offline, and the page would never connect.
    Object.defineProperty(Navigator.prototype, 'onLine', { get: () => true })
    this.#watchLoader()
    this.#watchRequests()
    this.#watchErrors()
  }

  readonly ownFrame = (frame: string): string | undefined => {
    const [whole = '', url, line, column] = FRAME.exec(frame) ?? []
    const script = this.#scripts.find(
      (one) => one.url === url && Number(line) > one.offset && Number(line) <= one.offset + one.lines,
    )
    return script && frame.replace(whole, `${script.file}:${Number(line) - script.offset}:${column}`)
  }

  #isOwn(name: string): boolean {
    return this.#config.halves.some((half) => half.name === name)
  }

  #watchLoader(): void {
    const get = (loader: Untyped, key: PropertyKey): unknown => {
      const value = loader[key]
      return key === 'load' ? (module: Untyped) => value.call(loader, this.#observed(module)) : value
    }
    let loader: unknown
    Object.defineProperty(globalThis, '__ModuleLoader__', {
      configurable: true,
      get: () => loader,
      set(value) {
        loader = new Proxy(value, { get })
      },
    })
  }

  #observed(module: Untyped): Untyped {
    if (typeof module?.factory !== 'function') return module
    const half = this.#config.halves.find(({ name }) => module.id === name || module.id === `${name}/client`)
    if (half && !module.chunk) {
      const [, url = '', line, column] = FRAME.exec(String(new Error().stack)) ?? []
      const [loadLine = Number(line)] = half.loads.find((load) => load[1] === Number(column)) ?? half.loads[0] ?? []
      this.#scripts.push({ ...half, url, offset: Number(line) - loadLine })
    }
    if (!half && !HOST_MODULE.test(module.id)) return module
    const factory = (require: Untyped, ...more: unknown[]): unknown => {
      // The very first module's `require` knows no other module.
      this.require = require
      const apply = (_: unknown, __: unknown, [name]: Untyped[]): unknown => {
        if (half) return this.#watchedModule(name, require(name))
        this.required.add(name)
        return require(name)
      }
      const exports = module.factory(new Proxy(require, { apply }), ...more)
      return this.root || half ? exports : this.#withFirstContext(exports)
    }
    return { ...module, factory }
  }

  #watchedModule(name: string, exports: Untyped): unknown {
    if (!HOST_MODULE.test(name) || typeof exports !== 'object') return exports
    return new Proxy(exports, {
      get: (target, member) => {
        if (!(member in target)) this.observer.noteAbsence(name, member)
        return target[member]
      },
    })
  }

  /** The page exposes no context, so we borrow the one that it gives to the first of its own modules to start. */
  #withFirstContext(exports: Untyped): Untyped {
    if (typeof exports?.apply !== 'function' || typeof exports === 'function') return exports
    const apply = (ctx: Untyped, ...rest: unknown[]): unknown => {
      try {
        if (!this.root) this.#watchRoot(rootOf(ctx))
      } catch (error) {
        // A hook of ours must never fail the page.
        this.error = `The page's Cordis context could not be read: ${thrownOf(error).message}`
      }
      return exports.apply(ctx, ...rest)
    }
    return { ...exports, apply }
  }

  #watchRoot(root: Untyped): void {
    this.root = root
    const tree = watchTree(root)
    if (this.#config.describes) this.describe = watchApi(root)
    if (this.#config.halves.length > 0) {
      this.observer.watchListeners(root, (ctx) => this.#isOwn(rowOf(ctx).name))
      onService(root, (name, service) => {
        if (!this.#isOwn(providerOf(root, name).name)) this.observer.watchMembers(service, name)
        if (name === 'slots') this.#watchSlots(service)
      })
    }
    this.tree = tree
  }

  #watchSlots(slots: Untyped): void {
    const watch = this
    const isOwn = (service: Untyped): boolean => this.#isOwn(rowOf(service.ctx).name)
    wrap(slots, 'inject', function (inject, slot, callback, ...rest) {
      if (!isOwn(this)) return inject(slot, callback, ...rest)
      const wait: SlotUse = { slot }
      watch.waits.push(wait)
      function noted(...given: unknown[]): unknown {
        wait.wasRendered = true
        try {
          return callback(...given)
        } catch (error) {
          wait.error = thrownOf(error)
          throw error
        }
      }
      return inject(slot, noted, ...rest)
    })
    for (const method of ['register', 'registerFactory']) {
      wrap(slots, method, function (register, options, given, ...rest) {
        const isCopy = watch.components.some(({ registration }) => registration.Noted === given?.copyOf)
        if (!isOwn(this) || !given || isCopy) return register(options, given, ...rest)
        function Noted(props: object): unknown {
          component.wasRendered = true
          return watch.require('react').createElement(given, props)
        }
        const registration = { service: this, options, Noted }
        const component: Component = {
          slot: options?.name,
          key: options?.key ?? options?.id,
          wasRendered: false,
          registration,
        }
        // One that the host refuses is no component, and must not be shown elsewhere.
        const dispose = register(options, Noted, ...rest)
        watch.components.push(component)
        return dispose
      })
    }
  }

  #watchRequests(): void {
    wrap(globalThis, 'fetch', (fetch, ...request) => {
      const frame = this.#scripts.length > 0 && this.observer.caller(true)
      this.requests++
      const answer: Promise<Response> = fetch(...request)
      const noted = frame
        ? answer.then(
            (response) => this.#noteAnswer(response, frame),
            () => this.observer.note({ type: 'offline' }),
          )
        : answer
      noted.catch(() => {}).finally(() => this.requests--)
      // A promise of its own, so that a rejection which the page does not handle stays unhandled.
      return answer.then((response) => response)
    })
    const watch = this
    wrap(EventTarget.prototype, 'addEventListener', function (add, type, ...rest) {
      if (type === 'click' && this instanceof HTMLElement && this !== document.body && watch.observer.caller())
        watch.clickable.add(this)
      return add(type, ...rest)
    })
  }

  /** The host answers a refused RPC with 200, and the plugin mostly shows nothing of it. */
  async #noteAnswer(response: Response, frame: string): Promise<void> {
    const feature = `request:${URL.parse(response.url)?.pathname}` as const
    const isRpc = feature.startsWith('request:/api/') && response.headers.get('content-type')?.includes('json')
    const { error } = (isRpc && (await response.clone().json()).result) || {}
    if (response.ok && !error) return this.observer.note({ type: 'worked', feature })
    // Whatever fails next may only lack this answer.
    this.observer.note({ type: 'offline' })
    const isRefused = REFUSED.test(`${error?.code}`) || /^typert gateway:/.test(error?.message)
    const message = error
      ? `${isRefused ? 'The host refused it' : 'It failed'}: ${error.message}`
      : `It answered ${response.status}.`
    this.observer.note({
      type: 'failure',
      feature,
      error: { message, stack: frame },
      isInvented: false,
      isHandled: !isRefused,
      absences: [],
    })
  }

  #watchErrors(): void {
    const isReactError = (error: Untyped): boolean => /React error #\d+/.test(error?.message)
    const uncaught = (error: unknown): void =>
      void (this.observer.isOwnError(error) && this.observer.fail(error, 'page:uncaught'))
    addEventListener('error', ({ error }) => uncaught(error))
    addEventListener('unhandledrejection', ({ reason }) => uncaught(reason))
    wrap(console, 'error', (log, ...args) => {
      const error = args.find((arg) => arg instanceof Error)
      const isOwn = error && this.observer.isOwnError(error)
      // React logs what a boundary caught, the plugin's own too, with nothing before it.
      const isCaughtByBoundary = args[0] === error && !this.observer.caller() && (isOwn || isReactError(error))
      const slot = /^(?:slot entry|slot factory occurrence|chain selector) crashed in '(.+?)'/.exec(args[0])?.[1]
      if (/^\[ui-input-trigger\].*failed/.test(args[0]))
        this.observer.fail(error ?? args.join(' '), 'menu:/', { feature: 'menu:/', isFatal: true })
      else if (slot)
        this.observer.fail(error ?? args[1], `component:${slot}`, { feature: `component:${slot}`, isFatal: true })
      else if (error && isCaughtByBoundary)
        this.observer.fail(error, 'component:', { feature: 'component:', isFatal: true })
      return log(...args)
    })
  }
}
