// One repository on the stand-in GitHub, with reconcile driven by hand and a clock that a test can move.

import { getOctokit } from '@actions/github'
import { afterAll, onTestFinished } from 'vitest'
import { RepositoryApi } from '../../src/github/client.ts'
import { botWorkflow, WORKFLOW_FILE } from '../../src/github/workflows.ts'
import type { ReconcileInput, ReconcileOutput, RepositoryEvents } from '../../src/reconcile/read.ts'
import { reconcile } from '../../src/reconcile/reconcile.ts'
import { openState } from '../../src/reconcile/state.ts'
import { openRegistry } from '../../src/registry/registry.ts'
import { startGitHub } from '../stand-ins/github/index.ts'
import { startRegistry } from '../stand-ins/registry.ts'
import { answerRun, type Judge } from '../stand-ins/runner.ts'
import { USES } from '../support/plugin-repository.ts'

export const [OLD, NEW, NEWER] = ['0.2.0-rc.1', '0.2.0-rc.2', '0.2.1-alpha.1']
export const BRANCH = 'dsh-lockstep-bump'
export const SETTINGS = '.github/dsh-lockstep.yml'
export const HOUR = 3_600_000
export const TOOLS = '@deepseek-ai/dsh-tools'

export const github = await startGitHub()
afterAll(() => github.close())
let count = 0

export function plugin(name = 'greeter', range = OLD, fields: object = {}) {
  const dsh = { bundle: { patch: './cordis.patch.yml' } }
  return { name, version: '1.0.0', dsh, peerDependencies: { [TOOLS]: range }, ...fields }
}

export type Scene = Awaited<ReturnType<typeof scene>>

/** It starts subscribed, with the host `OLD` tested. */
export async function scene(files: Record<string, unknown> = {}, settings: object = {}) {
  const registry = await startRegistry()
  onTestFinished(() => {
    github.intercept()
    return registry.close()
  })
  const all = { 'package.json': plugin(), [WORKFLOW_FILE]: botWorkflow({ uses: USES }), ...files }
  const present = Object.fromEntries(Object.entries(all).filter(([, content]) => content !== undefined))
  const repo = github.createRepository(`ada/greeter-${++count}`, present, settings)
  const client = getOctokit(github.installationToken(repo), { baseUrl: github.url, request: { fetch }, log: quiet })
  const channels: Record<string, string> = {}
  let ahead = 0

  const self = {
    repo,
    registry,
    channels,
    last: undefined as ReconcileOutput | undefined,
    get pull() {
      return repo.pulls.at(-1)!
    },
    get issue() {
      return repo.issues.at(-1)!
    },
    /** The runs that reconcile is waiting for. */
    get queued() {
      return repo.runs.filter(({ status, event }) => status === 'queued' && event !== 'push')
    },
    get writes() {
      return github.requests.filter(({ kind }) => kind === 'write').map(({ route }) => route)
    },
    now: () => new Date(Date.now() + ahead),
    host: (dsh: string, index = 0) => self.last!.status!.plugins[index]!.hosts[dsh]!,
    range: (ref?: string, file = 'package.json') => JSON.parse(repo.read(file, ref)!).peerDependencies[TOOLS],

    /** The stand-in's request log then holds this reconcile alone. */
    async sync(events: RepositoryEvents = {}, options: Partial<ReconcileInput> = {}) {
      github.requests.length = 0
      const state = openState(self.last && JSON.parse(JSON.stringify(self.last.state)))
      const given = { api: new RepositoryApi(client, repo.fullName), registry: openRegistry(registry.config), channels }
      async function save(output: ReconcileOutput) {
        self.last = output
      }
      const now = self.now().getTime()
      self.last = await reconcile({ ...given, state, events, uses: USES, now, mayWrite: () => true, save, ...options })
      return self.last
    },
    changed: () => self.sync({ changed: true }),
    later(ms: number) {
      ahead += ms
      return self.sync()
    },
    reveal(version: string, distTag = 'latest') {
      registry.release(version, { distTag })
      channels[distTag] = version
    },
    release(version: string, distTag = 'latest') {
      self.reveal(version, distTag)
      return self.sync()
    },
    publish(manifest: ReturnType<typeof plugin>, address = `git+https://github.com/${repo.fullName}.git`) {
      registry.publish({ ...manifest, repository: { url: address } })
    },
    answer(judge?: Judge) {
      const runs = self.queued
      for (const run of runs) answerRun(github, run, repo, judge)
      return self.sync({ runs: runs.map(({ id }) => id) })
    },
    /** Answers runs until reconcile asks for no more. */
    async settle(judge?: Judge, maxRounds = 6) {
      for (let rounds = 0; self.queued.length > 0; rounds++) {
        if (rounds === maxRounds) throw new Error('Reconcile keeps asking for runs.')
        await self.answer(judge)
      }
    },
  }
  await self.release(OLD)
  await self.settle()
  return self
}

const quiet = { debug() {}, info() {}, warn() {}, error() {} }

/** Two plugins, `a` and `b`, and no root plugin. */
export function monorepo(range = OLD) {
  return {
    'package.json': { private: true, workspaces: ['packages/*'] },
    'packages/a/package.json': plugin('a', range),
    'packages/b/package.json': plugin('b', range),
  }
}
