// Atom feeds.

import { standingLabel } from '../../src/report/outcome.ts'
import { STANDING_LABELS, STANDINGS } from '../../src/report/standing.ts'
import { type DatedOutcome, type DatedSummary, withPast } from '../store/summary.ts'
import { type Markup, xml } from './markup.ts'
import type { PublicStatuses } from './public-statuses.ts'
import { outcomePath, releasePath, type Site, statusPath } from './site.ts'

const MAX_ENTRIES = 100

interface Entry {
  id: string
  title: string
  url: string
  updated: string
  text: string
}

function feed(title: string, pageUrl: string, all: Entry[]): Markup {
  const entries = all.toSorted((a, b) => Date.parse(b.updated) - Date.parse(a.updated)).slice(0, MAX_ENTRIES)
  return xml`<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
  <id>${pageUrl}</id>
  <title>${title}</title>
  <link href="${pageUrl}"/>
  <link rel="self" href="${pageUrl}.atom"/>
  <author><name>dsh-lockstep</name></author>
  <updated>${entries[0]?.updated ?? new Date(0).toISOString()}</updated>${entries.map(
    (entry) => xml`
  <entry>
    <id>${entry.id}</id>
    <title>${entry.title}</title>
    <link href="${entry.url}"/>
    <updated>${entry.updated}</updated>
    <content type="text">${entry.text}</content>
  </entry>`,
  )}
</feed>
`
}

export function releasesFeed(visible: PublicStatuses, site: Site): Markup {
  const entries = visible.releases().map(({ dsh, seenAt, counts }): Entry => {
    const tally = STANDINGS.filter((one) => counts[one]).map((one) => `${counts[one]} ${STANDING_LABELS[one]}`)
    const url = site.url(releasePath(dsh))
    return { id: url, url, title: `dsh ${dsh}`, updated: seenAt.toISOString(), text: tally.join('; ') || 'No results.' }
  })
  return feed('dsh releases', site.url('/releases'), entries)
}

function outcomeText({ standing, reason, command, pullRequest, issueUrl, runUrl }: DatedOutcome): string {
  return [
    reason ?? STANDING_LABELS[standing],
    command && `Workaround: ${command}`,
    pullRequest && `Pull request: ${pullRequest.url}`,
    issueUrl && `Issue: ${issueUrl}`,
    runUrl && `Run: ${runUrl}`,
  ]
    .filter(Boolean)
    .join('\n')
}

/** Each change of standing has an id of its own, so that a reader shows it as new. */
export function repositoryFeed(summary: DatedSummary, site: Site): Markup {
  const tested = withPast(summary).outcomes.filter(({ standing }) => standing !== 'untested')
  const entries = tested.map((outcome): Entry => {
    const url = site.url(outcomePath(summary.repository, outcome))
    const title = `${outcome.plugin} on dsh ${outcome.dsh}: ${standingLabel(outcome)}`
    return { id: `${url}/${outcome.standing}`, url, title, updated: outcome.since, text: outcomeText(outcome) }
  })
  return feed(`${summary.repository} on dsh`, site.url(statusPath(summary.repository)), entries)
}
