import { githubRepositoryOf } from '../../src/registry/repository-field.ts'
import type { DigestEntry } from '../../src/report/digest.ts'
import { STANDINGS, type Standing } from '../../src/report/standing.ts'
import type { DatedSummary } from '../store/summary.ts'
import type { PublicStatuses } from './public-statuses.ts'
import type { ReleaseIndex } from './release-index.ts'

export const PAGE_SIZE = 100
export const MAX_QUERY_LENGTH = 200

export interface Search {
  q?: string
  standing?: Standing
  /** The id of a cause. */
  cause?: string
  page: number
}

export function parseSearch(query: URLSearchParams): Search {
  const page = Number(query.get('page'))
  return {
    q: query.get('q')?.trim().slice(0, MAX_QUERY_LENGTH) || undefined,
    standing: STANDINGS.find((standing) => standing === query.get('standing')),
    cause: query.get('cause')?.slice(0, MAX_QUERY_LENGTH) || undefined,
    page: Number.isSafeInteger(page) && page > 1 ? page : 1,
  }
}

/** Empty, or starting with `?`. */
export function queryOf({ page = 1, ...filters }: Partial<Search>): string {
  const query = new URLSearchParams(Object.entries(filters).filter(([, value]) => value))
  if (page > 1) query.set('page', String(page))
  return query.size > 0 ? `?${query}` : ''
}

/** In lower case. People paste what they have: an address on GitHub or npm, `name@version`, or a former name. */
function wordsOf(q: string, visible: PublicStatuses): string[] {
  const words = (q.toLowerCase().match(/\S+/g) ?? []).map((typed) => {
    const address = typed.replace(/^(\S*github\S*?)\?.*/, '$1')
    const repository = /github(\.com)?[:/]/.test(address) ? githubRepositoryOf(address) : undefined
    const spec = /npmjs\.com\/package\/((@[^/]+\/)?[^/?#]+)/.exec(typed)?.[1] ?? typed.replace(/^npm:/, '')
    const name = repository ?? spec.replace(/(?<=.)@[^/]*$/, '')
    return visible.find(name)?.summary.repository.toLowerCase() ?? name
  })
  return [...new Set(words)]
}

function hasAll(words: string[], texts: (string | undefined)[]): boolean {
  const text = texts.join(' ').toLowerCase()
  return words.every((word) => text.includes(word))
}

/** The very name first, and npm's copy of a package before another repository's. */
export function searchRepositories(visible: PublicStatuses, q: string): DatedSummary[] {
  const words = wordsOf(q, visible)
  const ranked = visible.summaries().flatMap((summary) => {
    const { repository, plugins, outcomes } = summary
    if (!hasAll(words, [repository, ...plugins])) return []
    const isNamed = (name: string): boolean => words.includes(name.toLowerCase())
    const isExact = [repository, ...plugins].some(isNamed)
    const isOnNpm = outcomes.some(({ plugin, source }) => source === 'npm' && (isNamed(plugin) || !isExact))
    return { summary, rank: `${Number(!isExact)}${Number(!isOnNpm)}${repository.toLowerCase()}` }
  })
  return ranked.sort((a, b) => (a.rank < b.rank ? -1 : 1)).map(({ summary }) => summary)
}

function textsOf({ repository, plugin, code, reason, symbols = [] }: DigestEntry): (string | undefined)[] {
  return [repository, plugin, code, reason, ...symbols.map(({ symbol }) => symbol)]
}

/** The filters combine. */
export function searchRelease(
  visible: PublicStatuses,
  release: ReleaseIndex,
  { q, standing, cause }: Search,
): DigestEntry[] {
  const among = cause ? (release.causes.find((group) => group.cause.id === cause)?.entries ?? []) : release.entries
  const chosen = standing ? among.filter((entry) => entry.standing === standing) : among
  if (!q) return chosen
  const words = wordsOf(q, visible)
  const found = chosen.filter((entry) => hasAll(words, textsOf(entry)))
  return found.sort((a, b) => Number(!!a.namesake) - Number(!!b.namesake))
}

export function pageOf<Item>(items: Item[], page: number): Item[] {
  return items.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE)
}

export function pageCount(items: unknown[]): number {
  return Math.max(1, Math.ceil(items.length / PAGE_SIZE))
}
