// The public routes: badges, pages, their JSON and the feeds.
import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from 'node:http'
import { unescape as unescapePath } from 'node:querystring'
import { LRUCache } from 'lru-cache'
import { badgeEndpoint, badgeOf, badgeSvg, unknownBadge } from '../../src/render/badge.ts'
import type { Statuses } from '../store/statuses.ts'
import { releasesFeed, repositoryFeed } from './feeds.ts'
import { homePage, notFoundPage } from './home-page.ts'
import { PAGE_POLICY } from './layout.ts'
import { Markup } from './markup.ts'
import { PublicStatuses } from './public-statuses.ts'
import { releasePage } from './release-page.ts'
import { repositoryPage } from './repository-page.ts'
import { parseSearch, queryOf, searchRelease } from './search.ts'
import { releasePath, type Site, siteAt } from './site.ts'

const OURS = /^\/$|^\/releases(\.json|\.atom)?$|^\/(badge|status|releases)\//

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

/** However many repositories there are, there are few different badges. */
const badges = new LRUCache<string, Reply, () => Reply>({ max: 1000, memoMethod: (_, __, { context }) => context() })

/** Always 200: GitHub's image proxy and shields.io show no other answer. */
function badge({ name, query, visible, site }: PageRequest): Reply {
  const [repository, type] = splitExtension(name)
  if (type !== 'svg' && type !== 'json') return notFound(site)
  const summary = visible.find(repository)?.summary
  const choice = { channel: query.get('channel') || undefined, plugin: query.get('plugin') || undefined }
  const shown = summary ? badgeOf(summary, visible.channels, choice) : unknownBadge('repository')
  const draw = (): Reply => reply(type, type === 'svg' ? badgeSvg(shown) : badgeEndpoint(shown))
  return badges.memo(`${type} ${shown.label} ${shown.message}`, { context: draw })
}

async function repository({ name, visible, site }: PageRequest, statuses: Statuses): Promise<Reply> {
  // A repository's own name may end in `.json`.
  const [stem, extension] = visible.find(name) ? [name] : splitExtension(name)
  const found = extension === 'svg' ? undefined : visible.find(stem)
  if (found && extension === 'atom') return reply('atom', repositoryFeed(found.summary, site))
  const status = found && (await statuses.publicStatus(found.id))
  if (!status) return notFound(site, extension)
  if (!extension) return reply('html', repositoryPage(status, found.summary, visible.channels, site))
  const { private: _, channels: follows, ...rest } = status
  const { outcomes, past } = found.summary
  return reply('json', { schema: 1, ...rest, follows, channels: visible.channels, outcomes, past })
}

function release({ name, query, visible, site }: PageRequest): Reply {
  const [version, extension] = splitExtension(name)
  const [view, search] = [visible.release(version), parseSearch(query)]
  if (view && !extension) return reply('html', releasePage(view, search, site))
  if (!view || extension !== 'json') return notFound(site, extension)
  const { total, pages, entries } = searchRelease(view, search)
  const causes = view.causes.map(({ entries, ...cause }) => ({ ...cause, count: entries.length }))
  const next = site.url(`${releasePath(view.dsh)}.json${queryOf({ ...search, page: search.page + 1 })}`)
  return reply('json', { ...view, causes, entries, total, next: search.page < pages ? next : undefined })
}

function releaseList({ visible, site }: PageRequest): Reply {
  const releases = visible.releases().map(({ dsh, seenAt, channels, counts }) => {
    return { dsh, seenAt, channels, counts, url: site.url(releasePath(dsh)) }
  })
  return reply('json', { schema: 1, channels: visible.channels, repositories: visible.summaries().length, releases })
}

/** Without a `publicUrl`, links name the request's own host. The handler is false for a request that is not its own. */
export function publicRoutes(statuses: Statuses, publicUrl: string | undefined, onError: (error: unknown) => void) {
  const fixedSite = publicUrl ? siteAt(publicUrl) : undefined
  let visible: PublicStatuses | undefined

  async function answer(path: string, query: URLSearchParams, host?: string): Promise<Reply> {
    const cache = await statuses.read()
    if (visible?.revision !== cache.revision) visible = new PublicStatuses(cache)
    const [section, ...rest] = path.split('/').filter(Boolean).map(unescapePath)
    const site = fixedSite ?? siteAt(URL.parse(`http://${host}`)?.origin ?? 'http://localhost')
    const request = { name: rest.join('/'), query, visible, site }
    if (section === 'badge') return badge(request)
    if (section === 'status') return repository(request, statuses)
    if (section === 'releases.json') return releaseList(request)
    if (section === 'releases.atom') return reply('atom', releasesFeed(visible, site))
    return request.name ? release(request) : reply('html', homePage(visible, parseSearch(query).q, site))
  }

  return async ({ method, url = '', headers }: IncomingMessage, response: ServerResponse): Promise<boolean> => {
    const [path = ''] = url.split('?', 1)
    if ((method !== 'GET' && method !== 'HEAD') || !OURS.test(path)) return false
    const made = await answer(path, new URLSearchParams(url.slice(path.length)), headers.host).catch((error) => {
      onError(error)
      // Never an older answer: the repository may have turned private since.
      return reply('json', { error: 'temporarily unavailable' }, 503)
    })
    response.writeHead(made.status, made.headers).end(made.body)
    return true
  }
}
