import { describe, expect, it } from 'vitest'
import { priorityOf } from '../../bot/jobs/watcher.ts'
import { PRIORITY } from '../../bot/queue/tasks.ts'
import { botWorkflow, serverlessWorkflow, WORKFLOW_FILE } from '../../src/github/workflows.ts'
import { admits } from '../../src/plugin/gate.ts'
import type { Judge } from '../stand-ins/runner.ts'
import { USES } from '../support/plugin-repository.ts'
import { BRANCH, github, HOUR, monorepo, NEW, NEWER, OLD, plugin, SETTINGS, scene, TOOLS } from './scene.ts'

const flaky = { stage: 'boot', severity: 'warning', code: 'flaky', message: 'It passed the second time.' } as const

describe('a release that the plugin does not cover', () => {
  it('gets a draft with one signed commit, in four writes, which is made ready by a pass', async () => {
    const s = await scene()
    expect(priorityOf(s.last!.state.contents, { latest: NEW })).toBe(PRIORITY.disabled)
    await s.release(NEW)
    expect(s.writes).toHaveLength(4)
    expect(s.pull).toMatchObject({ draft: true, state: 'open', title: `Support dsh ${NEW}` })
    expect(s.repo.log(BRANCH)).toHaveLength(2)
    expect(s.repo.log(BRANCH)[0]!.verified).toBe(true)
    expect([OLD, NEW].every((host) => admits(s.range(BRANCH), host))).toBe(true)
    expect(s.pull.body).toContain(`\`${s.range(BRANCH).replaceAll('|', '\\|')}\``)
    expect(s.pull.body).toContain('Users get nothing until')

    await s.settle()
    expect(s.pull.draft).toBe(false)
    expect(s.pull.body).toContain('✅ compatible')
    expect(s.host(NEW)).toMatchObject({
      installable: { gate: { covered: false } },
      pullRequest: { result: { verdict: 'compatible' } },
    })
    await s.changed()
    expect(s.writes).toEqual([])
    expect(s.repo.issues).toHaveLength(0)
  })

  it('is skipped when it is below the floor', async () => {
    const s = await scene()
    await s.release('0.1.9', 'alpha')
    expect(github.requests).toHaveLength(0)
    expect(s.host('0.1.9').installable).toMatchObject({ gate: { covered: false }, skipped: true })
  })

  it('is only logged on a dry run', async () => {
    const s = await scene()
    const lines: string[] = []
    s.reveal(NEW)
    await s.sync({}, { mayWrite: (line) => !lines.push(line) })
    expect(s.writes).toEqual([])
    expect(lines[0]).toContain(`bump for dsh ${NEW}`)
  })

  it('keeps a BOM, CRLF and the rest of the file', async () => {
    const saved = `\uFEFF${JSON.stringify(plugin(), null, '\t').replaceAll('\n', '\r\n')}`
    const s = await scene({ 'package.json': saved })
    await s.release(NEW)
    expect(s.repo.read('package.json', BRANCH)!.replace(/"0\.2\.0[^"]+"|">=[^"]+"/, `"${OLD}"`)).toBe(saved)
  })

  it('waits for a package that the plugin names and that is published late', async () => {
    const extra = '@deepseek-ai/dsh-extra'
    const s = await scene({ 'package.json': plugin('greeter', OLD, { devDependencies: { [extra]: OLD } }) })
    s.registry.publish({ name: extra, version: OLD })
    const { wakeAt } = await s.release(NEW)
    expect(s.repo.pulls).toHaveLength(0)
    expect(wakeAt!.getTime() - Date.now()).toBeLessThanOrEqual(300_000)
    s.registry.publish({ name: extra, version: NEW })
    await s.sync()
    expect(JSON.parse(s.repo.read('package.json', BRANCH)!).devDependencies[extra]).toBe(NEW)
  })

  it('brings its lockfile in the same commit, or says what to run', async () => {
    const manifest = plugin('greeter', OLD, { devDependencies: { [TOOLS]: OLD } })
    const lock = {
      lockfileVersion: 3,
      packages: { '': manifest, [`node_modules/${TOOLS}`]: { version: OLD, dev: true } },
    }
    const s = await scene({ 'package.json': manifest, 'package-lock.json': lock, 'bun.lockb': 'binary' })
    await s.release(NEW)
    expect(s.writes).toHaveLength(4)
    expect(JSON.parse(s.repo.read('package-lock.json', BRANCH)!).packages[`node_modules/${TOOLS}`].version).toBe(NEW)
    expect(s.pull.body).toMatch(/Before you merge.*`bun install.*Also updated.*`package-lock.json`/s)
  })

  it('does not blame the lockfile when GitHub fails to give it', async () => {
    const lock = { lockfileVersion: 3, packages: { '': plugin() } }
    const s = await scene({ 'package.json': plugin(), 'package-lock.json': lock })
    const { oid } = github.git.entry(s.repo.head()!, 'package-lock.json')!
    github.intercept(({ body }) => (body?.variables?.b0 === oid ? { status: 502 } : undefined))
    await expect(s.release(NEW)).rejects.toMatchObject({ status: 502 })
    github.intercept()
    await s.sync()
    expect(s.pull.body).not.toContain('Before you merge')
  })

  it('opens a plain pull request where drafts are not offered', async () => {
    const s = await scene({}, { allowsDrafts: false })
    await s.release(NEW)
    expect(s.pull.draft).toBe(false)
    expect(s.pull.body).toContain('Waiting for the check')
  })
})

describe('the open pull request', () => {
  it('is updated in place, and keeps a host that passed when the dist-tag moves on', async () => {
    const s = await scene()
    await s.release(NEW)
    await s.settle()
    await s.release(NEWER)
    expect(s.repo.pulls).toHaveLength(1)
    expect(s.pull).toMatchObject({ draft: true, title: `Support dsh ${NEW}, ${NEWER}` })
    expect(s.repo.log(BRANCH)).toHaveLength(2)
    await s.settle()
    expect(s.pull.draft).toBe(false)
  })

  it('drops a host that was never tested when the dist-tag moves on', async () => {
    const s = await scene()
    await s.release(NEW)
    await s.release(NEWER)
    expect(s.pull.title).toBe(`Support dsh ${NEWER}`)
  })

  it('is left alone by an unrelated push, and rebuilt on a conflict', async () => {
    const s = await scene()
    await s.release(NEW)
    await s.settle()
    const before = s.repo.head(BRANCH)
    s.repo.push({ 'README.md': 'Hello' })
    await s.changed()
    expect(s.repo.head(BRANCH)).toBe(before)
    const head = s.repo.push({ 'package.json': plugin('greeter', `0.1.9 || ${OLD}`) })
    await s.changed()
    expect(s.repo.log(BRANCH)[1]!.sha).toBe(head)
    expect(s.repo.pulls).toMatchObject([{ state: 'open', draft: true }])
  })

  it('is replaced when a changed workflow keeps the branch from being rebuilt', async () => {
    const s = await scene()
    await s.release(NEW)
    s.repo.push({
      [WORKFLOW_FILE]: `${botWorkflow({ uses: USES })}# Edited\n`,
      'package.json': plugin('greeter', `0.1.9 || ${OLD}`),
    })
    await s.changed()
    expect(s.repo.pulls.map(({ state }) => state)).toEqual(['closed', 'open'])
    expect(s.repo.log(BRANCH)[1]!.sha).toBe(s.repo.head())
  })

  it('is rebuilt when it falls behind, where branches must be up to date', async () => {
    const s = await scene({ [SETTINGS]: 'automerge: true\n' }, { requiresUpToDate: true })
    await s.release(NEW)
    const head = s.repo.push({ 'README.md': 'Hello' })
    await s.changed()
    expect(s.repo.log(BRANCH)[1]!.sha).toBe(head)
    await s.settle()
    expect(s.repo.pulls).toMatchObject([{ merged: true }])
  })

  it('is closed when it is no longer needed, and may come back', async () => {
    const s = await scene()
    await s.release(NEW)
    s.repo.push({ 'package.json': plugin('greeter', `>=${OLD}`) })
    await s.changed()
    expect(s.pull.state).toBe('closed')
    expect(s.repo.head(BRANCH)).toBeUndefined()
    s.repo.push({ 'package.json': plugin() })
    await s.changed()
    expect(s.repo.pulls.map(({ state }) => state)).toEqual(['closed', 'open'])
  })

  it('passes its verdict on to the default branch when it is merged', async () => {
    const s = await scene()
    await s.release(NEW)
    await s.settle()
    s.repo.merge(s.pull)
    await s.changed()
    expect(s.host(NEW).installable).toMatchObject({ gate: { covered: true }, result: { verdict: 'compatible' } })
    expect(s.queued).toHaveLength(0)
  })

  it('is adopted, with its verdict, after the state is lost', async () => {
    const s = await scene()
    await s.release(NEW)
    await s.settle()
    s.last = undefined
    await s.sync()
    expect(s.writes.filter((route) => !route.includes('dispatches'))).toEqual([])
    expect(s.last!.status!.pullRequest).toMatchObject({ number: s.pull.number, draft: false, hosts: [NEW] })
  })
})

describe('a person', () => {
  it('is never overwritten, and is told of the release that the branch lacks', async () => {
    const s = await scene()
    await s.release(NEW)
    await s.settle()
    const theirs = s.repo.push({ 'index.js': 'fixed' }, { branch: BRANCH })
    await s.changed()
    expect(s.pull.draft).toBe(true)
    await s.release(NEWER, 'alpha')
    await s.settle()
    expect(s.repo.head(BRANCH)).toBe(theirs)
    expect(s.repo.pulls).toMatchObject([{ draft: false, title: `Support dsh ${NEW}` }])
    expect(s.issue.body).toContain(`dsh-lockstep bump --dsh ${NEWER}`)

    s.repo.push({ 'package.json': plugin('greeter', `>=${OLD}`) }, { branch: BRANCH })
    await s.changed()
    await s.settle()
    expect(s.pull).toMatchObject({ draft: false, title: `Support dsh ${NEW}, ${NEWER}` })
    expect(s.issue.state).toBe('closed')
  })

  it('who amends our commit is not overwritten either', async () => {
    const s = await scene()
    await s.release(NEW)
    const files = { 'package.json': s.repo.read('package.json', BRANCH), 'index.js': 'fixed' }
    const amended = s.repo.push(files, { branch: BRANCH, onto: s.repo.head(), message: s.repo.log(BRANCH)[0]!.message })
    await s.release(NEWER)
    expect(s.repo.head(BRANCH)).toBe(amended)
  })

  it('who pushes in the middle of an update keeps the push', async () => {
    const s = await scene()
    await s.release(NEW)
    let theirs: string | undefined
    github.intercept(async ({ route }) => {
      if (route.endsWith('git/commits')) theirs ??= s.repo.push({ 'index.js': 'fixed' }, { branch: BRANCH })
      return undefined
    })
    await s.release(NEWER)
    expect(s.repo.head(BRANCH)).toBe(theirs)
    expect(s.pull.title).toBe(`Support dsh ${NEW}`)
  })

  it('who closes it gets no other for the same versions, even after the state is lost', async () => {
    const s = await scene()
    await s.release(NEW)
    s.repo.close(s.pull)
    s.last = undefined
    await s.sync()
    expect(s.repo.pulls).toHaveLength(1)
    await s.release(NEWER, 'alpha')
    expect(s.repo.pulls).toMatchObject([{ state: 'closed' }, { state: 'open', title: `Support dsh ${NEWER}` }])
  })

  it('keeps their commits on the branch of a closed pull request', async () => {
    const s = await scene()
    await s.release(NEW)
    const theirs = s.repo.push({ 'index.js': 'half done' }, { branch: BRANCH })
    s.repo.close(s.pull)
    await s.release(NEWER)
    expect(s.repo.head(BRANCH)).toBe(theirs)
    expect(s.pull.head.ref).toBe(`${BRANCH}-2`)
  })

  it('who points it at another branch gets no rebuild', async () => {
    const s = await scene()
    await s.release(NEW)
    const before = s.repo.head(BRANCH)
    s.repo.push({ 'README.md': 'Next' }, { branch: 'develop' })
    s.pull.base.ref = 'develop'
    await s.release(NEWER)
    expect(s.repo.head(BRANCH)).toBe(before)
  })

  it('keeps their title, their notes and their choice of draft', async () => {
    const s = await scene()
    await s.release(NEW)
    s.repo.edit(s.pull, { title: 'chore: dsh', body: `Mine.\r\n\r\n${s.pull.body.replaceAll('\n', '\r\n')}` })
    await s.settle()
    expect(s.pull).toMatchObject({ title: 'chore: dsh', body: expect.stringMatching(/^Mine\..*passed/s) })
    s.repo.setDraft(s.pull, true)
    await s.changed()
    expect(s.writes).toEqual([])
  })

  it("cannot pass a fork's pull request off as ours", async () => {
    const s = await scene()
    const fork = s.repo.fork('mallory')
    fork.push({ 'index.js': 'theirs' }, { branch: BRANCH })
    const body = `<!-- dsh-lockstep {"format":1,"checks":[{"hosts":["${NEW}"]}]} -->`
    s.repo.close(s.repo.openPull(BRANCH, { from: fork, body }))
    await s.release(NEW)
    expect(s.pull).toMatchObject({ state: 'open', title: `Support dsh ${NEW}` })
  })
})

describe('what is broken', () => {
  it('keeps the draft as the place for the fix when nothing passes', async () => {
    const s = await scene()
    await s.release(NEW)
    await s.settle(({ dsh }) => (dsh === NEW ? 'broken' : 'compatible'))
    expect(s.pull).toMatchObject({ state: 'open', draft: true, body: expect.stringContaining('It threw.') })
    expect(s.issue).toMatchObject({ title: `Broken on dsh ${NEW}`, body: expect.stringContaining(`#${s.pull.number}`) })

    s.repo.push({ 'index.js': 'fixed' })
    await s.changed()
    expect(s.repo.read('index.js', BRANCH)).toBe('fixed')
    await s.settle()
    expect(s.pull.draft).toBe(false)
    expect(s.repo.issues).toMatchObject([{ state: 'closed' }])
  })

  it('is taken out of the pull request, and comes back once the default branch works', async () => {
    const s = await scene(monorepo())
    await s.release(NEW)
    await s.settle(({ plugin }) => (plugin === 'b' ? 'broken' : 'compatible'))
    expect(admits(s.range(BRANCH, 'packages/a/package.json'), NEW)).toBe(true)
    expect(s.range(BRANCH, 'packages/b/package.json')).toBe(OLD)
    expect(s.pull.draft).toBe(false)
    expect(s.issue.body).toContain('`b` on dsh')

    s.repo.push({ 'packages/b/index.js': 'fixed' })
    await s.changed()
    await s.settle()
    expect(admits(s.range(BRANCH, 'packages/b/package.json'), NEW)).toBe(true)
    expect(s.issue.state).toBe('closed')
  })

  it('keeps the draft when the bump breaks a host that was declared before', async () => {
    const s = await scene()
    await s.release(NEW)
    const breaksOld: Judge = ({ dsh }) => (dsh === OLD ? 'broken' : 'compatible')
    await s.answer(breaksOld)
    await s.settle()
    expect(s.pull).toMatchObject({ draft: true, body: expect.stringContaining(`on dsh \`${OLD}\`: broken`) })
    expect(s.issue.body).toContain(`on dsh \`${OLD}\`, in the bump`)

    const head = s.repo.push({ 'index.js': 'changed' })
    await s.changed()
    expect([s.repo.log(BRANCH)[1]!.sha, s.pull.draft]).toEqual([head, true])
  })

  it('does not hold the pull request back when a declared host was broken before it', async () => {
    const s = await scene()
    await s.release(NEW)
    const breaksOld: Judge = ({ dsh }) => (dsh === OLD ? 'broken' : 'compatible')
    await s.settle(breaksOld)
    expect(s.pull).toMatchObject({ draft: false, body: expect.stringContaining('on the default branch too') })
    expect(s.issue).toMatchObject({ state: 'open', title: `Broken on dsh ${OLD}` })
    s.repo.merge(s.pull)
    await s.changed()
    expect([s.issue.state, s.queued]).toEqual(['open', []])

    s.repo.push({ 'index.js': 'fixed' })
    await s.changed()
    await s.settle()
    expect(s.issue.state).toBe('closed')
  })

  it.each([
    ['at once', {}, false],
    ['where issues are turned off', { hasIssues: false }, false],
    ['when only the issue remembers', {}, true],
  ])('stays out of later ranges after the state is lost: %s', async (_, settings, isPullEmptied) => {
    const s = await scene({ 'package.json': plugin('greeter', `>=0.1.9 <=${OLD}`) }, settings)
    await s.release(NEW)
    await s.settle(({ dsh }) => (dsh === NEW ? 'broken' : 'compatible'))
    for (const later of ['0.2.0-rc.3', '0.2.0-rc.4']) {
      if (isPullEmptied) s.repo.edit(s.pull, { body: '' })
      s.last = undefined
      await s.release(later)
      await s.settle()
      expect([NEW, later].map((host) => admits(s.range(BRANCH), host))).toEqual([false, true])
    }
  })

  it('is never taken in by a later range', async () => {
    const s = await scene({ 'package.json': plugin('greeter', `>=0.1.9 <=${OLD}`) })
    await s.release(NEW)
    await s.settle(() => 'broken')
    for (const later of ['0.2.0-rc.3', '0.2.0-rc.4']) {
      await s.release(later)
      await s.settle()
      expect([NEW, later].map((host) => admits(s.range(BRANCH), host))).toEqual([false, true])
    }
  })

  it("fits a large monorepo's results in the body and the issue", async () => {
    const names = Array.from({ length: 150 }, (_, index) => `plugin-with-a-long-name-${index}`)
    const files = Object.fromEntries(names.map((name) => [`packages/${name}/package.json`, plugin(name)]))
    const s = await scene({ ...files, 'package.json': monorepo()['package.json'] })
    const findings = [{ ...flaky, code: 'noisy', message: 'x'.repeat(900) }]
    await s.release(NEW)
    await s.settle(({ plugin }) => ({ verdict: /[0-3]$/.test(plugin) ? 'broken' : 'compatible', findings }))
    expect(s.pull.draft).toBe(false)
    expect(s.last!.state.pull!.pairs).toHaveLength(90)
    expect(s.issue.state).toBe('open')
  })

  it('holds back a catalog entry that it shares', async () => {
    const catalog = `packages: [packages/*]\ncatalog:\n  "${TOOLS}": ${OLD}\n`
    const s = await scene({ ...monorepo('catalog:'), 'pnpm-workspace.yaml': catalog })
    await s.release(NEW)
    await s.settle(({ plugin }) => (plugin === 'b' ? 'broken' : 'compatible'))
    expect(s.repo.pulls).toMatchObject([{ state: 'open', draft: true }])
  })

  it('goes to the issue when no bump can help', async () => {
    const peerDependencies = { [TOOLS]: OLD, '@deepseek-ai/dsh-third-party': '^1.0.0' }
    const s = await scene()
    s.registry.publish({ name: '@deepseek-ai/dsh-third-party', version: '1.0.0' })
    s.repo.push({ 'package.json': plugin('greeter', OLD, { peerDependencies }) })
    await s.changed()
    expect(s.repo.pulls).toHaveLength(0)
    expect(s.issue.body).toContain('dsh-third-party')
  })
})

describe('what GitHub refuses', () => {
  const DEFAULT_RULESET = ['deletion', 'non_fast_forward']

  it('a rebuild: the issue names the branch, the pull request claims nothing new, and the host is checked', async () => {
    const s = await scene({}, { rules: DEFAULT_RULESET })
    await s.release(NEW)
    await s.settle()
    await s.release(NEWER, 'alpha')
    expect(s.repo.pulls).toMatchObject([{ state: 'open', draft: false, title: `Support dsh ${NEW}` }])
    expect(s.pull.body).not.toContain(NEWER)
    expect(s.issue).toMatchObject({
      title: expect.stringContaining(BRANCH),
      body: expect.stringContaining('force-push'),
    })
    await s.settle(() => 'needs-bump')
    expect(s.host(NEWER).installable.result?.verdict).toBe('needs-bump')
    await s.changed()
    expect(s.writes).toEqual([])
    await s.later(HOUR)
    expect(s.writes.filter((route) => /pulls|issues/.test(route))).toEqual([])

    s.repo.state.rules = []
    await s.later(HOUR)
    await s.settle()
    expect(s.repo.pulls).toMatchObject([{ draft: false, title: `Support dsh ${NEW}, ${NEWER}` }])
    expect(s.issue.state).toBe('closed')
  })

  it('a rebuild across a changed workflow: the pull request stays open', async () => {
    const s = await scene({}, { rules: DEFAULT_RULESET })
    await s.release(NEW)
    s.repo.push({ '.github/workflows/ci.yml': 'on: push' })
    await s.release(NEWER)
    expect([s.pull.state, s.issue.state]).toEqual(['open', 'open'])
  })

  it('a new branch', async () => {
    const s = await scene({}, { rules: ['creation'] })
    await s.release(NEW)
    expect(s.issue.body).toMatch(`dsh-lockstep bump --dsh ${NEW}`)
    expect(s.queued).toHaveLength(1)
  })

  it('a deletion, which is neither reported nor repeated', async () => {
    const s = await scene({}, { rules: DEFAULT_RULESET })
    await s.release(NEW)
    await s.settle()
    s.repo.merge(s.pull)
    await s.changed()
    await s.changed()
    expect([s.writes, s.repo.issues]).toEqual([[], []])
  })

  it('a pull request, where they are turned off', async () => {
    const s = await scene({}, { hasPulls: false })
    await s.release(NEW)
    await s.settle()
    expect(s.issue.body).toMatch(/Pull requests are turned off.*and passed/)
    s.repo.state.hasPulls = true
    await s.changed()
    expect([s.pull.draft, s.issue.state]).toEqual([false, 'closed'])
  })
})

describe('automerge', () => {
  const automerging = () => scene({ [SETTINGS]: 'automerge: true\n' })

  it('merges once the head commit has passed', async () => {
    const s = await automerging()
    await s.release(NEW)
    expect(s.pull.state).toBe('open')
    await s.answer()
    expect(admits(s.range(), NEW)).toBe(true)
    expect(s.host(NEW).installable.result?.verdict).toBe('compatible')
  })

  it('does not merge with a new warning, whose symbol leads the pull request and then goes to the issue', async () => {
    const s = await automerging()
    await s.release(NEW)
    const findings = [{ ...flaky, code: 'gone', symbol: 'Session.events', file: 'index.js', line: 4 }]
    await s.settle(({ dsh }) => ({ findings: dsh === NEW ? findings : [] }))
    expect(s.pull).toMatchObject({
      state: 'open',
      draft: false,
      body: expect.stringContaining('not merged automatically'),
    })
    const link = `/${s.repo.fullName}/blob/${s.repo.head(BRANCH)}/index.js#L4`
    expect(s.pull.body).toMatch(new RegExp(`^<!--.*-->\n⚠️ \\*\\*1 to review.*\n\n- .*Session.events.*${link}`))
    expect(s.repo.issues).toEqual([])

    s.repo.merge(s.pull)
    await s.changed()
    expect(s.issue).toMatchObject({ title: `To review on dsh ${NEW}`, body: expect.stringContaining(link) })
    s.repo.push({ 'index.js': 'fixed' })
    await s.changed()
    await s.settle()
    expect(s.issue.state).toBe('closed')
  })

  it('does not merge on the pass of an earlier commit', async () => {
    const s = await automerging()
    await s.release(NEW)
    const [earlier] = s.queued
    await s.release(NEWER, 'alpha')
    for (const run of s.queued) if (run !== earlier) run.status = 'completed'
    await s.answer()
    expect(s.pull).toMatchObject({ state: 'open', draft: true })
  })
})

describe('the workflow', () => {
  it('is not linked to when the bot has no address for the Action', async () => {
    const s = await scene({ [WORKFLOW_FILE]: undefined })
    await s.sync({ changed: true }, { uses: undefined })
    expect(s.issue.body).toContain('init --bot --uses')
    expect(s.issue.body).not.toContain('/new/')
  })

  it('is linked to, filled in, where it is missing', async () => {
    const s = await scene({ [WORKFLOW_FILE]: undefined })
    const link = new URL(s.issue.body.match(/\(<(.+?)>\)/)![1]!)
    expect(link.pathname).toBe(`/${s.repo.fullName}/new/main`)
    await s.release(NEW)
    expect(s.pull).toMatchObject({ draft: true, body: expect.stringContaining(link.search) })

    s.repo.push({ [link.searchParams.get('filename')!]: link.searchParams.get('value') })
    await s.changed()
    await s.settle()
    expect(s.repo.pulls.filter(({ state }) => state === 'open')).toMatchObject([{ draft: false }])
    expect(s.issue.state).toBe('closed')
  })

  it('makes the bot skip the repository when it is the serverless one, under any name', async () => {
    const s = await scene({
      [WORKFLOW_FILE]: undefined,
      '.github/workflows/dsh.yaml': serverlessWorkflow({ uses: USES }),
    })
    expect((await s.release(NEW)).status).toBeUndefined()
    expect(github.requests).toHaveLength(0)
  })
})
