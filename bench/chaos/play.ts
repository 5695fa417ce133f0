// Releases follow one another, under faults, until every fault has been injected. Then the outcome is audited.
import { setTimeout } from 'node:timers/promises'
import { evaluateGate } from '../../src/plugin/gate.ts'
import { type Repository, startGitHub } from '../../test/stand-ins/github/index.ts'
import { startRegistry } from '../../test/stand-ins/registry.ts'
import { answerRun } from '../../test/stand-ins/runner.ts'
import { createPlugin } from '../../test/support/plugin-repository.ts'
import { startPostgres } from '../../test/support/postgres.ts'
import { missesIcon, repairablePlugin, SUCCESSOR } from '../../test/support/repairable.ts'
import { type HumanCommit, injectFaults, TIMEOUT_SECONDS } from './faults.ts'
import { startFleet } from './fleet.ts'

export interface ChaosOptions {
  store: 'pglite' | 'postgres'
  seed: number
  faults: number
  repos: number
  onLog?: (line: any) => void
}

const FIRST = '0.2.1-rc.1'
const MAX_RELEASES = 40
const SWEEP_SECONDS = 4

/** A pinned plugin needs a pull request, a repairable one a repair in it too, a broken one an issue, and a covered one only a run. */
const KINDS = ['pinned', 'covered', 'pinned', 'broken', 'pinned-repairable']
const is = (kind: string) => (repository: Repository) => repository.state.name.startsWith(kind)
const wasAsked = ({ runs }: Repository, host: string) =>
  runs.some(({ inputs }) => inputs.request?.includes(`"${host}"`))

function hasCaughtUp(repository: Repository, host: string, humanCommits: HumanCommit[]) {
  if (is('covered')(repository)) return wasAsked(repository, host) && repository.issues.length === 0
  if (is('broken')(repository))
    return repository.issues.some(({ state, body }) => state === 'open' && body.includes(host))
  const pull = repository.pulls.find(({ state }) => state === 'open')
  if (!pull) return false
  // A branch that a person has taken over is left as it is.
  if (humanCommits.some((commit) => commit.repository === repository))
    return wasAsked(repository, host) || pull.body.includes(host)
  const isRepaired = repository.read('client.js', pull.head.sha)?.includes(SUCCESSOR) ?? true
  return (
    isRepaired && !pull.draft && evaluateGate(JSON.parse(repository.read('package.json', pull.head.sha)!), host).covered
  )
}

export async function playChaos({ store, seed, faults: total, repos, onLog }: ChaosOptions) {
  await using stack = new AsyncDisposableStack()
  const closing = <Part extends { close(): Promise<void> }>(part: Part) => stack.adopt(part, () => part.close())
  const github = closing(await startGitHub())
  const registry = closing(await startRegistry())
  const postgres = store === 'postgres' ? closing(await startPostgres()) : undefined
  const all: Repository[] = []
  function subscribe() {
    const kind = KINDS[all.length % KINDS.length]
    const name = `owner${Math.floor(all.length / 5)}/${kind}${all.length}`
    const files = kind === 'pinned-repairable' ? repairablePlugin(name.replace('/', '-'), FIRST) : {}
    all.push(createPlugin({ github, registry }, name, kind!.startsWith('pinned') ? FIRST : `>=${FIRST}`, files))
  }
  let host = FIRST
  registry.release(host)
  while (all.length < repos) subscribe()
  github.onRun((run, repository) =>
    answerRun(github, run, repository, (asked) =>
      is('broken')(repository) && asked.dsh !== FIRST ? 'broken' : missesIcon(FIRST)(asked),
    ),
  )

  const env = {
    DATABASE_URL: postgres?.url,
    SWEEP_MINUTES: `${SWEEP_SECONDS / 60}`,
    GITHUB_TIMEOUT_SECONDS: String(TIMEOUT_SECONDS),
    WRITE_INTERVAL_SECONDS: '0.05',
  }
  const fleet = closing(await startFleet(postgres ? 3 : 1, { github, registry, env, onLog }))
  await fleet.idle()
  const faults = injectFaults(github, fleet, all, seed, total)
  const behind = () => all.filter((repository) => !hasCaughtUp(repository, host, faults.humanCommits))
  /** Whoever is still behind after the last release is listed in `leftBehind`. */
  async function catchUp(seconds: number, mayLag = 0) {
    const deadline = Date.now() + seconds * 1000
    while (behind().length > mayLag && Date.now() < deadline) await setTimeout(200)
  }

  let releases = 0
  while (!faults.isDone() && releases < MAX_RELEASES) {
    host = `0.2.${2 + releases++}-rc.1`
    registry.release(host)
    subscribe()
    // The next release comes while the stragglers are still at this one.
    await catchUp(30, all.length / 4)
  }
  faults.stop()
  await catchUp(240)
  // Give a duplicate time to appear.
  await setTimeout(SWEEP_SECONDS * 1000)
  await fleet.idle()

  const sum = (count: (repository: Repository) => number) => all.reduce((total, one) => total + count(one), 0)
  const isKept = ({ repository, branch, sha }: HumanCommit) =>
    repository.head(branch) && repository.log(branch).some((commit) => commit.sha === sha)
  return {
    faults: Object.values(faults.injected).reduce((a, b) => a + b),
    prsExpected: all.filter(is('pinned')).length,
    prsOpened: sum(({ pulls }) => Math.min(1, pulls.length)),
    duplicatePrs: sum(({ pulls }) => Math.max(0, pulls.length - 1)),
    humanCommitsLost: faults.humanCommits.filter((commit) => !isKept(commit)).length,
    duplicateIssues: sum(({ issues }) => Math.max(0, issues.length - 1)),
    leftBehind: behind().map(({ fullName }) => fullName),
    crashes: fleet.crashes,
    releases,
    injected: faults.injected,
  }
}
