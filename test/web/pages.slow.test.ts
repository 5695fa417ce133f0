import type { BrowserContextOptions } from 'playwright-core'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { useBrowser } from '../support/browser.ts'
import { COMMIT, EXAMPLES, GUIDE, SEARCH, TOOLBOX } from '../support/example-statuses.ts'
import { type Site, startSite } from '../support/site.ts'
import {
  brokenBy,
  DISABLED,
  evidence,
  HOSTILE,
  host,
  missingExport,
  NEW,
  OLD,
  PASSING,
  plugin,
  status,
  statusWithSymbols,
} from '../support/statuses.ts'
import { openStore, type TestStore } from '../support/stores.ts'

const PAGES = [
  '/?q=search',
  `/releases/${NEW}`,
  `/releases/${NEW}?standing=other-version&q=example`,
  ...['acme/toolbox', 'acme/odd', 'no/such', ...EXAMPLES.map(({ repository }) => repository)].map(
    (name) => `/status/${name}`,
  ),
]
let store: TestStore
let site: Site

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
    ...Object.fromEntries(['symbol', 'file', 'successor', 'oldSignature', 'guide'].map((field) => [field, HOSTILE])),
  })
  const statuses = [
    status('acme/toolbox', [
      plugin('dsh-greeter', { [OLD]: PASSING, [NEW]: DISABLED }),
      plugin('@acme/search', {
        [OLD]: PASSING,
        [NEW]: brokenBy({ ...missingExport('legacySearch'), file: 'lib/index.js', line: 3 }),
      }),
    ]),
    status('acme/odd', [plugin(HOSTILE, { [NEW]: odd }, { published: HOSTILE })], { url: 'javascript:alert(3)' }),
    ...EXAMPLES,
    ...Array.from({ length: 120 }, (_, index) => statusWithSymbols(index)),
  ]
  await site.statuses.setChannels({ latest: OLD, alpha: NEW })
  for (const [id, each] of statuses.entries()) await site.statuses.save(id, each, new Date())
})
afterAll(async () => {
  site.close()
  await store.close()
})

const openUrl = useBrowser()
const open = (path: string, options?: BrowserContextOptions) => openUrl(site.url + path, options)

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

test("a finding's line is linked to the tested commit, beside its successor and what the check used", async () => {
  const page = await open(`/status/example/dsh-search#dsh-search-on-${NEW}`)
  const card = page.locator('article:target')
  const href = (name: string) => card.getByRole('link', { name }).getAttribute('href')
  expect(await href('src/index.ts:42')).toBe(`${SEARCH.url}/blob/${COMMIT}/src/index.ts#L42`)
  expect(await href('Upgrade guide')).toContain(`/deepseek-harness/blob/dsh-v${NEW}/${GUIDE}`)
  expect(await card.innerText()).toMatch(/used 3 tools, 2 routes, 4 components.*Successor\s+agent\/created/s)

  await page.goto('/status/example/toolbox')
  expect(await page.getByRole('link', { name: 'export.ts:88' }).getAttribute('href')).toContain(
    '/packages/history/src/export.ts#L88',
  )
  // Nothing says which commit this copy on npm was made from.
  await page.goto('/status/acme/toolbox')
  expect(await page.locator('dd').first().innerHTML()).toMatch(/^<span[^>]*><code>lib\/index.js:3/)
})

test('a plugin says which version to install on which host, and each result names its version', async () => {
  const earlier = '0.2.0-rc.2'
  const passed = host({ ...evidence('compatible'), version: '0.3.0' })
  const before = status(TOOLBOX.repository, [plugin('@example/sidebar', { [earlier]: passed }, { published: '0.3.0' })])
  for (const each of [before, TOOLBOX]) await site.statuses.save(3, each, new Date())
  const page = await open('/status/example/toolbox')
  const rows = await page.getByRole('region', { name: '@example/sidebar' }).locator('tbody tr').allInnerTexts()
  expect(rows.map((row) => row.replace(/\s+/g, ' '))).toEqual([
    `dsh ${NEW} alpha 0.4.0 works in 0.5.0-beta.1 Run 0.5.0-beta.1 next`,
    `dsh ${OLD} latest 0.4.0 compatible Run 0.4.0`,
    `dsh ${earlier} 0.3.0 compatible Run 0.3.0`,
  ])
  const text = await page.locator('main').innerText()
  expect(text).toContain('dsh plugin --profile web add @example/sidebar@0.5.0-beta.1')
  expect(text).toContain('works, 1 to review')
})

test('a repository where no check can run says why', async () => {
  const page = await open('/status/example/dsh-notes')
  expect(await page.locator('main').innerText()).toContain('No check can run. The repository has no workflow')
  await page.goto(`/releases/${NEW}?q=dsh-notes`)
  expect(await page.locator('tbody').innerText()).toMatch(/not tested yet.*no workflow/s)
})

test.each([
  ['dsh-search', 2],
  ['dsh-search@2.3.1', 2],
  ['https://www.npmjs.com/package/dsh-search?activeTab=readme', 2],
  ['https://github.com/Example/dsh-search/tree/main/src', 1],
  ['https://github.com/example/dsh-search?tab=readme-ov-file', 1],
  ['git@github.com:example/dsh-search.git', 1],
  ['github:example/dsh-search#main', 1],
])("a search for %s gives npm's copy first, and marks the other", async (q, count) => {
  const page = await open(`/?q=${encodeURIComponent(q)}`)
  const expected = [/example\/dsh-search/, /another\/dsh-search.*not the package on npm/s]
    .slice(0, count)
    .map((pattern) => expect.stringMatching(pattern))
  expect(await page.getByRole('list', { name: 'Repositories' }).getByRole('listitem').allInnerTexts()).toEqual(expected)
  await page.goto(`/releases/${OLD}?q=${encodeURIComponent(q)}`)
  expect(await page.locator('tbody tr').allInnerTexts()).toEqual(expected)
})

test('without scripts, a release is paged, and its filters are shown and combine', async () => {
  const page = await open('/', { javaScriptEnabled: false })
  const rowsAfter = async (action: Promise<unknown>, address: RegExp) => {
    await action
    await page.waitForURL(address)
    return page.locator('tbody tr').count()
  }
  const follow = (name: string) => page.getByRole('link', { name }).first().press('Enter')
  const search = (words: string) =>
    page
      .getByRole('searchbox')
      .fill(words)
      .then(() => page.keyboard.press('Enter'))
  const filters = async () => (await page.getByRole('group', { name: 'Filters' }).innerText()).replace(/\s+/g, ' ')
  expect(await rowsAfter(follow(`dsh ${NEW}`), /releases/)).toBe(100)
  expect(await rowsAfter(follow('Next'), /page=2/)).toBe(28)
  expect(await rowsAfter(follow('32 plugins'), /cause=/)).toBe(32)
  expect(await rowsAfter(follow('25 disabled'), /standing=disabled&cause=/)).toBe(25)
  expect(await rowsAfter(search('LEGACY acme'), /q=LEGACY\+acme&standing=disabled&cause=/)).toBe(0)
  expect(await filters()).toBe(
    '0 found Cause: The declarations do not cover this release. × Standing: disabled by the gate × Search: LEGACY acme × Show all',
  )
  await rowsAfter(follow('Cause:'), /standing=disabled#/)
  expect(await rowsAfter(follow('Standing:'), /acme#/)).toBe(1)
  await rowsAfter(page.locator('tbody').getByRole('link', { name: '@acme/search' }).press('Enter'), /status/)
  expect(await page.locator('article:target').innerText()).toContain('legacySearch')

  await page.goto(`/releases/${NEW}?page=99`)
  expect(await page.getByRole('navigation', { name: 'Pages' }).innerText()).toContain('Page 2 of 2')
})

test('a release lists every symbol, most plugins first, with its successor and guide', async () => {
  const page = await open(`/releases/${NEW}`)
  const list = page.getByRole('list', { name: 'Host symbols' })
  await list.locator('summary').click()
  const { causes } = await site.json(`/releases/${NEW}.json`)
  const symbols = causes.flatMap(({ symbol }: any) => symbol ?? [])
  expect(symbols.length).toBe(17)
  expect(await list.locator('code b:visible').count()).toBe(symbols.length)
  const counts = (await list.getByRole('link', { name: /^\d+ plugin/ }).allInnerTexts()).map(Number.parseFloat)
  expect(counts).toEqual(counts.toSorted((a, b) => b - a))

  const renamed = list.locator('.cause', { hasText: 'agent/session-start' })
  expect(await renamed.innerText()).toMatch(/is now agent\/created\s+Upgrade guide.*dsh-search.*3 broken, 2 to review/s)
  await renamed.getByRole('link', { name: '5 plugins' }).click()
  await page.waitForURL(/cause=/)
  expect(await page.locator('tbody tr').allInnerTexts()).toEqual(
    Array(5).fill(expect.stringContaining('agent/session-start')),
  )
})

test.each(['light', 'dark'] as const)(
  'in %s, every page fits a phone, and its text has enough contrast',
  async (colorScheme) => {
    const page = await open('/', { colorScheme, viewport: { width: 320, height: 700 } })
    for (const path of PAGES) {
      await page.goto(path)
      const { cutOff, background, contrast } = await page.evaluate(() => {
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
        const cutOff = [...document.querySelectorAll('body *:not(.skip, .unseen)')].filter((element) => {
          const box = element.parentElement!.closest('.card, body')!.getBoundingClientRect()
          return element.checkVisibility() && element.getBoundingClientRect().right > box.right + 1
        })
        return {
          cutOff: cutOff.map((element) => element.outerHTML.slice(0, 100)),
          background: luminance(),
          contrast: Math.min(...ratios),
        }
      })
      expect({ path, cutOff, isDark: background < 0.5 }).toEqual({ path, cutOff: [], isDark: colorScheme === 'dark' })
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
    titles: ['dsh releases', `dsh ${NEW} is on alpha`, `dsh ${OLD} is on latest`],
  })
  const badge = await parse(`/badge/acme/odd.svg?channel=alpha`)
  expect(badge).toMatchObject({ strays: [], titles: [`dsh ${NEW}: broken`] })
})
