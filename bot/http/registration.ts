// Registers the GitHub App from app.yml, through GitHub's manifest flow, and saves its credentials.
import { randomBytes } from 'node:crypto'
import { appendFileSync, chmodSync, readFileSync } from 'node:fs'
import type { ServerResponse } from 'node:http'
import { resolve } from 'node:path'
import type { Logger } from 'pino'
import { ProbotOctokit } from 'probot'
import { parse } from 'yaml'
import { InputError, messageOf } from '../../src/system/errors.ts'
import { NO_WAITING } from '../github/app.ts'
import { type Config, ENV_FILE } from '../process/config.ts'
import { html, type Markup } from '../web/markup.ts'
import { at, isSameSecret, type Route, reply, type Server } from './server.ts'
import { WEBHOOK_PATH } from './webhooks.ts'

function manifestFor(publicUrl: string): object {
  // The bundler puts app.yml beside this code.
  const manifest = parse(readFileSync(new URL('app.yml', import.meta.url), 'utf8'))
  const hook_attributes = { url: publicUrl + WEBHOOK_PATH }
  return { ...manifest, url: publicUrl, hook_attributes, redirect_url: `${publicUrl}/setup/done` }
}

function show(response: ServerResponse, status: number, content: Markup): void {
  const page = html`<!doctype html><html lang="en"><meta name="viewport" content="width=device-width">
<meta name="color-scheme" content="light dark"><title>Register dsh-lockstep</title>
<body style="font: 1rem/1.5 system-ui; max-width: 36rem; margin: 3rem auto; padding: 0 1rem">
<h1>Register dsh-lockstep</h1>${content}`
  reply(response, status, page.source, 'text/html; charset=utf-8')
}

function addressForm(state: string, publicUrl = ''): Markup {
  return html`<form><input type="hidden" name="state" value="${state}">
<p><label>The address at which GitHub can reach this server<br>
<input name="url" type="url" size="40" required placeholder="https://lockstep.example.com" value="${publicUrl}"></label>
<p><label>The organization that will own the App (leave it empty for your own account)<br>
<input name="organization" size="40"></label>
<p><button>Next</button></form>`
}

function manifestForm(state: string, publicUrl: string, organization: string | null, config: Config): Markup {
  const owner = organization ? `/organizations/${encodeURIComponent(organization)}` : ''
  return html`<form method="post" action="${config.GITHUB_SERVER_URL}${owner}/settings/apps/new?state=${state}">
<input type="hidden" name="manifest" value="${JSON.stringify(manifestFor(publicUrl))}">
<p>GitHub will ask you to name the App, and will send its webhooks to <code>${publicUrl + WEBHOOK_PATH}</code>.
<p><button>Create the App on GitHub</button></form>`
}

function save(settings: Record<string, unknown>): void {
  const lines = Object.entries(settings).map(([name, value]) => `\n${name}=${JSON.stringify(value)}`)
  appendFileSync(ENV_FILE, `${lines.join('')}\n`, { mode: 0o600 })
  chmodSync(ENV_FILE, 0o600)
}

/** Resolves once the App's credentials are in `.env`. Only someone who can read the log can register it. */
export function register(server: Server, config: Config, log: Logger): Promise<void> {
  try {
    // GitHub hands over the key only once, so find out now whether it can be kept.
    appendFileSync(ENV_FILE, '', { mode: 0o600 })
  } catch (error) {
    throw new InputError(`No App is configured, and ${resolve(ENV_FILE)} cannot be written: ${messageOf(error)}`)
  }
  const registered = Promise.withResolvers<void>()
  const state = randomBytes(16).toString('hex')
  let publicUrl = config.PUBLIC_URL

  function step(path: string, answer: (query: URLSearchParams, response: ServerResponse) => unknown): Route {
    return at('GET', path, async ({ url = '' }, response) => {
      const query = new URLSearchParams(url.slice(path.length))
      if (isSameSecret(query.get('state') ?? '', state)) return answer(query, response)
      show(response, 403, html`<p>No App is registered yet. Open the link that the server printed in its log.`)
    })
  }

  function ask(query: URLSearchParams, response: ServerResponse): void {
    const url = URL.parse(query.get('url') ?? '')
    if (url) publicUrl = url.href.replace(/\/+$/, '')
    if (!url || !publicUrl) show(response, 200, addressForm(state, publicUrl))
    else show(response, 200, manifestForm(state, publicUrl, query.get('organization'), config))
  }

  async function finish(query: URLSearchParams, response: ServerResponse): Promise<void> {
    const github = new ProbotOctokit({ baseUrl: config.GITHUB_API_URL, ...NO_WAITING })
    const code = query.get('code') ?? ''
    const { data: app } = await github.request('POST /app-manifests/{code}/conversions', { code })
    save({ APP_ID: app.id, PRIVATE_KEY: app.pem, WEBHOOK_SECRET: app.webhook_secret, PUBLIC_URL: publicUrl })
    log.info({ file: resolve(ENV_FILE) }, 'The App is registered, and its credentials are saved.')
    const install = `${app.html_url}/installations/new`
    show(response, 200, html`<p>The App is registered. <a href="${install}">Install it on your plugins</a>.`)
    registered.resolve()
  }

  const health = at('GET', '/healthz', async (_, response) =>
    reply(response, 200, '{"status":"unregistered"}', 'application/json'),
  )
  server.use(step('/', ask), step('/setup', ask), step('/setup/done', finish), health)
  const url = `${publicUrl ?? server.url}/setup?state=${state}`
  log.info({ url }, 'No App is configured. Open this link to register one.')
  return registered.promise
}
