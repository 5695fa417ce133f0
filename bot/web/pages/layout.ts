import { createHash } from 'node:crypto'
import { type Content, html, Markup } from '../markup.ts'
import type { Site } from '../site.ts'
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
  return `'sha256-${createHash('sha256').update(source).digest('base64')}'`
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
    <p>Each result is reported by the repository's own workflow, which loads the plugin on the real host with dsh-lockstep.</p>
  </footer>
  <script>${new Markup(SCRIPT)}</script>
</body>
</html>
`
}
