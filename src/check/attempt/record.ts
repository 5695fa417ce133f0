// What one attempt saw. The stages write it, and verdict.ts reads it.
import type { LiveApi, Side } from '../../changes/snapshot.ts'
import { CATALOG, type FindingCode } from '../../report/catalog.ts'
import { finding, MAX_LOG, quoted } from '../../report/findings.ts'
import type { Finding, StageName } from '../../report/schema.ts'
import type { Feature, Note } from '../probe/protocol.ts'

export interface Observation extends Finding {
  code: FindingCode
  /** It is in a part of the host, so it counts only when the bare host does not show it too. */
  isInHost?: boolean
  /** The plugin had loaded, and this came from using it. */
  isAfterLoad?: boolean
  feature?: Feature
}

export type SideNote = Note & { side: Side }

export interface Attempt {
  observations: Observation[]
  /** What the plugin's own code did, as the probe and the page saw it. */
  notes: SideNote[]
  /** Of a bare host that was asked to describe itself. */
  live: Partial<Record<Side, LiveApi>>
  /** The name of the plugin's package, which its frames in a stack start with. */
  plugin?: string
  wasConfined?: boolean
  /** Of the page, when something failed there. */
  screenshot?: string
  notChecked: string[]
  /** Milliseconds for each stage that ran. */
  times: Partial<Record<StageName, number>>
  /** `name@version` of each package that the host's gate refused, with the requirements that it named. */
  refusals: Record<string, Record<string, string>>
  /** A step of ours threw. A control that passed some other day does not show that the plugin is why. */
  hasFailedStep?: boolean
}

export class Recorder {
  readonly attempt: Attempt = { observations: [], notes: [], live: {}, notChecked: [], times: {}, refusals: {} }
  readonly #folders: string[]

  /** `folders`, ports and ids differ from run to run, and are taken out so that messages can be compared. */
  constructor(folders: string[] = []) {
    this.#folders = folders
  }

  add(stage: StageName, code: FindingCode, message: string, { log, ...more }: Partial<Observation> = {}): void {
    const seen = { ...observation(stage, code, this.#tidy(message), log && this.#tidy(log)), ...more }
    if (!this.attempt.observations.some((other) => isSame(other, seen))) this.attempt.observations.push(seen)
  }

  note(side: Side, note: Note): void {
    const tidied = (_: string, value: unknown): unknown => (typeof value === 'string' ? this.#tidy(value) : value)
    this.attempt.notes.push(JSON.parse(JSON.stringify({ ...note, side }), tidied))
  }

  skip(what: string): void {
    this.attempt.notChecked.push(quoted(this.#tidy(what), 300))
  }

  /** Whether a stage met something that makes going on pointless. */
  stopsAt(stage: StageName): boolean {
    return this.attempt.observations.some((seen) => seen.stage === stage && seen.severity === 'error' && !seen.isInHost)
  }

  async timed<Value>(stage: StageName, work: () => Promise<Value>): Promise<Value> {
    const [start, { times }] = [performance.now(), this.attempt]
    try {
      return await work()
    } finally {
      times[stage] = (times[stage] ?? 0) + Math.round(performance.now() - start)
    }
  }

  #tidy(text: string): string {
    const local = this.#folders.reduce((rest, folder) => rest.replaceAll(folder, ''), text)
    return local
      .replace(/http:\/\/127\.0\.0\.1:\d+(?=\/(plugins|assets)\/)/g, '')
      .replace(/[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/g, '…')
  }
}

export function observation(stage: StageName, code: FindingCode, message: string, log?: string): Observation {
  return { ...finding(stage, code, message, withoutOurFrames(log)), code }
}

/** A stack or an output as a finding shows it. */
export function logOf(text: string | undefined): string | undefined {
  return quoted(withoutOurFrames(text), MAX_LOG) || undefined
}

function withoutOurFrames(text = ''): string {
  return text.replace(/^ +at .*(node:internal|\/probe\.js:|<anonymous>:\d).*\n?/gm, '')
}

export function isSame(a: Observation, b: Observation): boolean {
  return a.code === b.code && a.message === b.message
}

export function kindOf({ code }: Observation): 'error' | 'obstacle' | 'warning' {
  return CATALOG[code].kind
}

export function errorsOf({ observations }: Attempt): Observation[] {
  return observations.filter((seen) => kindOf(seen) === 'error')
}

export function has({ observations }: Attempt, code: FindingCode): boolean {
  return observations.some((seen) => seen.code === code)
}
