import type { Subject } from '../plugin/subjects.ts'
import type { Registry } from '../releases/registry.ts'
import type { Report } from '../report/schema.ts'

export interface CheckRequest {
  subject: Subject
  /** Versions, dist-tags or `declared`. */
  hosts: string[]
}

/** Somewhere that keeps folders of our cache between machines, such as the Actions cache. */
export interface RemoteCache {
  restore(folder: string, key: string): Promise<void>
  /** Only ever called before any plugin or build code has run. */
  save(folder: string, key: string): Promise<void>
}

export interface CheckOptions {
  registry: Registry
  onProgress?: (message: string) => void
  remoteCache?: RemoteCache
}

/** Smoke-loads each subject on each of its hosts. Throws InputError for an unknown host or unusable settings. */
export async function check(_requests: CheckRequest[], _options: CheckOptions): Promise<Report> {
  throw new Error('check is not built yet')
}
