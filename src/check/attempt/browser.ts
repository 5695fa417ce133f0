// `browser`: the page loads, the plugin's half activates, and its components are shown and used.

import { readFileSync, statSync } from 'node:fs'
import { join, sep } from 'node:path'
import { browserScriptOf, installedManifest } from '../../registry/manifest.ts'
import { cachePath } from '../../system/cache.ts'
import { within } from '../../system/deadline.ts'
import { messageOf } from '../../system/errors.ts'
import type { PageState } from '../page/tour.ts'
import type { BrowserHalf, SlotUse } from '../page/watch.ts'
import type { Booted } from './boot.ts'
import { noteChildren } from './boot.ts'
import { diagnose, firstLines, unwrap } from './diagnose.ts'
import type { HostProcess } from './host-process.ts'
import type { Recorder } from './record.ts'
import type { Sandbox } from './sandbox.ts'
import { type StageContext, stage } from './stage.ts'
import { prepareVisit, type Visit } from './visit.ts'

const USE_LIMIT_MS = 30_000
const NAVIGATED = /target navigated|context was destroyed/

export interface BrowserStage extends Disposable {
  /** `sessionId` resolves when the turn is over. */
  browse(booted: Booted, sessionId: Promise<string | undefined>): Promise<void>
  /** Clicks the plugin's controls, and shows the components that no view did. */
  use(): Promise<void>
}

/** A part of the page that did not open, and the slots that lie in it. */
interface ClosedView {
  name: string
  slots: RegExp
  why: string | undefined
}

/** Readies a page. Undefined when the stage is turned off, or there is no page. */
export function prepareBrowserStage(context: StageContext, { modules }: Sandbox): BrowserStage | undefined {
  const { setup, installed, host, recorder } = context
  if (setup.isCallsOnly || setup.isCodeMode) return undefined
  if (!setup.browser || !host.url) {
    const reason = setup.browser ? `the profile "${setup.profile}" serves no page` : 'of `browser: false`'
    return void recorder.skip(`The browser half, because ${reason}.`)
  }
  const config = { halves: installed.browserHalves.map((name) => halfOf(modules, name)), describes: setup.describes }
  const visit = setup.browser().then((browser) => prepareVisit(browser, config, host.port))
  const opened = visit.catch(() => undefined)
  let state: PageState | undefined
  return {
    async browse({ url, ownRows }, sessionId) {
      if (!url)
        return recorder.add(
          'browser',
          'stage-unsupported',
          'The host printed no `dsh web:` line with the address of its page.',
        )
      const isOff = (owner: string): boolean => ownRows.some(({ name, state }) => name === owner && state !== 'active')
      const owners = installed.browserHalves.filter((owner) => !isOff(owner))
      state = await stage(context, 'browser', async (ask) => {
        const isCompressed = installed.changedIds.length > 0 || !!(await setup.touchesHttp?.())
        await (await visit).open(url, isCompressed)
        const takeTour = async (): Promise<PageState | undefined> => tour(await visit, owners, sessionId, ask, context)
        // Some plugins reload the page once, after they have stored a setting.
        return takeTour().catch((error) => (NAVIGATED.test(String(error)) ? takeTour() : Promise.reject(error)))
      })
      const failure = recorder.attempt.observations.find(
        (seen) => seen.stage === 'browser' && seen.severity === 'error',
      )
      const hasCrashed = recorder.attempt.notes.some(
        (note) => note.side === 'page' && note.type === 'failure' && note.isFatal,
      )
      const label = `${setup.plugin?.name ?? 'bare'}-${setup.runtime.host.version}`.replace(/[^\w.-]/g, '_')
      if (failure || hasCrashed)
        recorder.attempt.screenshot = await (await opened)?.screenshot(cachePath('screenshots', `${label}.png`))
      if (setup.describes && state)
        recorder.attempt.live.page = await stage(context, 'code', async () => (await visit).tour('describe'))
    },
    async use() {
      if (!state) return
      const page = await visit
      try {
        await recorder.timed('browser', () => within(USE_LIMIT_MS, page.tour('use')))
        state = await page.tour('state')
        for (const note of state.notes) recorder.note('page', note)
      } catch (error) {
        recorder.skip(`Some of the controls, since a click ended our visit: ${messageOf(error)}`)
      }
    },
    [Symbol.dispose]() {
      const unseen = new Set(state?.components.filter(({ wasRendered }) => !wasRendered).map(labelOf))
      if (unseen.size > 0) recorder.skip(`Components that never came on screen: ${[...unseen].join(', ')}.`)
      opened.then((page) => page?.[Symbol.dispose]())
    },
  }
}

function halfOf(modules: string, name: string): BrowserHalf {
  const file = join(name, browserScriptOf(installedManifest(join(modules, name)) ?? {}) ?? '').replaceAll(sep, '/')
  const lines = statSync(join(modules, file), { throwIfNoEntry: false })?.isFile()
    ? readFileSync(join(modules, file), 'utf8').split('\n')
    : []
  const loads = lines.flatMap((line, index) =>
    [...line.matchAll(/(?<=(__ModuleLoader__|[lL]oader)\??\.)load\b/g)].map((load): [number, number] => [
      index + 1,
      load.index + 1,
    ]),
  )
  return { name, file, lines: lines.length, loads }
}

function labelOf({ slot, key }: SlotUse): string {
  return key ? `${slot} (${key})` : slot
}

/** `owners` are the packages whose browser halves are under test. */
async function tour(
  visit: Visit,
  owners: string[],
  turn: Promise<string | undefined>,
  ask: HostProcess['ask'],
  { setup, recorder }: StageContext,
): Promise<PageState | undefined> {
  const landing = await visit.tour('load')
  if (landing.on === 'failure') return void (await noteFailurePage(landing.text, visit, recorder))
  if (landing.on === 'elsewhere') return void recorder.add('browser', 'page-not-reached', landing.text)
  const sessionId = await turn
  if (sessionId) await ask('listSession')
  // A session comes first: until one is open, a welcome dialog covers the page and closes Settings.
  const views: ClosedView[] = [
    {
      name: 'A session',
      slots: /^(conversation|tool)\./,
      why: sessionId && (await visit.tour('openSession', sessionId)),
    },
    { name: 'The "/" menu', slots: /^$/, why: sessionId && (await visit.tour('openMenu')) },
    { name: 'Settings', slots: /^settings\./, why: await visit.tour('openSettings') },
    {
      name: 'The Plugins page',
      slots: /^plugins\./,
      why: await visit.tour('openPluginsPage', setup.plugin?.name ?? ''),
    },
  ]
  const state = await visit.tour('state')
  for (const note of state.notes) recorder.note('page', note)
  if (state.isBlank) await noteFailurePage('The page went blank.', visit, recorder)
  noteState(state, visit, owners, recorder)
  // A step of ours that failed is no pass, when the plugin has something there.
  for (const { name, slots, why } of views.filter((view) => view.why && !recorder.stopsAt('browser'))) {
    const isThere = state.components.some(({ slot, wasRendered }) => !wasRendered && slots.test(slot))
    if (isThere) recorder.add('browser', 'stage-unsupported', `${name} did not open: ${why}.`)
    else recorder.skip(`${name} did not open: ${why}.`)
  }
  return state.tree && !state.isBlank ? state : undefined
}

async function noteFailurePage(text: string, { logged, thrown, tour }: Visit, recorder: Recorder): Promise<void> {
  const { notes, tree } = await tour('state')
  for (const note of notes) recorder.note('page', note)
  const reason = logged.findLast((line) => /loader entry|web boot|client-modules/.test(line)) ?? logged.at(-1) ?? text
  const headline = unwrap(firstLines(reason)).replace(/^web boot: .* did not activate\n/, '')
  // A bundle with a syntax error only shows as one that never registered.
  const message = /without registering/.test(headline) && thrown[0] ? `${headline}: ${firstLines(thrown[0])}` : headline
  // Later hosts say only that a row failed.
  const { name, error } = tree?.rows.find((row) => row.error && message.includes(`${row.name}: failed`)) ?? {}
  const told = error ? `${name}: ${error.message}` : message
  recorder.add('browser', diagnose(told, 'page-failed'), told, { log: error?.stack ?? (await tour('locate', reason)) })
}

function noteState(
  { tree, error, waits, components }: PageState,
  { logged }: Visit,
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
  noteChildren(tree, 'page', ({ name }) => owners.includes(name), recorder)
  for (const { slot, error, wasRendered } of waits) {
    if (error) recorder.add('browser', 'slot-refused', `In the slot "${slot}": ${error.message}`, { log: error.stack })
    recorder.note('page', { type: wasRendered ? 'worked' : 'offered', feature: `slot:${slot}` })
  }
  for (const component of components) {
    recorder.note('page', {
      type: component.wasRendered ? 'worked' : 'offered',
      feature: `component:${labelOf(component)}`,
    })
  }
}
