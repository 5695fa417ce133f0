// The built Action's writing steps, with made-up verdicts between them. test/act plays the whole workflow.

import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { text } from 'node:stream/consumers'
import { afterAll, expect, it, onTestFinished } from 'vitest'
import { sealReport } from '../../src/github/sealed-report.ts'
import { BADGE_BRANCH, serverlessWorkflow, WORKFLOW_FILE } from '../../src/github/workflows.ts'
import { digestOf } from '../../src/report/digest.ts'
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
  const received: string[] = []
  const server = createServer(async (request, response) => {
    received.push(await text(request))
    response.end()
  })
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve))
  onTestFinished(() => void server.close())
  return { received, notify: `http://127.0.0.1:${(server.address() as AddressInfo).port}/hook secret=hush-hush` }
}

async function installed(settings = {}) {
  const registry = await startRegistry()
  onTestFinished(() => registry.close())
  registry.release(OLD)
  registry.release(NEW)
  const manifest = {
    name: 'greeter',
    version: '1.0.0',
    dsh: { bundle: {} },
    peerDependencies: { '@deepseek-ai/dsh': OLD },
  }
  const files = { 'package.json': manifest, [WORKFLOW_FILE]: serverlessWorkflow({ uses: USES }) }
  const repo = github.createRepository(`ada/greeter-${++count}`, files, { install: false, ...settings })
  const env = { ...registry.env, GITHUB_API_URL: github.url, GITHUB_REPOSITORY: repo.fullName, GITHUB_RUN_ID: '1' }
  const step = (inputs: Record<string, string>) =>
    runAction({ action: builtAction(), env, inputs: { token: github.githubToken(repo), ...inputs } })

  function publish(plan: string, judge: Judge, inputs = {}) {
    const report = (job?: { commit: string; request: string }) =>
      job
        ? sealReport({ schema: 1, results: madeUpResults(JSON.parse(job.request), repo, job.commit, judge) }).join(' ')
        : ''
    const jobs = JSON.parse(plan)
    const reports = { 'pull-request-report': report(jobs.pull), 'default-branch-report': report(jobs.default) }
    return step({ mode: 'publish', plan, ...reports, ...inputs })
  }
  return { registry, repo, step, publish, badge: () => JSON.parse(repo.read('badge.json', BADGE_BRANCH)!) }
}

it('goes from a release to a ready pull request, a badge and one digest, and then writes nothing', async () => {
  const { repo, registry, step, publish, badge } = await installed()
  const { received, notify } = await inbox()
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
  expect(received).toEqual([expect.stringContaining(NEW)])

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
  const { received, notify } = await inbox()
  const digest = JSON.stringify(digestOf(NEW, [], {}))
  expect((await runAction({ action: builtAction(), inputs: { mode: 'notify', digest, notify } })).code).toBe(0)
  expect(received).toEqual([expect.stringContaining(NEW)])
})
