import type { DigestEntry } from '../../src/report/digest.ts'
import { STANDINGS, type Standing } from '../../src/report/standing.ts'
import type { ReleaseView } from './public-statuses.ts'

export const PAGE_SIZE = 100
export const MAX_QUERY_LENGTH = 200

export interface Search {
  q?: string
  standing?: Standing
  /** The id of a shared cause. */
  cause?: string
  page: number
}

export function parseSearch(query: URLSearchParams): Search {
  const page = Number(query.get('page'))
  return {
    q: query.get('q')?.trim().slice(0, MAX_QUERY_LENGTH) || undefined,
    standing: STANDINGS.find((standing) => standing === query.get('standing')),
    cause: query.get('cause') || undefined,
    page: Number.isSafeInteger(page) && page > 1 ? page : 1,
  }
}

/** Empty, or starting with `?`. */
export function queryOf({ page = 1, ...filters }: Partial<Search>): string {
  const query = new URLSearchParams(Object.entries(filters).filter(([, value]) => value))
  if (page > 1) query.set('page', String(page))
  return query.size > 0 ? `?${query}` : ''
}

/** Whether some texts hold every word of the query, in any case. */
export function matcher(q = ''): (...texts: (string | undefined)[]) => boolean {
  const words = [...new Set(q.toLowerCase().match(/\S+/g))]
  return (...texts) => {
    const text = words.length > 0 ? texts.join(' ').toLowerCase() : ''
    return words.every((word) => text.includes(word))
  }
}

type SearchPage = { total: number; pages: number; entries: DigestEntry[] }

export function searchRelease(release: ReleaseView, { q, standing, cause, page }: Search): SearchPage {
  const matches = matcher(q)
  const among = cause ? (release.causes.find(({ id }) => id === cause)?.entries ?? []) : release.entries
  const found = among.filter(
    (entry) =>
      (!standing || entry.standing === standing) && matches(entry.repository, entry.plugin, entry.code, entry.reason),
  )
  const entries = found.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE)
  return { total: found.length, pages: Math.ceil(found.length / PAGE_SIZE), entries }
}
