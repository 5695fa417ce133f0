// Runs in the page. It waits for the app, then opens a session, Settings and the Plugins page, so that components mount.
import type { LiveApi, LiveShape } from '../../changes/snapshot.ts'
import type { Untyped } from '../../system/values.ts'
import { shapeOf } from '../probe/describe.ts'
import type { Note, Thrown, TreeState } from '../probe/protocol.ts'
import { all, calm, pressEscape, until } from './dom.ts'
import { clickControls, controlsOf, holdPage, showTheRest, slotLike } from './use.ts'
import { type PageConfig, PageWatch, type SlotUse } from './watch.ts'

const OTHER_TABS = '[role="tab"][aria-selected="false"]'
const MENU_LIMIT_MS = 1000

export interface PageState {
  /** Undefined when the page's Cordis tree could not be read, and `error` then says why. */
  tree?: TreeState
  error: string
  waits: SlotUse[]
  components: SlotUse[]
  notes: Note[]
  /** An error that no slot contains takes the whole app off the page. */
  isBlank: boolean
}

/** The app, the host's failure page, or a page that a plugin serves in front of the app, such as a login. */
export type Landing = { on: 'app' } | { on: 'failure' | 'elsewhere'; text: string }

/** Each `open` step answers with why it failed, or with nothing. */
export interface Tour {
  load(): Promise<Landing>
  openSession(id: string): Promise<string | undefined>
  openMenu(): Promise<string | undefined>
  openSettings(): Promise<string | undefined>
  openPluginsPage(bundle: string): Promise<string | undefined>
  /** Goes back to each view that had controls, clicks them, and shows the components that no view did. */
  use(): Promise<void>
  state(): Promise<PageState>
  /** Puts the plugin's own files and lines in a stack. */
  locate(stack: string): Promise<string>
  describe(): Promise<LiveApi>
}

/** The checker defines it before this script. */
declare const dshLockstepConfig: PageConfig

const watch = new PageWatch(dshLockstepConfig)
/** The ways back to the views that showed a control of the plugin's. */
const viewsWithControls: (() => Promise<unknown>)[] = []
const controlsSeen = new Set<string>()
let backToSession = async (): Promise<unknown> => undefined

const isApp = (): boolean => all('[data-slot]').length > 0
const service = (name: string): Untyped => watch.root?.get(name)
const hasUnseen = (slots: RegExp): boolean =>
  watch.components.some(({ slot, wasRendered }) => !wasRendered && slots.test(slot))
const settingsDialog = (): Element | null | undefined =>
  all('[data-slot="settings.header"]')[0]?.closest('[role="dialog"]')

function rememberView(reach: () => Promise<unknown>): void {
  const before = controlsSeen.size
  for (const { feature } of controlsOf(watch)) controlsSeen.add(feature)
  if (controlsSeen.size > before) viewsWithControls.push(reach)
}

/** Clicks through each level of buttons for as long as the plugin has a component in these slots that has not been shown. */
async function search(
  slots: RegExp,
  reach: () => Promise<unknown>,
  [buttons, ...deeper]: (() => HTMLElement[])[],
): Promise<void> {
  rememberView(reach)
  for (const label of buttons?.().map(({ textContent }) => textContent) ?? []) {
    if (!hasUnseen(slots)) return
    async function click(): Promise<void> {
      buttons?.()
        .find(({ textContent }) => textContent === label)
        ?.click()
      await calm(watch)
    }
    // On later hosts, one section closes the dialog.
    if (!buttons?.().length) await reach()
    await click()
    await search(slots, () => reach().then(click), deeper)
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
  // A click of ours may have removed what we go back to.
  const limitMs = watch.observer.isInventing ? MENU_LIMIT_MS : undefined
  if (!(await until(tryCalling, limitMs))) return `\`${api}\` failed: ${error}`
  if (!(await until(isOpen, limitMs))) return `\`${api}\` showed nothing`
  await calm(watch)
  return undefined
}

function showSettings(): void {
  if (settingsDialog()) return
  // Early hosts have only a button. Later ones put it in a menu, and keep the dialog's state in a store.
  const store = service('slots')
    .entries('sidebar.settings')
    .find(({ store }: Untyped) => store)?.store
  const trigger = all('[data-slot="settings.trigger"]')[0]?.closest('button')
  if (!store && trigger) trigger.click()
  else store.create().actions.open()
}

/** A component that is given every slot's standard props, and notes their shapes. */
function describeProps(props: Untyped, into: Record<string, LiveShape>): null {
  for (const [name, value] of Object.entries<Untyped>(props)) {
    into[name] = shapeOf(value)
    try {
      if (/^use[A-Z]/.test(name))
        value((state: unknown) => void Object.assign(into, { [name]: { params: [{ params: [shapeOf(state)] }] } }))
    } catch {
      // This hook takes no selector.
    }
  }
  return null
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
    await calm(watch)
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
    const reach = (): Promise<string | undefined> => {
      if (settingsDialog()) pressEscape()
      return open(
        'uiWorkspace.openSession',
        show,
        () => all('[data-slot="conversation.session.header.actions"], [data-slot^="conversation.chat."]')[0],
      )
    }
    const failure = await reach()
    if (failure) return failure
    await until(() => all('[data-slot^="conversation.chat."]')[0], MENU_LIMIT_MS)
    backToSession = reach
    await search(/^conversation\.view/, reach, [() => all(`header ${OTHER_TABS}`)])
    return undefined
  },

  async openMenu() {
    const [input] = all('[data-composer-input], [data-slot^="conversation.composer"] textarea')
    if (!input) return 'the page has no `[data-composer-input]`'
    input.focus()
    document.execCommand('insertText', false, '/')
    const hasFailed = (): boolean => watch.notes.some((note) => note.type === 'failure' && note.feature === 'menu:/')
    const isOpen = await until(
      () => all('[role="listbox"] [role="option"], [data-trigger-menu] [role="option"]')[0] || hasFailed(),
      MENU_LIMIT_MS,
    )
    await calm(watch)
    document.execCommand('delete')
    return isOpen ? undefined : '`[data-trigger-menu]` showed nothing'
  },

  async openSettings() {
    const reach = (): Promise<string | undefined> => open('the store of sidebar.settings', showSettings, settingsDialog)
    const failure = await reach()
    if (failure) return failure
    const inDialog = (selector: string) => (): HTMLElement[] => all(selector, settingsDialog() ?? document.head)
    await search(/^settings\./, reach, [inDialog('nav button'), inDialog(OTHER_TABS)])
    pressEscape()
    return undefined
  },

  async openPluginsPage(bundle) {
    if (!hasUnseen(/^plugins\./)) return undefined
    const show = (): void => service('pluginNavigation').openBundle(bundle)
    const reach = (): Promise<string | undefined> =>
      open('pluginNavigation.openBundle', show, () => all('[data-slot^="plugins.detail."]')[0])
    const failure = await reach()
    if (!failure) rememberView(reach)
    return failure
  },

  async use() {
    watch.observer.isInventing = true
    holdPage()
    // The session's view goes last, since a click elsewhere is less likely to remove it than the other way round.
    for (const reach of viewsWithControls.toReversed()) {
      await reach()
      await clickControls(watch)
    }
    if (!hasUnseen(/^/)) return
    await backToSession()
    await showTheRest(watch)
  },

  async state() {
    const located = (error?: Thrown): Thrown | undefined => error && { ...error, stack: locate(error.stack ?? '') }
    const tree = await watch.tree?.().catch((error) => void Object.assign(watch, { error: error.message }))
    for (const row of [...(tree?.rows ?? []), ...(tree?.children ?? [])]) row.error = located(row.error)
    return {
      tree,
      error: watch.error,
      waits: watch.waits.map((wait) => ({ ...wait, error: located(wait.error) })),
      components: watch.components.map(({ registration: _, ...rest }) => rest),
      notes: watch.notes.splice(0),
      isBlank: !isApp(),
    }
  },

  locate: async (stack) => locate(stack),

  async describe() {
    const props: Record<string, LiveShape> = {}
    await backToSession()
    for (const scope of ['root', 'session']) {
      const name = slotLike(service('slots'), scope)
      if (name) service('slots').register({ name, id: 'sample' }, (given: unknown) => describeProps(given, props))
    }
    await calm(watch)
    const entries: Untyped[] = Reflect.get(globalThis, '__DSH_BOOT__')?.entries ?? []
    const modules = [...watch.required, ...entries.map(({ id }) => id)].flatMap((name): [string, LiveShape][] => {
      try {
        return name.startsWith('@deepseek-ai/') ? [[name, shapeOf({ ...watch.require(name) }, 3, [], Infinity)]] : []
      } catch {
        return []
      }
    })
    return {
      ...((await watch.describe?.({})) as LiveApi),
      modules: Object.fromEntries(modules),
      slotProps: { members: props },
    }
  },
}

function locate(stack: string): string {
  return stack.replace(/^.*$/gm, (frame) => watch.ownFrame(frame) ?? frame)
}

Object.assign(globalThis, { dshLockstepTour: tour })
