// Which smoke-loads were asked for, what they answered, and when each is due again.

import type { Result } from '../../report/schema.ts'
import { remembered } from '../../system/values.ts'
import type { Answer, Copy, Pair, Trial } from '../repository/state.ts'

export const MINUTE = 60_000
export const HOUR = 60 * MINUTE
/** How long an inconclusive result that the author cannot fix stays between us and the registry. */
export const PATIENCE = 24 * HOUR
const BACKOFF = [10 * MINUTE, HOUR, 4 * HOUR, 8 * HOUR, 12 * HOUR]

/** One smoke-load that we want: `subject` is the tree or the version that the copy has now. */
export interface Want extends Pair {
  copy: Copy
  subject: string
}

export function pairKey({ path, host }: Pair): string {
  return `${host} ${path}`
}

export function works(result: Result | undefined): boolean {
  return result?.verdict === 'compatible' || result?.verdict === 'needs-bump'
}

export function isActionable(result: Result | undefined): boolean {
  return result?.findings.some(({ actionable }) => actionable) ?? false
}

export class Ledger {
  readonly #trials = new Map<string, Trial>()

  constructor(trials: Trial[]) {
    for (const trial of trials) this.#trials.set(`${trial.copy} ${pairKey(trial)}`, trial)
  }

  /** Those that hold anything. */
  get trials(): Trial[] {
    return [...this.#trials.values()].filter(({ asked, verdict, doubt }) => asked || verdict || doubt)
  }

  trial(copy: Copy, { path, host }: Pair): Trial {
    return remembered(this.#trials, `${copy} ${pairKey({ path, host })}`, () => ({ copy, path, host }))
  }

  /** What is known of this very subject. An answer about an earlier one says nothing of it. */
  answer(want: Want): Answer | undefined {
    const { verdict, doubt } = this.trial(want.copy, want)
    return [verdict, doubt].find((answer) => answer?.subject === want.subject)
  }

  isPending(want: Want): boolean {
    return this.trial(want.copy, want).asked?.subject === want.subject
  }

  /** When a run should start, or undefined while one is under way or there is a verdict. */
  dueAt(want: Want): number | undefined {
    const { verdict, doubt } = this.trial(want.copy, want)
    if (this.isPending(want) || verdict?.subject === want.subject) return undefined
    if (doubt?.subject !== want.subject) return 0
    return doubt.lastTry + (isActionable(doubt.result) ? PATIENCE : (BACKOFF[doubt.tries - 1] ?? PATIENCE))
  }

  ask(want: Want, commit: string, now: number): void {
    this.trial(want.copy, want).asked = { subject: want.subject, commit, at: now }
  }

  record(copy: Copy, pair: Pair, answer: Answer & { base?: string }, now: number): void {
    const trial = this.trial(copy, pair)
    const { result, subject, at } = answer
    // Webhooks arrive in any order, and the later run has the last word.
    if (trial.verdict?.subject === subject && trial.verdict.at > at) return
    if (trial.asked?.subject === subject) trial.asked = undefined
    if (result && result.verdict !== 'inconclusive') {
      trial.verdict = { ...answer, result }
      trial.doubt = undefined
    } else if (trial.verdict?.subject !== subject) {
      const tries = trial.doubt?.subject === subject ? trial.doubt.tries + 1 : 1
      trial.doubt = { ...answer, since: trial.doubt?.since ?? now, lastTry: now, tries }
    }
  }

  /** Gives up on the runs that `isLost` picks. */
  giveUp(isLost: (asked: NonNullable<Trial['asked']>) => boolean, now: number, runUrl?: string): void {
    for (const trial of this.trials) {
      if (!trial.asked || !isLost(trial.asked)) continue
      this.record(trial.copy, trial, { subject: trial.asked.subject, at: now, runUrl }, now)
    }
  }

  /** Draws what follows from the default branch now having this tree. */
  followDefaultBranch(tree: string): void {
    for (const pull of this.trials.filter(({ copy }) => copy === 'pull')) {
      const onDefault = this.trial('default', pull)
      // The pull request was merged as it was tested.
      if (pull.verdict?.subject === tree && onDefault.verdict?.subject !== tree) onDefault.verdict = pull.verdict
      const isMended = onDefault.verdict?.subject === tree && works(onDefault.verdict.result)
      if (isMended && !works(pull.verdict?.result) && pull.verdict?.base !== tree) pull.verdict = undefined
    }
  }

  /** The last that we heard is that the plugin's own code fails on the host. */
  isBroken(pair: Pair): boolean {
    const last = this.trial('pull', pair).verdict ?? this.trial('default', pair).verdict
    return last?.result.verdict === 'broken'
  }

  /** Stops waiting for any run, and lets what was taken out of the pull request back in. */
  startOver(pullTree: string | undefined): void {
    for (const trial of this.trials) {
      trial.asked = undefined
      const isTakenOut = trial.copy === 'pull' && !works(trial.verdict?.result) && trial.verdict?.subject !== pullTree
      if (isTakenOut) trial.verdict = undefined
    }
  }

  forget(isStale: (trial: Trial) => boolean): void {
    for (const [key, trial] of this.#trials) if (isStale(trial)) this.#trials.delete(key)
  }
}
