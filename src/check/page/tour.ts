// Runs in the page. It waits for the app, then opens a session, Settings and the Plugins page, so that components mount.
import type { Untyped } from '../../system/values.ts'
import type { TreeState } from '../probe/protocol.ts'
import { type SlotUse, watchPage } from './watch.ts'

/** Past this, a page that keeps changing or loading is taken as it is. */
const CALM_LIMIT_MS = 1000
const STEP_LIMIT_MS = 10_000

export interface PageState {
  /** Undefined when the page's Cordis tree could not be read, and `error` then says why. */
  tree?: TreeState
  error?: string
  slots: SlotUse[]
  /** An error that no slot contains takes the whole app off the page. */
  isBlank: boolean
}

/** The app, the host's failure page, or a page that a plugin serves in front of the app, such as a login. */
export type Landing = { on: 'app' } | { on: 'failure' | 'elsewhere'; text: string }

/** Each `open` step answers with why it failed, or with nothing. */
export interface Tour {
  load(): Promise<Landing>
  openSession(id: string): Promise<string | undefined>
  openSettings(): Promise<string | undefined>
  openPluginsPage(bundle: string): Promise<string | undefined>
  state(): Promise<PageState>
}

/** The checker defines it before this script. */
declare const dshLockstepOwners: string[]

const watch = watchPage(dshLockstepOwners)
const all = (selector: string, root: ParentNode = document): HTMLElement[] => [
  ...root.querySelectorAll<HTMLElement>(selector),
]
const isApp = (): boolean => all('[data-slot]').length > 0
const tick = (): Promise<unknown> => new Promise((resolve) => setTimeout(resolve, 10))
const service = (name: string): Untyped => watch.root?.get(name)
const hasUnseen = (slots: RegExp): boolean =>
  watch.slots.some(({ slot, wasRendered }) => wasRendered === false && slots.test(slot))

async function until<Value>(look: () => Value, limitMs = STEP_LIMIT_MS): Promise<Value> {
  for (const end = performance.now() + limitMs; ; await tick()) {
    const value = look()
    if (value || performance.now() >= end) return value
  }
}

/** Waits until the page has stopped changing and asking. */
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
}

/** Clicks through the buttons for as long as the plugin has a component in these slots that has not been shown. */
async function search(slots: RegExp, buttons: HTMLElement[], then?: () => Promise<void>): Promise<void> {
  for (const button of buttons) {
    if (!hasUnseen(slots)) return
    button.click()
    await calm()
    await then?.()
  }
}

/** Tries a call of the host's until it no longer throws, and then waits for its effect. */
async function open(api: string, call: () => void, isOpen: () => unknown): Promise<string | undefined> {
  let error: unknown
  function tryCalling(): boolean {
    try {
      call()
      return true
    } catch (thrown) {
      error = thrown
      return false
    }
  }
  if (!(await until(tryCalling))) return `\`${api}\` failed: ${error}`
  if (!(await until(isOpen))) return `\`${api}\` showed nothing`
  await calm()
  return undefined
}

const OTHER_TABS = '[role="tab"][aria-selected="false"]'
const settingsDialog = (): Element | null | undefined =>
  all('[data-slot="settings.header"]')[0]?.closest('[role="dialog"]')

function showSettings(): void {
  // Early hosts have only a button. Later ones put it in a menu, and keep the dialog's state in a store.
  const store = service('slots')
    .entries('sidebar.settings')
    .find(({ store }: Untyped) => store)?.store
  const trigger = all('[data-slot="settings.trigger"]')[0]?.closest('button')
  if (!store && trigger) trigger.click()
  else store.create().actions.open()
}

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

  async openSession(id) {
    // Later hosts moved this from the sessions service to the workspace view.
    const show = (): void =>
      service('sessions')?.open ? service('sessions').open(id) : service('uiWorkspace').openSession(id)
    const failure = await open('uiWorkspace.openSession', show, () => all('[data-slot^="conversation.chat."]')[0])
    await search(/^conversation\.view/, all(`header ${OTHER_TABS}`))
    return failure
  },

  async openSettings() {
    const failure = await open('the store of sidebar.settings', showSettings, settingsDialog)
    const dialog = settingsDialog()
    if (!dialog) return failure
    await search(/^settings\./, all('nav button', dialog), () => search(/^settings\./, all(OTHER_TABS, dialog)))
    document.dispatchEvent(new KeyboardEvent('keydown', { key: 'Escape' }))
    return undefined
  },

  async openPluginsPage(bundle) {
    if (!hasUnseen(/^plugins\./)) return undefined
    const show = (): void => service('pluginNavigation').openBundle(bundle)
    return open('pluginNavigation.openBundle', show, () => all('[data-slot^="plugins.detail."]')[0])
  },

  state: async () => ({
    ...(await watch.tree?.().then(
      (tree) => ({ tree }),
      (error) => ({ error: error.message }),
    )),
    ...(!watch.tree && { error: watch.error ?? 'No module of the page was started through `__ModuleLoader__.load`.' }),
    slots: watch.slots,
    isBlank: !isApp(),
  }),
}

Object.assign(globalThis, { dshLockstepTour: tour })
