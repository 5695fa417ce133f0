import type { Channels } from '../../src/registry/channels.ts'
import { sortVersions } from '../../src/registry/versions.ts'
import { badgeLine } from '../../src/render/badge.ts'
import { channelsAt, entriesOn } from '../../src/report/digest.ts'
import { type Outcome, pluginLabel, standingLabel } from '../../src/report/outcome.ts'
import { STANDINGS } from '../../src/report/standing.ts'
import type { PluginStatus, RepositoryStatus } from '../../src/report/status.ts'
import { type DatedSummary, withPast } from '../store/summary.ts'
import { copyable, layout, outboundLink, outcomeLinks, pill, prose, tags } from './layout.ts'
import { type Content, html, type Markup } from './markup.ts'
import { outcomeCard } from './outcome-card.ts'
import { anchorOf, releasePath, type Site, statusPath } from './site.ts'

/** On the hosts that the repository follows, and on those that it did. The newest host is first. */
function outcomesByPlugin(summary: DatedSummary, channels: Channels): Map<string, Outcome[]> {
  const whole = withPast(summary)
  const hosts = sortVersions([...Object.values(channels), ...whole.outcomes.map(({ dsh }) => dsh)]).toReversed()
  const outcomes = hosts.flatMap((dsh) => entriesOn(whole, dsh, channelsAt(dsh, channels)))
  return Map.groupBy(outcomes, ({ plugin }) => plugin)
}

function installCell({ install, standing }: Outcome): Content {
  if (!install)
    return html`<span class="soft">${['broken', 'disabled', 'unpublished'].includes(standing) ? 'none yet' : 'not known'}</span>`
  const { version, tag, commit, untested } = install
  const note = untested ? 'not tested yet' : commit && `at ${commit.slice(0, 7)}`
  return html`<b>${version}</b>${tag && tags([tag])} ${note && html`<span class="soft small">${note}</span>`}`
}

function hostRow(outcome: Outcome, channels: Channels, site: Site): Markup {
  const { dsh, version, standing } = outcome
  return html`<tr>
    <th scope="row"><a href="${site.href(releasePath(dsh))}">dsh ${dsh}</a>${tags(channelsAt(dsh, channels))}</th>
    <td data-name="Version">${version ?? '–'}</td>
    <td data-name="Standing"><div class="row"><a href="#${anchorOf(outcome)}">${pill(standing, standingLabel(outcome))}</a>${outcomeLinks(outcome)}</div></td>
    <td data-name="Install"><span>${installCell(outcome)}</span></td>
  </tr>`
}

function namesakeNotice({ namesake }: PluginStatus): Content {
  const origin = namesake?.repository && outboundLink(`https://github.com/${namesake.repository}`, namesake.repository)
  return (
    namesake &&
    html`<p class="notice warning">The package with this name on npm is another one${origin && [', from ', origin]}. These results are only for an install from this repository.</p>`
  )
}

/** Which version to install on which host. */
function pluginTable(plugin: PluginStatus, outcomes: Outcome[], channels: Channels, site: Site): Markup {
  const table = html`<table class="hosts">
    <thead><tr><th scope="col">Host</th><th scope="col">Version</th><th scope="col">Standing</th><th scope="col">Version to install</th></tr></thead>
    <tbody>${outcomes.map((outcome) => hostRow(outcome, channels, site))}</tbody>
  </table>`
  return html`<section class="card" aria-label="${pluginLabel(plugin)}">
    <div class="padded stack">
      <div class="row"><h2>${pluginLabel(plugin)}</h2><span class="soft small">${plugin.published ? 'from npm' : 'from this repository'}</span></div>
      ${namesakeNotice(plugin)}
    </div>
    ${outcomes.length > 0 && table}
  </section>`
}

export function repositoryPage(
  status: RepositoryStatus,
  summary: DatedSummary,
  channels: Channels,
  site: Site,
): Markup {
  const { repository, url, obstacle, pullRequest, issue } = status
  const [owner, name] = repository.split('/')
  const path = statusPath(repository)
  const badge = `/badge/${repository}.svg`
  const byPlugin = outcomesByPlugin(summary, channels)
  const plugins = status.plugins.map((plugin) => ({ plugin, outcomes: byPlugin.get(pluginLabel(plugin)) ?? [] }))
  const rankOf = ({ dsh, standing }: Outcome, { hosts }: PluginStatus): number =>
    dsh in hosts ? STANDINGS.indexOf(standing) : STANDINGS.length
  const cards = plugins
    .flatMap(({ plugin, outcomes }) => outcomes.map((outcome) => ({ outcome, plugin })))
    .sort((a, b) => rankOf(a.outcome, a.plugin) - rankOf(b.outcome, b.plugin))
    .map(({ outcome, plugin }) => outcomeCard(outcome, plugin, status))
  const content = html`
    <section class="stack">
      <div class="row spread">
        <h1><span class="soft">${owner} /</span> ${name}</h1>
        <div class="row small">
          ${outboundLink(url, 'Repository')}
          ${outboundLink(pullRequest?.url, `Pull request #${pullRequest?.number}`)}
          ${outboundLink(issue?.url, `Issue #${issue?.number}`)}
          <a href="#badge">Badge</a>
        </div>
      </div>
      ${obstacle && html`<p class="notice warning"><b>No check can run.</b> ${prose(obstacle)}</p>`}
      ${plugins.map(({ plugin, outcomes }) => pluginTable(plugin, outcomes, channels, site))}
    </section>
    ${cards.length > 0 && html`<section class="stack"><h2>Findings</h2>${cards}</section>`}
    <section class="stack" id="badge">
      <div class="row"><h2>Badge</h2><img src="${site.href(badge)}" alt="The repository's badge" height="20"></div>
      ${copyable(badgeLine(site.url(badge), site.url(path)), 'the badge line')}
      <p class="soft small">Add <code>?channel=next</code> or <code>?plugin=name</code> to the image's address to choose what it shows.</p>
    </section>`
  return layout({ title: repository, json: `${path}.json`, feed: `${path}.atom` }, site, content)
}
