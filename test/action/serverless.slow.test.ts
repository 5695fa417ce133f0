// The built Action's writing steps, with made-up verdicts between them. test/act plays the whole workflow.

import { afterAll, describe, expect, it, onTestFinished } from 'vitest'
import { sealReport } from '../../src/github/sealed-report.ts'
import { BADGE_BRANCH, serverlessWorkflow, WORKFLOW_FILE } from '../../src/github/workflows.ts'
import { digestOf } from '../../src/report/digest.ts'
import { startChat } from '../stand-ins/chat.ts'
import { startGitHub } from '../stand-ins/github/index.ts'
import { startRegistry } from '../stand-ins/registry.ts'
import { type Judge, madeUpResults, runAction } from '../stand-ins/runner.ts'
import { builtAction } from '../support/command.ts'
import { USES } from '../support/plugin-repository.ts'

const [OLD, NEW] = ['0.2.0-rc.1', '0.2.0-rc.2']
const BRANCH = 'dsh-lockstep-bump'
const github = await startGitHub()
afterAll(() => github.close())
let count = 0

async function inbox() {
  const chat = await startChat()
  onTestFinished(chat.close)
  return { chat, notify: `${chat.url}/hook secret=hush-hush` }
}

async function installed(settings = {}, more = {}) {
  const registry = await startRegistry()
  onTestFinished(() => {
    github.intercept()
    return registry.close()
  })
  registry.release(OLD)
  registry.release(NEW)
  const manifest = {
    name: 'greeter',
    version: '1.0.0',
    dsh: { bundle: {} },
    peerDependencies: { '@deepseek-ai/dsh': OLD },
  }
  const files = { 'package.json': manifest, [WORKFLOW_FILE]: serverlessWorkflow({ uses: USES }), ...more }
  const repo = github.createRepository(`ada/greeter-${++count}`, files, { install: false, ...settings })
  const env = { ...registry.env, GITHUB_API_URL: github.url, GITHUB_REPOSITORY: repo.fullName, GITHUB_RUN_ID: '1' }
  const step = (inputs: Record<string, string>, signal?: AbortSignal) =>
    runAction({ action: builtAction(), env, signal, inputs: { token: github.githubToken(repo), ...inputs } })

  function publish(plan: string, judge: Judge, inputs = {}, signal?: AbortSignal) {
    const report = (job?: { commit: string; request: string }) =>
      job
        ? sealReport({ schema: 1, results: madeUpResults(JSON.parse(job.request), repo, job.commit, judge) }).join(' ')
        : ''
    const jobs = JSON.parse(plan)
    const reports = { 'pull-request-report': report(jobs.pull), 'default-branch-report': report(jobs.default) }
    return step({ mode: 'publish', plan, ...reports, ...inputs }, signal)
  }
  return { registry, repo, step, publish, badge: () => JSON.parse(repo.read('badge.json', BADGE_BRANCH)!) }
}

it('goes from a release to a ready pull request, a badge and one digest, and then writes nothing', async () => {
  const { repo, registry, step, publish, badge } = await installed()
  const { chat, notify } = await inbox()
  const { outputs } = await step({ mode: 'plan', notify })
  expect(repo.pulls).toMatchObject([{ draft: true }])
  const published = await publish(outputs.plan!, () => 'compatible', { notify })
  expect(published.outputs['pull-request-url']).toMatch(/\/pull\/1$/)
  expect(repo.pulls).toMatchObject([{ draft: false, body: expect.stringContaining('✅ compatible') }])
  expect(badge().label).toBe(`dsh ${NEW}`)
  expect(repo.read('badge.svg', BADGE_BRANCH)).toContain('<svg')
  expect(JSON.stringify(repo.files(BADGE_BRANCH))).not.toMatch(/hush-hush|\/hook/)

  github.requests.length = 0
  registry.requests.length = 0
  expect(await step({ mode: 'plan', notify })).toMatchObject({ code: 0, outputs: { plan: '' } })
  expect(github.writes).toBe(0)
  expect(registry.requests).toEqual(['GET @deepseek-ai/dsh', 'GET greeter'])
  expect(chat.posts).toMatchObject([{ body: expect.stringContaining(NEW) }])

  repo.push({ 'state.json': '{ damaged' }, { branch: BADGE_BRANCH })
  expect((await step({ mode: 'plan' })).code).toBe(0)
  expect(repo.pulls).toHaveLength(1)
})

it('accepts a verdict only for the tree that was planned', async () => {
  const { repo, step, publish } = await installed()
  const { outputs } = await step({ mode: 'plan' })
  repo.push({ 'index.js': 'untested' }, { branch: BRANCH })
  await publish(outputs.plan!, () => 'compatible')
  expect(repo.pulls).toMatchObject([{ draft: true }])
  expect(JSON.parse((await step({ mode: 'plan' })).outputs.plan!).pull.commit).toBe(repo.head(BRANCH))
})

it('waits for a release that is half-published', async () => {
  const { repo, registry, step } = await installed()
  registry.halfPublish(NEW, ['@deepseek-ai/dsh-tools'])
  expect((await step({ mode: 'plan' })).log).toContain('not wholly published')
  expect(repo.pulls).toEqual([])
})

it('waits out a registry outage without failing', async () => {
  const { registry, step } = await installed()
  registry.fail(503)
  expect(await step({ mode: 'plan' })).toMatchObject({ code: 0, log: expect.stringContaining('will try again') })
})

it('names the setting where Actions may not open pull requests, and opens it once they may', async () => {
  const { repo, step, publish } = await installed({ actionsMayOpenPulls: false })
  const setting = 'Allow GitHub Actions to create and approve pull requests'
  const { outputs, log } = await step({ mode: 'plan' })
  expect(log).toContain(setting)
  await publish(outputs.plan!, () => 'compatible')
  expect(repo.issues).toMatchObject([{ body: expect.stringMatching(`${setting}.*and passed`) }])
  repo.state.actionsMayOpenPulls = true
  await step({ mode: 'plan' })
  expect([...repo.pulls, ...repo.issues]).toMatchObject([{ draft: false }, { state: 'closed' }])
})

it('names the permissions that a read-only token lacks', async () => {
  const { repo, step } = await installed()
  const { code, log } = await step({ mode: 'plan', token: github.githubToken(repo, { contents: 'read' }) })
  expect({ code, log }).toEqual({ code: 1, log: expect.stringContaining('"contents: write"') })
})

it('sends a digest that the bot dispatched', async () => {
  const { chat, notify } = await inbox()
  const digest = JSON.stringify(digestOf(NEW, [], {}))
  expect((await runAction({ action: builtAction(), inputs: { mode: 'notify', digest, notify } })).code).toBe(0)
  expect(chat.posts).toMatchObject([{ body: expect.stringContaining(NEW) }])
})

it("keeps its reports when a person's push wins the race for the branch", async () => {
  const { repo, step, publish } = await installed()
  const { outputs } = await step({ mode: 'plan' })
  repo.state.requiresUpToDate = true
  repo.push({ 'README.md': 'Hello' })
  let theirs: string | undefined
  github.intercept(({ body }) => {
    if (body?.query?.includes('updateRefs')) theirs ??= repo.push({ 'index.js': 'mine' }, { branch: BRANCH })
    return undefined
  })
  expect((await publish(outputs.plan!, () => 'broken')).code).toBe(0)
  expect(repo.head(BRANCH)).toBe(theirs)
  expect(repo.issues).toMatchObject([{ body: expect.stringContaining('It threw.') }])
})

it.each([
  ['a read', 'POST /graphql', { status: 502 }],
  ['the pull request, which was opened', '/pulls', { loseAnswer: 'reset' }],
  ['the badge branch, which was moved', '/git/refs/{ref}', { loseAnswer: 'reset' }],
] as const)('gets over a failure of %s', async (_, ending, fault) => {
  const { repo, step, publish } = await installed()
  const { chat, notify } = await inbox()
  let failures = 0
  github.intercept(({ route }) => (route.endsWith(ending) && failures++ === 0 ? fault : undefined))
  const { outputs } = await step({ mode: 'plan', notify })
  const { code, log } = await publish(outputs.plan!, () => 'compatible', { notify })
  expect([code, failures > 0, chat.posts.length], log).toEqual([0, true, 1])
  expect(repo.pulls).toMatchObject([{ draft: false }])
})

it('sends a digest once, though the job is killed before it hears the answer', async () => {
  const { step, publish } = await installed()
  const [{ chat, notify }, job] = [await inbox(), new AbortController()]
  const { outputs } = await step({ mode: 'plan', notify })
  chat.answers.push({ before: async () => job.abort() })
  await publish(outputs.plan!, () => 'compatible', { notify }, job.signal)
  await step({ mode: 'plan', notify })
  expect([job.signal.aborted, chat.posts.length]).toEqual([true, 1])
})

describe('with automerge, while GitHub holds our own run for approval', () => {
  const AUTOMERGE = { '.github/dsh-lockstep.yml': 'automerge: true\n' }
  const WRITES = { contents: 'write', issues: 'write', pull_requests: 'write' } as const
  const READS = { actions: 'read', checks: 'read', statuses: 'read' } as const
  it.each([
    ['nothing else runs', {}, {}, undefined, true],
    ['a status has passed', {}, {}, 'SUCCESS', true],
    ['a status is unfinished', {}, {}, 'PENDING', false],
    [
      "the repository's own workflow is held too",
      {},
      { '.github/workflows/ci.yml': 'on: pull_request' },
      undefined,
      false,
    ],
    ['a private repository', { private: true, reads: READS }, {}, undefined, true],
    ['a private one whose token may not read checks', { private: true }, {}, undefined, false],
  ] as const)('%s', async (_, { reads, ...settings }: any, files, status, merged) => {
    const { repo, step, publish } = await installed(settings, { ...AUTOMERGE, ...files })
    const { outputs } = await step({ mode: 'plan' })
    if (status) repo.state.statuses[repo.head(BRANCH)!] = status
    const token = github.githubToken(repo, { ...WRITES, ...reads })
    expect((await publish(outputs.plan!, () => 'compatible', { token })).code).toBe(0)
    expect(repo.pulls).toMatchObject([{ draft: false, merged }])
  })
})

it('moves the development pins for a host that is covered, and automerges that', async () => {
  const manifest = {
    name: 'greeter',
    dsh: { bundle: {} },
    peerDependencies: { '@deepseek-ai/dsh': `>=${OLD}` },
    devDependencies: { '@deepseek-ai/dsh': OLD },
  }
  const files = { 'package.json': { ...manifest, version: '1.0.0' }, '.github/dsh-lockstep.yml': 'automerge: true\n' }
  const { repo, step, publish } = await installed({}, files)
  await publish((await step({ mode: 'plan' })).outputs.plan!, () => 'compatible')
  expect(repo.pulls).toMatchObject([{ title: `Build against dsh ${NEW}`, merged: true }])
  expect(JSON.parse(repo.read('package.json')!).devDependencies).toEqual({ '@deepseek-ai/dsh': NEW })
})
