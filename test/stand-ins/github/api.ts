// One request in, one answer out: authentication, faults, counting and validation.
import type { IncomingMessage, ServerResponse } from 'node:http'
import { text } from 'node:stream/consumers'
import { type App, authorize, canSee, checkJwt, type Tokens } from './auth.ts'
import { executeGraphql } from './graphql/execute.ts'
import { type Actor, Refusal, type Repo, type World } from './model.ts'
import { matchRoute, ROUTES } from './rest/routes.ts'
import { requestComplaint, responseComplaint, responseFor } from './schema/rest.ts'

export interface Request {
  /** As GitHub's schema spells it, such as `POST /repos/{owner}/{repo}/pulls`, or `POST /graphql`. */
  route: string
  path: string
  kind: 'read' | 'write' | 'token'
  /** The repository that it is about, when its path or variables name one. */
  repo?: Repo
  body?: any
  status?: number
}

export type Fault =
  /** Answers with this status and does nothing. */
  | { status: number }
  | { rateLimit: 'primary' | 'secondary'; seconds: number }
  /** Does what was asked, then resets the connection or never answers. `after` runs in between. */
  | { loseAnswer: 'reset' | 'hang'; after?: () => unknown }

export interface Api {
  world: World
  app: App
  tokens: Tokens
  validate: boolean
  requests: Request[]
  violations: string[]
  intercept?: (request: Request) => Fault | undefined | Promise<Fault | undefined>
}

interface Answer {
  status: number
  headers?: Record<string, string>
  body?: unknown
}

const GRAPHQL = 'POST /graphql'

export async function handle(api: Api, incoming: IncomingMessage, response: ServerResponse) {
  const url = new URL(incoming.url!, `http://${incoming.headers.host}`)
  const raw = await text(incoming)
  const body = raw ? JSON.parse(raw) : undefined
  // An Enterprise Server has REST below /api/v3, and GraphQL at /api/graphql.
  const path = url.pathname.replace(/^\/api(\/v3(?!\/graphql)|(?=\/graphql))/, '')
  const { route = `${incoming.method} ${path}`, params = {} } = matchRoute(incoming.method!, path) ?? {}
  const reads = route === GRAPHQL ? !/^\s*mutation\b/.test(body.query) : incoming.method === 'GET'
  const kind = route.endsWith('/access_tokens') ? 'token' : reads ? 'read' : 'write'
  const request: Request = { route, path, kind, repo: subjectOf(api.world, params, body), body }
  const fault = await api.intercept?.(request)
  const answer = refusalFor(route, fault) ?? (await perform(api, request, params, url, incoming).catch(refused))
  // A benchmark keeps every request, so it keeps no bodies.
  api.requests.push({ ...request, status: answer.status, body: api.validate ? body : undefined })
  if (fault && 'loseAnswer' in fault) {
    await fault.after?.()
    return fault.loseAnswer === 'reset' ? void response.destroy() : undefined
  }
  const headers = { 'content-type': 'application/json; charset=utf-8', ...answer.headers }
  response.writeHead(answer.status, headers).end(JSON.stringify(answer.body))
}

function subjectOf(world: World, params: Record<string, string>, body: any) {
  const { owner, name, repo = name } = { ...body?.variables, ...params }
  const node: any = body?.variables && world.byId.get(Number(JSON.stringify(body.variables).match(/"N_(\d+)"/)?.[1]))
  return world.repository(owner, repo) ?? node?.repo ?? (node as Repo | undefined)
}

function refused(error: unknown): Answer {
  if (!(error instanceof Refusal)) throw error
  return { status: error.status, body: { message: error.message, errors: error.errors, status: String(error.status) } }
}

function refusalFor(route: string, fault: Fault | undefined): Answer | undefined {
  if (!fault || 'loseAnswer' in fault) return undefined
  if ('status' in fault) return { status: fault.status, body: { message: 'Server Error' } }
  if (fault.rateLimit === 'secondary')
    return {
      status: 403,
      headers: { 'retry-after': String(fault.seconds) },
      body: { message: 'You have exceeded a secondary rate limit.' },
    }
  const headers = {
    'x-ratelimit-remaining': '0',
    'x-ratelimit-reset': String(Math.ceil(Date.now() / 1000 + fault.seconds)),
  }
  const message = 'API rate limit exceeded for installation.'
  return route === GRAPHQL
    ? { status: 200, headers, body: { errors: [{ type: 'RATE_LIMITED', message }] } }
    : { status: 403, headers, body: { message } }
}

function authenticate({ world, app, tokens }: Api, authorization = '', need?: string): Actor {
  const token = authorization.replace(/^(bearer|token) /i, '')
  if (need === 'jwt') checkJwt(app, token)
  return need === 'jwt' || need === 'anyone' ? { account: world.account(`${app.slug}[bot]`) } : tokens.actorOf(token)
}

async function perform(
  api: Api,
  request: Request,
  path: Record<string, string>,
  url: URL,
  { headers }: IncomingMessage,
): Promise<Answer> {
  const { route, body } = request
  const [need, handler] = ROUTES[route] ?? []
  const complain = (what?: string) => what && api.violations.push(`${route}: ${what}`)
  if (route !== GRAPHQL && !handler) {
    complain('the stand-in has no such route')
    throw new Refusal(404, 'Not Found')
  }
  const by = authenticate(api, headers.authorization, need)
  if (!handler) return { status: 200, body: await executeGraphql({ world: api.world, by }, body, complain) }
  const repo = request.repo!
  if (path.repo) {
    if (!canSee(by, repo)) throw new Refusal(404, 'Not Found')
    authorize(by, repo, need!)
  }
  const query = Object.fromEntries(url.searchParams)
  if (api.validate && complain(requestComplaint(route, query, body))) throw new Refusal(422, 'Invalid request.')
  const links: Record<string, string> = {}
  function page<Item>(items: Item[]) {
    const [number, size] = [Number(query.page ?? 1), Math.min(100, Number(query.per_page ?? 30))]
    url.searchParams.set('page', String(number + 1))
    if (number * size < items.length) links.link = `<${url}>; rel="next"`
    return items.slice((number - 1) * size, number * size)
  }
  const result = handler({ ...api, by, repo, params: { ...query, ...path }, body, page })
  const answer = responseFor(route, result)
  if (api.validate) complain(responseComplaint(route, answer))
  return { ...answer, headers: links }
}
