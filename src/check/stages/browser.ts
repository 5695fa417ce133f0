// `browser`: the page loads, the plugin's half activates, and no slot of its crashes.
import { cachePath } from '../../system/cache.ts'
import { within } from '../../system/deadline.ts'
import type { Sights } from '../browser/page-tour.ts'
import { prepareVisit, type Visit } from '../browser/visit.ts'
import { diagnose, unwrap } from '../diagnose.ts'
import type { Notes } from '../notes.ts'
import type { Booted } from './boot.ts'
import { type Run, STEP_LIMIT_MS, stage } from './stage.ts'

const NAVIGATED = /target navigated|context was destroyed/

export interface BrowserStage extends Disposable {
  /** `sessionId` resolves when the turn is over. */
  browse(booted: Booted, sessionId: Promise<string | undefined>): Promise<void>
}

/** Readies a page. Undefined when the stage is turned off, or there is no page. */
export function prepareBrowserStage(run: Run): BrowserStage | undefined {
  const { trial, installed, session, notes } = run
  if (trial.isCodeMode) return undefined
  if (!trial.browser || !session.url) {
    const reason = trial.browser ? `the profile "${trial.profile}" serves no page` : 'of `browser: false`'
    return void notes.gap(`The browser half, because ${reason}.`)
  }
  const visit = trial.browser().then(prepareVisit)
  const opened = visit.catch(() => undefined)
  return {
    async browse({ url, ownRows }, sessionId) {
      if (!url) return notes.add('browser', 'stage-unsupported', 'The host did not print the address of its page.')
      // After a crash, the turn goes first, so that the page is not blamed for it.
      if (trial.isPatient) await sessionId
      const isDisabled = (owner: string): boolean => ownRows.find(({ name }) => name === owner)?.state === 'disabled'
      const owners = installed.browserHalves.filter((owner) => !isDisabled(owner))
      await stage(run, 'browser', async () => {
        await (await visit).open(url)
        const takeTour = async (): Promise<void> => tour(await visit, owners, sessionId, run)
        // Some plugins reload the page once, after they have stored a setting.
        await takeTour().catch((error) => (NAVIGATED.test(String(error)) ? takeTour() : Promise.reject(error)))
      })
      const failure = notes.observations.find((seen) => seen.stage === 'browser' && seen.severity === 'error')
      const label = `${trial.plugin?.name ?? 'bare'}-${trial.runtime.host.version}`.replace(/[^\w.-]/g, '_')
      if (failure) failure.screenshot = await (await opened)?.screenshot(cachePath('screenshots', `${label}.png`))
    },
    [Symbol.dispose]: () => void opened.then((page) => page?.[Symbol.dispose]()),
  }
}

/** `owners` are the packages whose browser halves are under test. */
async function tour(
  visit: Visit,
  owners: string[],
  turn: Promise<string | undefined>,
  { session, notes }: Run,
): Promise<void> {
  const landing = await visit.tour('load')
  if (landing.on === 'failure') return judgeFailurePage(landing.text, visit, notes)
  if (landing.on === 'elsewhere') return notes.add('browser', 'page-not-reached', landing.text)
  if (!(await visit.tour('openSettings', owners))) notes.gap('The Settings dialog, which did not open.')
  const sessionId = await turn
  if (sessionId) await within(STEP_LIMIT_MS, session.ask('listSession'))
  if (!sessionId || !(await visit.tour('openSession', sessionId, owners)))
    notes.gap('The page of a session, which did not open.')
  const sights = await visit.tour('sights')
  if (sights.isBlank) judgeFailurePage('The page went blank.', visit, notes)
  judgeSights(sights, visit, owners, notes)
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
  for (const { name, error } of tree.children) {
    notes.add('browser', diagnose(error, 'child-failed'), `${name}: ${error}`, { isForeign: !owners.includes(name) })
  }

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
    own
      .filter(({ slot, isDeclared, key, wasRendered }) => isDeclared && (key ? !wasRendered : !shown.includes(slot)))
      .map(({ slot, key }) => (key && shown.includes(slot) ? `${slot} (${key})` : slot)),
  )
  if (unseen.size > 0) notes.gap(`Components in slots that never came on screen: ${[...unseen].join(', ')}.`)
}
