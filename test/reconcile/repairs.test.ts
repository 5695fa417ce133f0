import { describe, expect, it } from 'vitest'
import { admits } from '../../src/plugin/gate.ts'
import type { Finding } from '../../src/report/schema.ts'
import type { Judge } from '../stand-ins/runner.ts'
import { GONE, isRepaired, missesIcon, repairablePlugin, resultWith, SUCCESSOR } from '../support/repairable.ts'
import { BRANCH, github, HOUR, monorepo, NEW, NEWER, OLD, type Scene, SETTINGS, scene } from './scene.ts'

const judge = missesIcon(OLD)
const OTHER: Finding = { stage: 'use', severity: 'error', code: 'threw', message: 'Something else.' }
const WARNING: Finding = { ...GONE, severity: 'warning' }
const hasRepair = (s: Scene, file = 'client.js') => s.repo.read(file, BRANCH)!.includes(SUCCESSOR)
const commitsOn = (s: Scene) => s.repo.log(BRANCH).length - s.repo.log().length
/** The repair does harm on one host. */
const harms =
  (host: string, finding = OTHER, base = judge): Judge =>
  (asked) =>
    isRepaired(asked) && asked.dsh === host ? resultWith(finding) : base(asked)

async function released(files = {}, settings = {}) {
  const s = await scene({ ...repairablePlugin('greeter', OLD), ...files }, settings)
  await s.release(NEW)
  return s
}

describe('a repair that holds', () => {
  it('is a commit of its own on the bump, makes the pull request ready, and is not automerged', async () => {
    const s = await released({ [SETTINGS]: 'automerge: true\n' })
    const bump = s.repo.head(BRANCH)!
    await s.answer(judge)
    expect(s.repo.log(BRANCH)[0]).toMatchObject({ parents: [bump], verified: true })
    expect(github.git.changedPaths(bump, s.repo.head(BRANCH)!)).toEqual(['client.js'])
    expect([s.pull.draft, s.issue.body]).toEqual([true, expect.stringContaining('A repair is being checked')])

    await s.settle(judge)
    expect(s.repo.pulls).toMatchObject([{ state: 'open', draft: false }])
    expect(s.pull.body).toMatch(new RegExp(`because it has a repair.*## Repair.*With it.*${SUCCESSOR}`, 's'))
    await s.changed()
    expect(s.writes).toEqual([])
    s.repo.merge(s.pull)
    await s.changed()
    expect([s.repo.head(BRANCH), s.issue.state, s.queued]).toEqual([undefined, 'closed', []])
  })

  it('is rebuilt with the bump when the default branch moves, and for the next release', async () => {
    const s = await released()
    await s.answer(judge)
    await s.answer(judge)
    const client = `// Mine.\n${s.repo.read('client.js')}`.replace("'All set.'", "'Done.'")
    s.repo.push({ 'client.js': client })
    for (const next of [s.changed, () => s.release(NEWER)]) {
      await next()
      expect([commitsOn(s), hasRepair(s), s.repo.read('client.js', BRANCH)]).toEqual([
        2,
        true,
        expect.stringContaining('Done.'),
      ])
      await s.settle(judge)
      expect(s.repo.pulls).toMatchObject([{ draft: false }])
    }
  })

  it('goes when the author has made the change', async () => {
    const s = await released({}, { requiresUpToDate: true })
    await s.settle(judge)
    s.repo.push({ 'client.js': s.repo.read('client.js')!.replace('IconCheckOutline16', SUCCESSOR) })
    await s.changed()
    await s.settle(judge)
    expect([commitsOn(s), s.pull.draft, s.pull.body.includes('epair')]).toEqual([1, false, false])
  })

  it('stays when something else is broken too, which alone is left in the issue', async () => {
    const s = await released()
    await s.settle((asked) =>
      asked.dsh === OLD ? 'compatible' : resultWith(OTHER, ...(isRepaired(asked) ? [] : [GONE])),
    )
    expect([hasRepair(s), s.pull.draft]).toEqual([true, true])
    expect([OTHER.message, GONE.symbol!].map((text) => s.issue.body.includes(text))).toEqual([true, false])
  })

  it('is not trusted until the older host has been seen to pass', async () => {
    const s = await released()
    await s.answer(judge)
    await s.settle((asked) => (asked.dsh === OLD ? 'inconclusive' : judge(asked)))
    expect([hasRepair(s), s.pull.draft]).toEqual([true, true])
    await s.later(HOUR)
    await s.settle(judge)
    expect([hasRepair(s), s.pull.draft]).toEqual([true, false])
  })

  it("is a person's once they push on top of it", async () => {
    const s = await released()
    await s.answer(judge)
    const theirs = s.repo.push({ 'index.js': 'mine' }, { branch: BRANCH })
    await s.changed()
    await s.settle(harms(OLD))
    expect(s.repo.head(BRANCH)).toBe(theirs)
  })
})

describe('a repair that does not hold', () => {
  it.each<[string, Judge]>([
    ['the finding stays', ({ dsh }) => (dsh === OLD ? 'compatible' : resultWith(GONE))],
    ['a new error', harms(NEW)],
    ['a new warning', harms(NEW, { ...OTHER, severity: 'warning' })],
    ['the older host breaks', harms(OLD)],
  ])('is taken off, and not tried again on that tree: %s', async (_, failing) => {
    const s = await released()
    const bump = s.repo.head(BRANCH)
    await s.answer(failing)
    expect(hasRepair(s)).toBe(true)
    await s.answer(failing)
    expect([s.repo.head(BRANCH), s.pull.draft]).toEqual([bump, true])
    expect(s.issue.body).toMatch(new RegExp(`${GONE.symbol}.*/client.js#L13`, 's'))

    for (const losesState of [false, true]) {
      if (losesState) s.last = undefined
      await s.changed()
      expect(s.repo.head(BRANCH)).toBe(bump)
      await s.settle(failing)
      expect([s.repo.head(BRANCH), s.pull.body]).toEqual([bump, expect.stringContaining('No mechanical repair worked')])
    }
    s.repo.push({ 'index.js': 'changed' })
    await s.changed()
    await s.settle(judge)
    expect([hasRepair(s), s.pull.draft]).toEqual([true, false])
  })

  it('leaves a pull request with only a warning ready, and the warning in the issue', async () => {
    const s = await released()
    await s.settle(harms(OLD, OTHER, missesIcon(OLD, WARNING)))
    expect([hasRepair(s), s.pull.draft, s.issue.title]).toEqual([false, false, `To review on dsh ${NEW}`])
  })

  it('is tried again when a new finding came with the default branch', async () => {
    const s = await released({}, { requiresUpToDate: true })
    await s.settle(judge)
    s.repo.push({ 'index.js': 'noisy' })
    await s.changed()
    const noise: Finding = { ...OTHER, severity: 'warning' }
    await s.settle((asked) => resultWith(noise, ...(asked.dsh === OLD || isRepaired(asked) ? [] : [GONE])))
    expect([hasRepair(s), s.pull.draft]).toEqual([true, false])
  })
})

it.each([
  ['`repairs: false`', { [SETTINGS]: 'repairs: false\n' }, GONE],
  ['a successor that is no name', {}, { ...GONE, successor: 'dsh-client-ui-primitives#x;fetch(1)' }],
  ['a symbol that the code does not use', {}, { ...GONE, symbol: 'dsh-client-ui-primitives#Other' }],
])('nothing is edited with %s', async (_, files, finding) => {
  const s = await released(files)
  await s.answer(missesIcon(OLD, finding))
  expect([commitsOn(s), s.issue.state]).toEqual([1, 'open'])
  await s.changed()
  expect(s.writes).toEqual([])
})

it('in a monorepo, keeps the plugin whose repair holds, and takes out the others', async () => {
  const plugins = ['b', 'c'].map((name) => repairablePlugin(name, OLD, `packages/${name}`))
  const s = await scene(Object.assign(monorepo(), ...plugins))
  await s.release(NEW)
  const mixed: Judge = (asked) => {
    if (asked.plugin === 'a') return asked.dsh === OLD ? 'compatible' : 'broken'
    return (asked.plugin === 'c' ? harms(OLD) : judge)(asked)
  }
  await s.settle(mixed, 10)
  const outcomes = ['b', 'c'].map((name) => [
    admits(s.range(BRANCH, `packages/${name}/package.json`), NEW),
    hasRepair(s, `packages/${name}/client.js`),
  ])
  expect([s.pull.draft, outcomes]).toEqual([
    false,
    [
      [true, true],
      [false, false],
    ],
  ])
})

describe.each([
  ['holds', judge, { commits: 2, draft: false }],
  ['fails', harms(OLD), { commits: 1, draft: true }],
])('a repair that %s ends the same', (_, verdicts, ending) => {
  const endingOf = (s: Scene) => ({ commits: commitsOn(s), draft: s.pull.draft })

  it.each([{ status: 502 }, { loseAnswer: 'reset' as const }])('after %j on any write', async (fault) => {
    for (let failing = 1, writes = 1; failing <= writes; failing++) {
      const s = await released()
      writes = 0
      github.intercept(({ kind }) => (kind === 'write' && ++writes === failing ? fault : undefined))
      while (s.queued.length > 0) {
        await s.answer(verdicts).catch(() => s.sync({ changed: true, runs: s.repo.runs.map(({ id }) => id) }))
      }
      expect(endingOf(s), `write ${failing}`).toEqual(ending)
      github.intercept()
    }
  })

  it('when the state is lost before every result', async () => {
    const s = await released()
    for (let round = 0; round < 4; round++) {
      s.last = undefined
      await s.answer(verdicts)
    }
    expect(endingOf(s)).toEqual(ending)
  })
})
