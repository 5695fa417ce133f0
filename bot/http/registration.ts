// Registers the GitHub App from app.yml, through GitHub's manifest flow, and saves its credentials.
import { randomBytes } from 'node:crypto'
import { appendFileSync, chmodSync, existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import type { ServerResponse } from 'node:http'
import { resolve } from 'node:path'
import { parseEnv } from 'node:util'
import type { Logger } from 'pino'
import { ProbotOctokit } from 'probot'
import { parse } from 'yaml'
import { isRefusal } from '../../src/github/client.ts'
import { InputError, messageOf } from '../../src/system/errors.ts'
import { NO_WAITING } from '../github/app.ts'
import { type Config, ENV_FILE } from '../process/config.ts'
import { html } from '../web/markup.ts'
import { addressForm, manifestForm, problem, registered, show, startAgain } from './registration-pages.ts'
import { at, isSameSecret, type Route, reply, type Server } from './server.ts'
import { WEBHOOK_PATH } from './webhooks.ts'

/** Holds the link's secret and the chosen address until the end, so that a restart does not undo a registration. */
const SETUP_FILE = '.env.setup'
const LOCAL_HOST = /^((.+\.)?localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1?\])$/

type CreatedApp = { id: number; pem: string; webhook_secret: string | null; html_url: string }

function manifestFor(publicUrl: string): object {
  // The bundler puts app.yml beside this code.
  const manifest = parse(readFileSync(new URL('app.yml', import.meta.url), 'utf8'))
  const hook_attributes = { url: publicUrl + WEBHOOK_PATH }
  return { ...manifest, url: publicUrl, hook_attributes, redirect_url: `${publicUrl}/setup/done` }
}

/** What is wrong with the form, and what to type instead. */
function mistakeIn(address: string, organization: string, config: Config): string | undefined {
  const url = URL.parse(address)
  if (!url || !/^https?:$/.test(url.protocol)) return 'The address must start with https:// or http://.'
  if (url.search || url.hash || /\/setup(\/done)?\/*$/.test(url.pathname))
    return `That is the address of a page. Give only the server's, such as ${url.origin}.`
  if (LOCAL_HOST.test(url.hostname) && !LOCAL_HOST.test(new URL(config.GITHUB_SERVER_URL).hostname))
    return `GitHub cannot reach ${url.hostname}. Give the public address of your reverse proxy or tunnel.`
  return /^[\w-]*$/.test(organization)
    ? undefined
    : "Give the organization's name as in its address on GitHub, such as acme."
}

function linesOf(settings: Record<string, unknown>): string {
  const lines = Object.entries(settings).map(([name, value]) => `\n${name}=${JSON.stringify(value ?? '')}`)
  return `${lines.join('')}\n`
}

/** For after the registration, when the operator loads one of its pages again. */
export function registeredRoutes(installUrl?: string): Route[] {
  const page = (path: string, status: number): Route =>
    at('GET', path, async (_, response) => show(response, status, registered(installUrl)))
  return [page('/setup', 404), page('/setup/done', 200)]
}

/** Only someone who can read the log can register the App. Resolves to where it is installed, once `.env` has its key. */
export function register(server: Server, config: Config, log: Logger): Promise<string> {
  const begun = existsSync(SETUP_FILE) ? parseEnv(readFileSync(SETUP_FILE, 'utf8')) : {}
  const state = begun.STATE?.match(/^[\da-f]{32}$/)?.[0] ?? randomBytes(16).toString('hex')
  let publicUrl = begun.PUBLIC_URL || config.PUBLIC_URL
  const keepSetup = (): void =>
    writeFileSync(SETUP_FILE, linesOf({ STATE: state, PUBLIC_URL: publicUrl }), { mode: 0o600 })
  try {
    // GitHub hands over the key only once, so find out now whether it can be kept.
    appendFileSync(ENV_FILE, '', { mode: 0o600 })
    keepSetup()
  } catch (error) {
    throw new InputError(`No App is configured, and ${resolve(ENV_FILE)} cannot be written: ${messageOf(error)}`)
  }
  const done = Promise.withResolvers<string>()
  /** A code works once, so a reload shares the request that is under way, or its answer. */
  let creation: Promise<CreatedApp> | undefined
  let installUrl: string | undefined

  function step(path: string, answer: (query: URLSearchParams, response: ServerResponse) => unknown): Route {
    return at('GET', path, async ({ url = '' }, response) => {
      const query = new URLSearchParams(url.slice(path.length))
      if (isSameSecret(query.get('state') ?? '', state)) return answer(query, response)
      if (query.has('code'))
        return show(response, 403, [problem('This server did not start this registration.'), startAgain()])
      show(response, 403, html`<p>No App is registered yet. Open the link that the server printed in its log.</p>`)
    })
  }

  function ask(query: URLSearchParams, response: ServerResponse): void {
    const address = query.get('url')?.trim()
    const organization = query.get('organization')?.trim().replace(/^@/, '') ?? ''
    const mistake = address !== undefined && mistakeIn(address, organization, config)
    if (address === undefined || mistake) {
      show(response, mistake ? 400 : 200, [
        mistake && problem(mistake),
        addressForm(state, address ?? publicUrl ?? '', organization),
      ])
      return
    }
    publicUrl = new URL(address).href.replace(/\/+$/, '')
    keepSetup()
    const action = `${config.GITHUB_SERVER_URL}${organization && `/organizations/${organization}`}/settings/apps/new?state=${state}`
    show(response, 200, manifestForm(action, manifestFor(publicUrl), publicUrl + WEBHOOK_PATH))
  }

  async function create(code: string): Promise<CreatedApp> {
    const github = new ProbotOctokit({ baseUrl: config.GITHUB_API_URL, ...NO_WAITING })
    const request = { signal: AbortSignal.timeout(Math.ceil(config.GITHUB_TIMEOUT_SECONDS * 1000)) }
    return (await github.request('POST /app-manifests/{code}/conversions', { code, request })).data
  }

  function save({ id, pem, webhook_secret, html_url }: CreatedApp): string {
    appendFileSync(
      ENV_FILE,
      linesOf({ APP_ID: id, PRIVATE_KEY: pem, WEBHOOK_SECRET: webhook_secret, PUBLIC_URL: publicUrl }),
    )
    chmodSync(ENV_FILE, 0o600)
    rmSync(SETUP_FILE, { force: true })
    log.info({ file: resolve(ENV_FILE) }, 'The App is registered, and its credentials are saved.')
    return `${html_url}/installations/new`
  }

  function explain(error: unknown, response: ServerResponse): void {
    // The request's address holds the code, so the error itself stays out of the log.
    const { status } = error as { status?: number }
    log.warn({ status }, 'GitHub did not hand over the App.')
    if (isRefusal(error, 404, 422)) {
      const expired = problem("GitHub's code has expired, or was used already. It works once, and for one hour.")
      show(response, 400, [expired, startAgain(`../setup?state=${state}`)])
    } else {
      const failed = problem(`GitHub did not hand over the App's key: ${messageOf(error)}`)
      show(response, 502, [failed, html`<p>Reload this page to try again, within one hour.</p>`])
    }
  }

  async function finish(query: URLSearchParams, response: ServerResponse): Promise<void> {
    creation ??= create(query.get('code') ?? '')
    const app = await creation.catch((error) => {
      creation = undefined
      explain(error, response)
    })
    if (!app) return
    try {
      installUrl ??= save(app)
    } catch (error) {
      const failed = problem(`The App's key cannot be saved in ${resolve(ENV_FILE)}: ${messageOf(error)}`)
      return show(response, 500, [
        failed,
        html`<p>Correct that and reload this page. Do not restart the server: only it has the key.</p>`,
      ])
    }
    show(response, 200, registered(installUrl))
    done.resolve(installUrl)
  }

  const health = at('GET', '/healthz', async (_, response) =>
    reply(response, 200, '{"status":"unregistered"}', 'application/json'),
  )
  server.use(step('/', ask), step('/setup', ask), step('/setup/done', finish), health)
  const url = `${config.PUBLIC_URL ?? server.url}/setup?state=${state}`
  // Nothing can go on without this line, so no LOG_LEVEL hides it.
  log.child({}, { level: 'info' }).info({ url }, 'No App is configured. Open this link to register one.')
  return done.promise
}
