// `browser`: the page loads, the plugin's half activates, and no component of its crashes.
import { cachePath } from '../../system/cache.ts'
import type { PageState } from '../page/tour.ts'
import type { Booted } from './boot.ts'
import { diagnose, unwrap } from './diagnose.ts'
import type { HostProcess } from './host-process.ts'
import type { Recorder } from './record.ts'
import { type StageContext, stage } from './stage.ts'
import { CRASH, prepareVisit, type Visit } from './visit.ts'

const NAVIGATED = /target navigated|context was destroyed/

export interface BrowserStage extends Disposable {
  /** `sessionId` resolves when the turn is over. */
  browse(booted: Booted, sessionId: Promise<string | undefined>): Promise<void>
}

/** A part of the page that did not open, and the slots that lie in it. */
interface ClosedView {
  name: string
  slots: RegExp
  why: string | undefined
}

/** Readies a page. Undefined when the stage is turned off, or there is no page. */
export function prepareBrowserStage(context: StageContext): BrowserStage | undefined {
  const { setup, installed, host, recorder } = context
  if (setup.isCodeMode) return undefined
  if (!setup.browser || !host.url) {
    const reason = setup.browser ? `the profile "${setup.profile}" serves no page` : 'of `browser: false`'
    return void recorder.skip(`The browser half, because ${reason}.`)
  }
  const visit = setup.browser().then((browser) => prepareVisit(browser, installed.browserHalves))
  const opened = visit.catch(() => undefined)
  return {
    async browse({ url, ownRows }, sessionId) {
      if (!url)
        return recorder.add(
          'browser',
          'stage-unsupported',
          'The host printed no `dsh web:` line with the address of its page.',
        )
      // After a crash, the turn goes first, so that the page is not blamed for it.
      if (setup.isPatient) await sessionId
      const isDisabled = (owner: string): boolean => ownRows.find(({ name }) => name === owner)?.state === 'disabled'
      const owners = installed.browserHalves.filter((owner) => !isDisabled(owner))
      await stage(context, 'browser', async (ask) => {
        await (await visit).open(url)
        const takeTour = async (): Promise<void> => tour(await visit, owners, sessionId, ask, context)
        // Some plugins reload the page once, after they have stored a setting.
        await takeTour().catch((error) => (NAVIGATED.test(String(error)) ? takeTour() : Promise.reject(error)))
      })
      const failure = recorder.attempt.observations.find(
        (seen) => seen.stage === 'browser' && seen.severity === 'error',
      )
      const label = `${setup.plugin?.name ?? 'bare'}-${setup.runtime.host.version}`.replace(/[^\w.-]/g, '_')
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
  ask: HostProcess['ask'],
  { setup, recorder }: StageContext,
): Promise<void> {
  const landing = await visit.tour('load')
  if (landing.on === 'failure') return noteFailurePage(landing.text, visit, recorder)
  if (landing.on === 'elsewhere') return recorder.add('browser', 'page-not-reached', landing.text)
  const sessionId = await turn
  if (sessionId) await ask('listSession')
  // A session comes first: until one is open, a welcome dialog covers the page and closes Settings.
  const views: ClosedView[] = [
    {
      name: 'A session',
      slots: /^(conversation|tool)\./,
      why: sessionId && (await visit.tour('openSession', sessionId)),
    },
    { name: 'Settings', slots: /^settings\./, why: await visit.tour('openSettings') },
    {
      name: 'The Plugins page',
      slots: /^plugins\./,
      why: await visit.tour('openPluginsPage', setup.plugin?.name ?? ''),
    },
  ]
  const state = await visit.tour('state')
  if (state.isBlank) noteFailurePage('The page went blank.', visit, recorder)
  noteState(state, visit, owners, recorder)
  if (!recorder.stopsAt('browser'))
    noteUnseen(
      state,
      views.filter(({ why }) => why),
      recorder,
    )
}

function firstLines(stack: string): string {
  return (stack.split(/\n\s+at /, 1)[0] ?? '')
    .replace(/^Error: /, '')
    .replace(/^Minified (React error #130);.*/, 'it renders a component that is undefined ($1)')
    .replace(/^Minified (React error #\d+); visit (\S+).*/, '$1, see $2')
}

function noteFailurePage(text: string, { logged, thrown }: Visit, recorder: Recorder): void {
  const reason = logged.findLast((line) => /loader entry|web boot|client-modules/.test(line)) ?? logged.at(-1) ?? text
  const headline = unwrap(firstLines(reason)).replace(/^web boot: .* did not activate\n/, '')
  // A bundle with a syntax error only shows as one that never registered.
  const message = /without registering/.test(headline) && thrown[0] ? `${headline}: ${firstLines(thrown[0])}` : headline
  recorder.add('browser', diagnose(message, 'page-failed'), message, { log: reason })
}

function noteState(
  { tree, error, slots }: PageState,
  { logged, thrown }: Visit,
  owners: string[],
  recorder: Recorder,
): void {
  if (!tree) return recorder.add('browser', 'stage-unsupported', String(error))
  for (const owner of owners) {
    const row = tree.rows.find(({ name }) => name === owner)
    if (!row) recorder.add('browser', 'client-not-loaded', `The page does not list ${owner}.`)
    else if (row.state !== 'active') {
      const {
        message = firstLines(logged.find((line) => line.includes(owner)) ?? `its state is "${row.state}"`),
        stack,
      } = row.error ?? {}
      recorder.add('browser', diagnose(message, 'page-failed'), `${owner}: ${message}`, { log: stack })
    }
  }
  for (const {
    name,
    error: { message, stack },
  } of tree.children) {
    recorder.add('browser', diagnose(message, 'child-failed'), `${name}: ${message}`, {
      log: stack,
      isInHost: !owners.includes(name),
    })
  }
  for (const { slot, error, isDeclared } of slots) {
    if (error) recorder.add('browser', 'slot-refused', `In the slot "${slot}": ${error.message}`, { log: error.stack })
    if (!isDeclared) recorder.add('browser', 'slot-never-appears', `The slot "${slot}" never appeared.`)
  }
  for (const line of logged) {
    const [, slot, log = ''] = CRASH.exec(line) ?? []
    const isInHost = !slots.some((use) => use.slot === slot)
    if (slot)
      recorder.add('browser', 'slot-crashed', `A component in "${slot}" crashed: ${firstLines(log)}`, { log, isInHost })
  }
  for (const log of thrown) {
    const message = firstLines(log)
    const isTold = recorder.attempt.observations.some((seen) => seen.message.includes(message.slice(0, 200)))
    if (isTold || !owners.some((owner) => log.includes(owner))) continue
    recorder.add(
      'browser',
      diagnose(message, 'page-error') === 'slot-refused' ? 'slot-refused' : 'page-error',
      message,
      { log },
    )
  }
}

/** A step of ours that failed is no pass, when the plugin has something there. */
function noteUnseen({ slots }: PageState, closed: ClosedView[], recorder: Recorder): void {
  const unseen = slots.filter(({ wasRendered }) => wasRendered === false)
  for (const view of closed) {
    const message = `${view.name} did not open: ${view.why}.`
    if (unseen.some(({ slot }) => view.slots.test(slot))) recorder.add('browser', 'stage-unsupported', message)
    else recorder.skip(message)
  }
  const names = new Set(unseen.map(({ slot, key }) => (key ? `${slot} (${key})` : slot)))
  if (names.size > 0) recorder.skip(`Components that never came on screen: ${[...names].join(', ')}.`)
}
