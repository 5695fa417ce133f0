import { integrityOf, type PublishedManifest } from '../registry/registry.ts'

export interface LockEntry {
  name: string
  version: string
  integrity: string
}

/** The record of an installed host, kept beside its node_modules. */
export interface HostLock {
  /** By folder, such as `node_modules/zod`. */
  packages: Record<string, LockEntry>
  /** The third-party version chosen for each `name@range`, for the next host to reuse. */
  choices: Record<string, PublishedManifest | null>
  chosenAt: number
}

export function lockEntry(manifest: PublishedManifest): LockEntry {
  return { name: manifest.name, version: manifest.version, integrity: integrityOf(manifest) }
}
