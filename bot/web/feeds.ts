// Atom feeds. Readers show an id once, so each change is an entry with an id of its own.
import { isDeepStrictEqual } from 'node:util'
import { isDigestDue } from '../../src/report/digest.ts'
import { standingLabel } from '../../src/report/outcome.ts'
import { type Counts, STANDING_LABELS, STANDINGS } from '../../src/report/standing.ts'
import type { ChannelMove, ReleaseHistory, Tally } from '../store/release-history.ts'
import type { DatedOutcome } from '../store/summary.ts'
import { type Markup, xml } from './markup.ts'
import type { ListedRelease, PublicStatuses } from './public-statuses.ts'
import { anchorOf, outcomePath, releasePath, type Site, statusPath } from './site.ts'

/** While some result is awaited, as one always is among thousands: when the counts are first given, and then again. */
const FIRST_TALLY_MS = 3_600_000
const NEXT_TALLY_MS = 24 * FIRST_TALLY_MS

interface Entry {
  id: string
  title: string
  url: string
  updated: Date
  text: string
}

function feed(title: string, pageUrl: string, all: Entry[]): Markup {
  const entries = all.toSorted((a, b) => +b.updated - +a.updated)
  return xml`<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
  <id>${pageUrl}</id>
  <title>${title}</title>
  <link href="${pageUrl}"/>
  <link rel="self" href="${pageUrl}.atom"/>
  <author><name>dsh-lockstep</name></author>
  <updated>${(entries[0]?.updated ?? new Date(0)).toISOString()}</updated>${entries.map(
    (entry) => xml`
  <entry>
    <id>${entry.id}</id>
    <title>${entry.title}</title>
    <link href="${entry.url}"/>
    <updated>${entry.updated.toISOString()}</updated>
    <content type="text">${entry.text}</content>
  </entry>`,
  )}
</feed>
`
}

/** It holds no address, so it outlasts a rename. */
function idOf(kind: string, subject: string, updated: Date): string {
  return `urn:dsh-lockstep:${kind}:${encodeURIComponent(subject)}:${+updated}`
}

function moveEntry({ channel, dsh, previous, movedAt }: ChannelMove, site: Site): Entry {
  const now = dsh ? `The channel ${channel} points at dsh ${dsh}.` : `The channel ${channel} has no release.`
  return {
    id: idOf('channel', channel, movedAt),
    title: dsh ? `dsh ${dsh} is on ${channel}` : `The channel ${channel} is gone`,
    url: site.url(dsh ? releasePath(dsh) : '/releases'),
    updated: movedAt,
    text: previous ? `${now} Before, it pointed at dsh ${previous}.` : now,
  }
}

function tallyEntry({ dsh, counts, talliedAt }: Tally, site: Site): Entry {
  const parts = STANDINGS.filter((one) => counts[one]).map((one) => `${counts[one]} ${STANDING_LABELS[one]}`)
  const [id, url] = [idOf('results', dsh, talliedAt), site.url(releasePath(dsh))]
  return { id, url, title: `Results for dsh ${dsh}`, updated: talliedAt, text: parts.join('; ') }
}

function isTallyDue({ release, seenAt }: ListedRelease, last?: Tally): boolean {
  if (!last) return isDigestDue(release, +seenAt + FIRST_TALLY_MS, Date.now())
  const total = (counts: Counts): number => Object.values(counts).reduce((sum, count) => sum + count)
  // A repository that has turned private must leave the counts at once.
  if (total(release.counts) < total(last.counts)) return true
  return (
    !isDeepStrictEqual(release.counts, last.counts) && isDigestDue(release, +last.talliedAt + NEXT_TALLY_MS, Date.now())
  )
}

/** Counts change with every result, so they become an entry only when someone reads the feed. */
export async function releasesFeed(visible: PublicStatuses, history: ReleaseHistory, site: Site): Promise<Markup> {
  const listed = visible.releases().filter(({ release }) => release.entries.length > 0)
  const versions = listed.map(({ release }) => release.dsh)
  const known = new Map((await history.tallies(versions)).map((tally) => [tally.dsh, tally]))
  const due = listed.filter((one) => isTallyDue(one, known.get(one.release.dsh)))
  for (const { release } of due) await history.saveTally(release.dsh, release.counts)
  const tallies = due.length > 0 ? await history.tallies(versions) : [...known.values()]
  const moves = await history.moves()
  const entries = [...tallies.map((tally) => tallyEntry(tally, site)), ...moves.map((move) => moveEntry(move, site))]
  return feed('dsh releases', site.url('/releases'), entries)
}

function outcomeText(outcome: DatedOutcome): string {
  const { toReview, reason, command, pullRequest, issueUrl, runUrl } = outcome
  return [
    reason ? `${toReview ? 'To review: ' : ''}${reason}` : standingLabel(outcome),
    command && `Workaround: ${command}`,
    pullRequest && `Pull request: ${pullRequest.url}`,
    issueUrl && `Issue: ${issueUrl}`,
    runUrl && `Run: ${runUrl}`,
  ]
    .filter(Boolean)
    .join('\n')
}

/** `id` is GitHub's, for the repository. */
export function repositoryFeed(id: number, repository: string, changes: DatedOutcome[], site: Site): Markup {
  const entries = changes.map((change): Entry => {
    const { plugin, version, source, dsh, standing, since } = change
    const [url, updated] = [site.url(outcomePath(repository, change)), new Date(since)]
    return {
      // Readers have seen what 0.1.0 stored, under the id that it gave.
      id: source ? idOf(`repository:${id}`, anchorOf(change), updated) : `${url}/${standing}`,
      title: `${plugin}${version ? ` ${version}` : ''} on dsh ${dsh}: ${standingLabel(change)}`,
      url,
      updated,
      text: outcomeText(change),
    }
  })
  return feed(`${repository} on dsh`, site.url(statusPath(repository)), entries)
}
