// Makes one repository match what the dist-tags and the known results call for. Every step can be repeated.
import { type Acted, act, type Hints, type Reconciled, type TrustedHints } from './act.ts'
import { isRefusal, repositoryApi } from './api/client.ts'
import { survey } from './api/survey.ts'
import { claimOptions } from './pull/decision.ts'
import { openState, type RepositoryState } from './repository/state.ts'
import { hasOverdueRun } from './runs/intake.ts'
import { openSession, type Session, type SessionOptions } from './session.ts'

export type { Hints, Reconciled }

const MOST_PASSES = 4

export interface ReconcileInput extends SessionOptions {
  state?: RepositoryState
  hints?: TrustedHints
}

export async function reconcile(input: ReconcileInput): Promise<Reconciled> {
  let { again, ...outcome } = await pass(input).catch((error) => {
    // Someone got in between our read and our write, so read again.
    if (!isRefusal(error, 409, 422)) throw error
    return pass({ ...input, hints: { ...input.hints, changed: true } })
  })
  for (let passes = 1; again && passes < MOST_PASSES; passes++) {
    ;({ again, ...outcome } = await pass({ ...input, state: outcome.state, hints: { changed: true } }))
  }
  return outcome
}

async function pass(input: ReconcileInput): Promise<Acted> {
  const { hints = {} } = input
  const state = openState(input.state)
  const isStirred = hints.changed || hints.retry || hints.runs?.length || hints.retries?.length
  const remembered = isStirred ? undefined : await openSession(input, state)
  if (remembered && !mustLook(remembered)) return act(remembered, hints)

  const found = await survey(repositoryApi(input.github, input.repository), state.pull?.branch)
  const session = found && (await openSession(input, state, found))
  return session ? act(session, hints, found) : { state }
}

/** What we remember is enough to dispatch a run, but not to touch a pull request. */
function mustLook(session: Session): boolean {
  if (session.standsDown) return false
  return session.pull !== undefined || claimOptions(session).length > 0 || hasOverdueRun(session)
}
