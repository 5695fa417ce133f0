// What one attempt saw. The stages write it, and the judge reads it.
import { CATALOG, type FindingCode } from '../report/catalog.ts'
import { finding, quoted } from '../report/findings.ts'
import type { Finding, StageName } from '../report/schema.ts'

export interface Observation extends Finding {
  code: FindingCode
  /** It is in a part of the host, so it counts only when the bare host does not show it too. */
  isForeign?: boolean
}

export interface Extras {
  log?: string
  isForeign?: boolean
}

export class Notes {
  readonly observations: Observation[] = []
  readonly notChecked: string[] = []
  /** Milliseconds for each stage that ran. */
  readonly times = new Map<StageName, number>()
  /** `name@version` of each package that the host's gate turned away, with the requirements that it named. */
  readonly turnedAway = new Map<string, Record<string, string>>()
  /** A step of ours threw. A control that passed some other day does not show that the plugin is why. */
  mayBeOurFault = false
  readonly #folders: string[]

  /** `folders`, ports and ids differ from run to run, and are taken out so that messages can be compared. */
  constructor(folders: string[] = []) {
    this.#folders = folders
  }

  add(stage: StageName, code: FindingCode, message: string, { log, ...extras }: Extras = {}): void {
    const seen = { ...finding(stage, code, this.#tidy(message), log && this.#tidy(log)), code, ...extras }
    if (!this.observations.some((other) => isSame(other, seen))) this.observations.push(seen)
  }

  remove(observation: Observation): void {
    this.observations.splice(this.observations.indexOf(observation), 1)
  }

  /** Takes in the errors and gaps of a second run of the turn. */
  absorb(other: Notes): void {
    const errors = other.observations.filter((seen) => seen.severity === 'error' && !seen.isForeign)
    this.observations.push(...errors.map((seen) => ({ ...seen, stage: 'turn' as const })))
    this.notChecked.push(...other.notChecked)
  }

  gap(text: string): void {
    this.notChecked.push(quoted(this.#tidy(text), 300))
  }

  /** Whether a stage met something that makes going on pointless. */
  stopsAt(stage: StageName): boolean {
    return this.observations.some((seen) => seen.stage === stage && seen.severity === 'error' && !seen.isForeign)
  }

  async timed<Value>(stage: StageName, work: () => Promise<Value>): Promise<Value> {
    const start = performance.now()
    try {
      return await work()
    } finally {
      this.times.set(stage, (this.times.get(stage) ?? 0) + Math.round(performance.now() - start))
    }
  }

  #tidy(text: string): string {
    const local = this.#folders.reduce((rest, folder) => rest.replaceAll(folder, ''), text)
    return local
      .replace(/http:\/\/127\.0\.0\.1:\d+(?=\/(plugins|assets)\/)/g, '')
      .replace(/[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/g, '…')
  }
}

export function isSame(a: Observation, b: Observation): boolean {
  return a.code === b.code && a.message === b.message
}

export function kindOf({ code }: Observation): 'error' | 'obstacle' | 'warning' {
  return CATALOG[code].kind
}
