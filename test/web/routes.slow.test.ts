import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { openDatabase } from '../../bot/store/database.ts'
import { Statuses } from '../../bot/store/statuses.ts'
import { EXAMPLES, GUIDE } from '../support/example-statuses.ts'
import { type Site, startSite } from '../support/site.ts'
import {
  AWAITED,
  brokenBy,
  DISABLED,
  HOSTILE,
  missingExport,
  NEW,
  OLD,
  onNew,
  PASSING,
  plugin,
  status,
  toReview,
  typicalStatus,
} from '../support/statuses.ts'
import { openStore, STORES, type TestStore } from '../support/stores.ts'

const PUBLIC_URL = 'https://bot.test/lockstep/'
const later = () => new Date(Date.now() + 1)
const routesOf = (name: string) => [
  ...['.svg', '.json', '.json?plugin=dsh-secret', '.json?plugin=no', '.svg?channel=no'].map(
    (end) => `/badge/${name}${end}`,
  ),
  ...['', '.json', '.atom', '.svg'].map((end) => `/status/${name}${end}`),
]
const SHARED_ROUTES = [
  '/',
  '/?q=secret',
  '/releases.json',
  '/releases.atom',
  '/releases/9.9.9',
  `/releases/${NEW}`,
  `/releases/${NEW}.json?q=secret`,
]

describe.each(STORES)('on %s', (kind) => {
  let store: TestStore
  /** On PostgreSQL, `site` stands for another process than the one that writes. */
  let site: Site
  let statuses: Site['statuses']
  let closeWriter = async () => {}
  const message = async (path: string) => (await site.json(`/badge/${path}`)).message

  beforeAll(async () => {
    store = await openStore(kind)
    site = await startSite(store.database, PUBLIC_URL)
    statuses = site.statuses
    if (kind === 'postgres') {
      const database = await openDatabase(store.location)
      statuses = new Statuses(database)
      closeWriter = () => database.close()
    }
    await statuses.setChannels({ latest: OLD, alpha: NEW })
    for (let index = 0; index < 520; index++) await statuses.save(1000 + index, typicalStatus(index), later())
  })
  afterAll(async () => {
    site.close()
    await closeWriter()
    await store.close()
    expect(site.errors).toEqual([])
  })

  test('a badge is an image that no proxy keeps, or a shields.io endpoint', async () => {
    const svg = await site.get('/badge/Owner-0/Plugin-4.svg?channel=alpha')
    expect(svg.headers).toMatchObject({ 'content-type': 'image/svg+xml; charset=utf-8', 'cache-control': 'no-cache' })
    expect(svg.body).toContain(`dsh ${NEW}: disabled by the gate`)
    expect(await site.json('/badge/owner-0/plugin-4.json?plugin=dsh-plugin-4')).toEqual({
      schemaVersion: 1,
      label: `dsh ${OLD}`,
      message: 'compatible',
      color: 'brightgreen',
    })
  })

  test('a release is counted, grouped by cause, searched and paged', async () => {
    const release = await site.json('/releases/alpha.json')
    expect(release).toMatchObject({ dsh: NEW, total: 520, counts: { broken: 26, disabled: 104, compatible: 338 } })
    expect(release.causes.map(({ code, count }: any) => [code, count])).toEqual([
      ['not-covered', 130],
      ['missing-export', 9],
      ['missing-export', 9],
      ['missing-export', 8],
    ])
    expect(release.next).toBe(`${PUBLIC_URL}releases/${NEW}.json?page=2`)
    const total = async (query: string) => (await site.json(`/releases/${NEW}.json?${query}`)).total
    expect(await total(`cause=${release.causes[3].id}`)).toBe(8)
    expect(await total('q=TOOLERROR+owner-&standing=broken')).toBe(8)
    expect(await total('q=%25')).toBe(0)
    expect(await site.json(`/releases/${NEW}.json?page=6`)).toMatchObject({ entries: { length: 20 } })
  })

  test.each([
    ['is saved as private', (saved: any) => statuses.save(1, { ...saved, private: true }, later())],
    ['is hidden', () => statuses.hide(1)],
    ['is forgotten', () => statuses.forget(1)],
  ])('a repository that %s cannot be told from an unknown one', async (_, remove) => {
    const look = () => Promise.all([...routesOf('acme/secret'), ...SHARED_ROUTES].map(site.get))
    const before = await look()
    const hosts = { [NEW]: brokenBy(missingExport()), '9.9.9': PASSING }
    const saved = status('acme/secret', [plugin('dsh-secret', hosts)])
    await statuses.save(1, saved, later())
    expect((await site.get('/status/acme/secret')).status).toBe(200)
    expect((await site.get('/releases/9.9.9')).body).toContain('acme/secret')
    await remove(saved)
    expect(await look()).toEqual(before)
    expect(await Promise.all(routesOf('acme/unknown').map(site.get))).toEqual(before.slice(0, routesOf('').length))
  })

  test('work that began before a repository was hidden does not bring it back', async () => {
    const startedAt = new Date()
    await statuses.hide(2)
    await statuses.save(2, onNew('acme/racing', PASSING), startedAt)
    expect(await message('acme/racing.json?channel=alpha')).toBe('unknown repository')
    await statuses.save(2, onNew('acme/racing', PASSING), later())
    expect(await message('acme/racing.json?channel=alpha')).toBe('compatible')
  })

  test('a renamed repository answers to its old names too, until a public one takes them', async () => {
    await statuses.save(3, onNew('acme/first', PASSING), later())
    await statuses.save(3, onNew('acme/middle', PASSING), later())
    await statuses.rename(3, 'acme/second.json')
    for (const name of ['acme/First', 'acme/middle']) {
      expect(await message(`${name}.json?channel=alpha`)).toBe('compatible')
      expect((await site.get(`/status/${name}.atom`)).body).toContain('acme/second.json on dsh')
      expect((await site.get(`/?q=${name}`)).body).toContain('/status/acme/second.json')
    }
    expect((await site.get('/status/acme/second.json')).body).toContain('/lockstep/badge/acme/second.json.svg')

    await statuses.save(4, onNew('acme/first', DISABLED, { private: true }), later())
    expect(await message('acme/first.json?channel=alpha')).toBe('compatible')
    await statuses.save(4, onNew('acme/first', DISABLED), later())
    expect(await message('acme/first.json?channel=alpha')).toBe('disabled by the gate')
    await statuses.hide(4)
    expect(await message('acme/first.json?channel=alpha')).toBe('unknown repository')
    await statuses.hide(3)
    expect(await Promise.all(routesOf('acme/middle').map(site.get))).toEqual(
      await Promise.all(routesOf('no/such').map(site.get)),
    )
  })

  test('a release that has left every channel does not wait for a plugin that came later', async () => {
    const [gone, older] = ['0.1.9-rc.1', plugin('dsh-older', { '0.1.9-rc.1': AWAITED })]
    await statuses.save(7, status('acme/growing', [older]), later())
    expect(await site.json(`/releases/${gone}.json`)).toMatchObject({ complete: false })
    const plugins = ['dsh-older', 'dsh-newer'].map((name) => plugin(name, { [NEW]: PASSING }))
    await statuses.save(7, status('acme/growing', plugins), later())
    expect(await site.json(`/releases/${gone}.json`)).toMatchObject({
      complete: true,
      entries: [{ plugin: 'dsh-older' }],
    })
  })

  test("a release's JSON groups plugins by symbol, and a repository's names no file of the runner's", async () => {
    for (const [index, example] of EXAMPLES.entries()) await statuses.save(10 + index, example, later())
    await statuses.save(8, onNew('acme/listener', toReview('agent/session-start')), later())
    const [first, second, third] = (await site.json('/releases/alpha.json')).causes
    expect(first).toMatchObject({
      symbol: 'agent/session-start',
      successor: 'agent/created',
      guide: `https://github.com/deepseek-ai/deepseek-harness/blob/dsh-v${NEW}/${GUIDE}`,
      count: 2,
      broken: 1,
      plugins: [
        { repository: 'example/dsh-search', plugin: 'dsh-search', version: '2.3.1' },
        { plugin: 'dsh-listener' },
      ],
    })
    expect([second.symbol, third.code]).toEqual(['Session.events', 'not-covered'])
    expect((await site.json(first.url.replace(PUBLIC_URL, '/'))).entries).toMatchObject([
      { standing: 'broken' },
      { standing: 'review', toReview: 1 },
    ])
    const { body } = await site.get('/status/example/toolbox.json')
    expect(body).toContain('src/history.ts')
    expect(body).not.toContain('/home/runner')
  })

  test('a host that is no longer followed stays on the pages, but never turns the badge green', async () => {
    await statuses.save(5, status('acme/moving', [plugin('dsh-moving', { [OLD]: PASSING })]), later())
    const [{ since }] = (await site.json('/status/acme/moving.json')).outcomes
    await statuses.save(5, onNew('acme/moving', PASSING), later())
    expect((await site.json('/status/acme/moving.json')).past).toMatchObject([
      { dsh: OLD, standing: 'compatible', since },
    ])
    expect((await site.json(`/releases/${OLD}.json?q=moving`)).entries).toMatchObject([{ standing: 'compatible' }])
    expect(await message('acme/moving.json')).toBe('not tested yet')
  })

  test('any text can be stored', async () => {
    const saved = onNew('acme/odd', brokenBy({ ...missingExport(), message: HOSTILE }))
    await statuses.save(6, saved, later())
    expect((await site.json('/status/acme/odd.json')).plugins).toEqual(saved.plugins)
  })

  test('odd requests are answered, or left to the next handler', async () => {
    const odd = ['/badge/', '/status/%E0%A4%A', '/status/a/b/c', '/releases/constructor', '/releases/__proto__.json']
    for (const path of odd) expect((await site.get(path)).status, path).toBe(404)
    expect(await message('owner-0/plugin-4.json?channel=constructor')).toBe('unknown channel')
    expect((await site.get(`/releases/${NEW}?page=1e99&standing=x&cause=y&q=${'a+'.repeat(3000)}`)).status).toBe(200)
    expect((await site.get('/healthz')).status).toBe(418)
    expect((await fetch(site.url, { method: 'POST' })).status).toBe(418)
  })

  if (kind === 'pglite') return
  test('without its database, a process serves no old answer', async () => {
    const database = await openDatabase(store.location)
    const cutOff = await startSite(database)
    expect((await cutOff.get('/badge/owner-0/plugin-3.svg')).status).toBe(200)
    await database.close()
    const replies = await Promise.all(['/badge/a/b.svg', '/status/a/b', '/status/a/b.json'].map(cutOff.get))
    expect(replies).toMatchObject([
      { status: 503, body: expect.stringMatching(/^<svg.*dsh: unavailable/) },
      { status: 503, body: expect.stringContaining('<h1>Temporarily unavailable') },
      { status: 503, body: '{"error":"temporarily unavailable"}' },
    ])
    expect(cutOff.errors).toHaveLength(3)
    cutOff.close()
  })
})
