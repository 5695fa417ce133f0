import { hash } from 'node:crypto'
import type { Outcome } from '../../src/report/outcome.ts'
import type { Counts } from '../../src/report/standing.ts'
import { STANDING_LABELS, STANDINGS, type Standing } from '../../src/report/standing.ts'
import { type Content, html, Markup } from './markup.ts'
import { MAX_QUERY_LENGTH, type Search } from './search.ts'
import type { Site } from './site.ts'
import { STYLE } from './style.ts'

/** The pages work without it. A page served over plain HTTP has no clipboard, so there the text is only selected. */
const SCRIPT = `
for (const button of document.querySelectorAll('button.copy')) {
  button.hidden = false
  button.onclick = async () => {
    const text = button.previousElementSibling
    getSelection().selectAllChildren(text)
    await navigator.clipboard?.writeText(text.textContent)
    button.textContent = navigator.clipboard ? 'Copied' : 'Selected'
  }
}`

const LOGO = html`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24" width="24" height="24" aria-hidden="true"><rect width="24" height="24" rx="6" fill="#3f5ce6"/><path d="m6.5 7.5 4.5 4.5-4.5 4.5m6.5-9 4.5 4.5-4.5 4.5" fill="none" stroke="#fff" stroke-width="2" stroke-linecap="round" stroke-linejoin="round"/></svg>`

function allow(source: string): string {
  return `'sha256-${hash('sha256', source, 'base64')}'`
}

export const PAGE_POLICY = `default-src 'none'; style-src ${allow(STYLE)}; script-src ${allow(SCRIPT)}; img-src 'self' data:; form-action 'self'; base-uri 'none'`

interface Page {
  title: string
  /** The path of the same data as JSON. */
  json?: string
  feed?: string
}

export function layout({ title, json, feed = '/releases.atom' }: Page, site: Site, content: Content): Markup {
  return html`<!doctype html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <meta name="viewport" content="width=device-width, initial-scale=1">
  <title>${title} · dsh-lockstep</title>
  <link rel="icon" href="data:image/svg+xml,${encodeURIComponent(LOGO.source)}">
  <link rel="alternate" type="application/atom+xml" href="${site.href(feed)}">
  <style>${new Markup(STYLE)}</style>
</head>
<body>
  <a class="skip" href="#content">Skip to the content</a>
  <header><div class="wide row spread">
    <a class="brand" href="${site.href('/')}">${LOGO} dsh-lockstep</a>
    <nav class="row small" aria-label="Site">
      <a href="${site.href('/releases')}">Releases</a>
      <a href="${site.href(feed)}">Feed</a>
      ${json && html`<a href="${site.href(json)}">JSON</a>`}
    </nav>
  </div></header>
  <main id="content" class="wide">${content}</main>
  <footer class="wide soft small">
    <p>Each result is reported by the repository's own workflow, which checks the plugin on the real host with dsh-lockstep.</p>
  </footer>
  <script>${new Markup(SCRIPT)}</script>
</body>
</html>
`
}

/** A shape for each standing, so that colour is never the only sign. */
const ICON_PATHS: Record<Standing, string> = {
  broken: 'm4.5 4.5 7 7m0-7-7 7',
  disabled: 'M4 12 12 4M8 2.3a5.7 5.7 0 1 0 .01 0',
  unpublished: 'M8 10.5V3M5 6l3-3 3 3M3.5 13.5h9',
  'other-version': 'M3 5.5h10l-2.5-2.5M13 10.5H3l2.5 2.5',
  review: 'M7 2.5a4.5 4.5 0 1 0 .01 0M10.4 10.4l3.1 3.1',
  'needs-bump': 'M8 3.5v5m0 3.5v.1',
  untested: 'M3.5 8h.1m4.4 0h.1m4.4 0h.1',
  compatible: 'm3.5 8.5 3 3 6-7',
}

export function icon(standing: Standing): Markup {
  return html`<svg class="icon" viewBox="0 0 16 16" aria-hidden="true"><path d="${ICON_PATHS[standing]}"/></svg>`
}

export function pill(standing: Standing, label = STANDING_LABELS[standing]): Markup {
  return html`<span class="pill ${standing}">${icon(standing)}${label}</span>`
}

export const NAMESAKE = 'not the package on npm'

export function tags(names: string[]): Content {
  return names.map((name) => html` <span class="tag">${name}</span>`)
}

export const number = new Intl.NumberFormat('en-US').format

export function counted(count: number, one: string, several = `${one}s`): string {
  return `${number(count)} ${count === 1 ? one : several}`
}

/** A sentence from a report, with its `code spans` set as code. */
export function prose(text: string): Content {
  return text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? html`<code>${part}</code>` : part))
}

/** Nothing, unless the address is a web address. */
export function outboundLink(url: string | undefined, label: Content): Content {
  return !!url && /^https?:\/\//.test(url) && html`<a href="${url}" rel="nofollow">${label}</a>`
}

export function outcomeLinks({ runUrl, pullRequest, issueUrl }: Outcome): Content {
  const links = [
    outboundLink(runUrl, 'Run'),
    outboundLink(pullRequest?.url, `${pullRequest?.draft ? 'Draft' : 'Pull request'} #${pullRequest?.number}`),
    outboundLink(issueUrl, 'Issue'),
  ].filter(Boolean)
  return links.length > 0 && html`<div class="row small">${links}</div>`
}

export function copyable(text: string, what: string): Markup {
  return html`<div class="field"><pre>${text}</pre><button class="copy" title="Copy ${what}" aria-live="polite" hidden>Copy</button></div>`
}

export function searchForm(action: string, hint: string, { q, standing, cause }: Partial<Search> = {}): Markup {
  const hidden = Object.entries({ standing, cause }).map(
    ([name, value]) => value && html`<input type="hidden" name="${name}" value="${value}">`,
  )
  return html`<form class="field" role="search" action="${action}">
    <input type="search" name="q" value="${q}" maxlength="${MAX_QUERY_LENGTH}" placeholder="${hint}" aria-label="${hint}">
    ${hidden}<button>Search</button>
  </form>`
}

/** The standings that some plugin has. */
export function bestFirst(counts: Counts): Standing[] {
  return STANDINGS.toReversed().filter((standing) => counts[standing] > 0)
}

/** Each standing's share, best first. */
export function bar(counts: Counts): Markup {
  const shown = bestFirst(counts)
  const sum = (standings: Standing[]): number => standings.reduce((total, standing) => total + counts[standing], 0)
  const shares = shown.map(
    (standing, index) =>
      html`<rect class="${standing}" x="${sum(shown.slice(0, index))}" width="${counts[standing]}" height="1"/>`,
  )
  return html`<svg class="bar" viewBox="0 0 ${sum(shown) || 1} 1" preserveAspectRatio="none" aria-hidden="true">${shares}</svg>`
}
