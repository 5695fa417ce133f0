// The public part of the board. Every route reads through here, so none can see a private repository.

import type { Channels } from '../../src/registry/channels.ts'
import { sortVersions } from '../../src/registry/versions.ts'
import { type Digest, digestOf } from '../../src/report/digest.ts'
import { type Listing, REMEMBERED_HOSTS, withPast } from '../store/listing.ts'
import type { Board, Release } from '../store/mirror.ts'
import { type Cause, sharedCauses } from './causes.ts'

export interface ReleaseView extends Digest {
  causes: Cause[]
}

/** Made anew for each revision of the board. What it works out, it keeps. */
export class Catalogue {
  readonly revision: number
  readonly channels: Channels
  readonly #board: Board
  readonly #views = new Map<string, ReleaseView>()
  #listings?: Listing[]

  constructor(board: Board) {
    this.#board = board
    this.revision = board.revision
    this.channels = board.channels
  }

  find(repository: string): { id: number; listing: Listing } | undefined {
    const id = this.#board.publicIds.get(repository.toLowerCase())
    if (id === undefined) return undefined
    const listing = this.#board.listings.get(id)
    return listing && { id, listing }
  }

  /** By name, and with their past outcomes. */
  listings(): Listing[] {
    const names = (): string[] => [...this.#board.publicIds.keys()].sort()
    this.#listings ??= names()
      .flatMap((name) => this.find(name)?.listing ?? [])
      .map(withPast)
    return this.#listings
  }

  /** The newest releases and the heads of the channels, highest version first. */
  releases(): Release[] {
    const heads = Object.values(this.channels)
    const shown = this.#board.releases.filter(({ dsh }, index) => index < REMEMBERED_HOSTS || heads.includes(dsh))
    const order = sortVersions(shown.map(({ dsh }) => dsh))
    return shown.toSorted((a, b) => order.indexOf(b.dsh) - order.indexOf(a.dsh))
  }

  /** `name` is a version or a channel. */
  release(name: string): ReleaseView | undefined {
    const dsh = (Object.hasOwn(this.channels, name) && this.channels[name]) || name
    if (!this.#views.has(dsh)) {
      const digest = digestOf(dsh, this.listings(), this.channels)
      const isSeen = digest.channels.length > 0 || this.#board.releases.some((release) => release.dsh === dsh)
      if (isSeen || digest.entries.length > 0) this.#views.set(dsh, { ...digest, causes: sharedCauses(digest.entries) })
    }
    return this.#views.get(dsh)
  }
}
