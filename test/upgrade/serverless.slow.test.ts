// What version 0.1.0 left on GitHub is still read.
import { expect, it, onTestFinished } from 'vitest'
import { parseStateFile } from '../../action/badge-branch.ts'
import { openReports } from '../../src/github/sealed-report.ts'
import { BADGE_BRANCH, findWorkflow, WORKFLOW_FILE } from '../../src/github/workflows.ts'
import { startGitHub } from '../stand-ins/github/index.ts'
import { startRegistry } from '../stand-ins/registry.ts'
import { type Judge, playWorkflow, runAction } from '../stand-ins/runner.ts'
import { builtAction } from '../support/command.ts'
import { memoryFiles } from '../support/memory-files.ts'
import { GONE, missesIcon, repairablePlugin, resultWith } from '../support/repairable.ts'
import { NEW, OLD, restore, stored } from './stored.ts'

it.each([
  ['serverless.yml', { kind: 'serverless', notifies: false }],
  ['bot.yml', { kind: 'bot', notifies: false }],
  ['bot-notify.yml', { kind: 'bot', notifies: true }],
])('%s is recognised', async (name, expected) => {
  expect(await findWorkflow(memoryFiles({ [WORKFLOW_FILE]: stored(name) }))).toEqual({
    path: WORKFLOW_FILE,
    ...expected,
  })
})

it('a sealed report is opened whole', () => {
  const { sealed, results } = JSON.parse(stored('sealed-report.json'))
  expect(openReports(sealed.split(' '))).toMatchObject(results)
})

it('state.json is opened whole', () => {
  const before = JSON.parse(stored('state.json'))
  const { home, trials, pull, releases, issue, contents } = before.repository
  const checks = trials.map(({ verdict: { subject, ...run }, ...check }: any) => ({
    ...check,
    conclusive: { ...run, revision: subject },
  }))
  expect(checks).toHaveLength(4)
  expect(parseStateFile(stored('state.json'))).toMatchObject({
    channels: before.channels,
    repository: {
      info: { name: 'ada/plugins', commit: home.commit },
      contents: { plugins: contents.plugins },
      checks,
      pull: { number: 1, pairs: pull.pairs, draftSetFor: { tree: pull.tree, hasPassed: true } },
      releases: [{ host: NEW, since: releases[0].since, sentTo: [expect.any(String)] }],
      issue,
    },
  })
})

it('a state.json of a later format is refused', () => {
  expect(() => parseStateFile('{"format": 3}')).toThrow('from a newer dsh-lockstep')
})

it.each([
  ['with its state.json', true],
  ['by their markers alone', false],
])('the pull request and the issue are taken over %s', async (_, hasState) => {
  const [github, registry] = await Promise.all([startGitHub(), startRegistry()])
  onTestFinished(async () => void (await Promise.all([github.close(), registry.close()])))
  for (const version of [OLD, NEW]) registry.release(version)
  const { repository, badge } = JSON.parse(stored('serverless.json'))
  const repo = restore(github, repository, 'serverless.yml')
  if (hasState) repo.push({ 'state.json': stored('state.json') }, { branch: BADGE_BRANCH })
  const env = { ...registry.env, GITHUB_API_URL: github.url, GITHUB_REPOSITORY: repo.fullName }
  const inputs = { mode: 'plan', token: github.githubToken(repo) }
  const { code, outputs } = await runAction({ action: builtAction(), env, inputs })

  expect(code).toBe(0)
  expect(repo.pulls).toMatchObject([{ state: 'open', body: expect.not.stringContaining('A person has changed this') }])
  expect(repo.issues).toMatchObject([{ state: 'open', title: `Broken on dsh ${NEW}` }])
  if (!hasState) return
  // Every result was kept, so nothing is tested again.
  expect([outputs.plan, repo.pulls[0].draft]).toEqual(['', false])
  expect(JSON.parse(repo.read('badge.json', BADGE_BRANCH)!)).toEqual(badge)
  expect(JSON.parse(repo.read('state.json', BADGE_BRANCH)!).format).toBe(2)
})

it.each([
  ['keeps one that holds', missesIcon(OLD), 3, false],
  ['takes off one that does not', (({ dsh }) => (dsh === OLD ? 'compatible' : resultWith(GONE))) as Judge, 2, true],
])('the workflow makes a repair in one run, and in the next %s', async (_, judge, commits, draft) => {
  const [github, registry] = await Promise.all([startGitHub(), startRegistry()])
  onTestFinished(async () => void (await Promise.all([github.close(), registry.close()])))
  for (const version of [OLD, NEW]) registry.release(version)
  const files = { ...repairablePlugin('greeter', OLD), [WORKFLOW_FILE]: stored('serverless.yml') }
  const repo = github.createRepository('ada/greeter', files, { install: false })
  const env = { ...registry.env, GITHUB_API_URL: github.url, GITHUB_REPOSITORY: repo.fullName }
  const contexts = { github: { event_name: 'schedule', token: github.githubToken(repo) }, inputs: {}, secrets: {} }
  async function hour() {
    const jobs = Object.keys(await playWorkflow(repo, { action: builtAction(), env }, contexts, judge))
    return { commits: repo.log('dsh-lockstep-bump').length, draft: repo.pulls[0]!.draft, isIdle: jobs.length === 1 }
  }
  expect([await hour(), await hour(), await hour()]).toEqual([
    { commits: 3, draft: true, isIdle: false },
    { commits, draft, isIdle: false },
    { commits, draft, isIdle: true },
  ])
})
