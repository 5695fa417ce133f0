// Makes one repository match what the dist-tags and the known results call for. It can be repeated at any time.
// A pass reads the facts (read.ts), decides in pure functions (pull.ts, runs.ts, issue.ts, status.ts) and writes (apply.ts).
import type { BumpPlan } from '../bump/model.ts'
import { planBump } from '../bump/plan.ts'
import { type GitHubClient, isRefusal, repositoryApi } from '../github/client.ts'
import { type TreeFiles, treeFiles } from '../github/git.ts'
import { dispatch } from '../github/runs.ts'
import { loadRepository } from '../plugin/repository.ts'
import type { Channels } from '../registry/channels.ts'
import type { Registry } from '../registry/registry.ts'
import type { Digest } from '../report/digest.ts'
import type { RepositoryStatus } from '../report/status.ts'
import { remembered } from '../system/values.ts'
import { apply, type Writer } from './apply.ts'
import { type Facts, stateOf } from './facts.ts'
import { type RepositoryEvents, readFacts } from './read.ts'
import { nextWake } from './runs.ts'
import type { BumpHosts, RepositoryState } from './state.ts'
import { DIGEST_DEADLINE, planDigests, statusOf } from './status.ts'

const MAX_PASSES = 4
/** A dispatch holds 65,535 characters, and an entry up to about 1,500. */
const MAX_DISPATCHED_ENTRIES = 40

interface DigestSender {
  id: string
  /** False when the digest should be sent again later. */
  send(digest: Digest): Promise<boolean>
}

export interface ReconcileInput {
  github: GitHubClient
  /** `owner/name`. */
  repository: string
  channels: Channels
  registry: Registry
  state: RepositoryState
  events?: RepositoryEvents
  now?: Date
  /** The Action's address, for a repository that has yet to add the workflow. */
  uses?: string
  /** The serverless workflow runs its own checks and sends its own digests. The bot dispatches both. */
  serverless?: Required<Pick<Writer, 'startRun'>> & { recipients: DigestSender[] }
  /** Only tell `log` what would be written. */
  dryRun?: boolean
  /** Is told of each write. */
  log?: (message: string) => void
}

export interface ReconcileOutput {
  state: RepositoryState
  /** Absent when the repository is skipped, or has no plugin. */
  status?: RepositoryStatus
  /** When to reconcile again, even if no webhook comes. */
  wakeAt?: Date
}

export async function reconcile(input: ReconcileInput): Promise<ReconcileOutput> {
  const { state, events = {} } = input
  const writer = writerFor(input)
  async function pass(before: RepositoryState, heard: RepositoryEvents): Promise<Facts | undefined> {
    const read = await readFacts(writer, before, heard)
    return read && apply(writer, read)
  }

  let facts = await pass(state, events).catch((error) => {
    // Someone wrote between our read and our write, so read again.
    if (!isRefusal(error, 409, 422)) throw error
    return pass(state, { ...events, changed: true })
  })
  for (let passes = 1; facts?.nextPass === 'now' && passes < MAX_PASSES; passes++) {
    facts = await pass(stateOf(facts), { changed: true })
  }
  if (!facts || facts.skipReason) return { state: facts ? stateOf(facts) : state }

  const recipients = input.serverless?.recipients ?? workflowRecipients(writer, facts)
  for (const recipient of recipients) facts = await sendDigests(writer, facts, recipient)
  const unsent = facts.releases.filter(({ sentTo }) => sentTo.length < recipients.length)
  return {
    state: stateOf(facts),
    status: facts.contents.plugins.length > 0 ? statusOf(facts) : undefined,
    wakeAt: nextWake(
      facts,
      unsent.map(({ since }) => since + DIGEST_DEADLINE),
    ),
  }
}

function writerFor({
  github,
  repository,
  registry,
  channels,
  uses,
  serverless,
  dryRun,
  log,
  ...input
}: ReconcileInput): Writer {
  const { now = new Date() } = input
  const api = repositoryApi(github, repository)
  const trees = new Map<string, Promise<TreeFiles>>()
  const plans = new Map<BumpHosts, Promise<BumpPlan>>()
  const files = (tree: string): Promise<TreeFiles> => remembered(trees, tree, () => treeFiles(api, tree))
  return {
    api,
    registry,
    channels,
    uses,
    now: now.getTime(),
    isServerless: serverless !== undefined,
    startRun: serverless?.startRun,
    files,
    planBump: (tree, hosts) =>
      remembered(plans, hosts, async () =>
        planBump({ repository: await loadRepository(await files(tree)), ...hosts, registry, now }),
      ),
    mayWrite(description) {
      log?.(description)
      return !dryRun
    },
  }
}

/** The bot never learns an author's addresses: their workflow sends what it is given. */
function workflowRecipients({ api, mayWrite }: Writer, { contents: { workflow }, info }: Facts): DigestSender[] {
  if (!workflow?.notifies) return []
  const send = async (digest: Digest): Promise<boolean> => {
    if (!mayWrite(`announce dsh ${digest.dsh}`)) return false
    const entries = digest.entries.slice(0, MAX_DISPATCHED_ENTRIES)
    await dispatch(api, workflow.path, info.branch, { digest: JSON.stringify({ ...digest, entries }) })
    return true
  }
  return [{ id: 'workflow', send }]
}

async function sendDigests({ channels }: Writer, facts: Facts, { id, send }: DigestSender): Promise<Facts> {
  const sent: string[] = []
  for (const digest of planDigests(facts, channels, id)) if (await send(digest)) sent.push(digest.dsh)
  const releases = facts.releases.map((one) =>
    sent.includes(one.host) ? { ...one, sentTo: [...one.sentTo, id] } : one,
  )
  return { ...facts, releases }
}
