import type { OutgoingHttpHeaders } from 'node:http'
import { LRUCache } from 'lru-cache'
import { type Badge, badgeEndpoint, badgeSvg } from '../../src/render/badge.ts'
import { PAGE_POLICY } from './layout.ts'
import type { Markup } from './markup.ts'

export interface Reply {
  status: number
  headers: OutgoingHttpHeaders
  body: Buffer
}

function reply(status: number, type: string, text: string, policy = "default-src 'none'"): Reply {
  const body = Buffer.from(text)
  const headers = {
    'content-type': `${type}; charset=utf-8`,
    'content-length': body.length,
    // Otherwise GitHub's image proxy keeps a stale badge, and any proxy a page that has turned private.
    'cache-control': 'no-cache',
    'content-security-policy': policy,
    'x-content-type-options': 'nosniff',
    'access-control-allow-origin': '*',
  }
  return { status, headers, body }
}

export function pageReply(page: Markup, status = 200): Reply {
  return reply(status, 'text/html', page.source, PAGE_POLICY)
}

export function jsonReply(document: object, status = 200): Reply {
  return reply(status, 'application/json', JSON.stringify(document))
}

export function feedReply(feed: Markup): Reply {
  return reply(200, 'application/atom+xml', feed.source)
}

/** However many repositories there are, there are few different badges. */
const badges = new LRUCache<string, Reply, { badge: Badge; isSvg: boolean }>({
  max: 1000,
  memoMethod: (_key, _stale, { context: { badge, isSvg } }) =>
    isSvg ? reply(200, 'image/svg+xml', badgeSvg(badge)) : reply(200, 'application/json', badgeEndpoint(badge)),
})

/** Always 200: GitHub's image proxy and shields.io show no other answer. */
export function badgeReply(badge: Badge, isSvg: boolean): Reply {
  return badges.memo(`${isSvg} ${badge.label} ${badge.message}`, { context: { badge, isSvg } })
}
