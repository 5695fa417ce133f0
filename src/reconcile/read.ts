// The first half of a pass: read GitHub and the registry into one value. Nothing here writes.
import { isDeepStrictEqual } from 'node:util'
import type { BumpPlan } from '../bump/model.ts'
import type { RepositoryApi } from '../github/client.ts'
import type { TreeFiles } from '../github/git.ts'
import { hasWriteAccess, type RetryComment } from '../github/issues.ts'
import { hashOf, markerIn } from '../github/markers.ts'
import { fetchRepository, type RepositoryInfo } from '../github/repository.ts'
import { hostsFor, type Pair, requestSchema } from '../github/request.ts'
import { findRuns, readResults } from '../github/runs.ts'
import type { Channels } from '../registry/channels.ts'
import type { Registry } from '../registry/registry.ts'
import { hostPackument } from '../registry/release.ts'
import { exactVersion, sortVersions } from '../registry/versions.ts'
import { InputError } from '../system/errors.ts'
import { CheckHistory } from './checks.ts'
import { asInputError, readContents, withNpmCopy } from './contents.ts'
import { type Facts, stateOf } from './facts.ts'
import { bumpOptions, editedPairs } from './pull.ts'
import { describeBump } from './pull-text.ts'
import { followDefaultBranch, type ReportedRun, RUN_POLL, recordRuns, resetForRetry, withPullRun } from './runs.ts'
import type { BumpHosts, BumpPull, BumpSummary, RepositoryState } from './state.ts'
import { withNewReleases } from './status.ts'

const MAX_SEEN = 100

/** What has happened since the last time. With none, the stored state may be enough. */
export interface RepositoryEvents {
  /** The repository, its default branch or our pull request may have changed. */
  changed?: boolean
  /** The ids of workflow runs that have finished. */
  runs?: number[]
  retries?: RetryComment[]
  /** From the serverless workflow: someone who may run it has asked to test everything again. */
  retry?: boolean
  /** From the serverless workflow: its own check jobs. */
  reported?: ReportedRun[]
}

/** Where a pass reads from. The two functions remember what they return. */
export interface Sources {
  api: RepositoryApi
  registry: Registry
  files(tree: string): Promise<TreeFiles>
  planBump(tree: string, hosts: BumpHosts): Promise<BumpPlan>
  channels: Channels
  isServerless: boolean
  uses?: string
  now: number
}

/** Undefined for a repository with no commit. */
export async function readFacts(
  sources: Sources,
  state: RepositoryState,
  events: RepositoryEvents,
): Promise<Facts | undefined> {
  const hasEvents = events.changed || events.retry || events.runs?.length || events.retries?.length
  const stored = state.info && !hasEvents ? await readDefaultBranch(sources, state, state.info) : undefined
  if (stored && isEnough(stored)) return { ...stored, bumps: stored.lastRead?.error ? stored.bumps : [] }

  const remote = await fetchRepository(sources.api, state.pull?.branch)
  if (!remote) return undefined
  const known = { ...(await readDefaultBranch(sources, stored ? stateOf(stored) : state, remote.info)), remote }
  if (known.skipReason) return known
  const closed = Object.entries({ ...state.declined, ...remote.declined })
  const declined = Object.fromEntries(closed.filter(([number]) => Number(number) !== remote.branch.pull?.number))
  const withPull = { ...known, declined, pull: await readPull(sources, known) }
  const withRuns = await readRuns(sources, withPull, events, state.pull)
  const withRetry = await readRetry(sources, { ...withRuns, checks: followDefaultBranch(withRuns) }, events)
  return readBumps(sources, withRetry)
}

/** The stored state is enough to dispatch a run, but not to touch a pull request. */
function isEnough(facts: Facts): boolean {
  const { skipReason, pull, checks, now } = facts
  const hasOverdueRun = checks.records.some(({ pending }) => pending && now - pending.at >= RUN_POLL)
  return skipReason !== undefined || !(pull || hasOverdueRun || bumpOptions(facts).length > 0)
}

async function readDefaultBranch(sources: Sources, state: RepositoryState, info: RepositoryInfo): Promise<Facts> {
  const { registry, channels, isServerless, uses, now } = sources
  const isCurrent = state.lastRead?.tree === info.tree
  const { contents, error } =
    isCurrent && state.contents
      ? { contents: state.contents, error: state.lastRead?.error }
      : await readContents(sources.files(info.tree), state.contents)
  const published = contents.hosts.length > 0 ? (await hostPackument(registry)).versions : {}
  const facts: Facts = {
    ...state,
    info,
    lastRead: { tree: info.tree, error },
    contents,
    bumps: isCurrent || error ? state.bumps : [],
    checks: new CheckHistory(state.checks),
    now,
    uses,
    testedBy: isServerless ? 'serverless' : contents.workflow?.kind,
    heads: sortVersions(
      Object.entries(channels).flatMap(([tag, host]) => (contents.channels.includes(tag) ? host : [])),
    ),
    pinnedHosts: contents.hosts.filter((host) => Object.hasOwn(published, host)),
  }
  if (info.archived || (facts.testedBy === 'serverless' && !isServerless)) {
    return {
      ...facts,
      skipReason: info.archived ? 'archived' : 'serverless',
      pull: undefined,
      checks: new CheckHistory([]),
    }
  }
  const plugins = await Promise.all(contents.plugins.map((plugin) => withNpmCopy(plugin, info.name, registry)))
  return { ...facts, contents: { ...contents, plugins }, releases: withNewReleases(facts) }
}

/** Our pull request as GitHub has it now, whether or not we remember it. */
async function readPull(sources: Sources, facts: Facts): Promise<BumpPull | undefined> {
  const { name, head, pull: open } = facts.remote?.branch ?? {}
  if (!name || !head) return undefined
  const known = facts.pull?.branch === name && facts.pull.number === open?.number ? facts.pull : undefined
  // Where Actions may not open pull requests, the branch takes the place of one.
  if (!open) return known?.commit === head.commit ? { ...known, ...head } : undefined
  // The marker is written before each push of ours, so it knows a commit that a crash made us forget.
  const pairs = known && (known.commit === head.commit || !head.stamp) ? known.pairs : markedPairs(facts, open.body)
  const { summary = '', draftSetFor } = known ?? {}
  const pull = {
    ...head,
    branch: name,
    number: open.number,
    url: open.url,
    draft: open.isDraft,
    pairs,
    summary,
    draftSetFor,
  }
  if (head.stamp) return pull
  if (known?.edited && known.tree === head.tree) return { ...pull, edited: known.edited }
  const { contents, error } = await readContents(sources.files(head.tree))
  const declarations = Object.fromEntries(contents.plugins.map((plugin) => [plugin.path, plugin.declarations]))
  return { ...pull, edited: error ? (known?.edited ?? {}) : declarations }
}

function markedPairs({ contents }: Facts, body: string): Pair[] {
  const marker = markerIn(requestSchema, body) ?? { format: 1, checks: [] }
  const pairs = contents.plugins.flatMap(({ path }) => hostsFor(marker, path).map((host) => ({ path, host })))
  return pairs.filter(({ host }) => exactVersion(host) === host)
}

async function readRuns(
  { api }: Sources,
  before: Facts,
  events: RepositoryEvents,
  formerPull?: BumpPull,
): Promise<Facts> {
  // A head that we do not remember was pushed by a person, or by us before a crash. Either way it has a run.
  const facts = before.pull?.commit === formerPull?.commit ? before : withPullRun(before)
  const { testedBy, contents, checks, info, pull } = facts
  if (!testedBy) return facts
  const awaited = checks.records.flatMap(({ pending }) => pending?.commit ?? [])
  const commits = new Set([info.commit, pull?.commit, formerPull?.commit, ...awaited])
  const workflow = testedBy === 'bot' && contents.workflow?.path
  const found = workflow ? await findRuns(api, workflow, awaited, events.runs ?? []) : []
  const runs = events.reported?.filter(({ commit }) => commits.has(commit)) ?? []
  const seenRuns = [...facts.seenRuns]
  for (const { id, attempt, ...run } of found) {
    if (!commits.has(run.commit) || seenRuns.some((seen) => seen.id === id && seen.attempt === attempt)) continue
    if (run.isFinished) seenRuns.push({ id, attempt })
    runs.push({ ...run, results: run.isFinished ? await readResults(api, id) : undefined })
  }
  return { ...facts, checks: recordRuns(facts, runs, formerPull), seenRuns: seenRuns.slice(-MAX_SEEN) }
}

async function readRetry({ api }: Sources, facts: Facts, { retry, retries = [] }: RepositoryEvents): Promise<Facts> {
  const comments: number[] = []
  for (const { comment, user } of retries) {
    const isNew = !facts.seenComments.includes(comment) && !comments.includes(comment)
    if (isNew && (await hasWriteAccess(api, user))) comments.push(comment)
  }
  if (!retry && comments.length === 0) return facts
  const seenComments = [...facts.seenComments, ...comments].slice(-MAX_SEEN)
  return { ...facts, retry: { comments }, seenComments, checks: resetForRetry(facts) }
}

/** Plans each option in turn, until one covers something. */
async function readBumps(sources: Sources, facts: Facts): Promise<Facts> {
  const { pull, lastRead, info } = facts
  if (pull?.edited) return { ...facts, bumps: [], pull: { ...pull, pairs: editedPairs(facts, pull) } }
  if (lastRead?.error) return facts
  const bumps: BumpSummary[] = []
  for (const hosts of bumpOptions(facts)) {
    let bump = facts.bumps.find((earlier) => isDeepStrictEqual(earlier.hosts, hosts))
    if (!bump) {
      const plan = await sources.planBump(info.tree, hosts).catch(asInputError)
      if (plan instanceof InputError) bump = { hosts, pairs: [], unfixed: [], error: plan.message }
      else if (plan.waitingFor.length > 0 || plan.registryError) return { ...facts, bumps, isBumpWaiting: true }
      else bump = summarizeBump(hosts, plan)
    }
    bumps.push(bump)
    if (bump.pairs.length > 0 || bump.error) break
  }
  return { ...facts, bumps }
}

export function fingerprintOf({ changes }: BumpPlan): string {
  return hashOf(changes.map(({ path, after }) => [path, after]).sort())
}

function summarizeBump(hosts: BumpHosts, plan: BumpPlan): BumpSummary {
  const pairs = (wanted: string): Pair[] =>
    plan.results.filter(({ outcome }) => outcome === wanted).map(({ path, dsh }) => ({ path, host: dsh }))
  return {
    hosts,
    pairs: pairs('bumped'),
    unfixed: pairs('cannot-fix'),
    fingerprint: fingerprintOf(plan),
    ...describeBump(plan),
  }
}
