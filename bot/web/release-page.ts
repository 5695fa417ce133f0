import type { DigestEntry } from '../../src/report/digest.ts'
import { standingLabel } from '../../src/report/outcome.ts'
import { STANDING_LABELS } from '../../src/report/standing.ts'
import { bar, bestFirst, icon, layout, number, outcomeLinks, pill, searchForm, tags } from './layout.ts'
import { type Content, html, type Markup } from './markup.ts'
import type { ReleaseView, SharedCause } from './public-statuses.ts'
import { queryOf, type Search, searchRelease } from './search.ts'
import { outcomePath, releasePath, type Site } from './site.ts'

const MAX_CAUSES = 10

type LinkTo = (search: Partial<Search>) => string

function tiles({ counts }: ReleaseView, search: Search, linkTo: LinkTo): Markup {
  const items = bestFirst(counts).map((standing) => {
    const isChosen = standing === search.standing
    return html`<li><a class="card tile ${standing}" href="${linkTo(isChosen ? {} : { standing })}" ${isChosen && html`aria-current="true"`}>
      <b>${number(counts[standing])} ${icon(standing)}</b><span class="soft small">${STANDING_LABELS[standing]}</span>
    </a></li>`
  })
  return html`<ul class="tiles">${items}</ul>`
}

function causeItem({ id, code, message, entries }: SharedCause, linkTo: LinkTo): Markup {
  return html`<li class="cause">
    <a href="${linkTo({ cause: id })}"><b>${number(entries.length)} plugins</b></a>
    <div><code>${message}</code>${tags([code])}</div>
  </li>`
}

function entryRow(entry: DigestEntry, site: Site): Markup {
  const { repository, plugin, standing, reason } = entry
  return html`<tr>
    <th scope="row"><a href="${site.href(outcomePath(repository, entry))}">${plugin}</a><div class="soft small">${repository}</div></th>
    <td>${pill(standing, standingLabel(entry))}</td>
    <td>${reason && html`<code>${reason}</code>`}${outcomeLinks(entry)}</td>
  </tr>`
}

function results(release: ReleaseView, search: Search, site: Site, linkTo: LinkTo): Content {
  const { total, pages, entries } = searchRelease(release, search)
  const { q, standing, cause, page } = search
  const table = html`<div class="card scroll"><table class="results">
    <thead><tr><th scope="col">Plugin</th><th scope="col">Standing</th><th scope="col">Details</th></tr></thead>
    <tbody>${entries.map((entry) => entryRow(entry, site))}</tbody>
  </table></div>`
  const pager = html`<nav class="row" aria-label="Pages">
    ${page > 1 && html`<a rel="prev" href="${linkTo({ ...search, page: page - 1 })}">← Previous</a>`}
    <span class="soft">Page ${page} of ${pages}</span>
    ${page < pages && html`<a rel="next" href="${linkTo({ ...search, page: page + 1 })}">Next →</a>`}
  </nav>`
  return html`<section class="stack" id="plugins">
    <div class="row spread">
      <h2>Plugins</h2>
      ${(q || standing || cause) && html`<p class="soft small">${number(total)} found · <a href="${linkTo({})}">Show all</a></p>`}
    </div>
    ${searchForm(linkTo({}), 'Plugin, repository or error', search)}
    ${entries.length > 0 ? table : html`<p class="card padded soft">No plugin matches.</p>`}
    ${pages > 1 && pager}
  </section>`
}

export function releasePage(release: ReleaseView, search: Search, site: Site): Markup {
  const { dsh, channels, counts, entries, causes, complete } = release
  const path = releasePath(dsh)
  const linkTo: LinkTo = (to) => `${site.href(path)}${queryOf(to)}#plugins`
  const shared = html`<section class="stack">
    <h2>Shared causes</h2>
    <ul class="card divided">${causes.slice(0, MAX_CAUSES).map((cause) => causeItem(cause, linkTo))}</ul>
  </section>`
  const content = html`
    <section class="stack">
      <h1 class="row">dsh ${dsh}${tags(channels)}</h1>
      <p class="soft">Compatible, as users can install them: ${number(counts.compatible)} of ${number(entries.length)} subscribed plugins.
        ${!complete && 'Results are still coming in.'}</p>
      ${bar(counts)}${tiles(release, search, linkTo)}
    </section>
    ${causes.length > 0 && shared}
    ${results(release, search, site, linkTo)}`
  return layout({ title: `Plugins on dsh ${dsh}`, json: `${path}.json${queryOf(search)}` }, site, content)
}
