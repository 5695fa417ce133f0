// The public routes: badges, pages, their JSON and the feeds.
import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from 'node:http'
import { unescape as unescapePath } from 'node:querystring'
import { LRUCache } from 'lru-cache'
import { type Badge, badgeEndpoint, badgeOf, badgeSvg, greyBadge } from '../../src/render/badge.ts'
import type { Statuses } from '../store/statuses.ts'
import { releasesFeed, repositoryFeed } from './feeds.ts'
import { homePage, notFoundPage, unavailablePage } from './home-page.ts'
import { PAGE_POLICY } from './layout.ts'
import { Markup } from './markup.ts'
import { PublicStatuses } from './public-statuses.ts'
import { releasePage } from './release-page.ts'
import { repositoryPage } from './repository-page.ts'
import { pageCount, pageOf, parseSearch, queryOf, type Search, searchRelease } from './search.ts'
import { releasePath, type Site, siteAt } from './site.ts'

const OURS = /^\/$|^\/releases(\.json|\.atom)?$|^\/(badge|status|releases)\//

/** The cause's `url` gives them all. */
const MAX_PLUGINS_OF_CAUSE = 10

const TYPES = { html: 'text/html', json: 'application/json', atom: 'application/atom+xml', svg: 'image/svg+xml' }

interface PageRequest {
  /** The path after its first segment. */
  name: string
  query: URLSearchParams
  visible: PublicStatuses
  site: Site
}

type Reply = { status: number; headers: OutgoingHttpHeaders; body: Buffer }

function reply(type: keyof typeof TYPES, content: object | string, status = 200): Reply {
  const text = content instanceof Markup ? content.source : content
  const body = Buffer.from(typeof text === 'string' ? text : JSON.stringify(text))
  const headers = {
    'content-type': `${TYPES[type]}; charset=utf-8`,
    'content-length': body.length,
    // Otherwise GitHub's image proxy keeps a stale badge, and any proxy a page that has turned private.
    'cache-control': 'no-cache',
    'content-security-policy': type === 'html' ? PAGE_POLICY : "default-src 'none'",
    'x-content-type-options': 'nosniff',
    'access-control-allow-origin': '*',
  }
  return { status, headers, body }
}

function splitExtension(name: string): [stem: string, extension?: string] {
  const extension = /\.(svg|json|atom)$/.exec(name)
  return extension ? [name.slice(0, extension.index), extension[1]] : [name]
}

/** It depends on nothing but the format, so it tells nothing about the name that was asked for. */
function notFound(site: Site, extension?: string): Reply {
  return extension === 'json' ? reply('json', { error: 'not found' }, 404) : reply('html', notFoundPage(site), 404)
}

function badgeReply(type: 'svg' | 'json', shown: Badge, status?: number): Reply {
  return reply(type, type === 'svg' ? badgeSvg(shown) : badgeEndpoint(shown), status)
}

/** Never an older answer: the repository may have turned private since. */
function unavailable(path: string, site: Site): Reply {
  const [, extension] = splitExtension(path)
  if (extension === 'svg') return badgeReply('svg', greyBadge('unavailable'), 503)
  if (extension === 'json') return reply('json', { error: 'temporarily unavailable' }, 503)
  return reply('html', unavailablePage(site), 503)
}

/** However many repositories there are, there are few different badges. */
const badges = new LRUCache<string, Reply, () => Reply>({ max: 1000, memoMethod: (_, __, { context }) => context() })

/** Always 200: GitHub's image proxy and shields.io show no other answer. */
function badge({ name, query, visible, site }: PageRequest): Reply {
  const [repository, type] = splitExtension(name)
  if (type !== 'svg' && type !== 'json') return notFound(site)
  const summary = visible.find(repository)?.summary
  const choice = { channel: query.get('channel') || undefined, plugin: query.get('plugin') || undefined }
  const shown = summary ? badgeOf(summary, visible.channels, choice) : greyBadge('unknown repository')
  return badges.memo(`${type} ${shown.label} ${shown.message}`, { context: () => badgeReply(type, shown) })
}

async function repository({ name, visible, site }: PageRequest, statuses: Statuses): Promise<Reply> {
  // A repository's own name may end in `.json`.
  const [stem, extension] = visible.find(name) ? [name] : splitExtension(name)
  const found = extension === 'svg' ? undefined : visible.find(stem)
  if (found && extension === 'atom') {
    const changes = await statuses.publicChanges(found.id)
    return changes ? reply('atom', repositoryFeed(found.id, found.summary.repository, changes, site)) : notFound(site)
  }
  const status = found && (await statuses.publicStatus(found.id))
  if (!status) return notFound(site, extension)
  if (!extension) return reply('html', repositoryPage(status, found.summary, visible.channels, site))
  const { private: _, channels: follows, ...rest } = status
  const { outcomes, past } = found.summary
  const document = { schema: 1, ...rest, follows, channels: visible.channels, outcomes, past }
  // A finding's screenshot is a file on the runner.
  return reply(
    'json',
    JSON.stringify(document, (key, value) => (key === 'screenshot' ? undefined : value)),
  )
}

function release({ name, query, visible, site }: PageRequest): Reply {
  const [version, extension] = splitExtension(name)
  const [index, search] = [visible.release(version), parseSearch(query)]
  if (!index || (extension && extension !== 'json')) return notFound(site, extension)
  const found = searchRelease(visible, index, search)
  if (!extension) return reply('html', releasePage(index, search, found, site))
  const { dsh, channels, complete, counts } = index
  const urlOf = (to: Partial<Search>): string => site.url(`${releasePath(dsh)}.json${queryOf(to)}`)
  const causes = index.causes.map(({ cause, entries }) => {
    const plugins = entries
      .slice(0, MAX_PLUGINS_OF_CAUSE)
      .map(({ repository, plugin, version }) => ({ repository, plugin, version }))
    return { ...cause, plugins, url: urlOf({ cause: cause.id }) }
  })
  const next = search.page < pageCount(found) ? urlOf({ ...search, page: search.page + 1 }) : undefined
  const entries = pageOf(found, search.page)
  return reply('json', { schema: 1, dsh, channels, complete, counts, causes, entries, total: found.length, next })
}

function releaseList({ visible, site }: PageRequest): Reply {
  const releases = visible.releases().map(({ seenAt, release: { dsh, channels, counts } }) => {
    return { dsh, seenAt, channels, counts, url: site.url(releasePath(dsh)) }
  })
  return reply('json', { schema: 1, channels: visible.channels, repositories: visible.count, releases })
}

/** Without a `publicUrl`, links name the request's own host. The handler is false for a request that is not its own. */
export function publicRoutes(statuses: Statuses, publicUrl: string | undefined, onError: (error: unknown) => void) {
  const fixedSite = publicUrl ? siteAt(publicUrl) : undefined
  let visible: PublicStatuses | undefined

  async function answer(path: string, query: URLSearchParams, site: Site): Promise<Reply> {
    const cache = await statuses.read()
    visible ??= new PublicStatuses(cache)
    const [section, ...rest] = path.split('/').filter(Boolean).map(unescapePath)
    const request = { name: rest.join('/'), query, visible, site }
    if (section === 'badge') return badge(request)
    if (section === 'status') return repository(request, statuses)
    if (section === 'releases.json') return releaseList(request)
    if (section === 'releases.atom') return reply('atom', await releasesFeed(visible, statuses.history, site))
    return request.name ? release(request) : reply('html', homePage(visible, parseSearch(query).q, site))
  }

  return async ({ method, url = '', headers }: IncomingMessage, response: ServerResponse): Promise<boolean> => {
    const [path = ''] = url.split('?', 1)
    if ((method !== 'GET' && method !== 'HEAD') || !OURS.test(path)) return false
    const site = fixedSite ?? siteAt(URL.parse(`http://${headers.host}`)?.origin ?? 'http://localhost')
    const made = await answer(path, new URLSearchParams(url.slice(path.length)), site).catch((error) => {
      onError(error)
      return unavailable(path, site)
    })
    response.writeHead(made.status, made.headers).end(made.body)
    return true
  }
}
