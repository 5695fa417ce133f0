import { type Browser, type BrowserContextOptions, chromium } from 'playwright-core'
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest'
import { findBrowser } from '../../src/system/chrome.ts'

/** One Chromium for a test file. A test fails if a page that it opens throws, or breaks its own policy. */
export function useBrowser() {
  let browser: Browser
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath: findBrowser() })
  })
  afterAll(() => browser.close())

  return async (url: string, options: BrowserContextOptions = {}) => {
    const page = await browser.newPage({ baseURL: new URL(url).origin, ...options })
    const complaints: string[] = []
    page.on('console', (message) => message.text().includes('with a status of') || complaints.push(message.text()))
    page.on('pageerror', (error) => complaints.push(error.message))
    onTestFinished(async () => {
      await page.close()
      expect(complaints).toEqual([])
    })
    await page.goto(url)
    return page
  }
}
