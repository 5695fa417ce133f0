import fc from 'fast-check'
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest'
import { standingLabel } from '../../src/report/outcome.ts'
import type { HostStatus } from '../../src/report/status.ts'
import { type Site, startSite } from '../support/site.ts'
import {
  AWAITED,
  brokenBy,
  DISABLED,
  evidence,
  host,
  missingExport,
  NEW,
  OLD,
  onNew,
  PASSING,
  plugin,
  status,
  toReview,
} from '../support/statuses.ts'
import { openStore, STORES, type TestStore } from '../support/stores.ts'

const BROKEN = brokenBy(missingExport())
const ENTRY = /<entry>\s*<id>(.*?)<.*?<title>(.*?)<.*?<updated>(.*?)<.*?<content.*?>(.*?)</gs

describe.each(STORES)('on %s', (kind) => {
  let store: TestStore
  let site: Site
  let count = 0
  beforeAll(async () => {
    store = await openStore(kind)
    site = await startSite(store.database)
  })
  afterAll(async () => {
    site.close()
    await store.close()
    expect(site.errors).toEqual([])
  })

  /** Like a real one, it shows each id once, in the order of the dates. */
  function reader(path: string) {
    const seen = new Map<string, { title: string; updated: string; text: string }>()
    return {
      async poll() {
        const { status, body } = await site.get(path)
        expect(status).toBe(200)
        for (const [, id, title, updated, text] of body.matchAll(ENTRY)) {
          expect(seen.get(id) ?? { title, updated, text }).toEqual({ title, updated, text })
          seen.set(id, { title, updated, text })
        }
        return [...seen.values()].sort((a, b) => a.updated.localeCompare(b.updated))
      },
    }
  }

  /** Sets this process's clock, which then stands still. */
  function setClock(time: number) {
    vi.setSystemTime(time)
    onTestFinished(() => void vi.useRealTimers())
  }

  test('each change is an entry that is kept, and a push is none', async () => {
    const id = ++count
    for (const onHost of [PASSING, BROKEN, PASSING, AWAITED, PASSING, BROKEN, toReview('a.b', 'c.d'), AWAITED])
      await site.statuses.save(id, onNew('acme/flapping', onHost), new Date())
    const titles = (await reader('/status/acme/flapping.atom').poll()).map(({ title }) => title)
    expect(titles).toEqual(
      ['compatible', 'broken', 'compatible', 'broken', 'works, 2 to review'].map(
        (label) => `dsh-flapping 1.0.0 on dsh ${NEW}: ${label}`,
      ),
    )
    await site.statuses.forget(id)
  })

  test("a reader of a repository's feed ends with the true state, whenever it polls", async () => {
    const settled = [
      PASSING,
      BROKEN,
      DISABLED,
      toReview('a.b'),
      toReview('a.b', 'c.d'),
      host({ ...evidence(), silent: true }),
      host(evidence('inconclusive')),
    ]
    const state = (...more: HostStatus[]) =>
      fc.record({
        hosts: fc.array(fc.constantFrom(...settled, ...more), { minLength: 4, maxLength: 4 }),
        version: fc.constantFrom('1.0.0', '1.0.0', '1.1.0'),
        // With this many more plugins, one write has more changes than the feed keeps.
        crowd: fc.constantFrom(0, 0, 0, 110),
        clock: fc.constantFrom(0, 0, 1000, -1000),
        step: fc.constantFrom('poll', 'rename', 'nothing', 'nothing'),
      })
    const property = fc.asyncProperty(
      fc.array(state(AWAITED, AWAITED), { maxLength: 8 }),
      state(),
      async (history, last) => {
        const id = ++count
        let name = `acme/r${id}`
        const feed = reader(`/status/${name}.atom`)
        for (const { hosts, version, crowd, clock, step } of [...history, last]) {
          setClock(Date.now() + clock)
          const plugins = [0, 2].map((at) =>
            plugin(`p${at}`, { [OLD]: hosts[at], [NEW]: hosts[at + 1] }, { published: version }),
          )
          const others = Array.from({ length: crowd }, (_, index) => plugin(`other-${index}`, { [NEW]: hosts[0] }))
          await site.statuses.save(id, status(name, [...plugins, ...others]), new Date())
          if (step === 'poll') await feed.poll()
          if (step === 'rename') name += 'x'
          await site.statuses.rename(id, name)
        }
        const told = new Map((await feed.poll()).map(({ title }) => [title.replace(/ \S+ on (.*?):.*/, ' $1'), title]))
        const { outcomes } = await site.json(`/status/${name}.json`)
        expect(outcomes.map(({ plugin, dsh }: any) => told.get(`${plugin} dsh ${dsh}`))).toEqual(
          outcomes.map((one: any) => `${one.plugin} ${one.version} on dsh ${one.dsh}: ${standingLabel(one)}`),
        )
        await site.statuses.forget(id)
      },
    )
    await fc.assert(property, { seed: 17, numRuns: 30 })
  })

  test('results, and each move of a channel, are entries of their own', async () => {
    const id = ++count
    const feed = reader('/releases.atom')
    const newest = async () => (await feed.poll()).at(-1)
    await site.statuses.setChannels({ latest: OLD })
    await site.statuses.save(id, onNew('acme/a', AWAITED, { channels: ['alpha'] }), new Date())
    await site.statuses.setChannels({ latest: OLD, alpha: NEW })
    expect(await newest()).toMatchObject({ title: `dsh ${NEW} is on alpha` })
    await site.statuses.save(id, onNew('acme/a', toReview('a.b'), { channels: ['alpha'] }), new Date())
    expect(await newest()).toMatchObject({ title: `Results for dsh ${NEW}`, text: '1 works, to review' })
    for (const latest of [NEW, OLD]) {
      setClock(Date.now() + 1000)
      await site.statuses.setChannels({ latest, alpha: NEW })
      expect(await newest()).toMatchObject({ title: `dsh ${latest} is on latest` })
    }
    expect(await feed.poll()).toHaveLength(5)
    await site.statuses.forget(id)
  })

  test('while results are awaited, counts come once a day, or when a repository must leave them', async () => {
    const ids = [++count, ++count, ++count]
    const save = (index: number, onHost: HostStatus) =>
      site.statuses.save(ids[index], onNew(`acme/w${index}`, onHost, { channels: ['alpha'] }), new Date())
    const counts = async () =>
      (await reader('/releases.atom').poll()).find(({ title }) => title === `Results for dsh ${NEW}`)?.text
    for (const [index, onHost] of [PASSING, PASSING, PASSING].entries()) await save(index, onHost)
    await site.statuses.setChannels({ alpha: NEW }, new Date(Date.now() + 5000))
    expect(await counts()).toBe('3 compatible')
    await save(0, AWAITED)
    await save(1, BROKEN)
    expect(await counts()).toBe('3 compatible')
    setClock(Date.now() + 25 * 3_600_000)
    expect(await counts()).toBe('1 broken; 1 not tested yet; 1 compatible')
    await site.statuses.hide(ids[1])
    expect(await counts()).toBe('1 not tested yet; 1 compatible')
    for (const id of ids) await site.statuses.forget(id)
  })

  test("a reader of the releases' feed ends with the true state, whenever it polls", async () => {
    const id = ++count
    let asOf = Date.now() + 10_000
    const head = fc.constantFrom(OLD, NEW)
    const step = fc.record({
      channels: fc.record({ latest: head, alpha: head }, { requiredKeys: ['latest'] }),
      onHost: fc.constantFrom(PASSING, BROKEN, AWAITED),
      clock: fc.constantFrom(0, 1000, -1000),
      polls: fc.boolean(),
    })
    const property = fc.asyncProperty(
      fc.array(step, { maxLength: 12, size: 'max' }),
      step,
      fc.boolean(),
      async (history, last, passes) => {
        const feed = reader('/releases.atom')
        for (const { channels, onHost, clock, polls } of [...history, { ...last, onHost: passes ? PASSING : BROKEN }]) {
          setClock(Date.now() + clock)
          await site.statuses.setChannels({ ...channels, next: NEW, rare: OLD }, new Date(++asOf))
          await site.statuses.save(id, status('acme/a', [plugin('a', { [OLD]: PASSING, [NEW]: onHost })]), new Date())
          if (polls) await feed.poll()
        }
        const entries = await feed.poll()
        const moves = entries.map(({ text }) => /^The channel (\w+) (?:points at dsh (\S+)\.( |$))?/.exec(text))
        expect(Object.fromEntries(moves.flatMap((move) => (move ? [[move[1], move[2]]] : [])))).toEqual({
          ...last.channels,
          next: NEW,
          rare: OLD,
        })
        expect(entries.findLast(({ title }) => title === `Results for dsh ${NEW}`)?.text).toBe(
          passes ? '1 compatible' : '1 broken',
        )
      },
    )
    await fc.assert(property, { seed: 17, numRuns: 30 })
  })
})
