import npmFetch from 'npm-registry-fetch'
import * as v from 'valibot'
import type { NpmConfig } from '../../src/registry/npm-config.ts'
import { fetchOptions } from '../../src/registry/registry.ts'
import { exactVersion, HOST_PACKAGE } from '../../src/registry/versions.ts'
import { messageOf, RegistryError } from '../../src/system/errors.ts'

const listingSchema = v.object({ 'dist-tags': v.record(v.string(), v.string()), modified: v.optional(v.string()) })

export interface DistTags {
  tags: Record<string, string>
  /** The registry's own time of its last change, where it gives one. */
  modified?: Date
}

/** Asks the registry every time, conditionally. An outage throws RegistryError: it is never taken for "no news". */
export function distTagPoller(config: NpmConfig): () => Promise<DistTags> {
  let last: (DistTags & { etag: string | null }) | undefined
  return async () => {
    try {
      const response = await npmFetch(HOST_PACKAGE.replace('/', '%2f'), {
        ...fetchOptions(config),
        spec: HOST_PACKAGE,
        timeout: 15_000,
        retry: { retries: 0 },
        headers: {
          accept: 'application/vnd.npm.install-v1+json, */*; q=0.8',
          ...(last?.etag && { 'if-none-match': last.etag }),
        },
      })
      const body = await response.text()
      if (last && response.status === 304) return last
      const listing = v.parse(listingSchema, JSON.parse(body))
      const tags = Object.entries(listing['dist-tags']).filter(([, version]) => exactVersion(version) === version)
      if (tags.length === 0) throw new Error('it lists no dist-tag')
      const modified = Date.parse(listing.modified ?? '')
      last = {
        tags: Object.fromEntries(tags),
        modified: modified ? new Date(modified) : undefined,
        etag: response.headers.get('etag'),
      }
      return last
    } catch (error) {
      throw new RegistryError(`The registry did not answer for ${HOST_PACKAGE}: ${messageOf(error)}`)
    }
  }
}
