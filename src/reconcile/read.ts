import type { RepositoryApi } from '../github/client.ts'
import { findIssue, hasWriteAccess, issueMarkerSchema, type RetryComment } from '../github/issues.ts'
import { markerIn } from '../github/markers.ts'
import { otherChecksPass } from '../github/pulls.ts'
import { fetchRepository, type RepositoryInfo } from '../github/repository.ts'
import { type Pair, pairsIn, pullMarkerSchema } from '../github/request.ts'
import { findRuns, readResults } from '../github/runs.ts'
import type { Channels } from '../registry/channels.ts'
import type { Registry } from '../registry/registry.ts'
import { hostPackument } from '../registry/release.ts'
import { sortVersions } from '../registry/versions.ts'
import type { Digest } from '../report/digest.ts'
import type { RepositoryStatus } from '../report/status.ts'
import { readBumps } from './bump.ts'
import { CheckHistory } from './checks.ts'
import { readContents } from './contents.ts'
import { withDispatchedDigests } from './digests.ts'
import { type Facts, stateOf } from './facts.ts'
import { mayAutomerge } from './merge.ts'
import { withNpmCopy } from './npm-copy.ts'
import { bumpOptions, editedPairs } from './pull.ts'
import type { PlannedRun } from './runs.ts'
import { followDefaultBranch, type ReportedRun, RUN_POLL, recordRuns, resetForRetry, withPullRun } from './runs.ts'
import type { BumpPull, RepositoryState } from './state.ts'
import { withNewReleases } from './status.ts'

const MAX_SEEN = 100
/** `alpha` moves too often for a pull request that users gain nothing from. */
const PIN_CHANNELS = ['latest', 'next']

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

export interface ReconcileInput {
  api: RepositoryApi
  registry: Registry
  channels: Channels
  state: RepositoryState
  events: RepositoryEvents
  now: number
  /** The Action's address, for a repository that has yet to add the workflow. */
  uses?: string
  /** The serverless workflow runs its own checks and sends its own digests. The bot dispatches both. */
  serverless?: {
    /** False when no run can be started now, so that none is waited for. */
    startRun(run: PlannedRun): boolean
    /** `send` is false when the digest should be sent again later. */
    recipients: { id: string; send(digest: Digest): Promise<boolean> }[]
  }
  /** Stores the state in the middle of the work, before a digest goes out. */
  save(output: ReconcileOutput): Promise<void>
  /** Is asked before each write, which it may log. False on a dry run. */
  mayWrite(description: string): boolean
}

export interface ReconcileOutput {
  state: RepositoryState
  /** Absent when the repository is skipped, or has no plugin and no file that we cannot use. */
  status?: RepositoryStatus
  /** When to reconcile again, even if no webhook comes. */
  wakeAt?: Date
}

/** Undefined for a repository with no commit. */
export async function readFacts(input: ReconcileInput): Promise<Facts | undefined> {
  const { state, events } = input
  const hasEvents = events.changed || events.retry || events.runs?.length || events.retries?.length
  const stored = state.info && !hasEvents ? await readDefaultBranch(input, state, state.info) : undefined
  if (stored && isEnough(stored)) return { ...stored, bumps: stored.lastRead?.error ? stored.bumps : [] }

  const remote = await fetchRepository(input.api, state.pull?.branch)
  if (!remote) return undefined
  const known = { ...(await readDefaultBranch(input, stored ? stateOf(stored) : state, remote.info)), remote }
  if (known.skipReason) return known
  const closed = Object.entries({ ...state.declined, ...remote.declined })
  const declined = Object.fromEntries(closed.filter(([number]) => Number(number) !== remote.branch.pull?.number))
  const { name, head } = remote.branch
  const refusedMove =
    known.refusedMove?.branch === name && known.refusedMove.commit === head?.commit ? known.refusedMove : undefined
  const onceBroken = await readOnceBroken(input, known)
  const withPull = { ...known, declined, refusedMove, onceBroken, pull: await readPull(input, known) }
  const withRuns = await readRuns(input, withPull)
  const facts = await readRetry(input, { ...withRuns, checks: followDefaultBranch(withRuns) })
  if (facts.pull?.edited) return { ...facts, bumps: [], pull: { ...facts.pull, pairs: editedPairs(facts, facts.pull) } }
  return facts.lastRead?.error ? facts : readBumps(input, await readOtherChecks(input, facts))
}

/** The stored state is enough to dispatch a run, but not to touch a pull request. */
function isEnough(facts: Facts): boolean {
  const { skipReason, pull, refusedMove, checks, now } = facts
  const hasOverdueRun = checks.records.some(({ pending }) => pending && now - pending.at >= RUN_POLL)
  return (
    skipReason !== undefined || !(pull || refusedMove?.hosts.length || hasOverdueRun || bumpOptions(facts).length > 0)
  )
}

async function readDefaultBranch(input: ReconcileInput, state: RepositoryState, info: RepositoryInfo): Promise<Facts> {
  const { api, registry, channels, serverless, uses, now } = input
  const isCurrent = state.lastRead?.tree === info.tree
  const cached = isCurrent && state.contents && { contents: state.contents, error: state.lastRead?.error }
  const { contents, error } = cached || (await readContents(api.files(info.tree), state.contents))
  const published = contents.hosts.length > 0 ? (await hostPackument(registry)).versions : {}
  const headsOf = (tags: string[]): string[] =>
    sortVersions(Object.entries(channels).flatMap(([tag, host]) => (tags.includes(tag) ? host : [])))
  const facts: Facts = {
    ...state,
    info,
    lastRead: { tree: info.tree, error },
    contents,
    bumps: isCurrent || error ? state.bumps : [],
    checks: new CheckHistory(state.checks),
    now,
    uses,
    testedBy: serverless ? 'serverless' : contents.workflow?.kind,
    heads: headsOf(contents.channels),
    pinHosts: headsOf(contents.channels.filter((tag) => PIN_CHANNELS.includes(tag))),
    extraHosts: contents.hosts.filter((host) => Object.hasOwn(published, host)),
  }
  const skipReason = info.archived ? 'archived' : !serverless && facts.testedBy === 'serverless' && 'serverless'
  if (skipReason) return { ...facts, skipReason, pull: undefined, checks: new CheckHistory([]) }
  const plugins = await Promise.all(contents.plugins.map((plugin) => withNpmCopy(plugin, facts, input)))
  const releases = await withDispatchedDigests(api, contents, withNewReleases(facts))
  return { ...facts, contents: { ...contents, plugins }, releases }
}

/** Our pull request as GitHub has it now, whether or not we remember it. */
async function readPull(input: ReconcileInput, facts: Facts): Promise<BumpPull | undefined> {
  const { name, head, pull: open } = facts.remote?.branch ?? {}
  if (!name || !head) return undefined
  const known = facts.pull?.branch === name && facts.pull.number === open?.number ? facts.pull : undefined
  // Where GitHub refuses to open a pull request, the branch takes the place of one.
  if (!open) return known?.commit === head.commit ? { ...known, ...head } : undefined
  const marker = markerIn(pullMarkerSchema, open.body)
  // The marker is written before each push of ours, so it knows a commit that a crash made us forget.
  const pairs =
    known && (known.commit === head.commit || !head.stamp)
      ? known.pairs
      : pairsIn(marker?.checks ?? [], facts.contents.plugins)
  const { summary = '', ending, draftSetFor, beforeRepair } = known ?? {}
  const tried = new Set([...(known?.triedRepairs ?? []), ...(marker?.triedRepairs ?? [])])
  const repairs = { beforeRepair, triedRepairs: tried.size > 0 ? [...tried] : undefined }
  const { number, url, isDraft: draft } = open
  const pull = { ...head, branch: name, number, url, draft, pairs, summary, ending, draftSetFor, ...repairs }
  if (head.stamp) return pull
  if (known?.edited && known.tree === head.tree) return { ...pull, edited: known.edited }
  const { contents, error } = await readContents(input.api.files(head.tree))
  const declarations = Object.fromEntries(contents.plugins.map((plugin) => [plugin.path, plugin.declarations]))
  return { ...pull, edited: error ? (known?.edited ?? {}) : declarations }
}

/** Until we know of a plugin, the stored state may be a new one in place of one that was lost. */
async function readOnceBroken({ api, state }: ReconcileInput, facts: Facts): Promise<Pair[]> {
  const { contents, info, remote, onceBroken } = facts
  if (state.contents?.plugins.length || contents.plugins.length === 0) return onceBroken
  const issue = info.hasIssues ? await findIssue(api) : undefined
  const groups = [...(markerIn(issueMarkerSchema, issue?.body ?? '')?.broken ?? []), ...(remote?.broken ?? [])]
  return pairsIn(groups, contents.plugins)
}

async function readOtherChecks({ api, serverless }: ReconcileInput, facts: Facts): Promise<Facts> {
  const { pull, contents } = facts
  if (!serverless || !contents.workflow || !pull?.number || !mayAutomerge(facts, pull)) return facts
  return { ...facts, haveOtherChecksPassed: await otherChecksPass(api, pull.commit, contents.workflow.path) }
}

async function readRuns({ api, events, state }: ReconcileInput, before: Facts): Promise<Facts> {
  const formerPull = state.pull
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

async function readRetry({ api, events: { retry, retries = [] } }: ReconcileInput, facts: Facts): Promise<Facts> {
  const comments: number[] = []
  for (const { comment, user } of retries) {
    const isNew = !facts.seenComments.includes(comment) && !comments.includes(comment)
    if (isNew && (await hasWriteAccess(api, user))) comments.push(comment)
  }
  if (!retry && comments.length === 0) return facts
  const seenComments = [...facts.seenComments, ...comments].slice(-MAX_SEEN)
  return { ...facts, retry: { comments }, seenComments, checks: resetForRetry(facts) }
}
