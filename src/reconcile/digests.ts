// Sends a repository's own digests. Each is noted in the stored state before it goes out, so that a crash cannot repeat it.
import type { RepositoryApi } from '../github/client.ts'
import { dispatch, findRuns } from '../github/runs.ts'
import type { Facts } from './facts.ts'
import type { ReconcileInput } from './read.ts'
import type { Contents, ReleaseNotice } from './state.ts'
import { planDigests } from './status.ts'

/** A dispatch holds 65,535 characters, and an entry up to about 2,000. */
const MAX_DISPATCHED_ENTRIES = 30
/** The bot's one recipient. It never learns an author's addresses: their workflow sends what it is given. */
const WORKFLOW = 'workflow'

type Save = (facts: Facts) => Promise<void>

function withNotice(facts: Facts, host: string, change: (notice: ReleaseNotice) => ReleaseNotice): Facts {
  return { ...facts, releases: facts.releases.map((notice) => (notice.host === host ? change(notice) : notice)) }
}

function sent(notice: ReleaseNotice, recipient: string): ReleaseNotice {
  return { ...notice, sentTo: [...notice.sentTo, recipient] }
}

export async function sendDigests(input: ReconcileInput, before: Facts, save: Save): Promise<Facts> {
  if (!input.serverless) return dispatchDigests(input, before, save)
  let facts = before
  for (const { id, send } of input.serverless.recipients) {
    for (const digest of planDigests(before, input.channels, id)) {
      const noted = withNotice(facts, digest.dsh, (notice) => sent(notice, id))
      await save(noted)
      if (await send(digest)) facts = noted
    }
  }
  return facts
}

async function dispatchDigests({ api, channels, mayWrite }: ReconcileInput, before: Facts, save: Save): Promise<Facts> {
  const { workflow } = before.contents
  if (!workflow?.notifies) return before
  const { branch, commit } = before.info
  let facts = before
  for (const digest of planDigests(before, channels, WORKFLOW)) {
    if (!mayWrite(`announce dsh ${digest.dsh}`)) continue
    const dispatching = { commit, lastRun: await lastRunOn(api, workflow.path, commit) }
    await save(withNotice(facts, digest.dsh, (notice) => ({ ...notice, dispatching })))
    const short = { ...digest, entries: digest.entries.slice(0, MAX_DISPATCHED_ENTRIES) }
    await dispatch(api, workflow.path, branch, { digest: JSON.stringify(short) })
    facts = withNotice(facts, digest.dsh, (notice) => sent(notice, WORKFLOW))
  }
  return facts
}

async function lastRunOn(api: RepositoryApi, workflow: string, commit: string): Promise<number> {
  return Math.max(0, ...(await findRuns(api, workflow, [commit], [])).map(({ id }) => id))
}

/** After a crash or a lost answer, finds out whether a dispatch reached GitHub. It must come before any other one. */
export function withDispatchedDigests(
  api: RepositoryApi,
  { workflow }: Contents,
  releases: ReleaseNotice[],
): Promise<ReleaseNotice[]> {
  const settled = releases.map(async ({ dispatching, ...notice }) => {
    if (!dispatching || !workflow) return notice
    const hasRun = (await lastRunOn(api, workflow.path, dispatching.commit)) > dispatching.lastRun
    return hasRun ? sent(notice, WORKFLOW) : notice
  })
  return Promise.all(settled)
}
