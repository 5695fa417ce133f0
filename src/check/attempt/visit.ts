// The checker's side of one visit to the host's page.

import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname } from 'node:path'
import type { Browser } from '../../system/chrome.ts'
import { within } from '../../system/deadline.ts'
import type { Untyped } from '../../system/values.ts'
import type { Tour } from '../page/tour.ts'
import type { PageConfig } from '../page/watch.ts'
import { step } from './stage.ts'

const MAX_MESSAGES = 100

export interface Visit extends Disposable {
  /** The host compresses 13 MB of scripts anew for each visit, which slows the load by a fifth. */
  open(url: string, isCompressed: boolean): Promise<void>
  tour<Step extends keyof Tour>(step: Step, ...args: Parameters<Tour[Step]>): ReturnType<Tour[Step]>
  /** What the page wrote with `console.error`. */
  logged: string[]
  /** Its uncaught errors and rejections, with their stacks. */
  thrown: string[]
  /** Answers with the file, or with nothing when the page is past drawing. */
  screenshot(file: string): Promise<string | undefined>
}

/** With `onlyPort`, the page can reach nothing else. */
export async function prepareVisit(browser: Browser, config: PageConfig, onlyPort?: number): Promise<Visit> {
  const page = await browser.newPage(onlyPort)
  const [logged, thrown] = [[] as string[], [] as string[]]
  const textOf = (remote: Untyped): string => String(remote?.description ?? remote?.value ?? '').slice(0, 4000)
  page.on('Runtime.consoleAPICalled', ({ type, args }) => {
    const text = type === 'error' ? args.map(textOf).join(' ') : ''
    if (text && logged.length < MAX_MESSAGES) logged.push(text)
  })
  page.on('Runtime.exceptionThrown', ({ exceptionDetails: { exception, text } }) => {
    if (thrown.length < MAX_MESSAGES) thrown.push(textOf(exception) || text)
  })
  page.on('Page.javascriptDialogOpening', () =>
    page.send('Page.handleJavaScriptDialog', { accept: false }).catch(() => {}),
  )
  page.on('Fetch.requestPaused', ({ requestId, request }) => {
    const headers = Object.entries({ ...request.headers, 'Accept-Encoding': 'identity' })
    page
      .send('Fetch.continueRequest', { requestId, headers: headers.map(([name, value]) => ({ name, value })) })
      .catch(() => {})
  })
  const script = readFileSync(new URL('page.js', import.meta.url), 'utf8')
  const source = `const dshLockstepConfig = ${JSON.stringify(config)};${script}`
  await Promise.all([
    page.send('Runtime.enable'),
    page.send('Page.enable'),
    page.send('Page.addScriptToEvaluateOnNewDocument', { source }),
  ])

  async function tour(name: string, ...args: unknown[]): Promise<unknown> {
    const expression = `dshLockstepTour.${name}(...${JSON.stringify(args)})`
    const evaluated = page.send('Runtime.evaluate', { expression, awaitPromise: true, returnByValue: true })
    const { result, exceptionDetails } = await step(evaluated)
    if (exceptionDetails) throw new Error(textOf(exceptionDetails.exception))
    return result.value
  }

  return {
    logged,
    thrown,
    tour: tour as Visit['tour'],
    async open(url, isCompressed) {
      if (!isCompressed) await page.send('Fetch.enable', { patterns: [{ resourceType: 'Script' }] })
      const { errorText } = await step(page.send('Page.navigate', { url }))
      if (errorText) throw new Error(`The page did not load: ${errorText}`)
    },
    async screenshot(file) {
      const shot = await within(5000, page.send('Page.captureScreenshot', { optimizeForSpeed: true })).catch(
        () => undefined,
      )
      if (!shot) return undefined
      mkdirSync(dirname(file), { recursive: true })
      writeFileSync(file, shot.data, 'base64')
      return file
    },
    [Symbol.dispose]: page[Symbol.dispose],
  }
}
