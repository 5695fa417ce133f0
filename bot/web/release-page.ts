import { type Cause, impactSentence } from '../../src/report/causes.ts'
import type { DigestEntry } from '../../src/report/digest.ts'
import { standingLabel } from '../../src/report/outcome.ts'
import { STANDING_LABELS } from '../../src/report/standing.ts'
import {
  bar,
  bestFirst,
  counted,
  icon,
  layout,
  NAMESAKE,
  number,
  outboundLink,
  outcomeLinks,
  pill,
  searchForm,
  tags,
} from './layout.ts'
import { type Content, html, type Markup } from './markup.ts'
import type { CauseGroup, ReleaseIndex } from './release-index.ts'
import { pageCount, pageOf, queryOf, type Search } from './search.ts'
import { outcomePath, releasePath, type Site } from './site.ts'

/** The others are folded away. */
const MAX_OPEN_CAUSES = 6
const MAX_CAUSES = 100
const MAX_NAMES = 3

interface View {
  release: ReleaseIndex
  search: Search
  site: Site
  /** The address of the list's first page, with these changes to the search. */
  linkTo(changes: Partial<Search>): string
}

function tiles({ release: { counts }, search, linkTo }: View): Markup {
  const items = bestFirst(counts).map((standing) => {
    const isChosen = standing === search.standing
    return html`<li><a class="card tile ${standing}" href="${linkTo({ standing: isChosen ? undefined : standing })}" ${isChosen && html`aria-current="true"`}>
      <b>${number(counts[standing])} ${icon(standing)}</b><span class="soft small">${STANDING_LABELS[standing]}</span>
    </a></li>`
  })
  return html`<ul class="tiles">${items}</ul>`
}

function pluginLink(entry: DigestEntry, site: Site): Markup {
  return html`<a href="${site.href(outcomePath(entry.repository, entry))}">${entry.plugin}</a>`
}

function firstOf<Item>(items: Item[], show: (item: Item) => Markup): Content {
  const shown = items.slice(0, MAX_NAMES).map((item, index) => [index > 0 && ', ', show(item)])
  return [shown, items.length > MAX_NAMES && ` and ${number(items.length - MAX_NAMES)} more`]
}

function causeItem({ cause, entries }: CauseGroup, { search, site, linkTo }: View, isOpen: boolean): Markup {
  const { id, code, message, count, symbol, successor, guide } = cause
  const what = symbol
    ? html`<p class="row tight"><code><b>${symbol}</b></code>${successor && html`<span><span class="soft">is now</span> <code>${successor}</code></span>`}<span class="small">${outboundLink(guide, 'Upgrade guide')}</span></p>`
    : html`<p><code>${message}</code>${tags([code])}</p>`
  return html`<li class="cause" ${id === search.cause && html`aria-current="true"`}>
    <div>${what}${isOpen && html`<p class="names soft small">${firstOf(entries, (entry) => pluginLink(entry, site))}</p>`}</div>
    <p><a href="${linkTo({ cause: id })}"><b>${counted(count, 'plugin')}</b></a> ${symbol && html`<span class="soft small">${impactSentence(cause)}</span>`}</p>
  </li>`
}

/** A cause is a new object whenever its plugins change, so what is drawn for an old one is never asked for. */
const foldedItems = new WeakMap<Cause, Markup>()

/** A result changes few of them. With a filter, their links differ. */
function foldedItem(group: CauseGroup, view: View): Markup {
  const { q, standing, cause } = view.search
  if (q || standing || cause) return causeItem(group, view, false)
  const item = foldedItems.get(group.cause) ?? causeItem(group, view, false)
  foldedItems.set(group.cause, item)
  return item
}

function causeList(title: string, hint: string, groups: CauseGroup[], view: View): Content {
  if (groups.length === 0) return undefined
  const items = groups
    .slice(0, MAX_CAUSES)
    .map((group, index) => (index < MAX_OPEN_CAUSES ? causeItem(group, view, true) : foldedItem(group, view)))
  const folded = html`<li class="folded"><details>
    <summary>${number(groups.length - MAX_OPEN_CAUSES)} more</summary>
    <ul class="divided">${items.slice(MAX_OPEN_CAUSES)}
      ${groups.length > MAX_CAUSES && html`<li class="soft">The JSON lists the other ${number(groups.length - MAX_CAUSES)}, and a search finds them.</li>`}
    </ul>
  </details></li>`
  return html`<section class="stack">
    <div><h2>${title}</h2><p class="soft small">${hint}</p></div>
    <ul class="card divided" aria-label="${title}">${items.slice(0, MAX_OPEN_CAUSES)}${items.length > MAX_OPEN_CAUSES && folded}</ul>
  </section>`
}

/** The symbols that the reason does not name. */
function otherSymbols({ symbols = [], reason }: DigestEntry): Content {
  const others = symbols.map(({ symbol }) => symbol).filter((symbol) => !reason?.includes(symbol))
  return (
    others.length > 0 &&
    html`<p class="soft small">Also: ${firstOf(others, (symbol) => html`<code>${symbol}</code>`)}</p>`
  )
}

function entryRow(entry: DigestEntry, site: Site): Markup {
  const { repository, version, namesake, standing, reason } = entry
  return html`<tr>
    <th scope="row">${pluginLink(entry, site)} <span class="soft small">${version}</span><div class="soft small">${repository}${namesake && tags([NAMESAKE])}</div></th>
    <td>${pill(standing, standingLabel(entry))}</td>
    <td>${reason && html`<code>${reason}</code>`}${otherSymbols(entry)}${outcomeLinks(entry)}</td>
  </tr>`
}

/** Each filter that is applied, as a link that takes it off. */
function filters({ release, search: { q, standing, cause }, linkTo }: View, total: number): Content {
  const chosen = cause && release.causes.find((group) => group.cause.id === cause)
  const labels = {
    cause: cause && `Cause: ${chosen ? chosen.cause.message : 'one that no plugin shares now'}`,
    standing: standing && `Standing: ${STANDING_LABELS[standing]}`,
    q: q && `Search: ${q}`,
  }
  const chips = Object.entries(labels).flatMap(([name, label]) =>
    label
      ? html`<a class="chip" href="${linkTo({ [name]: undefined })}" title="Remove this filter">${label} <span aria-hidden="true">×</span></a>`
      : [],
  )
  const all = linkTo({ q: undefined, standing: undefined, cause: undefined })
  return (
    chips.length > 0 &&
    html`<div class="row tight small" role="group" aria-label="Filters">
    <b>${number(total)} found</b>${chips}<a href="${all}">Show all</a>
  </div>`
  )
}

function results(view: View, found: DigestEntry[]): Markup {
  const { release, search, site, linkTo } = view
  const pages = pageCount(found)
  const page = Math.min(search.page, pages)
  const table = html`<div class="card"><table class="results">
    <thead><tr><th scope="col">Plugin</th><th scope="col">Standing</th><th scope="col">Details</th></tr></thead>
    <tbody>${pageOf(found, page).map((entry) => entryRow(entry, site))}</tbody>
  </table></div>`
  const pager = html`<nav class="row" aria-label="Pages">
    ${page > 1 && html`<a rel="prev" href="${linkTo({ page: page - 1 })}">← Previous</a>`}
    <span class="soft">Page ${page} of ${pages}</span>
    ${page < pages && html`<a rel="next" href="${linkTo({ page: page + 1 })}">Next →</a>`}
  </nav>`
  return html`<section class="stack" id="plugins">
    <h2>Plugins</h2>
    ${searchForm(`${site.href(releasePath(release.dsh))}#plugins`, 'Plugin, symbol or error', search)}
    ${filters(view, found.length)}
    ${found.length > 0 ? table : html`<p class="card padded soft">No plugin matches.</p>`}
    ${pages > 1 && pager}
  </section>`
}

/** `found` is what the search gives. */
export function releasePage(release: ReleaseIndex, search: Search, found: DigestEntry[], site: Site): Markup {
  const { dsh, channels, counts, entries, causes, complete } = release
  const path = releasePath(dsh)
  const linkTo: View['linkTo'] = (changes) => `${site.href(path)}${queryOf({ ...search, page: 1, ...changes })}#plugins`
  const view = { release, search, site, linkTo }
  const { symbols = [], errors = [] } = Object.groupBy(causes, ({ cause }) => (cause.symbol ? 'symbols' : 'errors'))
  const content = html`
    <section class="stack">
      <h1 class="row">dsh ${dsh}${tags(channels)}</h1>
      <p class="soft">Compatible, as users can install them: ${number(counts.compatible)} of ${counted(entries.length, 'subscribed plugin')}.
        ${!complete && 'Results are still coming in.'}</p>
      ${bar(counts)}${tiles(view)}
    </section>
    ${causeList('Host symbols', 'What plugins use, and this release has removed or changed.', symbols, view)}
    ${causeList('Shared causes', 'Other failures that several plugins have.', errors, view)}
    ${results(view, found)}`
  return layout({ title: `Plugins on dsh ${dsh}`, json: `${path}.json${queryOf(search)}` }, site, content)
}
