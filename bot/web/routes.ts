// The public routes: badges, pages, their JSON and the feeds.
import type { IncomingMessage, ServerResponse } from 'node:http'
import { unescape as unescapePath } from 'node:querystring'
import { badgeOf, unknownBadge } from '../../src/render/badge.ts'
import type { Statuses } from '../store/statuses.ts'
import { Catalogue } from './catalogue.ts'
import { releaseDocument, releasesDocument, repositoryDocument } from './documents.ts'
import { releasesFeed, repositoryFeed } from './feeds.ts'
import { homePage, notFoundPage } from './pages/home.ts'
import { releasePage } from './pages/release.ts'
import { repositoryPage } from './pages/repository.ts'
import { badgeReply, feedReply, jsonReply, pageReply, type Reply } from './replies.ts'
import { parseSearch } from './search.ts'
import { type Site, siteAt } from './site.ts'

const OURS = /^\/$|^\/releases(\.json|\.atom)?$|^\/(badge|status|releases)\//

export interface RouteOptions {
  /** Where the world reaches us. Without it, the request's own host is used. */
  publicUrl?: string
  onError(error: unknown): void
}

interface Visit {
  /** The path after its first segment. */
  name: string
  query: URLSearchParams
  catalogue: Catalogue
  site: Site
}

function splitExtension(name: string): [stem: string, extension?: string] {
  const extension = /\.(svg|json|atom)$/.exec(name)
  return extension ? [name.slice(0, extension.index), extension[1]] : [name]
}

/** It depends on nothing but the format, so it tells nothing about the name that was asked for. */
function notFound(site: Site, extension?: string): Reply {
  return extension === 'json' ? jsonReply({ error: 'not found' }, 404) : pageReply(notFoundPage(site), 404)
}

function badge({ name, query, catalogue, site }: Visit): Reply {
  const [repository, extension] = splitExtension(name)
  if (extension !== 'svg' && extension !== 'json') return notFound(site)
  const listing = catalogue.find(repository)?.listing
  const choice = { channel: query.get('channel') || undefined, plugin: query.get('plugin') || undefined }
  const shown = listing ? badgeOf(listing, catalogue.channels, choice) : unknownBadge('repository')
  return badgeReply(shown, extension === 'svg')
}

async function repository({ name, catalogue, site }: Visit, statuses: Statuses): Promise<Reply> {
  // A repository's own name may end in `.json`.
  const [stem, extension] = catalogue.find(name) ? [name] : splitExtension(name)
  const found = extension === 'svg' ? undefined : catalogue.find(stem)
  if (found && extension === 'atom') return feedReply(repositoryFeed(found.listing, site))
  const status = found && (await statuses.publicStatus(found.id))
  if (!status) return notFound(site, extension)
  if (extension) return jsonReply(repositoryDocument(status, found.listing, catalogue))
  return pageReply(repositoryPage(status, found.listing, catalogue.channels, site))
}

function release({ name, query, catalogue, site }: Visit): Reply {
  const [version, extension] = splitExtension(name)
  const view = catalogue.release(version)
  if (view && extension === 'json') return jsonReply(releaseDocument(view, parseSearch(query), site))
  return view && !extension ? pageReply(releasePage(view, parseSearch(query), site)) : notFound(site, extension)
}

function route(section: string | undefined, visit: Visit, statuses: Statuses): Reply | Promise<Reply> {
  const { name, query, catalogue, site } = visit
  if (section === 'badge') return badge(visit)
  if (section === 'status') return repository(visit, statuses)
  if (section === 'releases.json') return jsonReply(releasesDocument(catalogue, site))
  if (section === 'releases.atom') return feedReply(releasesFeed(catalogue, site))
  return name ? release(visit) : pageReply(homePage(catalogue, parseSearch(query).q, site))
}

/** The handler answers false, and leaves the response alone, for a request that is not its own. */
export function publicRoutes(
  statuses: Statuses,
  { publicUrl, onError }: RouteOptions,
): (request: IncomingMessage, response: ServerResponse) => Promise<boolean> {
  const fixedSite = publicUrl ? siteAt(publicUrl) : undefined
  let catalogue: Catalogue | undefined

  async function answer(path: string, query: string, host?: string): Promise<Reply> {
    const board = await statuses.board()
    if (catalogue?.revision !== board.revision) catalogue = new Catalogue(board)
    const [section, ...rest] = path.split('/').filter(Boolean).map(unescapePath)
    const site = fixedSite ?? siteAt(URL.parse(`http://${host}`)?.origin ?? 'http://localhost')
    return route(section, { name: rest.join('/'), query: new URLSearchParams(query), catalogue, site }, statuses)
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
