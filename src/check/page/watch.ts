// Runs in the page, before the host's own scripts. It finds the page's Cordis tree and notes what plugins do with slots.
import type { Untyped } from '../../system/values.ts'
import { onService, rootOf, rowOf, thrownOf, watchTree, wrap } from '../probe/cordis.ts'
import type { Thrown, TreeState } from '../probe/protocol.ts'

const HOST_MODULE = /^@deepseek-ai\/dsh-client-/

/** A component of the plugin's, or its wait for a slot. */
export interface SlotUse {
  slot: string
  /** The host declared the slot, so the plugin's callback ran. */
  isDeclared: boolean
  /** Which of a slot's components it is. */
  key?: string
  /** Undefined for a wait. */
  wasRendered?: boolean
  error?: Thrown
}

export interface PageWatch {
  root?: Untyped
  tree?: () => Promise<TreeState>
  /** Why there is no tree. */
  error?: string
  slots: SlotUse[]
  /** Requests that the page is still waiting for. */
  requests: number
}

/** `owners` are the packages whose browser halves are under test. */
export function watchPage(owners: string[]): PageWatch {
  const watch: PageWatch = { slots: [], requests: 0 }
  // With only loopback up, the browser calls itself offline, and the page would never connect.
  Object.defineProperty(Navigator.prototype, 'onLine', { get: () => true })
  wrap(globalThis, 'fetch', (fetch, ...request) => {
    watch.requests++
    return fetch(...request).finally(() => watch.requests--)
  })
  onFirstContext((ctx, require) => {
    try {
      watch.root = rootOf(ctx)
      const tree = watchTree(watch.root)
      onService(watch.root, (name, service) => name === 'slots' && watchSlots(service, require, owners, watch.slots))
      watch.tree = tree
    } catch (error) {
      // A hook of ours must never fail the page.
      watch.error = `The page's Cordis context could not be read: ${thrownOf(error).message}`
    }
  })
  return watch
}

/** The page exposes no context, so we borrow the one that it gives to the first of its own modules to start. */
function onFirstContext(found: (ctx: Untyped, require: Untyped) => void): void {
  let isFound = false
  let latestRequire: Untyped
  const observed =
    (factory: Untyped) =>
    (require: unknown, ...more: unknown[]) => {
      // The very first module's `require` knows no other module.
      latestRequire = require
      const exports = factory(require, ...more)
      if (isFound || typeof exports?.apply !== 'function' || typeof exports === 'function') return exports
      const apply = (ctx: Untyped, ...rest: unknown[]): unknown => {
        if (!isFound) found(ctx, (name: string) => latestRequire(name))
        isFound = true
        return exports.apply(ctx, ...rest)
      }
      return { ...exports, apply }
    }
  const get = (loader: Untyped, key: PropertyKey): unknown => {
    const value = loader[key]
    if (key !== 'load') return value
    return (module: Untyped) =>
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

function watchSlots(service: Untyped, require: Untyped, owners: string[], uses: SlotUse[]): void {
  const isOwn = (caller: Untyped): boolean => owners.includes(rowOf(caller.ctx).name)
  wrap(service, 'inject', function (inject, slot, callback, ...rest) {
    if (!isOwn(this)) return inject(slot, callback, ...rest)
    const use: SlotUse = { slot, isDeclared: false }
    uses.push(use)
    function noted(...given: unknown[]): unknown {
      use.isDeclared = true
      try {
        return callback(...given)
      } catch (error) {
        use.error = thrownOf(error)
        throw error
      }
    }
    return inject(slot, noted, ...rest)
  })
  for (const method of ['register', 'registerFactory']) {
    wrap(service, method, function (register, options, component, ...rest) {
      if (!isOwn(this) || !component) return register(options, component, ...rest)
      const use: SlotUse = {
        slot: options?.name,
        key: options?.key ?? options?.id,
        isDeclared: true,
        wasRendered: false,
      }
      uses.push(use)
      function Noted(props: object): unknown {
        use.wasRendered = true
        return require('react').createElement(component, props)
      }
      return register(options, Noted, ...rest)
    })
  }
}
