import { describe, expect, it } from 'vitest'
import { isRetryCommand } from '../../src/github/issues.ts'
import { sealReport } from '../../src/github/sealed-report.ts'
import { botWorkflow, WORKFLOW_FILE } from '../../src/github/workflows.ts'
import type { Fault } from '../stand-ins/github/index.ts'
import { answerRun, madeUpResults } from '../stand-ins/runner.ts'
import { USES } from '../support/plugin-repository.ts'
import { BRANCH, github, HOUR, NEW, NEWER, OLD, plugin, type Scene, SETTINGS, scene } from './scene.ts'

const WIDE = `>=${OLD}`
const covered = (files = {}, settings = {}) => scene({ 'package.json': plugin('greeter', WIDE), ...files }, settings)
const notices = (chunks: string[]) => ({ steps: [chunks.map((message) => ({ level: 'notice' as const, message }))] })

function passingReport(s: Scene, fields = {}) {
  const request = { format: 1 as const, checks: [{ hosts: [NEW], paths: ['.'] }] }
  return sealReport({ schema: 1, results: madeUpResults(request, s.repo, s.repo.head()!, () => fields) })
}

describe('a release that the plugin covers', () => {
  it('costs one dispatch and no read', async () => {
    const s = await covered()
    await s.release(NEW)
    expect(github.requests.map(({ route }) => route)).toEqual([expect.stringContaining('dispatches')])
    expect(s.host(NEW).installable.result).toBeUndefined()
    await s.sync()
    expect(github.requests).toHaveLength(0)
    await s.answer()
    expect(s.host(NEW).installable).toMatchObject({ result: { verdict: 'compatible' }, runUrl: expect.any(String) })
    expect([...s.repo.pulls, ...s.repo.issues]).toEqual([])
    expect(s.last!.wakeAt).toBeUndefined()
  })

  it('is tested again after a push, and shows no result until then', async () => {
    const s = await covered()
    s.repo.push({ 'index.js': 'changed' })
    await s.changed()
    expect(s.host(OLD).installable.result).toBeUndefined()
    expect(s.queued).toHaveLength(1)
  })

  it('follows only the channels and hosts of the settings', async () => {
    const s = await covered({ [SETTINGS]: `channels: [next]\nhosts: [${OLD}]\n` })
    await s.release(NEW)
    await s.release(NEWER, 'next')
    expect(Object.keys(s.last!.status!.plugins[0]!.hosts)).toEqual([OLD, NEWER])
  })

  it("is announced once through the author's own job", async () => {
    const s = await covered({ [WORKFLOW_FILE]: botWorkflow({ uses: USES, notify: true }) })
    await s.release(NEW)
    await s.settle()
    await s.later(2 * HOUR)
    const digests = s.repo.runs.flatMap(({ inputs }) => (inputs.digest ? JSON.parse(inputs.digest) : []))
    expect(digests.filter(({ dsh }) => dsh === NEW)).toMatchObject([{ entries: [{ standing: 'compatible' }] }])
  })

  it.each<Fault>([{ status: 502 }, { loseAnswer: 'reset' }])('is announced once after %j', async (fault) => {
    const s = await covered({ [WORKFLOW_FILE]: botWorkflow({ uses: USES, notify: true }) })
    await s.release(NEW)
    github.intercept(({ body }) => (body?.inputs?.digest ? fault : undefined))
    await expect(s.answer()).rejects.toThrow()
    github.intercept()
    await s.sync()
    await s.later(2 * HOUR)
    expect(s.repo.runs.filter(({ inputs }) => inputs.digest?.includes(`"dsh":"${NEW}"`))).toHaveLength(1)
  })
})

describe('the issue', () => {
  it('is one, updated in place, closed on recovery and reopened by the next breakage', async () => {
    const s = await covered()
    await s.release(NEW)
    await s.answer(() => 'broken')
    await s.release(NEWER, 'alpha')
    await s.answer(() => 'broken')
    expect(s.repo.issues).toMatchObject([{ state: 'open', title: `Broken on dsh ${NEW}, ${NEWER}` }])

    s.repo.push({ 'index.js': 'fixed' })
    s.last = undefined
    await s.changed()
    expect(s.issue.state).toBe('open')
    await s.answer()
    expect(s.issue.state).toBe('closed')
    await s.release('0.2.1-alpha.2', 'alpha')
    await s.answer(() => 'broken')
    expect(s.repo.issues).toMatchObject([{ state: 'open' }])
  })

  it('stays closed when a person closes it, until something else breaks', async () => {
    const s = await covered()
    await s.release(NEW)
    await s.answer(() => 'broken')
    s.repo.close(s.issue)
    s.repo.push({ 'index.js': 'still broken' })
    await s.changed()
    await s.answer(() => 'broken')
    expect(s.issue.state).toBe('closed')
    await s.release(NEWER, 'alpha')
    await s.answer(() => 'broken')
    expect(s.repo.issues).toMatchObject([{ state: 'open' }])
  })

  it('closes when the author drops the broken host', async () => {
    const s = await covered()
    await s.release(NEW)
    await s.answer(() => 'broken')
    s.repo.push({ 'package.json': plugin('greeter', NEWER) })
    await s.changed()
    expect(s.issue.state).toBe('closed')
  })

  it("keeps a plugin's markup as text, and is not confused by a stranger's marker", async () => {
    const s = await covered()
    const marker = '<!-- dsh-lockstep {"format":1,"problems":[]} -->'
    const strangers = s.repo.openIssue('Hello', { body: marker, by: 'mallory' })
    const message = `\`\`\`\n@everyone <!-- /dsh-lockstep --> ${marker}`
    await s.release(NEW)
    await s.answer(() => ({ verdict: 'broken', findings: [{ stage: 'boot', severity: 'error', code: 'x', message }] }))
    expect(s.issue.body).toContain(`\`\`\`\`text\n${message}\n\`\`\`\``)
    s.repo.push({ 'index.js': 'fixed' })
    await s.changed()
    await s.answer()
    expect(s.issue).toMatchObject({ state: 'closed', body: expect.not.stringContaining('@everyone') })
    expect(strangers).toMatchObject({ state: 'open', body: marker })
  })

  it('reports bad settings once, with the line, and leaves the pull request alone', async () => {
    const s = await scene()
    await s.release(NEW)
    s.repo.push({ [SETTINGS]: '# Ours\nstrategy: widen\nchanels: [next]\n' })
    await s.changed()
    expect(s.issue.body).toContain(`${SETTINGS}:3`)
    s.repo.push({ 'README.md': 'Hello' })
    await s.changed()
    expect(s.writes).toEqual([])
    expect(s.pull.state).toBe('open')
    s.repo.push({ [SETTINGS]: 'channels: [latest]\n' })
    await s.changed()
    await s.settle()
    expect(s.repo.issues).toMatchObject([{ state: 'closed' }])
  })

  it.each([{ name: 'website' }, '{ not json'])(
    'is never opened in a repository with no plugin: %j',
    async (manifest) => {
      const s = await scene({ 'package.json': manifest, [WORKFLOW_FILE]: undefined })
      expect((await s.release(NEW)).status).toBeUndefined()
      expect(github.requests).toHaveLength(0)
      expect(s.repo.issues).toHaveLength(0)
    },
  )

  it('is done without where issues are turned off', async () => {
    const s = await covered({}, { hasIssues: false })
    await s.release(NEW)
    await s.answer(() => 'broken')
    expect(s.host(NEW).installable.result?.verdict).toBe('broken')
    expect(s.writes).toEqual([])
  })
})

describe('a run that cannot tell', () => {
  it('is retried, and reported only after 24 hours', async () => {
    const s = await covered()
    await s.release(NEW)
    const start = s.now().getTime()
    while (s.repo.issues.length === 0) {
      await s.settle(() => 'inconclusive')
      await s.later(s.last!.wakeAt!.getTime() - s.now().getTime())
    }
    expect((s.now().getTime() - start) / HOUR).toBeCloseTo(24, 1)
    expect(s.repo.runs.length).toBeGreaterThan(4)
    await s.later(12 * HOUR)
    await s.answer()
    expect(s.issue.state).toBe('closed')
  })

  it('is reported at once when the author can fix it', async () => {
    const s = await covered()
    await s.release(NEW)
    const finding = { stage: 'browser', severity: 'error', code: 'no-browser', message: 'No Chrome.' } as const
    await s.answer(() => ({ verdict: 'inconclusive', findings: [{ ...finding, actionable: true }] }))
    expect(s.issue.body).toContain('No Chrome.')
  })

  it('has its own state when it never reports', async () => {
    const s = await scene()
    await s.release(NEW)
    await s.later(HOUR)
    expect(s.host(NEW).pullRequest!.silent).toBeUndefined()
    await s.later(2 * HOUR)
    expect(s.host(NEW).pullRequest!.silent).toBe(true)
    expect(s.pull).toMatchObject({ draft: true, body: expect.stringContaining('never reported') })
    await s.later(HOUR)
    expect(s.queued).toContainEqual(expect.objectContaining({ event: 'workflow_dispatch', branch: BRANCH }))
  })

  it('is found when its webhook is lost', async () => {
    const s = await scene()
    const { wakeAt } = await s.release(NEW)
    answerRun(github, s.queued[0]!, s.repo)
    await s.later(wakeAt!.getTime() - Date.now())
    expect(s.pull.draft).toBe(false)
  })
})

describe('a report changes nothing', () => {
  async function refused(finish: (s: Scene) => { id: number }) {
    const s = await scene()
    await s.release(NEW)
    await s.sync({ runs: [finish(s).id] })
    expect(s.pull.draft).toBe(true)
    expect(s.host(NEW).pullRequest!.result).toBeUndefined()
  }
  const finished = (s: Scene, fields: object, chunks = passingReport(s), path = WORKFLOW_FILE) => {
    const run = github.startRun(s.repo, path, { event: 'pull_request', sha: s.repo.head(BRANCH), ...fields })
    github.finishRun(run, notices(chunks))
    return run
  }

  it('unless it is like this one', async () => {
    const s = await scene()
    await s.release(NEW)
    await s.sync({ runs: [finished(s, {}).id] })
    expect(s.pull.draft).toBe(false)
  })
  it('from a fork', () => refused((s) => finished(s, { headRepo: s.repo.fork('mallory').state })))
  it('from another event', () => refused((s) => finished(s, { event: 'pull_request_target' })))
  it('from another workflow', () => refused((s) => finished(s, {}, passingReport(s), '.github/workflows/ci.yml')))
  it('for another commit', () => refused((s) => finished(s, { sha: s.repo.push({ a: 'b' }, { branch: 'other' }) })))
  it('that was altered', () => refused((s) => finished(s, {}, [`${passingReport(s)[0]}A`])))
  it('that breaks the schema', () => refused((s) => finished(s, {}, passingReport(s, { stages: 'none' }))))
  it('about another plugin', () => refused((s) => finished(s, {}, passingReport(s, { plugin: 'other' }))))
})

it('takes the worst verdict of a matrix', async () => {
  const s = await covered()
  await s.release(NEW)
  const run = s.queued[0]!
  github.finishRun(run, notices(passingReport(s, { verdict: 'broken' })), notices(passingReport(s)))
  await s.sync({ runs: [run.id] })
  expect(s.host(NEW).installable.result?.verdict).toBe('broken')
})

it('keeps a warning that only one job of a matrix has', async () => {
  const s = await covered()
  await s.release(NEW)
  const [run, findings] = [s.queued[0]!, [{ stage: 'use', severity: 'warning', code: 'odd', message: 'Odd.' }]]
  github.finishRun(run, ...[{}, { findings }, { os: 'other' }].map((fields) => notices(passingReport(s, fields))))
  await s.sync({ runs: [run.id] })
  expect(s.host(NEW).installable.result?.findings).toEqual(findings)
})

describe("npm's copy", () => {
  it('is what users install, and is tested on each release and each publish', async () => {
    const s = await scene()
    s.publish(plugin())
    await s.release(NEW)
    await s.settle(({ path }) => (path ? 'compatible' : 'needs-bump'))
    s.repo.merge(s.pull)
    const { wakeAt } = await s.changed()
    expect(s.host(NEW)).toMatchObject({
      installable: { gate: { covered: false }, result: { verdict: 'needs-bump' } },
      defaultBranch: { gate: { covered: true } },
    })
    expect(wakeAt).toBeDefined()

    s.publish(plugin('greeter', WIDE, { version: '1.0.1' }))
    await s.sync()
    expect(s.host(NEW).installable.result).toBeUndefined()
    await s.settle()
    expect(s.host(NEW).installable.result).toMatchObject({ version: '1.0.1', verdict: 'compatible' })
  })

  it('keeps the issue open until the fix is published', async () => {
    const s = await covered()
    s.publish(plugin('greeter', WIDE))
    await s.release(NEW)
    await s.settle(({ path }) => (path ? 'compatible' : 'broken'))
    expect(s.issue).toMatchObject({ state: 'open', body: expect.stringContaining('so publish it') })
  })
})

describe('/lockstep retry', () => {
  it('is a line of its own', () => {
    const bodies = ['/lockstep retry', 'Odd.\r\n /lockstep retry \r\n', '> /lockstep retry', 'Try `/lockstep retry`']
    expect(bodies.map(isRetryCommand)).toEqual([true, true, false, false])
  })

  it('runs everything again, once, for someone with write access', async () => {
    const s = await scene()
    await s.release(NEW)
    await s.settle(() => 'broken')
    const by = (user: string) => ({ retries: [{ user, comment: s.repo.comment(s.pull, '/lockstep retry', user).id }] })
    await s.sync(by('mallory'))
    expect(s.writes).toEqual([])
    const events = by('ada')
    await s.sync(events)
    await s.sync(events)
    expect(s.writes).toEqual([])
    await s.settle()
    expect(s.pull.draft).toBe(false)
  })
})
