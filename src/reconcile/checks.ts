// Which checks were started, what they reported, and when each is due again.
import type { Pair } from '../github/request.ts'
import type { Result, Verdict } from '../report/schema.ts'
import { isActionable } from '../report/status.ts'

export const MINUTE = 60_000
export const HOUR = 60 * MINUTE
/** The author hears of an inconclusive check that they cannot fix only after this long. */
export const GRACE_PERIOD = 24 * HOUR
const BACKOFF = [10 * MINUTE, HOUR, 4 * HOUR, 8 * HOUR, 12 * HOUR]
const MAX_BACKOFF = 24 * HOUR

/** Where a plugin's code comes from: the default branch, our pull request, npm's `latest`, or another version there. */
export type Copy = 'default' | 'pull' | 'npm' | 'alternative'

/** One copy of a plugin on one host. `revision` is its git tree, or its version on npm. */
export interface Check extends Pair {
  copy: Copy
  revision: string
}

/** How a run of one check ended. */
export interface CheckRun {
  revision: string
  /** Absent when the run never reported. */
  result?: Result
  runUrl?: string
  /** The commit that the run checked out. */
  commit?: string
  /** When the run started. */
  at: number
  /** For the pull request: the tree of the default branch that it was built on. */
  base?: string
}

/** All that we know of one copy of a plugin on one host, whatever its revision. */
export interface CheckRecord extends Omit<Check, 'revision'> {
  /** The run that we wait for. */
  pending?: { revision: string; commit: string; at: number }
  /** The last pass or failure. */
  conclusive?: CheckRun & { result: Result }
  /** The runs since then that could not tell, or never reported. */
  inconclusive?: CheckRun & { since: number; lastTry: number; tries: number }
}

export function pairKey({ path, host }: Pair): string {
  return `${host} ${path}`
}

/** Tells whether a pair is one of these. */
export function among(pairs: Pair[] = []): (pair: Pair) => boolean {
  const keys = new Set(pairs.map(pairKey))
  return (pair) => keys.has(pairKey(pair))
}

export function works(verdict: Verdict | undefined): boolean {
  return verdict === 'compatible' || verdict === 'needs-bump'
}

export function withRun(record: CheckRecord, run: CheckRun, now: number): CheckRecord {
  const { conclusive, inconclusive } = record
  const { revision, result } = run
  // Webhooks arrive in any order, and the later run wins.
  if (conclusive?.revision === revision && conclusive.at > run.at) return record
  const ended = { ...record, pending: record.pending?.revision === revision ? undefined : record.pending }
  if (result && result.verdict !== 'inconclusive') {
    return { ...ended, conclusive: { ...run, result }, inconclusive: undefined }
  }
  if (conclusive?.revision === revision) return ended
  const tries = inconclusive?.revision === revision ? inconclusive.tries + 1 : 1
  return { ...ended, inconclusive: { ...run, since: inconclusive?.since ?? now, lastTry: now, tries } }
}

/** A repository's records. It never changes: `with` and `started` return another. */
export class CheckHistory {
  readonly records: CheckRecord[]
  readonly #byKey: Map<string, CheckRecord>

  constructor(records: CheckRecord[]) {
    this.#byKey = new Map(records.map((record) => [`${record.copy} ${pairKey(record)}`, record]))
    this.records = [...this.#byKey.values()].filter((one) => one.pending || one.conclusive || one.inconclusive)
  }

  with(changed: CheckRecord[]): CheckHistory {
    return changed.length > 0 ? new CheckHistory([...this.records, ...changed]) : this
  }

  started(checks: Check[], commit: string, at: number): CheckHistory {
    return this.with(
      checks.map((one) => ({ ...this.of(one.copy, one), pending: { revision: one.revision, commit, at } })),
    )
  }

  of(copy: Copy, { path, host }: Pair): CheckRecord {
    return this.#byKey.get(`${copy} ${pairKey({ path, host })}`) ?? { copy, path, host }
  }

  /** The last pass or failure, of any revision. */
  verdict(copy: Copy, pair: Pair): Verdict | undefined {
    return this.of(copy, pair).conclusive?.result.verdict
  }

  /** The last that we heard is that the plugin's own code fails on the host. */
  isBroken(pair: Pair): boolean {
    return (this.verdict('pull', pair) ?? this.verdict('default', pair)) === 'broken'
  }

  /** The run of this very revision. A run of an earlier one says nothing about it. */
  runOf(check: Check): CheckRun | undefined {
    const { conclusive, inconclusive } = this.of(check.copy, check)
    return [conclusive, inconclusive].find((run) => run?.revision === check.revision)
  }

  isPending(check: Check): boolean {
    return this.of(check.copy, check).pending?.revision === check.revision
  }

  /** When a run should start: never, while one is under way or the revision has a verdict. */
  dueAt(check: Check): number {
    const { conclusive, inconclusive } = this.of(check.copy, check)
    if (this.isPending(check) || conclusive?.revision === check.revision) return Infinity
    if (inconclusive?.revision !== check.revision) return 0
    const { lastTry, result, tries } = inconclusive
    return lastTry + (isActionable(result) ? MAX_BACKOFF : (BACKOFF[tries - 1] ?? MAX_BACKOFF))
  }
}
