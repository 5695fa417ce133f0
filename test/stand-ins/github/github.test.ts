import { execFileSync } from 'node:child_process'
import { createServer } from 'node:http'
import { getOctokit } from '@actions/github'
import { Probot } from 'probot'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { folder } from '../../support/folder.ts'
import { createApp } from './auth.ts'
import { type GitHubStandIn, type Repository, startGitHub } from './index.ts'

const WORKFLOW = {
  '.github/workflows/ci.yml': 'on:\n  push:\n  pull_request:\n  workflow_dispatch:\n    inputs: { who: {} }\n',
}
let github: GitHubStandIn
let count = 0

beforeAll(async () => {
  github = await startGitHub()
})
afterAll(() => github.close())

const create = (files: Record<string, unknown> = { 'a.txt': 'one\n' }, settings = {}) =>
  github.createRepository(`owner-${++count}/plugin`, files, settings)

function client(repository: Repository, token = github.installationToken(repository)) {
  const octokit = getOctokit(token, { baseUrl: github.url, request: { fetch } })
  const [owner, repo] = repository.fullName.split('/')
  async function call(route: string, params = {}): Promise<any> {
    return (await octokit.request(route.replace(' ', ' /repos/{owner}/{repo}/'), { owner, repo, ...params })).data
  }
  async function commit(path: string, content: string, more = {}) {
    const tree = await call('POST git/trees', {
      base_tree: repository.log()[0]!.tree,
      tree: [{ path, mode: '100644', content }],
    })
    return call('POST git/commits', { message: 'Edit', tree: tree.sha, parents: [repository.head()], ...more })
  }
  async function propose(branch = 'bump') {
    await call('POST git/refs', { ref: `refs/heads/${branch}`, sha: (await commit('a.txt', 'two\n')).sha })
    return call('POST pulls', { title: 'Bump', head: branch, base: 'main', draft: true })
  }
  return { call, commit, propose, graphql: octokit.graphql as any }
}

test('real git agrees with every object id', () => {
  const repository = create({ 'a.txt': 'one\r\n', 'a/b.txt': 'é', 'a-b': Buffer.from([0, 255]), 'gone/x': 'x' })
  repository.push({ 'gone/x': null, 'a/c/d.txt': 'd' })
  const cwd = repository.checkout(folder())
  const git = (...args: string[]) => execFileSync('git', args, { cwd, encoding: 'utf8', stdio: 'pipe' }).trim()
  expect(git('fsck', '--strict', '--no-dangling')).toBe('')
  expect(git('log', '--format=%H').split('\n')).toEqual(repository.log().map(({ sha }) => sha))
  git('read-tree', '--empty')
  git('-c', 'core.autocrlf=false', 'add', '.')
  expect(git('write-tree')).toBe(repository.log()[0]!.tree)
})

test('Probot signs in as the App and accepts its webhooks, but not with another key or secret', async () => {
  const options = {
    appId: github.app.id,
    secret: github.app.webhookSecret,
    baseUrl: github.url,
    logLevel: 'fatal' as const,
  }
  const probot = new Probot({ ...options, privateKey: github.app.privateKey })
  const seen: string[] = []
  probot.on('installation', async ({ octokit }) => {
    const { data } = await octokit.rest.apps.listReposAccessibleToInstallation()
    seen.push(...data.repositories.map(({ full_name }) => full_name))
  })
  const server = createServer(await probot.getNodeMiddleware({ path: '/' }))
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve))
  onTestFinished(() => void server.close())
  github.webhooks.url = `http://127.0.0.1:${(server.address() as any).port}/`
  const repository = create()
  await github.webhooks.settled()
  const delivery = github.webhooks.deliveries.at(-1)!
  await github.webhooks.send(delivery, 'another secret')
  github.webhooks.url = undefined
  expect([seen, delivery.status]).toEqual([[repository.fullName], 400])

  expect((await (await probot.auth()).rest.apps.listInstallations()).data[0]).toMatchObject({ app_id: github.app.id })
  const impostor = await new Probot({ ...options, privateKey: createApp().privateKey }).auth()
  await expect(impostor.rest.apps.getAuthenticated()).rejects.toMatchObject({ status: 401 })
})

test('a token does only what it was granted', async () => {
  const [mine, other, hidden] = [create(), create(), create(undefined, { private: true })]
  const token = github.installationToken(mine)
  await expect(client(other, token).commit('a', 'b')).rejects.toMatchObject({ status: 403 })
  await expect(client(hidden, token).call('GET git/trees/main')).rejects.toMatchObject({ status: 404 })
  await expect(client(mine, github.githubToken(mine, { contents: 'read' })).commit('a', 'b')).rejects.toMatchObject({
    status: 403,
  })
  const { sha } = await client(mine).commit('.github/workflows/ci.yml', 'on: push')
  await expect(client(mine).call('POST git/refs', { ref: 'refs/heads/x', sha })).rejects.toThrow('not accessible')
  mine.archive()
  await expect(client(mine).commit('a', 'b')).rejects.toThrow('archived')
  github.uninstall(mine.state.owner.login)
  await expect(client(mine, token).call('GET git/trees/main')).rejects.toMatchObject({ status: 401 })
})

test('a commit is signed only when it names no author', async () => {
  const { commit } = client(create())
  expect((await commit('a', 'b')).verification.verified).toBe(true)
  expect((await commit('a', 'b', { author: { name: 'x', email: 'x@example.com' } })).verification.verified).toBe(false)
})

test('a pull request follows its branch, cannot be doubled, and closes when reset to its base', async () => {
  const repository = create({ 'a.txt': 'one\n', ...WORKFLOW })
  const { call, propose, graphql } = client(repository)
  const pull = await propose()
  await expect(call('POST pulls', { title: 'Again', head: 'bump', base: 'main' })).rejects.toThrow('already exists')
  await expect(call('PATCH pulls/1', { body: 'x'.repeat(65_537) })).rejects.toThrow('too long')
  await expect(call('PUT pulls/1/merge')).rejects.toThrow('still a draft')
  const human = repository.push({ 'b.txt': 'b' }, { branch: 'bump' })
  expect(await call('GET pulls/1')).toMatchObject({ head: { sha: human }, mergeable: true })
  repository.push({ 'a.txt': 'three\n' })
  repository.push({ 'b.txt': 'c' }, { branch: 'bump' })
  expect((await call('GET pulls/1')).mergeable).toBe(false)
  expect(repository.runs.filter(({ event }) => event === 'pull_request').map(({ sha }) => sha)).toEqual([
    pull.head.sha,
    human,
  ])

  const swap = (beforeOid?: string) =>
    graphql('mutation($input: UpdateRefsInput!) { updateRefs(input: $input) { clientMutationId } }', {
      input: {
        repositoryId: pull.base.repo.node_id,
        refUpdates: [{ name: 'refs/heads/bump', beforeOid, afterOid: repository.head(), force: true }],
      },
    })
  await expect(swap(pull.head.sha)).rejects.toThrow('Something went wrong')
  await swap(repository.head('bump'))
  expect(repository.pulls[0]!.state).toBe('closed')
})

test('GITHUB_TOKEN starts no run but a dispatched one, and may be barred from opening pull requests', async () => {
  const repository = create(WORKFLOW)
  const { call, propose } = client(
    repository,
    github.githubToken(repository, { contents: 'write', pull_requests: 'write', actions: 'write' }),
  )
  await propose()
  await call('POST actions/workflows/ci.yml/dispatches', { ref: 'main', inputs: { who: 'Ada' } })
  await expect(call('POST actions/workflows/ci.yml/dispatches', { ref: 'main', inputs: { how: '' } })).rejects.toThrow(
    'Unexpected inputs',
  )
  expect(repository.runs).toMatchObject([
    { conclusion: 'action_required' },
    { status: 'queued', inputs: { who: 'Ada' } },
  ])
  repository.state.actionsMayOpenPulls = false
  await expect(propose('other')).rejects.toThrow('not permitted')
})

test('annotations and blobs are cut where GitHub cuts them', async () => {
  const repository = create({ ...WORKFLOW, big: 'x'.repeat(600_000) })
  const { call, graphql } = client(repository)
  const run = github.startRun(repository, '.github/workflows/ci.yml', { event: 'schedule' })
  github.finishRun(run, { steps: [`::notice title=a%3Ab::${'%0A'.repeat(5000)}\n`.repeat(11)] })
  expect(await call('GET actions/workflows/ci.yml/runs')).toMatchObject({
    workflow_runs: [{ id: run.id, conclusion: 'success' }],
  })
  const { jobs } = await call(`GET actions/runs/${run.id}/jobs`)
  expect(await call(`GET check-runs/${jobs[0].id}/annotations`)).toMatchObject(
    Array(10).fill({ title: 'a:b', message: '\n'.repeat(4096) }),
  )
  const { object } = (
    await graphql(
      `{ repository(owner: "${repository.state.owner.login}", name: "plugin") { object(expression: "HEAD:big") { ...on Blob { text isTruncated } } } }`,
    )
  ).repository
  expect([object.text.length, object.isTruncated]).toEqual([512_000, true])
})

test('traffic outside the published schemas is recorded', async () => {
  const { call, graphql } = client(create())
  await expect(call('POST issues', { title: 'x', bdy: 'y' })).rejects.toMatchObject({ status: 422 })
  await expect(graphql('{ viewer { logn } }')).rejects.toThrow('Cannot query field')
  expect(github.violations.splice(0)).toEqual([expect.stringContaining('bdy'), expect.stringContaining('logn')])
})

test('a fault can lose the answer to a write that happened', async () => {
  const repository = create()
  github.intercept(({ kind }) => (kind === 'write' ? { loseAnswer: 'reset' } : undefined))
  onTestFinished(() => github.intercept())
  await expect(client(repository).call('POST issues', { title: 'x' })).rejects.toThrow()
  expect(repository.issues).toHaveLength(1)
})
