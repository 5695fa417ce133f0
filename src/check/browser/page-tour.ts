// Runs in the page. It waits for the app, then opens a session and Settings, so that slot components mount.
import type { Foreign } from '../probe/cordis.ts'
import type { TreeState } from '../probe/protocol.ts'
import { type SlotUse, watchPage } from './page-watch.ts'

/** Past this, a page that keeps changing or loading is taken as it is. */
const CALM_LIMIT_MS = 1000
const STEP_LIMIT_MS = 5000

export interface Sights {
  /** Undefined when the page's Cordis tree could not be found. */
  tree?: TreeState
  slots: SlotUse[]
  /** The slots that were on screen at some point. */
  shown: string[]
  /** An error that no slot contains takes the whole app off the page. */
  isBlank: boolean
}

/** The app, the host's failure page, or a page that a plugin serves in front of the app, such as a login. */
export type Landing = { on: 'app' } | { on: 'failure' | 'elsewhere'; text: string }

export interface Tour {
  load(): Promise<Landing>
  openSettings(owners: string[]): Promise<boolean>
  openSession(id: string, owners: string[]): Promise<boolean>
  sights(): Promise<Sights>
}

const watch = watchPage()
const shown = new Set<string>()
const all = (selector: string, root: ParentNode = document): HTMLElement[] => [
  ...root.querySelectorAll<HTMLElement>(selector),
]
const isApp = (): boolean => all('[data-slot]').length > 0
const tick = (): Promise<unknown> => new Promise((resolve) => setTimeout(resolve, 10))

async function until<Value>(probe: () => Value, limitMs: number): Promise<Value> {
  const end = performance.now() + limitMs
  while (!probe() && performance.now() < end) await tick()
  return probe()
}

/** Waits until the page has stopped changing and asking, and notes the slots that it shows. */
async function calm(): Promise<void> {
  let isChanged = true
  const observer = new MutationObserver(() => {
    isChanged = true
  })
  observer.observe(document, { childList: true, subtree: true })
  for (const end = performance.now() + CALM_LIMIT_MS; (isChanged || watch.requests > 0) && performance.now() < end; ) {
    isChanged = false
    await tick()
    await tick()
  }
  observer.disconnect()
  for (const outlet of all('[data-slot]')) shown.add(outlet.dataset.slot ?? '')
}

async function clickEach(buttons: HTMLElement[], then?: () => Promise<void>): Promise<void> {
  for (const button of buttons) {
    button.click()
    await calm()
    await then?.()
  }
}

const uses = (owners: string[], slots: RegExp): boolean =>
  watch.slots.some(({ owner = '', slot }) => owners.includes(owner) && slots.test(slot))

const tour: Tour = {
  async load() {
    const failure = (): string | undefined => {
      const text = (all('[data-dsh-boot]')[0] ?? document.body)?.textContent
      return text?.includes('Failed to load plugins') ? text : undefined
    }
    const isElsewhere = (): boolean =>
      document.readyState === 'complete' && !('__DSH_BOOT__' in globalThis) && all('[data-dsh-boot]').length === 0
    await until(() => isApp() || failure() || isElsewhere(), Number.POSITIVE_INFINITY)
    await calm()
    if (isApp()) return { on: 'app' }
    if (!isElsewhere()) return { on: 'failure', text: failure() ?? 'The page went blank.' }
    const status = (performance.getEntriesByType('navigation')[0] as PerformanceNavigationTiming).responseStatus
    const text = `${location.pathname} answered ${status} without the app: ${document.body?.textContent.trim().slice(0, 200)}`
    return { on: [200, 401, 403].includes(status) ? 'elsewhere' : 'failure', text }
  },

  async openSettings(owners) {
    const trigger = all('[data-slot="settings.trigger"]')[0]?.closest('button')
    const findPanel = (): Element | null | undefined =>
      all('[data-slot="settings.header"]')[0]?.closest('[role="dialog"]')
    trigger?.click()
    const panel = trigger && (await until(findPanel, STEP_LIMIT_MS))
    if (!panel) return false
    await calm()
    const tabs = (): Promise<void> => clickEach(all('[role="tab"][aria-selected="false"]', panel))
    if (uses(owners, /^settings\./)) await clickEach(all('nav button', panel), tabs)
    document.dispatchEvent(new KeyboardEvent('keydown', { key: 'Escape' }))
    return true
  },

  async openSession(id, owners) {
    const [workspace, sessions]: Foreign[] = ['uiWorkspace', 'sessions'].map((service) => watch.root?.get(service))
    const tryOpening = (): boolean => {
      try {
        // Later hosts moved this from the sessions service to the workspace view.
        if (workspace?.openSession) workspace.openSession(id)
        else sessions.open(id)
        return true
      } catch {
        return false
      }
    }
    if (!sessions || !(await until(tryOpening, STEP_LIMIT_MS))) return false
    const isOpen = await until(() => all('[data-slot^="conversation.chat."]').length > 0, STEP_LIMIT_MS)
    await calm()
    if (uses(owners, /^conversation\.view/)) await clickEach(all('header [role="tab"][aria-selected="false"]'))
    return isOpen
  },

  sights: async () => ({
    tree: await watch.tree?.().catch(() => undefined),
    slots: watch.slots,
    shown: [...shown],
    isBlank: !isApp(),
  }),
}

Object.assign(globalThis, { dshLockstepTour: tour })
