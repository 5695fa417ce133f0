// Runs in the page, before the host's own scripts. It finds the page's Cordis tree and notes what plugins do with slots.
import { describeError, type Foreign, watchTree } from '../probe/cordis.ts'
import type { TreeState } from '../probe/protocol.ts'

const HOST_MODULE = /^@deepseek-ai\/dsh-client-/

export interface SlotUse {
  /** The package that uses the slot. */
  owner?: string
  slot: string
  /** The host declared the slot, so the plugin's callback ran. */
  isDeclared: boolean
  /** In a keyed slot, which can be on screen without this component. */
  key?: string
  wasRendered?: boolean
  error?: string
}

export interface PageWatch {
  root?: Foreign
  tree?: () => Promise<TreeState>
  slots: SlotUse[]
  /** Requests that the page is still waiting for. */
  requests: number
}

export function watchPage(): PageWatch {
  const watch: PageWatch = { slots: [], requests: 0 }
  countRequests(watch)
  onFirstContext((root) => {
    watch.root = root
    watch.tree = watchTree(root)
    let isWatchingSlots = false
    // This fires before each `apply`, so the service is wrapped before any plugin can use it.
    root.on(
      'internal/status',
      () => {
        const slots = !isWatchingSlots && root.get('slots')
        if (!slots) return
        isWatchingSlots = true
        watchSlots(Object.getPrototypeOf(slots), watch.slots)
      },
      { global: true },
    )
  })
  return watch
}

function countRequests(watch: PageWatch): void {
  const original = globalThis.fetch
  globalThis.fetch = (...request) => {
    watch.requests++
    return original(...request).finally(() => watch.requests--)
  }
}

/** The page exposes no context, so we borrow the one that it gives to the first of its own modules to start. */
function onFirstContext(found: (root: Foreign) => void): void {
  let isFound = false
  const observed = (factory: Foreign) => (require: unknown) => {
    const exports = factory(require)
    if (isFound || typeof exports?.apply !== 'function' || typeof exports === 'function') return exports
    const apply = (ctx: Foreign, ...rest: unknown[]): unknown => {
      if (!isFound) found(ctx.root)
      isFound = true
      return exports.apply(ctx, ...rest)
    }
    return { ...exports, apply }
  }
  const get = (loader: Foreign, key: PropertyKey): unknown => {
    const value = loader[key]
    if (key !== 'load') return value
    return (module: Foreign) =>
      value.call(loader, HOST_MODULE.test(module?.id) ? { ...module, factory: observed(module.factory) } : module)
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

function watchSlots(service: Foreign, uses: SlotUse[]): void {
  const { inject, register } = service
  const ownerOf = (caller: Foreign): string | undefined => caller.ctx?.fiber?.entry?.options.name
  service.inject = function (slot: string, callback: (...given: unknown[]) => unknown, ...rest: unknown[]) {
    const use: SlotUse = { owner: ownerOf(this), slot, isDeclared: false }
    uses.push(use)
    const noted = (...given: unknown[]): unknown => {
      use.isDeclared = true
      return noteFailure(use, () => callback(...given))
    }
    return inject.call(this, slot, noted, ...rest)
  }
  service.register = function (options: Foreign, component: Foreign, ...rest: unknown[]) {
    const use: SlotUse = { owner: ownerOf(this), slot: options?.name, isDeclared: true }
    uses.push(use)
    const isWatched =
      typeof options?.key === 'string' && typeof component === 'function' && !HOST_MODULE.test(use.owner ?? '')
    if (isWatched) use.key = options.key
    return register.call(this, options, isWatched ? noteRender(use, component) : component, ...rest)
  }
}

function noteRender(use: SlotUse, component: Foreign): unknown {
  return new Proxy(component, {
    apply(...call) {
      use.wasRendered = true
      return Reflect.apply(...call)
    },
  })
}

function noteFailure(use: SlotUse, work: () => unknown): unknown {
  try {
    return work()
  } catch (error) {
    use.error = describeError(error)
    throw error
  }
}
