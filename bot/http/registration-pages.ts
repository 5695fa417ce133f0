// What the operator sees while the App is registered.
import type { ServerResponse } from 'node:http'
import { type Content, html, Markup } from '../web/markup.ts'
import { STYLE } from '../web/style.ts'
import { reply } from './server.ts'

export function show(response: ServerResponse, status: number, content: Content): void {
  const page = html`<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>Register dsh-lockstep</title><link rel="icon" href="data:,"><style>${new Markup(STYLE)}</style>
<main class="wide narrow"><h1>Register dsh-lockstep</h1><div class="card padded stack">${content}</div></main>`
  reply(response, status, page.source, 'text/html; charset=utf-8')
}

export function problem(text: Content): Markup {
  return html`<p class="notice error" role="alert">${text}</p>`
}

export function addressForm(state: string, url: string, organization: string): Markup {
  return html`<form class="stack"><input type="hidden" name="state" value="${state}">
<label class="stack">The address at which GitHub can reach this server
<input name="url" type="url" required placeholder="https://lockstep.example.com" value="${url}"></label>
<label class="stack">The organization that will own the App. Leave it empty for your own account.
<input name="organization" value="${organization}"></label>
<p><button>Next</button></p></form>`
}

export function manifestForm(action: string, manifest: object, webhookUrl: string): Markup {
  return html`<form class="stack" method="post" action="${action}">
<input type="hidden" name="manifest" value="${JSON.stringify(manifest)}">
<p>GitHub will ask you to name the App, and will send its webhooks to <code>${webhookUrl}</code>.</p>
<p><button>Create the App on GitHub</button></p></form>`
}

/** For an App that GitHub has made, and whose key we did not get. */
export function startAgain(link?: string): Markup {
  return html`<p>If GitHub has created the App, delete it under Settings > Developer settings > GitHub Apps.
Then ${link ? html`<a href="${link}">start again</a>` : "open the link in the server's log"}.</p>`
}

export function registered(installUrl?: string): Markup {
  return installUrl
    ? html`<p>The App is registered. <a href="${installUrl}">Install it on your plugins</a>.</p>`
    : html`<p>The App is registered. Install it on your plugins from its page on GitHub, under Settings > Developer settings > GitHub Apps.</p>`
}
