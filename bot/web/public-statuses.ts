// The public part of the statuses. Every route reads through here, so none can see a private repository.
import { hash } from 'node:crypto'
import compare from 'semver/functions/compare.js'
import type { Channels } from '../../src/registry/channels.ts'
import type { DigestEntry } from '../../src/report/digest.ts'
import { type Digest, digestOf } from '../../src/report/digest.ts'
import { remembered } from '../../src/system/values.ts'
import type { SeenRelease, StatusCache } from '../store/statuses.ts'
import { type DatedSummary, MAX_PAST_HOSTS, withPast } from '../store/summary.ts'

/** A failure that several plugins share. */
export interface SharedCause {
  id: string
  code: string
  message: string
  entries: DigestEntry[]
}

/** Paths and addresses differ from run to run. A scoped package's name is not one, and says what broke. */
const PLACE = /(?<![\w@/.-])(file:\/\/|https?:\/\/|[a-z]:\\|\.{0,2}\/)[^\s'"`)]+/gi

/** The error without what is particular to one plugin. */
function sharedMessage({ code, reason = '', plugin }: DigestEntry): string {
  if (code === 'not-covered') return 'The declarations do not cover this release.'
  const words = reason.replace(PLACE, '<path>').split(/([\s'"`(),:]+)/)
  return words.map((word) => (word === plugin || word.startsWith(`${plugin}/`) ? '<plugin>' : word)).join('')
}

/** The most common first. */
function sharedCauses(entries: DigestEntry[]): SharedCause[] {
  const causes = new Map<string, SharedCause>()
  for (const entry of entries) {
    if (!entry.code || entry.standing === 'compatible') continue
    const [code, message] = [entry.code, sharedMessage(entry)]
    const key = `${code}\n${message}`
    remembered(causes, key, () => ({ id: hash('sha256', key).slice(0, 12), code, message, entries: [] })).entries.push(
      entry,
    )
  }
  return [...causes.values()]
    .filter((one) => one.entries.length > 1)
    .sort((a, b) => b.entries.length - a.entries.length)
}

export interface ReleaseView extends Digest {
  causes: SharedCause[]
}

/** Made anew for each revision of the cache. What it works out, it keeps. */
export class PublicStatuses {
  readonly revision: number
  readonly channels: Channels
  readonly #cache: StatusCache
  readonly #views = new Map<string, ReleaseView>()
  #summaries?: DatedSummary[]

  constructor(cache: StatusCache) {
    this.#cache = cache
    this.revision = cache.revision
    this.channels = cache.channels ?? {}
  }

  find(repository: string): { id: number; summary: DatedSummary } | undefined {
    const id = this.#cache.publicIds.get(repository.toLowerCase())
    if (id === undefined) return undefined
    const summary = this.#cache.summaries.get(id)
    return summary && { id, summary }
  }

  /** By name, and with their past outcomes. */
  summaries(): DatedSummary[] {
    this.#summaries ??= [...this.#cache.publicIds.keys()]
      .sort()
      .flatMap((name) => this.find(name)?.summary ?? [])
      .map(withPast)
    return this.#summaries
  }

  /** The newest releases and the heads of the channels, highest version first. */
  releases(): (SeenRelease & ReleaseView)[] {
    const heads = Object.values(this.channels)
    const shown = this.#cache.releases.filter(({ dsh }, index) => index < MAX_PAST_HOSTS || heads.includes(dsh))
    return shown
      .toSorted((a, b) => compare(b.dsh, a.dsh))
      .map((seen) => ({ ...(this.release(seen.dsh) as ReleaseView), ...seen }))
  }

  /** `name` is a version or a channel. */
  release(name: string): ReleaseView | undefined {
    const dsh = (Object.hasOwn(this.channels, name) && this.channels[name]) || name
    if (!this.#views.has(dsh)) {
      const digest = digestOf(dsh, this.summaries(), this.channels)
      const isSeen = digest.channels.length > 0 || this.#cache.releases.some((release) => release.dsh === dsh)
      if (isSeen || digest.entries.length > 0) this.#views.set(dsh, { ...digest, causes: sharedCauses(digest.entries) })
    }
    return this.#views.get(dsh)
  }
}
