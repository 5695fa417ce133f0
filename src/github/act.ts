// The steps of one pass, in order: take in, pull request, runs, issue, digests.

import type { RepositoryStatus } from '../report/status.ts'
import { InputError } from '../system/errors.ts'
import { dispatchDigests, noteReleases } from './announcements.ts'
import type { Survey } from './api/survey.ts'
import { findProblems } from './issue/problems.ts'
import { syncIssue } from './issue/sync.ts'
import { adoptPull } from './pull/adopt.ts'
import { type FollowUp, syncPull } from './pull/sync.ts'
import { npmCopy } from './repository/contents.ts'
import { hostsOf, testedHosts, uncoveredPairs, wants } from './repository/situation.ts'
import type { RepositoryState } from './repository/state.ts'
import { statusOf } from './repository/status.ts'
import { takeInRuns } from './runs/intake.ts'
import { pairKey } from './runs/ledger.ts'
import { dueOrders, nextWake } from './runs/orders.ts'
import { type RetryComment, takeInRetries } from './runs/retry.ts'
import type { Session } from './session.ts'

const MOST_SEEN = 100

export interface Hints {
  /** The repository, its default branch or our pull request may have changed. */
  changed?: boolean
  /** Workflow runs that have finished. */
  runs?: number[]
  retries?: RetryComment[]
}

export interface TrustedHints extends Hints {
  /** Test everything again. The caller has already checked who is asking. */
  retry?: boolean
}

export interface Reconciled {
  state: RepositoryState
  /** Absent when the repository is not ours to speak of. */
  status?: RepositoryStatus
  /** When to reconcile again, even if nothing is heard. */
  wakeAt?: Date
}

export interface Acted extends Reconciled {
  /** What was written calls for another pass at once. */
  again?: boolean
}

/** With no survey, it works from memory and leaves the pull request alone. */
export async function act(session: Session, hints: TrustedHints, found?: Survey): Promise<Acted> {
  const { state, home, contents, ledger, registry } = session
  if (session.standsDown) {
    if (!home.archived && state.issue?.open) await syncIssue(session, [])
    return { state: { ...state, pull: undefined, trials: [] } }
  }
  await Promise.all(
    contents.plugins.map(async (plugin) => {
      plugin.npm = await npmCopy(plugin, home.repository, registry)
    }),
  )
  state.releases = noteReleases(state.releases, session.heads, session.now)
  if (found) {
    session.pull = await adoptPull(session, found.branch)
    await takeInRuns(session, hints.runs ?? [], found.branch.head?.stamp?.base)
  }
  ledger.followDefaultBranch(home.tree)
  const isRetry = (await takeInRetries(session, hints.retries ?? [])) || hints.retry === true
  if (isRetry) ledger.startOver(session.pull?.tree)

  const followUp = found && (await syncPullOrReport(session, found))
  if (followUp !== 'again' || isRetry) await startRuns(session, isRetry)
  forgetStale(session)
  await report(session)
  const status = contents.plugins.length > 0 ? statusOf(session, state.issue) : undefined
  const digestDeadlines =
    status && session.testedBy === 'bot' && contents.workflow?.notifies ? await dispatchDigests(session, status) : []
  return {
    state: { ...state, pull: session.pull, trials: ledger.trials, seen: state.seen.slice(-MOST_SEEN) },
    status,
    wakeAt: nextWake(session, followUp !== undefined, digestDeadlines),
    again: followUp === 'again',
  }
}

/** A file that the bump cannot read goes to the issue, like bad settings. */
async function syncPullOrReport(session: Session, found: Survey): Promise<FollowUp> {
  try {
    return await syncPull(session, found)
  } catch (error) {
    if (!(error instanceof InputError)) throw error
    session.contents.error = error.message
    return undefined
  }
}

async function startRuns(session: Session, isRetry: boolean): Promise<void> {
  const { runner, ledger, now } = session
  for (const { order, wants: asked } of runner ? dueOrders(session, isRetry) : []) {
    if (!session.mayWrite(`test ${order.branch} on dsh ${hostsOf(asked).join(', ')}`)) continue
    if (await runner?.start(order)) for (const want of asked) ledger.ask(want, order.commit, now)
  }
}

/** Of a host that the dist-tags have left, we keep only that it broke, so that no later range takes it in. */
function forgetStale(session: Session): void {
  const { ledger, contents, pull, state } = session
  const paths = new Set(contents.plugins.map(({ path }) => path))
  const hosts = [...testedHosts(session), ...hostsOf(pull?.pairs ?? [])]
  const broken = [...session.onceBroken, ...ledger.trials.filter((trial) => ledger.isBroken(trial))]
  const keys = new Set(broken.map(pairKey))
  const pastHosts = hostsOf(broken).filter((host) => !hosts.includes(host))
  state.onceBroken = uncoveredPairs(contents, pastHosts).filter((pair) => keys.has(pairKey(pair)))
  ledger.forget((trial) => {
    const isOnHead = trial.copy === 'pull' && pull && ledger.answer({ ...trial, subject: pull.tree })
    return !paths.has(trial.path) || (!hosts.includes(trial.host) && !isOnHead)
  })
}

async function report(session: Session): Promise<void> {
  const { state, contents, ledger } = session
  const problems = findProblems(session, state.proposals)
  // With no result yet we cannot tell that anything is mended. And a repository that was never ours has no issue.
  const isEarly = wants(session).some((want) => !ledger.answer(want)) && session.runner !== undefined
  const isStranger = contents.plugins.length === 0 && !state.issue
  if (problems.length > 0 || !(isEarly || isStranger)) await syncIssue(session, problems)
}
