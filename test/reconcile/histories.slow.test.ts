// Whatever happens in whatever order, reconcile keeps its manners and comes to rest.
import fc from 'fast-check'
import { expect, it } from 'vitest'
import { admits } from '../../src/plugin/gate.ts'
import type { Judge } from '../stand-ins/runner.ts'
import { isRepaired, missesIcon, repairablePlugin, SUCCESSOR } from '../support/repairable.ts'
import { github, HOUR, monorepo, OLD, plugin, type Scene, scene } from './scene.ts'

const step = fc.oneof(
  { weight: 3, arbitrary: fc.record({ release: fc.constantFrom('latest', 'alpha'), breaks: fc.subarray(['a', 'b']) }) },
  { weight: 4, arbitrary: fc.constant('answer') },
  {
    weight: 6,
    arbitrary: fc.constantFrom(
      'push',
      'edit manifest',
      'push to ours',
      'close',
      'merge',
      'lose state',
      'wait',
      'shrug',
    ),
  },
)

const openPulls = (s: Scene) => s.repo.pulls.filter(({ state }) => state === 'open')

it('never doubles, overwrites, loses a release or vouches for what is broken', async () => {
  const history = fc.asyncProperty(fc.array(step, { minLength: 6, maxLength: 12 }), async (steps) => {
    const s = await scene(monorepo())
    const broken = new Set<string>()
    const judge = ({ plugin, dsh }: { plugin: string; dsh: string }) =>
      broken.has(`${plugin} ${dsh}`) ? 'broken' : 'compatible'
    const theirs = new Map<string, string>()

    for (const [index, event] of steps.entries()) {
      const [pull] = openPulls(s)
      if (typeof event === 'object') {
        const version = `0.2.0-rc.${index + 2}`
        for (const name of event.breaks) broken.add(`${name} ${version}`)
        s.reveal(version, event.release)
      }
      if (event === 'answer') await s.answer(judge)
      if (event === 'shrug') await s.answer(() => 'inconclusive')
      if (event === 'wait') await s.later(3 * HOUR)
      if (event === 'lose state') s.last = undefined
      if (event === 'push') s.repo.push({ 'README.md': `${index}` })
      if (event === 'edit manifest') s.repo.push({ 'packages/a/package.json': plugin('a', OLD, { index }) })
      if (event === 'push to ours' && pull) {
        theirs.set(pull.head.ref, s.repo.push({ 'fix.js': `${index}` }, { branch: pull.head.ref }))
      }
      if (event === 'close' && pull) s.repo.close(pull)
      if (event === 'merge' && pull && !pull.draft && github.git.merge(s.repo.head()!, pull.head.sha)) {
        s.repo.merge(pull)
        theirs.delete(pull.head.ref)
      }
      await s.changed()

      expect(openPulls(s).length).toBeLessThanOrEqual(1)
      expect(s.repo.issues.length).toBeLessThanOrEqual(1)
      for (const [branch, commit] of theirs) expect(s.repo.head(branch)).toBe(commit)
      const ready = openPulls(s).find(({ draft }) => !draft)
      for (const { path, host } of ready ? s.last!.state.pull!.pairs : []) {
        expect(broken).not.toContain(`${path.at(-1)} ${host}`)
        expect(admits(s.range(ready!.head.ref, `${path}/package.json`), host)).toBe(true)
      }
    }
    await s.settle(judge)
    await s.later(24 * HOUR)
    await s.settle(judge)
    await s.changed()
    expect(s.writes).toEqual([])
    if (steps.includes('close') || steps.includes('push to ours')) return
    const ready = openPulls(s).find(({ draft }) => !draft)
    for (const host of Object.values(s.channels)) {
      for (const name of ['a', 'b']) {
        if (broken.has(`${name} ${host}`)) expect(s.issue.body).toContain(`\`${name}\` on dsh \`${host}\``)
        else expect(admits(s.range(ready?.head.ref, `packages/${name}/package.json`), host)).toBe(true)
      }
    }
  })
  await fc.assert(history, { seed: 20270102, numRuns: 25 })
})

it('ends with exactly the repairs that hold, and is never ready with one that does harm', async () => {
  const event = fc.constantFrom('answer', 'answer', 'answer', 'push', 'release', 'lose state', 'shrug')
  const fates = fc.tuple(...['a', 'b'].map(() => fc.constantFrom('healthy', 'holds', 'harms', 'hopeless')))
  const history = fc.asyncProperty(fates, fc.array(event, { minLength: 3, maxLength: 9 }), async ([a, b], events) => {
    const fate: Record<string, string | undefined> = { a, b }
    const plugins = ['a', 'b'].map((name) => repairablePlugin(name, OLD, `packages/${name}`))
    const s = await scene(Object.assign(monorepo(), ...plugins), { requiresUpToDate: true })
    const judge: Judge = (asked) => {
      const [own, isOld] = [fate[asked.plugin], asked.dsh === OLD]
      if (own === 'healthy' || own === 'hopeless') return own === 'hopeless' && !isOld ? 'broken' : 'compatible'
      return own === 'harms' && isOld && isRepaired(asked) ? 'broken' : missesIcon(OLD)(asked)
    }
    const repaired = () =>
      ['a', 'b'].filter((name) => s.repo.read(`packages/${name}/client.js`, s.pull.head.sha)!.includes(SUCCESSOR))
    await s.release('0.2.0-rc.2')
    for (const [index, one] of events.entries()) {
      if (one === 'answer') await s.answer(judge)
      if (one === 'shrug') await s.answer(() => 'inconclusive')
      if (one === 'push') s.repo.push({ 'README.md': `${index}` })
      if (one === 'release') s.reveal(`0.2.0-rc.${index + 3}`)
      if (one === 'lose state') s.last = undefined
      await s.changed()
      if (!s.pull.draft) for (const name of repaired()) expect(fate[name]).toBe('holds')
    }
    for (const _ of [1, 2]) await s.settle(judge, 12).then(() => s.later(24 * HOUR))
    await s.settle(judge, 12)
    await s.changed()
    expect([s.writes, s.repo.pulls.length]).toEqual([[], 1])
    expect(repaired()).toEqual(['a', 'b'].filter((name) => fate[name] === 'holds'))
    expect(s.pull.draft).toBe(![a, b].some((one) => one === 'healthy' || one === 'holds'))
  })
  await fc.assert(history, { seed: 20270102, numRuns: 15 })
})
