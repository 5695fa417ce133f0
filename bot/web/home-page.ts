import { badgeOf } from '../../src/render/badge.ts'
import { STANDING_LABELS } from '../../src/report/standing.ts'
import type { DatedSummary } from '../store/summary.ts'
import { bar, bestFirst, counted, layout, NAMESAKE, number, pill, searchForm, tags } from './layout.ts'
import { html, type Markup } from './markup.ts'
import type { ListedRelease, PublicStatuses } from './public-statuses.ts'
import { pageOf, searchRepositories } from './search.ts'
import { releasePath, type Site, statusPath } from './site.ts'

const MAX_PLUGINS = 5
const HINT = 'Plugin or repository'

function releaseItem({ seenAt, release: { dsh, channels, counts } }: ListedRelease, site: Site): Markup {
  const tally = bestFirst(counts).map((standing) =>
    pill(standing, `${number(counts[standing])} ${STANDING_LABELS[standing]}`),
  )
  return html`<li class="stack">
    <div class="row spread">
      <h3><a href="${site.href(releasePath(dsh))}">dsh ${dsh}</a>${tags(channels)}</h3>
      <span class="soft small">seen ${seenAt.toISOString().slice(0, 10)}</span>
    </div>
    ${tally.length > 0 && html`${bar(counts)}<div class="row tight">${tally}</div>`}
  </li>`
}

function repositoryItem(summary: DatedSummary, visible: PublicStatuses, site: Site): Markup {
  const { repository, plugins, outcomes } = summary
  const names = plugins.slice(0, MAX_PLUGINS).map((name) => {
    const { version, source, namesake } = outcomes.find(({ plugin }) => plugin === name) ?? {}
    return html`<span>${name} ${version}${tags(namesake ? [NAMESAKE] : source === 'npm' ? ['npm'] : [])}</span>`
  })
  const { label, message, standing } = badgeOf(summary, visible.channels)
  return html`<li class="row spread">
    <div>
      <a href="${site.href(statusPath(repository))}"><b>${repository}</b></a>
      <div class="row soft small">${names}${plugins.length > names.length && `and ${number(plugins.length - names.length)} more`}</div>
    </div>
    <div class="row tight"><span class="soft small">${label}</span>${pill(standing, message)}</div>
  </li>`
}

function matchingRepositories(visible: PublicStatuses, q: string, site: Site): Markup {
  const found = searchRepositories(visible, q)
  const items = pageOf(found, 1).map((summary) => repositoryItem(summary, visible, site))
  return html`<ul class="card divided" aria-label="Repositories">
    ${items.length > 0 ? items : html`<li class="soft">No subscribed repository matches.</li>`}
    ${found.length > items.length && html`<li class="soft">…and ${number(found.length - items.length)} more.</li>`}
  </ul>`
}

export function homePage(visible: PublicStatuses, q: string | undefined, site: Site): Markup {
  const releases = visible.releases().map((release) => releaseItem(release, site))
  const content = html`
    <section class="stack">
      <h1>Which plugins work on the new dsh?</h1>
      <p class="soft">Following ${counted(visible.count, 'public repository', 'public repositories')} through every DeepSeek Harness release.</p>
      ${searchForm(site.href('/'), HINT, { q })}
      ${q && matchingRepositories(visible, q, site)}
    </section>
    <section class="stack">
      <h2>Releases</h2>
      <ul class="card divided">${releases.length > 0 ? releases : html`<li class="soft">No release has been seen yet.</li>`}</ul>
    </section>`
  return layout({ title: 'Plugin compatibility', json: '/releases.json' }, site, content)
}

export function notFoundPage(site: Site): Markup {
  const content = html`<section class="stack">
    <h1>Nothing here</h1>
    <p class="soft">A repository has a page when it is public, holds a dsh plugin and has the App installed. One that runs the serverless workflow has none. A release has a page once it can be installed.</p>
    ${searchForm(site.href('/'), HINT)}
  </section>`
  return layout({ title: 'Not found' }, site, content)
}

export function unavailablePage(site: Site): Markup {
  const content = html`<section class="stack">
    <h1>Temporarily unavailable</h1>
    <p class="soft">The results cannot be read at the moment. Try again in a minute.</p>
  </section>`
  return layout({ title: 'Temporarily unavailable' }, site, content)
}
