import type { Channels } from '../../../src/registry/channels.ts'
import { sortVersions } from '../../../src/registry/versions.ts'
import { badgeLine } from '../../../src/render/badge.ts'
import { channelsAt } from '../../../src/report/digest.ts'
import { type Outcome, outcomesOn, pluginLabel, STANDINGS } from '../../../src/report/standing.ts'
import type { RepositoryStatus } from '../../../src/report/status.ts'
import type { Listing } from '../../store/listing.ts'
import { html, type Markup } from '../markup.ts'
import { anchorOf, releasePath, type Site, statusPath } from '../site.ts'
import { evidenceCard } from './evidence.ts'
import { layout } from './layout.ts'
import { copyable, outboundLink, outcomeLinks, pill, tags } from './parts.ts'

const PAST_COLUMNS = 3

interface Column {
  dsh: string
  channels: string[]
  /** By plugin. */
  outcomes: Map<string, Outcome>
}

/** The hosts that the repository follows, and the last few that it did, newest first. */
function columnsOf(listing: Listing, channels: Channels): Column[] {
  const heads = listing.channels.flatMap((channel) => (Object.hasOwn(channels, channel) && channels[channel]) || [])
  const followed = [...heads, ...listing.outcomes.map(({ dsh }) => dsh)]
  const past = sortVersions(listing.past.map(({ dsh }) => dsh)).slice(-PAST_COLUMNS)
  return sortVersions([...followed, ...past])
    .toReversed()
    .map((dsh) => {
      const outcomes = followed.includes(dsh) ? outcomesOn(listing, dsh) : listing.past.filter((old) => old.dsh === dsh)
      const byPlugin = new Map(outcomes.map((outcome) => [outcome.plugin, outcome]))
      return { dsh, channels: channelsAt(dsh, channels), outcomes: byPlugin }
    })
}

function cell({ dsh, outcomes }: Column, plugin: string): Markup {
  const outcome = outcomes.get(plugin)
  const content = outcome && html`<a href="#${anchorOf(outcome)}">${pill(outcome.standing)}</a>${outcomeLinks(outcome)}`
  return html`<td data-host="${dsh}">${content ?? '–'}</td>`
}

function matrix({ plugins }: RepositoryStatus, columns: Column[], site: Site): Markup {
  const header = columns.map(
    ({ dsh, channels }) =>
      html`<th scope="col"><a href="${site.href(releasePath(dsh))}">dsh ${dsh}</a>${tags(channels)}</th>`,
  )
  const rows = plugins.map(
    (plugin) => html`<tr>
      <th scope="row">${pluginLabel(plugin)}<div class="soft small">${plugin.published ? `${plugin.published} on npm` : 'default branch'}</div></th>
      ${columns.map((column) => cell(column, pluginLabel(plugin)))}
    </tr>`,
  )
  return html`<div class="card scroll" role="region" aria-label="Plugins against hosts" tabindex="0"><table class="matrix">
    <thead><tr><th scope="col">Plugin</th>${header}</tr></thead>
    <tbody>${rows}</tbody>
  </table></div>`
}

export function repositoryPage(status: RepositoryStatus, listing: Listing, channels: Channels, site: Site): Markup {
  const { repository, url, plugins, pullRequest, issue } = status
  const [owner, name] = repository.split('/')
  const path = statusPath(repository)
  const badge = `/badge/${repository}.svg`
  const columns = columnsOf(listing, channels)
  const cards = plugins
    .flatMap((plugin) =>
      columns
        .flatMap(({ outcomes }) => outcomes.get(pluginLabel(plugin)) ?? [])
        .map((outcome) => ({ outcome, plugin })),
    )
    .sort((a, b) => STANDINGS.indexOf(a.outcome.standing) - STANDINGS.indexOf(b.outcome.standing))
    .map(({ outcome, plugin }) => evidenceCard(outcome, plugin))
  const content = html`
    <section class="stack">
      <div class="row spread">
        <h1><span class="soft">${owner} /</span> ${name}</h1>
        <div class="row small">
          ${outboundLink(url, 'Repository')}
          ${outboundLink(pullRequest?.url, `Pull request #${pullRequest?.number}`)}
          ${outboundLink(issue?.url, `Issue #${issue?.number}`)}
        </div>
      </div>
      ${matrix(status, columns, site)}
    </section>
    <section class="stack">
      <div class="row"><h2>Badge</h2><img src="${site.href(badge)}" alt="The repository's badge" height="20"></div>
      ${copyable(badgeLine(site.url(badge), site.url(path)), 'the badge line')}
      <p class="soft small">Add <code>?channel=next</code> or <code>?plugin=name</code> to the image's address to choose what it speaks of.</p>
    </section>
    ${columns.length > 0 && html`<section class="stack"><h2>Findings</h2>${cards}</section>`}`
  return layout({ title: repository, json: `${path}.json`, feed: `${path}.atom` }, site, content)
}
