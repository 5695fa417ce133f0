// The public routes: badges, pages, their JSON and the feeds.
import type { IncomingMessage, ServerResponse } from 'node:http'
import { unescape as unescapePath } from 'node:querystring'
import { badgeOf, unknownBadge } from '../../src/render/badge.ts'
import type { RepositoryStatus } from '../../src/report/status.ts'
import type { DatedSummary } from '../store/status-cache.ts'
import type { Statuses } from '../store/statuses.ts'
import { releasesFeed, repositoryFeed } from './feeds.ts'
import { homePage, notFoundPage } from './home-page.ts'
import { PublicStatuses, type ReleaseView } from './public-statuses.ts'
import { releasePage } from './release-page.ts'
import { badgeReply, feedReply, jsonReply, pageReply, type Reply } from './replies.ts'
import { repositoryPage } from './repository-page.ts'
import { parseSearch, queryOf, type Search, searchRelease } from './search.ts'
import { releasePath, type Site, siteAt } from './site.ts'

const OURS = /^\/$|^\/releases(\.json|\.atom)?$|^\/(badge|status|releases)\//

interface RouteOptions {
  /** Where the world reaches us. Without it, the request's own host is used. */
  publicUrl?: string
  onError(error: unknown): void
}

interface PageRequest {
  /** The path after its first segment. */
  name: string
  query: URLSearchParams
  visible: PublicStatuses
  site: Site
}

function releasesDocument(visible: PublicStatuses, site: Site): object {
  const releases = visible.releases().map(({ dsh, seenAt }) => {
    const { channels, counts } = visible.release(dsh) ?? {}
    return { dsh, seenAt, channels, counts, url: site.url(releasePath(dsh)) }
  })
  return { schema: 1, channels: visible.channels, repositories: visible.summaries().length, releases }
}

function releaseDocument(release: ReleaseView, search: Search, site: Site): object {
  const { total, pages, entries } = searchRelease(release, search)
  const next = `${releasePath(release.dsh)}.json${queryOf({ ...search, page: search.page + 1 })}`
  return {
    ...release,
    causes: release.causes.map(({ entries, ...cause }) => ({ ...cause, count: entries.length })),
    entries,
    total,
    next: search.page < pages ? site.url(next) : undefined,
  }
}

function repositoryDocument(
  status: RepositoryStatus,
  { outcomes, past }: DatedSummary,
  visible: PublicStatuses,
): object {
  const { private: _, channels: follows, ...rest } = status
  return { schema: 1, ...rest, follows, channels: visible.channels, outcomes, past }
}

function splitExtension(name: string): [stem: string, extension?: string] {
  const extension = /\.(svg|json|atom)$/.exec(name)
  return extension ? [name.slice(0, extension.index), extension[1]] : [name]
}

/** It depends on nothing but the format, so it tells nothing about the name that was asked for. */
function notFound(site: Site, extension?: string): Reply {
  return extension === 'json' ? jsonReply({ error: 'not found' }, 404) : pageReply(notFoundPage(site), 404)
}

function badge({ name, query, visible, site }: PageRequest): Reply {
  const [repository, extension] = splitExtension(name)
  if (extension !== 'svg' && extension !== 'json') return notFound(site)
  const summary = visible.find(repository)?.summary
  const choice = { channel: query.get('channel') || undefined, plugin: query.get('plugin') || undefined }
  const shown = summary ? badgeOf(summary, visible.channels, choice) : unknownBadge('repository')
  return badgeReply(shown, extension === 'svg')
}

async function repository({ name, visible, site }: PageRequest, statuses: Statuses): Promise<Reply> {
  // A repository's own name may end in `.json`.
  const [stem, extension] = visible.find(name) ? [name] : splitExtension(name)
  const found = extension === 'svg' ? undefined : visible.find(stem)
  if (found && extension === 'atom') return feedReply(repositoryFeed(found.summary, site))
  const status = found && (await statuses.publicStatus(found.id))
  if (!status) return notFound(site, extension)
  if (extension) return jsonReply(repositoryDocument(status, found.summary, visible))
  return pageReply(repositoryPage(status, found.summary, visible.channels, site))
}

function release({ name, query, visible, site }: PageRequest): Reply {
  const [version, extension] = splitExtension(name)
  const view = visible.release(version)
  if (view && extension === 'json') return jsonReply(releaseDocument(view, parseSearch(query), site))
  return view && !extension ? pageReply(releasePage(view, parseSearch(query), site)) : notFound(site, extension)
}

function route(section: string | undefined, request: PageRequest, statuses: Statuses): Reply | Promise<Reply> {
  const { name, query, visible, site } = request
  if (section === 'badge') return badge(request)
  if (section === 'status') return repository(request, statuses)
  if (section === 'releases.json') return jsonReply(releasesDocument(visible, site))
  if (section === 'releases.atom') return feedReply(releasesFeed(visible, site))
  return name ? release(request) : pageReply(homePage(visible, parseSearch(query).q, site))
}

/** The handler answers false, and leaves the response alone, for a request that is not its own. */
export function publicRoutes(
  statuses: Statuses,
  { publicUrl, onError }: RouteOptions,
): (request: IncomingMessage, response: ServerResponse) => Promise<boolean> {
  const fixedSite = publicUrl ? siteAt(publicUrl) : undefined
  let visible: PublicStatuses | undefined

  async function answer(path: string, query: string, host?: string): Promise<Reply> {
    const cache = await statuses.read()
    if (visible?.revision !== cache.revision) visible = new PublicStatuses(cache)
    const [section, ...rest] = path.split('/').filter(Boolean).map(unescapePath)
    const site = fixedSite ?? siteAt(URL.parse(`http://${host}`)?.origin ?? 'http://localhost')
    return route(section, { name: rest.join('/'), query: new URLSearchParams(query), visible, site }, statuses)
  }

  return async ({ method, url = '', headers }, response) => {
    const [path = ''] = url.split('?', 1)
    if ((method !== 'GET' && method !== 'HEAD') || !OURS.test(path)) return false
    const reply = await answer(path, url.slice(path.length), headers.host).catch((error) => {
      onError(error)
      // Never an older answer: the repository may have turned private since.
      return jsonReply({ error: 'temporarily unavailable' }, 503)
    })
    response.writeHead(reply.status, reply.headers).end(reply.body)
    return true
  }
}
