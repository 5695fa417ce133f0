// The pages' data as JSON.
import type { RepositoryStatus } from '../../src/report/status.ts'
import type { Listing } from '../store/listing.ts'
import type { Catalogue, ReleaseView } from './catalogue.ts'
import { queryOf, type Search, searchRelease } from './search.ts'
import { releasePath, type Site } from './site.ts'

export function releasesDocument(catalogue: Catalogue, site: Site): object {
  const releases = catalogue.releases().map(({ dsh, seenAt }) => {
    const { channels, counts } = catalogue.release(dsh) ?? {}
    return { dsh, seenAt, channels, counts, url: site.url(releasePath(dsh)) }
  })
  return { schema: 1, channels: catalogue.channels, repositories: catalogue.listings().length, releases }
}

export function releaseDocument(release: ReleaseView, search: Search, site: Site): object {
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

export function repositoryDocument(
  status: RepositoryStatus,
  { outcomes, past }: Listing,
  catalogue: Catalogue,
): object {
  const { private: _, channels: follows, ...rest } = status
  return { schema: 1, ...rest, follows, channels: catalogue.channels, outcomes, past }
}
