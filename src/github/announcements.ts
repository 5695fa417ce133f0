// Which releases a repository's own recipients have yet to hear of.

import type { Channels } from '../registry/channels.ts'
import { type Digest, digestOf } from '../report/digest.ts'
import { summarize } from '../report/standing.ts'
import type { RepositoryStatus } from '../report/status.ts'
import type { Release } from './repository/state.ts'
import { HOUR } from './runs/ledger.ts'
import { dispatch } from './runs/runner.ts'
import type { Session } from './session.ts'

/** A digest waits this long for its results. */
const DIGEST_DEADLINE = HOUR
const NO_LONGER_NEWS = 72 * HOUR
const MOST_RELEASES = 30
/** A dispatch holds 65,535 characters, and an entry up to about 1,500. */
const MOST_DISPATCHED_ENTRIES = 40
const WORKFLOW = 'workflow'

/** Adds the heads that are new. Of those there at the start, only the newest counts as news. */
export function noteReleases(known: Release[], heads: string[], now: number): Release[] {
  const unseen = heads.filter((head) => !known.some(({ host }) => host === head))
  const isNews = (host: string): boolean => known.length > 0 || host === heads.at(-1)
  return [...known, ...unseen.map((host) => ({ host, since: isNews(host) ? now : 0, told: [] }))].slice(-MOST_RELEASES)
}

export function dueDigests(
  releases: Release[],
  recipient: string,
  status: RepositoryStatus,
  channels: Channels,
  now: number,
): { release: Release; digest: Digest }[] {
  return releases
    .filter(({ host, since, told }) => {
      const isFollowed = status.plugins.some(({ hosts }) => Object.hasOwn(hosts, host))
      return isFollowed && now - since < NO_LONGER_NEWS && !told.includes(recipient)
    })
    .map((release) => ({ release, digest: digestOf(release.host, [summarize(status)], channels) }))
    .filter(({ release, digest }) => digest.complete || now - release.since >= DIGEST_DEADLINE)
}

/** The bot never learns an author's addresses: their workflow sends what it is given. Returns the open deadlines. */
export async function dispatchDigests(session: Session, status: RepositoryStatus): Promise<number[]> {
  const { api, state, home, contents, channels, now } = session
  for (const { release, digest } of dueDigests(state.releases, WORKFLOW, status, channels, now)) {
    if (!contents.workflow || !session.mayWrite(`announce dsh ${release.host}`)) continue
    const entries = digest.entries.slice(0, MOST_DISPATCHED_ENTRIES)
    await dispatch(api, contents.workflow.path, home.branch, { digest: JSON.stringify({ ...digest, entries }) })
    release.told.push(WORKFLOW)
  }
  return state.releases.filter(({ told }) => told.length === 0).map(({ since }) => since + DIGEST_DEADLINE)
}
