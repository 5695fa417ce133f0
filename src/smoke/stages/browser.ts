// `browser`: the page loads, the plugin's half activates, and no slot of its crashes.
import type { Sights } from '../browser/page-tour.ts'
import type { Visit } from '../browser/visit.ts'
import { diagnose, unwrap } from '../diagnose.ts'
import type { Notes } from '../notes.ts'
import { judgeChildren } from './boot.ts'

export interface Itinerary {
  url: string
  /** The packages whose browser halves are under test. */
  owners: string[]
  /** Resolves when the turn is over, with its session if there is one. */
  sessionId: Promise<string | undefined>
  screenshotFile: string
}

export async function browse(visit: Visit, itinerary: Itinerary, notes: Notes): Promise<void> {
  const { url, owners } = itinerary
  await visit.open(url)
  const failure = await visit.tour('load')
  if (failure) judgeFailurePage(failure, visit, notes)
  else {
    const isSettingsOpened = await visit.tour('openSettings', owners)
    const sessionId = await itinerary.sessionId
    const isSessionOpened = sessionId !== undefined && (await visit.tour('openSession', sessionId, owners))
    if (!isSettingsOpened) notes.gap('The Settings dialog, which did not open.')
    if (!isSessionOpened) notes.gap('The page of a session, which did not open.')
    judgeSights(await visit.tour('sights'), visit, owners, notes)
  }
  const first = notes.observations.find(({ stage, severity }) => stage === 'browser' && severity === 'error')
  if (first) first.screenshot = await visit.screenshot(itinerary.screenshotFile)
}

function firstLines(stack: string): string {
  return (stack.split(/\n\s+at /, 1)[0] ?? '')
    .replace(/^Error: /, '')
    .replace(/^Minified (React error #130);.*/, 'it renders a component that is undefined ($1)')
    .replace(/^Minified (React error #\d+); visit (\S+).*/, '$1, see $2')
}

function judgeFailurePage(text: string, { logged, thrown }: Visit, notes: Notes): void {
  const reason = logged.findLast((line) => /loader entry|web boot|client-modules/.test(line)) ?? logged.at(-1) ?? text
  const headline = unwrap(firstLines(reason)).replace(/^web boot: .* did not activate\n/, '')
  // A bundle with a syntax error only shows as one that never registered.
  const message = /without registering/.test(headline) && thrown[0] ? `${headline}: ${firstLines(thrown[0])}` : headline
  notes.add('browser', diagnose(message, 'page-failed'), message, { log: reason })
}

function judgeSights({ tree, slots, shown }: Sights, { logged, thrown }: Visit, owners: string[], notes: Notes): void {
  if (!tree) return notes.add('browser', 'stage-unsupported', 'The page loaded, but its plugins could not be seen.')
  for (const owner of owners) {
    const row = tree.rows.find(({ name }) => name === owner)
    if (!row) notes.add('browser', 'client-not-loaded', `The page does not list ${owner}.`)
    else if (row.state !== 'active') {
      const detail =
        row.detail ?? firstLines(logged.find((line) => line.includes(owner)) ?? `its state is "${row.state}"`)
      notes.add('browser', diagnose(detail, 'page-failed'), `${owner}: ${detail}`)
    }
  }
  judgeChildren(tree, ({ owner = '' }) => owners.includes(owner), 'browser', notes)

  const own = slots.filter(({ owner = '' }) => owners.includes(owner))
  for (const { slot, error, isDeclared } of own) {
    if (error) notes.add('browser', 'slot-refused', `In the slot "${slot}": ${error}`)
    if (!isDeclared) notes.add('browser', 'slot-never-appears', `The slot "${slot}" never appeared.`)
  }
  for (const line of logged) {
    const [, slot, error = ''] = /^slot entry crashed in '(.+?)': (.*)/s.exec(line) ?? []
    const isForeign = !own.some((use) => use.slot === slot)
    if (slot)
      notes.add('browser', 'slot-crashed', `A component in "${slot}" crashed: ${firstLines(error)}`, {
        log: error,
        isForeign,
      })
  }
  for (const stack of thrown) {
    const message = firstLines(stack)
    const isTold = notes.observations.some((seen) => seen.message.includes(message.slice(0, 200)))
    if (isTold || !owners.some((owner) => stack.includes(owner))) continue
    notes.add('browser', diagnose(message, 'page-error') === 'slot-refused' ? 'slot-refused' : 'page-error', message, {
      log: stack,
    })
  }
  const unseen = new Set(
    own.filter(({ slot, isDeclared }) => isDeclared && !shown.includes(slot)).map(({ slot }) => slot),
  )
  if (unseen.size > 0) notes.gap(`Components in slots that never came on screen: ${[...unseen].join(', ')}.`)
}
