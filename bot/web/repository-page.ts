import type { Channels } from '../../src/registry/channels.ts'
import { sortVersions } from '../../src/registry/versions.ts'
import { badgeLine } from '../../src/render/badge.ts'
import { channelsAt } from '../../src/report/digest.ts'
import { type Outcome, outcomesOn, pluginLabel, standingLabel, symbolsOf } from '../../src/report/outcome.ts'
import type { Finding, Result } from '../../src/report/schema.ts'
import { gateOf, STANDINGS, type Standing, standingOfCopy } from '../../src/report/standing.ts'
import type { CopyStatus, PluginStatus, RepositoryStatus } from '../../src/report/status.ts'
import { baselineSentence, STAGE_MARKS, unmetSentence } from '../../src/report/wording.ts'
import type { DatedSummary } from '../store/summary.ts'
import { copyable, layout, outboundLink, outcomeLinks, pill, tags } from './layout.ts'
import { type Content, html, type Markup } from './markup.ts'
import { anchorOf, releasePath, type Site, statusPath } from './site.ts'

const MEANINGS: Record<Standing, string> = {
  broken: 'What users can install fails on this host.',
  disabled: 'This host refuses to load what users can install, because its declarations do not cover the host.',
  unpublished: 'The default branch has the fix. Users get it when the author publishes.',
  'other-version': 'The newest version does not work on this host, but another published version does.',
  review: 'It passed, but uses something that this host lacks. A feature may be missing.',
  'needs-bump': 'It works, but its declarations do not cover this host.',
  untested: 'No run has confirmed it on this host.',
  compatible: 'What users can install passed on this host.',
}

/** A sentence from a report, with its `code spans` set as code. */
function prose(text: string): Content {
  return text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? html`<code>${part}</code>` : part))
}

function findingBlock({ severity, stage, code, message, cause, fix, log }: Finding): Markup {
  return html`<div class="finding stack ${severity}">
    <p><b class="tone">${severity === 'error' ? 'Error' : 'Warning'} in ${stage}</b> <span class="tag">${code}</span></p>
    <pre>${message}</pre>
    ${cause && html`<p><b>Cause:</b> ${prose(cause)}</p>`}
    ${fix && html`<p><b>Fix:</b> ${prose(fix)}</p>`}
    ${log && html`<details><summary>Output</summary><pre>${log}</pre></details>`}
  </div>`
}

function stageList({ stages }: Result): Markup {
  const items = stages.map(
    ({ name, status }) =>
      html`<li class="${status}"><span aria-hidden="true">${STAGE_MARKS[status]}</span> ${name}<span class="unseen">: ${status}</span></li>`,
  )
  return html`<ul class="row stages">${items}</ul>`
}

function resultBlock(result: Result): Markup {
  const { findings, notChecked = [], reproduce, verdict } = result
  const baseline = baselineSentence(result)
  return html`
    ${baseline && html`<p>${baseline}</p>`}
    ${findings.map(findingBlock)}
    ${notChecked.length > 0 && html`<details><summary>Not checked</summary>${notChecked.map((gap) => html`<p>${prose(gap)}</p>`)}</details>`}
    ${verdict !== 'compatible' && reproduce && html`<details><summary>Reproduce it</summary><pre>${reproduce}</pre></details>`}`
}

function copyBlock(title: string, copy: CopyStatus): Markup {
  const { result, runUrl, silent } = copy
  const gate = gateOf(copy)
  const standing = standingOfCopy(copy)
  const untested = result ? 'inconclusive' : silent ? 'the run never reported' : undefined
  return html`<div class="stack">
    <div class="row">
      <h4>${title}</h4>${pill(standing, standing === 'untested' ? untested : standingLabel({ standing, toReview: standing === 'review' ? symbolsOf(copy).length : undefined }))}
      <span class="small">${outboundLink(runUrl, 'Run')}</span>${result && stageList(result)}
    </div>
    ${!result && !gate.covered && html`<p class="soft">Not covered: <code>${unmetSentence(gate)}</code></p>`}
    ${result && resultBlock(result)}
  </div>`
}

function copyBlocks({ published, hosts }: PluginStatus, { dsh, pullRequest }: Outcome): Content {
  const host = hosts[dsh]
  return [
    host && published && copyBlock(`Version ${published} on npm`, host.installable),
    host && copyBlock('Default branch', published ? host.defaultBranch : host.installable),
    host?.pullRequest && pullRequest && copyBlock(`Pull request #${pullRequest.number}`, host.pullRequest),
  ]
}

/** One plugin on one host: each copy that was tested, and its findings. */
function outcomeCard(outcome: Outcome, plugin: PluginStatus): Markup {
  const { standing, command, reason, dsh } = outcome
  const isFollowed = dsh in plugin.hosts
  const meaning =
    isFollowed || outcome.pending ? MEANINGS[standing] : 'As last seen: the repository has moved on from this host.'
  return html`<article class="card divided" id="${anchorOf(outcome)}" tabindex="-1">
    <div class="stack">
      <div class="row spread"><h3>${outcome.plugin} <span class="soft">on dsh ${dsh}</span></h3>${pill(standing, standingLabel(outcome))}</div>
      <div class="row spread"><p class="soft">${meaning}</p>${outcomeLinks(outcome)}</div>
      ${!isFollowed && reason && html`<pre>${reason}</pre>`}
      ${command && html`<p>As a workaround, users can run this at their own risk, then restart dsh:</p>${copyable(command, 'the command')}`}
    </div>
    ${copyBlocks(plugin, outcome)}
  </article>`
}

const PAST_COLUMNS = 3

interface Column {
  dsh: string
  channels: string[]
  /** By plugin. */
  outcomes: Map<string, Outcome>
}

/** The hosts that the repository follows, and the last few that it did, newest first. */
function columnsOf(summary: DatedSummary, channels: Channels): Column[] {
  const heads = summary.channels.flatMap((channel) => (Object.hasOwn(channels, channel) && channels[channel]) || [])
  const followed = [...heads, ...summary.outcomes.map(({ dsh }) => dsh)]
  const past = sortVersions(summary.past.map(({ dsh }) => dsh)).slice(-PAST_COLUMNS)
  return sortVersions([...followed, ...past])
    .toReversed()
    .map((dsh) => {
      const outcomes = followed.includes(dsh) ? outcomesOn(summary, dsh) : summary.past.filter((old) => old.dsh === dsh)
      const byPlugin = new Map(outcomes.map((outcome) => [outcome.plugin, outcome]))
      return { dsh, channels: channelsAt(dsh, channels), outcomes: byPlugin }
    })
}

function cell({ dsh, outcomes }: Column, plugin: string): Markup {
  const outcome = outcomes.get(plugin)
  const content =
    outcome &&
    html`<a href="#${anchorOf(outcome)}">${pill(outcome.standing, standingLabel(outcome))}</a>${outcomeLinks(outcome)}`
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

export function repositoryPage(
  status: RepositoryStatus,
  summary: DatedSummary,
  channels: Channels,
  site: Site,
): Markup {
  const { repository, url, plugins, pullRequest, issue } = status
  const [owner, name] = repository.split('/')
  const path = statusPath(repository)
  const badge = `/badge/${repository}.svg`
  const columns = columnsOf(summary, channels)
  const cards = plugins
    .flatMap((plugin) =>
      columns
        .flatMap(({ outcomes }) => outcomes.get(pluginLabel(plugin)) ?? [])
        .map((outcome) => ({ outcome, plugin })),
    )
    .sort((a, b) => STANDINGS.indexOf(a.outcome.standing) - STANDINGS.indexOf(b.outcome.standing))
    .map(({ outcome, plugin }) => outcomeCard(outcome, plugin))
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
