// Runs in the page, only when it is confined: clicks the plugin's controls, and shows the components that no view did.
import type { Untyped } from '../../system/values.ts'
import type { Feature } from '../probe/protocol.ts'
import { all, calm } from './dom.ts'
import type { Component, PageWatch } from './watch.ts'

const MAX_CLICKS = 60
/** A list repeats its controls, and two rows show as much as a hundred. */
const MAX_CLICKS_ALIKE = 2
const AFTER_CLICK_MS = 300

const clicks = new Map<string, number>()
const clicked = new WeakSet<HTMLElement>()

/** React keeps its records on each element, under a key with a random ending. */
function reactField(element: HTMLElement, prefix: string): Untyped {
  return Reflect.get(element, Object.keys(element).find((key) => key.startsWith(prefix)) ?? '')
}

/** The plugin's component that drew an element, through portals too. Inside it, a slot of the host's is not its own. */
function componentOf(watch: PageWatch, element: HTMLElement): Component | undefined {
  for (let fiber = reactField(element, '__reactFiber$'); fiber; fiber = fiber.return) {
    const own = watch.components.find(({ registration }) => registration.Noted === fiber.type)
    if (own || fiber.stateNode?.dataset?.slot) return own
  }
  return undefined
}

/** The plugin's controls that are on the page and still to be clicked. */
export function controlsOf(watch: PageWatch): { element: HTMLElement; feature: Feature }[] {
  const inReact = all('body *').filter((element) => {
    const props = reactField(element, '__reactProps$')
    return props?.onClick || (props?.onChange && element.matches('[type="checkbox"], [type="radio"]'))
  })
  return [...new Set([...inReact, ...watch.clickable])].flatMap((element) => {
    if (clicked.has(element) || !element.isConnected || element.matches(':disabled')) return []
    const slot = watch.clickable.has(element) ? 'the page' : componentOf(watch, element)?.slot
    const label = (element.ariaLabel || element.textContent || element.title || element.localName).trim().slice(0, 40)
    const feature: Feature = `control:"${label.replace(/\d+/g, '0')}" in ${slot}`
    return slot && (clicks.get(feature) ?? 0) < MAX_CLICKS_ALIKE ? [{ element, feature }] : []
  })
}

async function during(watch: PageWatch, feature: Feature, work: () => void): Promise<void> {
  watch.activity = { feature, isInvented: true, absences: [] }
  watch.observer.note({ type: 'started', feature })
  work()
  await calm(watch, AFTER_CLICK_MS)
  if (!watch.activity.hasFailed) watch.observer.note({ type: 'worked', feature })
  watch.activity = undefined
}

/** What a click opens is clicked before the rest, while it is still open. */
export async function clickControls(watch: PageWatch): Promise<void> {
  const seenAt = new Map<HTMLElement, number>()
  for (let round = 0; clicks.values().reduce((sum, count) => sum + count, 0) < MAX_CLICKS; round++) {
    const controls = controlsOf(watch)
    for (const { element } of controls) if (!seenAt.has(element)) seenAt.set(element, round)
    const isWrapper = (element: HTMLElement): boolean =>
      controls.some((other) => other.element !== element && element.contains(other.element))
    const rank = ({ element }: { element: HTMLElement }): number =>
      (seenAt.get(element) ?? 0) - (isWrapper(element) ? 0.5 : 0)
    const [next] = controls.toSorted((a, b) => rank(b) - rank(a))
    if (!next) return
    clicked.add(next.element)
    clicks.set(next.feature, (clicks.get(next.feature) ?? 0) + 1)
    await during(watch, next.feature, () =>
      next.element.dispatchEvent(new MouseEvent('click', { bubbles: true, cancelable: true })),
    )
  }
}

/** A click must not take the page away from us. */
export function holdPage(): void {
  Reflect.get(globalThis, 'navigation')?.addEventListener(
    'navigate',
    (event: Untyped) => event.destination.sameDocument || event.preventDefault(),
  )
  Object.assign(globalThis, { open: () => null, confirm: () => true, prompt: () => 'sample', alert() {}, print() {} })
}

/** Stands for any prop that only the component's own slot could give. */
const ANYTHING: Untyped = new Proxy(() => undefined, {
  get: (_, key) =>
    key === Symbol.toPrimitive
      ? () => ''
      : key === Symbol.iterator
        ? [][Symbol.iterator].bind([])
        : key === 'then' || typeof key === 'symbol'
          ? undefined
          : ANYTHING,
})

/** A list slot that is on screen, and gives its components the same scope as this one. */
export function slotLike(slots: Untyped, scope: string): string | undefined {
  const shown = all('[data-slot]').map(({ dataset }) => dataset.slot ?? '')
  return shown.findLast((name) => slots.spec(name)?.kind === 'list' && slots.spec(name).scope === scope)
}

/** Registers each component that is still unseen once more, in a slot that is on screen. */
export async function showTheRest(watch: PageWatch): Promise<void> {
  const { createElement } = watch.require('react')
  for (const [index, { slot, wasRendered, registration }] of watch.components.entries()) {
    const { service, options, Noted } = registration
    const name =
      !wasRendered && slotLike(service, (service.spec(slot)?.scope ?? options.scope) === 'root' ? 'root' : 'session')
    if (!name) continue
    const given = Object.fromEntries(
      ['node', 'block', 'message', 'subject', 'tab', 'form', 'item'].map((prop) => [prop, ANYTHING]),
    )
    const Copy = Object.assign(
      (props: object) => createElement(Noted, { ...given, renderSlot: () => null, ...props }),
      { copyOf: Noted },
    )
    const { inject, locale, store } = options
    let dispose: (() => void) | undefined
    await during(watch, `component:${slot}`, () => {
      try {
        dispose = service.register({ name, id: `sample-${index}`, inject, locale, store }, Copy)
      } catch {
        // Its options suit only its own slot, so it stays unseen.
      }
    })
    await clickControls(watch)
    dispose?.()
  }
}
