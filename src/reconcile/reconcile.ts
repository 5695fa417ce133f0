// Makes one repository match what the dist-tags and the known results call for. It can be repeated at any time.
// A pass reads the facts (read.ts), decides in pure functions (pull.ts, runs.ts, issue.ts) and writes (apply.ts).
import { isRefusal } from '../github/client.ts'
import { apply } from './apply.ts'
import { sendDigests } from './digests.ts'
import { type Facts, stateOf } from './facts.ts'
import { type ReconcileInput, type ReconcileOutput, readFacts } from './read.ts'
import { nextWake } from './runs.ts'
import { statusOf } from './status.ts'

const MAX_PASSES = 4

async function pass(input: ReconcileInput): Promise<Facts | undefined> {
  const facts = await readFacts(input)
  return facts && apply(input, facts)
}

function passWithRetry(input: ReconcileInput): Promise<Facts | undefined> {
  return pass(input).catch((error) => {
    // Someone wrote between our read and our write, so read again.
    if (!isRefusal(error, 409, 422)) throw error
    return pass({ ...input, events: { ...input.events, changed: true } })
  })
}

function outputOf(facts: Facts): ReconcileOutput {
  const status = facts.contents.plugins.length > 0 || facts.lastRead?.error ? statusOf(facts) : undefined
  return { state: stateOf(facts), status, wakeAt: nextWake(facts) }
}

export async function reconcile(input: ReconcileInput): Promise<ReconcileOutput> {
  let facts = await passWithRetry(input)
  for (let passes = 1; facts?.nextPass === 'now' && passes < MAX_PASSES; passes++) {
    facts = await passWithRetry({ ...input, state: stateOf(facts), events: { changed: true } })
  }
  if (!facts || facts.skipReason) return { state: facts ? stateOf(facts) : input.state }
  // Digests follow the last pass, so that they tell how things ended.
  return outputOf(await sendDigests(input, facts, (known) => input.save(outputOf(known))))
}
