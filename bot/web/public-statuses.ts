// The public part of the statuses. Every route reads through here, so none can see a private repository.
import { isDeepStrictEqual } from 'node:util'
import compare from 'semver/functions/compare.js'
import type { Channels } from '../../src/registry/channels.ts'
import { exactVersion } from '../../src/registry/versions.ts'
import { channelsAt } from '../../src/report/digest.ts'
import type { StatusCache } from '../store/statuses.ts'
import { type DatedSummary, MAX_PAST_HOSTS } from '../store/summary.ts'
import { ReleaseIndex } from './release-index.ts'

export interface ListedRelease {
  seenAt: Date
  release: ReleaseIndex
}

export class PublicStatuses {
  readonly #cache: StatusCache
  /** Each is made when it is first asked for, and follows the cache from then on. */
  readonly #indexes = new Map<string, ReleaseIndex>()

  constructor(cache: StatusCache) {
    this.#cache = cache
    cache.listeners.push((id, summary) => {
      for (const index of this.#indexes.values()) index.update(id, summary)
    })
  }

  get channels(): Channels {
    return this.#cache.channels ?? {}
  }

  /** Of repositories. */
  get count(): number {
    return this.#cache.publicIds.size
  }

  /** By the name that a repository has, or else had. */
  find(repository: string): { id: number; summary: DatedSummary } | undefined {
    const { publicIds, formerIds, summaries } = this.#cache
    const id = publicIds.get(repository.toLowerCase()) ?? formerIds.get(repository.toLowerCase())
    if (id === undefined) return undefined
    const summary = summaries.get(id)
    return summary && !summary.private ? { id, summary } : undefined
  }

  summaries(): DatedSummary[] {
    return [...this.#cache.summaries.values()].filter((summary) => !summary.private)
  }

  /** The newest releases and the heads of the channels, highest version first. */
  releases(): ListedRelease[] {
    const heads = Object.values(this.channels)
    return this.#cache.releases
      .filter(({ dsh }, index) => index < MAX_PAST_HOSTS || heads.includes(dsh))
      .sort((a, b) => compare(b.dsh, a.dsh))
      .map(({ dsh, seenAt }) => ({ seenAt, release: this.#indexOf(dsh) }))
  }

  /** `name` is a version or a channel. */
  release(name: string): ReleaseIndex | undefined {
    const dsh = (Object.hasOwn(this.channels, name) && this.channels[name]) || name
    if (exactVersion(dsh) !== dsh) return undefined
    const index = this.#indexOf(dsh)
    const isSeen = index.channels.length > 0 || this.#cache.releases.some((release) => release.dsh === dsh)
    if (isSeen || index.entries.length > 0) return index
    // Anyone can ask for a version that does not exist.
    this.#indexes.delete(dsh)
    return undefined
  }

  #indexOf(dsh: string): ReleaseIndex {
    const [known, tags] = [this.#indexes.get(dsh), channelsAt(dsh, this.channels)]
    if (known && isDeepStrictEqual(known.channels, tags)) return known
    const index = new ReleaseIndex(dsh, tags, this.#cache.summaries)
    this.#indexes.set(dsh, index)
    return index
  }
}
