// Makes one repository match what the dist-tags and the known results call for. It can be repeated at any time.
// A pass reads the facts (read.ts), decides in pure functions (pull.ts, runs.ts, issue.ts) and writes (apply.ts).
import { isRefusal } from '../github/client.ts'
import type { RepositoryStatus } from '../report/status.ts'
import { apply, applyDigests } from './apply.ts'
import { type Facts, stateOf } from './facts.ts'
import { type ReconcileInput, readFacts } from './read.ts'
import { nextWake } from './runs.ts'
import type { RepositoryState } from './state.ts'
import { statusOf } from './status.ts'

const MAX_PASSES = 4

export interface ReconcileOutput {
  state: RepositoryState
  /** Absent when the repository is skipped, or has no plugin and no file that we cannot use. */
  status?: RepositoryStatus
  /** When to reconcile again, even if no webhook comes. */
  wakeAt?: Date
}

async function pass(input: ReconcileInput): Promise<Facts | undefined> {
  const facts = await readFacts(input)
  return facts && apply(input, facts)
}

export async function reconcile(input: ReconcileInput): Promise<ReconcileOutput> {
  let facts = await pass(input).catch((error) => {
    // Someone wrote between our read and our write, so read again.
    if (!isRefusal(error, 409, 422)) throw error
    return pass({ ...input, events: { ...input.events, changed: true } })
  })
  for (let passes = 1; facts?.nextPass === 'now' && passes < MAX_PASSES; passes++) {
    facts = await pass({ ...input, state: stateOf(facts), events: { changed: true } })
  }
  if (!facts || facts.skipReason) return { state: facts ? stateOf(facts) : input.state }
  const done = await applyDigests(input, facts)
  const status = done.contents.plugins.length > 0 || done.lastRead?.error ? statusOf(done) : undefined
  return { state: stateOf(done), status, wakeAt: nextWake(done) }
}
