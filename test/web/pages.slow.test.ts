import { type Browser, type BrowserContextOptions, chromium } from 'playwright-core'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { findBrowser } from '../../src/system/chrome.ts'
import { type Site, startSite } from '../support/site.ts'
import {
  brokenBy,
  DISABLED,
  HOSTILE,
  missingExport,
  NEW,
  OLD,
  PASSING,
  plugin,
  status,
  typicalStatus,
} from '../support/statuses.ts'
import { openStore, type TestStore } from '../support/stores.ts'

const PAGES = ['/', `/releases/${NEW}`, '/status/acme/toolbox', '/status/acme/odd', '/status/no/such']
let store: TestStore
let site: Site
let browser: Browser

beforeAll(async () => {
  store = await openStore('postgres')
  site = await startSite(store.database)
  const odd = brokenBy({
    ...missingExport(),
    code: HOSTILE,
    message: HOSTILE,
    cause: HOSTILE,
    fix: HOSTILE,
    log: HOSTILE,
  })
  const statuses = [
    status('acme/toolbox', [
      plugin('dsh-greeter', { [OLD]: PASSING, [NEW]: DISABLED }),
      plugin('@acme/search', { [OLD]: PASSING, [NEW]: brokenBy(missingExport('legacySearch')) }),
    ]),
    status('acme/odd', [plugin(HOSTILE, { [NEW]: odd }, { published: HOSTILE })], { url: 'javascript:alert(3)' }),
    ...Array.from({ length: 120 }, (_, index) => typicalStatus(index)),
  ]
  await site.statuses.setChannels({ latest: OLD, alpha: NEW })
  for (const [id, each] of statuses.entries()) await site.statuses.save(id, each, new Date())
  browser = await chromium.launch({ executablePath: findBrowser() })
})
afterAll(async () => {
  await browser.close()
  site.close()
  await store.close()
})

async function open(path: string, options: BrowserContextOptions = {}) {
  const page = await browser.newPage({ baseURL: site.url, ...options })
  const complaints: string[] = []
  page.on('console', (message) => message.text().includes('404') || complaints.push(message.text()))
  page.on('pageerror', (error) => complaints.push(error.message))
  onTestFinished(async () => {
    await page.close()
    expect(complaints).toEqual([])
  })
  await page.goto(path)
  return page
}

test("by keyboard, a repository's cell leads to its findings, and the badge line is copied", async () => {
  const page = await open('/status/acme/toolbox', { permissions: ['clipboard-read', 'clipboard-write'] })
  await page.keyboard.press('Tab')
  await page.keyboard.press('Enter')
  const focused = () => page.evaluate(() => document.activeElement?.textContent)
  for (let presses = 0; presses < 20 && (await focused()) !== 'broken'; presses++) await page.keyboard.press('Tab')
  await page.keyboard.press('Enter')
  expect(await page.locator('article:target').innerText()).toContain("export named 'legacySearch'")

  const links = await page
    .getByRole('cell', { name: 'disabled' })
    .getByRole('link')
    .evaluateAll((all) => all.map((link) => link.getAttribute('href')))
  expect(links).toEqual([
    `#dsh-greeter-on-${NEW}`,
    expect.stringContaining('/runs/7'),
    expect.stringContaining('/pull/12'),
  ])
  expect(await page.getByRole('img').evaluate((image: HTMLImageElement) => image.naturalWidth)).toBeGreaterThan(100)
  await page.getByTitle('Copy the badge line').press('Enter')
  await page.getByText('Copied').waitFor()
  expect(await page.evaluate(() => navigator.clipboard.readText())).toBe(
    `[![dsh compatibility](${site.url}/badge/acme/toolbox.svg)](${site.url}/status/acme/toolbox)`,
  )
})

test('without scripts, a release is paged, filtered and searched down to one finding', async () => {
  const page = await open('/', { javaScriptEnabled: false })
  const rowsAfter = async (action: Promise<unknown>, address: RegExp) => {
    await action
    await page.waitForURL(address)
    return page.locator('tbody tr').count()
  }
  const follow = (name: string) => page.getByRole('link', { name }).first().press('Enter')
  expect(await rowsAfter(follow(`dsh ${NEW}`), /releases/)).toBe(100)
  expect(await rowsAfter(follow('Next'), /page=2/)).toBe(23)
  expect(await rowsAfter(follow('31 plugins'), /cause=/)).toBe(31)
  expect(await rowsAfter(follow('8 broken'), /standing=broken/)).toBe(8)
  await page.getByRole('searchbox').fill('LEGACY acme')
  expect(await rowsAfter(page.keyboard.press('Enter'), /q=LEGACY\+acme&standing=broken/)).toBe(1)
  await rowsAfter(follow('@acme/search'), /status/)
  expect(await page.locator('article:target').innerText()).toContain('legacySearch')
})

test.each(['light', 'dark'] as const)(
  'in %s, every page fits a phone, and its text has enough contrast',
  async (colorScheme) => {
    const page = await open('/', { colorScheme, viewport: { width: 340, height: 700 } })
    for (const path of PAGES) {
      await page.goto(path)
      const { width, background, contrast } = await page.evaluate(() => {
        const canvas = new OffscreenCanvas(1, 1).getContext('2d', { willReadFrequently: true })!
        const paint = (color: string) => Object.assign(canvas, { fillStyle: color }).fillRect(0, 0, 1, 1)
        const luminance = () => {
          const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map(
            (value) => ((value / 255 + 0.055) / 1.055) ** 2.4,
          )
          return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05
        }
        const behind = (element: Element | null): void => {
          if (!element) return
          behind(element.parentElement)
          paint(getComputedStyle(element).backgroundColor)
        }
        const ratios = [...document.querySelectorAll('h1, a, b, pre, .soft, .pill, .tag, .stages li')].map(
          (element) => {
            behind(element)
            const back = luminance()
            paint(getComputedStyle(element).color)
            return Math.max(back / luminance(), luminance() / back)
          },
        )
        behind(document.body)
        return { width: document.documentElement.scrollWidth, background: luminance(), contrast: Math.min(...ratios) }
      })
      expect({ path, width, isDark: background < 0.5 }).toEqual({ path, width: 340, isDark: colorScheme === 'dark' })
      expect(contrast, path).toBeGreaterThanOrEqual(4.5)
    }
  },
)

test("a stranger's markup stays text on the pages", async () => {
  // The policy is the second defence, so the first is tested without it.
  const page = await open('/', { bypassCSP: true })
  const query = `?q=${encodeURIComponent('"><img src=x')}&cause=`
  for (const path of ['/status/acme/odd', `/releases/${NEW}${query}`, `/${query}`]) {
    await page.goto(path)
    expect(await page.locator('main').innerText()).toContain(
      '<script>alert(1)</script>"><img src=x onerror=alert(2)> ]]>',
    )
    expect(await page.locator('main script, [onerror], [src=x], at, a[href^=javascript]').count()).toBe(0)
  }
})

test('feeds and badges are well-formed XML, with that markup as text', async () => {
  const page = await open('/')
  const parse = async (path: string) =>
    page.evaluate(
      (source) => {
        const xml = new DOMParser().parseFromString(source, 'application/xml')
        const texts = (selector: string) => [...xml.querySelectorAll(selector)].map((element) => element.textContent)
        return { strays: texts('parsererror, script, img'), titles: texts('title'), contents: texts('content') }
      },
      (await site.get(path)).body,
    )
  const quoted = expect.stringContaining('<img src=x onerror=alert(2)> ]]> ]]> @everyone')
  expect(await parse('/status/acme/odd.atom')).toEqual({
    strays: [],
    titles: ['acme/odd on dsh', quoted],
    contents: [quoted],
  })
  expect(await parse('/releases.atom')).toMatchObject({
    strays: [],
    titles: ['dsh releases', `dsh ${NEW}`, `dsh ${OLD}`],
  })
  const badge = await parse(`/badge/acme/odd.svg?channel=alpha`)
  expect(badge).toMatchObject({ strays: [], titles: [`dsh ${NEW}: broken`] })
})
