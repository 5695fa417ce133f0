// The workflows that version 0.1.0's `init` wrote, played with today's Action on the real host.
import { readdirSync, readFileSync } from 'node:fs'
import { basename } from 'node:path'
import { afterAll, expect, it, onTestFinished } from 'vitest'
import { openReports } from '../../src/github/sealed-report.ts'
import { BADGE_BRANCH, WORKFLOW_FILE } from '../../src/github/workflows.ts'
import { digestOf } from '../../src/report/digest.ts'
import { startChat } from '../stand-ins/chat.ts'
import { startGitHub } from '../stand-ins/github/index.ts'
import { startRegistry } from '../stand-ins/registry.ts'
import { playWorkflow } from '../stand-ins/runner.ts'
import { builtAction } from '../support/command.ts'
import { withRealHosts } from '../support/host-cache.ts'
import { NEW_HOST } from '../support/hosts.ts'
import { GONE, SUCCESSOR } from '../support/repairable.ts'
import { stored } from './stored.ts'

const HOST = '0.1.0-rc.8'
const PLUGIN = 'test/plugins/stale-pin'
const [github, registry, chat] = await Promise.all([startGitHub(), startRegistry({ upstream: true }), startChat()])
afterAll(() => Promise.all([github.close(), registry.close(), chat.close()]))
registry.tag('latest', HOST)
const access = await withRealHosts(registry)

function installed(workflow: string, plugin = PLUGIN) {
  const files = Object.fromEntries(readdirSync(plugin).map((file) => [file, readFileSync(`${plugin}/${file}`)]))
  const ours = { [WORKFLOW_FILE]: stored(workflow), '.github/dsh-lockstep.yml': 'channels: [latest]\n' }
  const repo = github.createRepository(`ada/${basename(plugin)}-${workflow}`, { ...files, ...ours }, { install: false })
  const env = { ...access, GITHUB_API_URL: github.url, GITHUB_REPOSITORY: repo.fullName, GITHUB_RUN_ID: '1' }
  const secrets = { DSH_LOCKSTEP_NOTIFY: `${chat.url}/${workflow} secret=s` }
  const play = (event_name: string, inputs = {}) =>
    playWorkflow(
      repo,
      { action: builtAction(), env },
      { github: { event_name, token: github.githubToken(repo) }, inputs, secrets },
    )
  return { repo, play, digests: () => chat.posts.filter(({ url }) => url.pathname === `/${workflow}`) }
}

it('the serverless workflow takes a release to a ready pull request, a badge and a digest', {
  timeout: 400_000,
}, async () => {
  const { repo, play, digests } = installed('serverless.yml')
  expect(Object.keys(await play('schedule'))).toEqual(['plan', 'check-pull-request', 'check-default-branch', 'publish'])
  expect(repo.pulls).toMatchObject([{ draft: false }])
  expect(repo.read('badge.svg', BADGE_BRANCH)).toContain(`dsh ${HOST}: works, needs a bump`)
  expect(digests()).toHaveLength(1)
  expect(Object.keys(await play('schedule'))).toEqual(['plan'])
})

it("the bot's workflow checks what it is asked to, and sends what it is given", { timeout: 400_000 }, async () => {
  const { play, digests } = installed('bot-notify.yml')
  const { check } = await play('workflow_dispatch', {
    request: JSON.stringify({ format: 1, checks: [{ hosts: [HOST] }] }),
  })
  expect(openReports(check.outputs['sealed-report'].split(' '))).toMatchObject([{ dsh: HOST, verdict: 'needs-bump' }])
  expect(Object.keys(await play('workflow_dispatch', { digest: JSON.stringify(digestOf(HOST, [], {})) }))).toEqual([
    'notify',
  ])
  expect(digests()).toHaveLength(1)
})

it('the serverless workflow repairs a renamed icon in one run, and proves it on both hosts in the next', {
  timeout: 600_000,
}, async () => {
  registry.tag('latest', NEW_HOST)
  onTestFinished(() => registry.tag('latest', HOST))
  const { repo, play } = installed('serverless.yml', 'test/field/ui-own-boundary-ok')
  const { 'check-pull-request': first } = await play('schedule')
  const [pull] = repo.pulls
  expect([pull.draft, repo.read('client.js', pull.head.sha)]).toEqual([true, expect.stringContaining(SUCCESSOR)])
  for (const text of [repo.issues[0].body, first.summary]) {
    expect(text).toMatch(new RegExp(`dsh-lockstep check .*${GONE.symbol}.*/client.js#L13.*${GONE.successor}`, 's'))
  }
  const { 'check-pull-request': second } = await play('schedule')
  expect(second.results.map(({ dsh, verdict }) => [dsh, verdict]).sort()).toEqual([
    [HOST, 'compatible'],
    [NEW_HOST, 'compatible'],
  ])
  expect([pull.draft, repo.log(pull.head.sha).length]).toEqual([false, 3])
})
