import { mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { scene } from '../bot/scene.ts'
import { MANIFEST_CODE } from '../stand-ins/github/rest/apps.ts'
import { spawnBot } from '../support/bot.ts'
import { useBrowser } from '../support/browser.ts'

const ADDRESS = 'https://lockstep.example.com'
const open = useBrowser()

/** A bot with no App. `start` starts it again in the same folder. */
async function unregistered(env = {}) {
  const { github, options, home } = await scene()
  async function start() {
    const bot = spawnBot(options({ env: { APP_ID: '', PRIVATE_KEY: '', WEBHOOK_SECRET: '', ...env } }))
    onTestFinished(async () => void (await bot.kill()))
    const link = new URL((await bot.logged('No App is configured')).url)
    /** Where GitHub sends the browser back to. */
    const done = (code = MANIFEST_CODE, search = link.search) => `${link.origin}/setup/done${search}&code=${code}`
    return { bot, link, done }
  }
  return { github, home, start, ...(await start()) }
}

test('the link is logged at any level, and the form says what is wrong with what was typed', async () => {
  const { link } = await unregistered({ LOG_LEVEL: 'error' })
  const page = await open(link.href, { viewport: { width: 320, height: 700 } })
  async function submit(address: string, organization = '') {
    await page.getByLabel('The address').fill(address)
    await page.getByLabel('The organization').fill(organization)
    await Promise.all([page.waitForEvent('load'), page.getByRole('button').click()])
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(320)
    return page.locator('main').innerText()
  }
  expect(await submit('localhost:3000')).toContain('must start with https://')
  expect(await submit('http://localhost:3000')).toContain('GitHub cannot reach localhost')
  expect(await submit(`${ADDRESS}/setup${link.search}`)).toContain(`Give only the server's, such as ${ADDRESS}.`)
  expect(await submit(ADDRESS, 'Acme Inc.')).toContain("organization's name")
  expect(await page.getByLabel('The address').inputValue()).toBe(ADDRESS)
  expect(await submit(`${ADDRESS}/lockstep/`, ' @acme ')).toContain(`${ADDRESS}/lockstep/api/github/webhooks`)
  expect(await page.locator('form').getAttribute('action')).toContain('/organizations/acme/settings/apps/new?')
})

test('each failure on the way back from GitHub says what to do, and a reload finishes', async () => {
  const { github, bot, link, done, home } = await unregistered({ GITHUB_TIMEOUT_SECONDS: '1' })
  const page = await open(done('expired'))
  const text = () => page.locator('main').innerText()
  expect(await text()).toMatch(/expired.*delete it/s)
  await page.getByRole('link', { name: 'start again' }).click()
  await page.waitForURL(link.href)

  for (const fault of [{ status: 502 }, { loseAnswer: 'hang' } as const]) {
    github.intercept(() => fault)
    expect((await page.goto(done()))!.status()).toBe(502)
    expect(await text()).toContain('Reload this page')
  }
  github.intercept()
  rmSync(join(home, '.env'))
  mkdirSync(join(home, '.env'))
  await page.reload()
  expect(await text()).toMatch(/cannot be saved.*Do not restart/s)

  rmSync(join(home, '.env'), { recursive: true })
  github.intercept(({ route }) => (route.includes('conversions') ? { status: 404 } : undefined))
  await page.reload()
  await bot.logged('Listening')
  expect((await page.reload())!.status()).toBe(200)
  expect(await page.getByRole('link', { name: 'Install it' }).getAttribute('href')).toContain('/installations/new')
  expect(JSON.stringify(bot.logs)).not.toContain(MANIFEST_CODE)
})

test('a restart midway loses nothing', async () => {
  const { bot, link, start, home } = await unregistered()
  await fetch(`${link}&url=${ADDRESS}`)
  await bot.kill()
  const next = await start()
  const page = await open(next.done(MANIFEST_CODE, '?state=another'))
  expect(await page.locator('main').innerText()).toMatch(/did not start this registration.*open the link/s)
  await page.goto(next.done(MANIFEST_CODE, link.search))
  await next.bot.logged('Listening')
  expect(readFileSync(join(home, '.env'), 'utf8')).toContain(`PUBLIC_URL="${ADDRESS}"`)
  expect(readdirSync(home).filter((name) => name.startsWith('.env'))).toEqual(['.env'])
})
