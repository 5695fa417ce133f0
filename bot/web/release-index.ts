// The public plugins on one release, kept in order and grouped by cause. A new result changes only its own rows.
import { byImpact, type Cause, CauseTally, causeReports } from '../../src/report/causes.ts'
import { type DigestEntry, entriesOn } from '../../src/report/digest.ts'
import { countStandings, STANDINGS } from '../../src/report/standing.ts'
import { remembered } from '../../src/system/values.ts'
import { type DatedSummary, withPast } from '../store/summary.ts'

export interface CauseGroup {
  cause: Cause
  entries: DigestEntry[]
}

function compare(a: DigestEntry, b: DigestEntry): number {
  const nameOf = ({ repository, plugin }: DigestEntry): string => `${repository.toLowerCase()} ${plugin}`
  const byStanding = STANDINGS.indexOf(a.standing) - STANDINGS.indexOf(b.standing)
  return byStanding || Number(nameOf(a) > nameOf(b)) - Number(nameOf(a) < nameOf(b))
}

/** The first place in a sorted list at which the entry may stand. */
function placeOf(entry: DigestEntry, sorted: DigestEntry[]): number {
  let [low, high] = [0, sorted.length]
  while (low < high) {
    const middle = (low + high) >> 1
    if (compare(sorted[middle] as DigestEntry, entry) < 0) low = middle + 1
    else high = middle
  }
  return low
}

export class ReleaseIndex {
  readonly dsh: string
  /** The dist-tags that point at it. */
  readonly channels: string[]
  /** Worst first, and then by name. */
  readonly entries: DigestEntry[] = []
  readonly counts = countStandings([])
  #pending = 0
  readonly #byRepository = new Map<number, DigestEntry[]>()
  /** `cause` and `#causes` are dropped by a change, and worked out again when they are next asked for. */
  readonly #byCause = new Map<string, { entries: DigestEntry[]; tally: CauseTally; cause?: Cause }>()
  #causes?: CauseGroup[]

  constructor(dsh: string, channels: string[], summaries: Map<number, DatedSummary>) {
    this.dsh = dsh
    this.channels = channels
    for (const [id, summary] of summaries) this.#replace(id, summary)
    for (const entry of [...this.#byRepository.values()].flat().sort(compare)) {
      this.#count(entry, 1, (list) => list.push(entry))
    }
  }

  /** No result is still awaited. */
  get complete(): boolean {
    return this.#pending === 0
  }

  /** Every symbol, and each error that several plugins share. */
  get causes(): CauseGroup[] {
    this.#causes ??= [...this.#byCause]
      .map(([key, group]) => {
        group.cause ??= group.tally.cause(key, this.dsh)
        return { cause: group.cause, entries: group.entries }
      })
      .filter(({ cause }) => cause.symbol || cause.count > 1)
      .sort((a, b) => byImpact(a.cause, b.cause))
    return this.#causes
  }

  /** With no summary, the repository is gone. */
  update(id: number, summary?: DatedSummary): void {
    for (const entry of this.#byRepository.get(id) ?? []) {
      this.#count(entry, -1, (list) => list.splice(list.indexOf(entry, placeOf(entry, list)), 1))
    }
    for (const entry of this.#replace(id, summary))
      this.#count(entry, 1, (list) => list.splice(placeOf(entry, list), 0, entry))
  }

  #replace(id: number, summary?: DatedSummary): DigestEntry[] {
    const entries = summary && !summary.private ? entriesOn(withPast(summary), this.dsh, this.channels) : []
    if (entries.length > 0) this.#byRepository.set(id, entries)
    else this.#byRepository.delete(id)
    return entries
  }

  /** `edit` adds the entry to each list that it belongs in, or takes it out. */
  #count(entry: DigestEntry, step: 1 | -1, edit: (list: DigestEntry[]) => void): void {
    this.counts[entry.standing] += step
    if (entry.pending) this.#pending += step
    edit(this.entries)
    for (const report of causeReports(entry)) {
      const { entries, tally } = remembered(this.#byCause, report.key, () => ({ entries: [], tally: new CauseTally() }))
      edit(entries)
      tally.add(report, step)
      if (entries.length > 0) this.#byCause.set(report.key, { entries, tally })
      else this.#byCause.delete(report.key)
      this.#causes = undefined
    }
  }
}
