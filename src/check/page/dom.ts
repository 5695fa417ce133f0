// Runs in the page: finding things, and waiting for them.
const CALM_LIMIT_MS = 1000
const STEP_LIMIT_MS = 10_000

export function all(selector: string, root: ParentNode = document): HTMLElement[] {
  return [...root.querySelectorAll<HTMLElement>(selector)]
}

function tick(): Promise<unknown> {
  return new Promise((resolve) => setTimeout(resolve, 8))
}

export async function until<Value>(look: () => Value, limitMs = STEP_LIMIT_MS): Promise<Value> {
  for (const end = performance.now() + limitMs; ; await tick()) {
    const value = look()
    if (value || performance.now() >= end) return value
  }
}

/** Waits until the page has stopped changing and asking. Past the limit, it is taken as it is. */
export async function calm(page: { requests: number }, limitMs = CALM_LIMIT_MS): Promise<void> {
  let isChanged = true
  const observer = new MutationObserver(() => {
    isChanged = true
  })
  observer.observe(document, { childList: true, subtree: true })
  for (const end = performance.now() + limitMs; (isChanged || page.requests > 0) && performance.now() < end; ) {
    isChanged = false
    await tick()
    await tick()
  }
  observer.disconnect()
}

export function pressEscape(): void {
  ;(document.activeElement ?? document).dispatchEvent(new KeyboardEvent('keydown', { key: 'Escape', bubbles: true }))
}
