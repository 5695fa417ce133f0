import { STANDING_LABELS } from '../../src/report/standing.ts'
import type { SeenRelease } from '../store/statuses.ts'
import { bar, bestFirst, layout, number, pill, searchForm, tags } from './layout.ts'
import { html, type Markup } from './markup.ts'
import type { PublicStatuses, ReleaseView } from './public-statuses.ts'
import { matcher, PAGE_SIZE } from './search.ts'
import { releasePath, type Site, statusPath } from './site.ts'

function releaseItem({ dsh, seenAt, channels, counts }: SeenRelease & ReleaseView, site: Site): Markup {
  const tally = bestFirst(counts).map((standing) =>
    pill(standing, `${number(counts[standing])} ${STANDING_LABELS[standing]}`),
  )
  return html`<li class="stack">
    <div class="row spread">
      <h3><a href="${site.href(releasePath(dsh))}">dsh ${dsh}</a>${tags(channels)}</h3>
      <span class="soft small">seen ${seenAt.toISOString().slice(0, 10)}</span>
    </div>
    ${tally.length > 0 && html`${bar(counts)}<div class="row">${tally}</div>`}
  </li>`
}

function matchingRepositories(visible: PublicStatuses, q: string, site: Site): Markup {
  const matches = matcher(q)
  const found = visible.summaries().filter(({ repository, plugins }) => matches(repository, ...plugins))
  const items = found.slice(0, PAGE_SIZE).map(
    ({ repository, plugins }) => html`<li class="row">
      <a href="${site.href(statusPath(repository))}">${repository}</a><span class="soft small">${plugins.slice(0, 5).join(', ')}</span>
    </li>`,
  )
  return html`<ul class="card divided">
    ${items.length > 0 ? items : html`<li class="soft">No subscribed repository matches.</li>`}
    ${found.length > items.length && html`<li class="soft">…and ${number(found.length - items.length)} more.</li>`}
  </ul>`
}

export function homePage(visible: PublicStatuses, q: string | undefined, site: Site): Markup {
  const releases = visible.releases().map((release) => releaseItem(release, site))
  const count = visible.summaries().length
  const content = html`
    <section class="stack">
      <h1>Which plugins work on the new dsh?</h1>
      <p class="soft">Following ${number(count)} public ${count === 1 ? 'repository' : 'repositories'} through every DeepSeek Harness release.</p>
      ${searchForm(site.href('/'), 'Repository or plugin', { q })}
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
    <p class="soft">A repository has a page when it is public, holds a dsh plugin and has the App installed. A release has one once it can be installed.</p>
    ${searchForm(site.href('/'), 'Repository or plugin')}
  </section>`
  return layout({ title: 'Not found' }, site, content)
}
