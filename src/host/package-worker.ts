// The second thread of a host install: it downloads, verifies and writes packages while the first resolves them.
import { parentPort, workerData } from 'node:worker_threads'
import { checkData } from 'ssri'
import { bulkFetcher } from '../registry/bulk.ts'
import { unpack } from '../registry/unpack.ts'
import { HOST_SCOPE } from '../registry/versions.ts'
import { messageOf, RegistryError } from '../system/errors.ts'
import { linkPackage } from './link.ts'
import type { LockEntry } from './lock.ts'

/** Over half of all files, and Node never opens one. The host's own packages keep theirs, for plugins that read them. */
const NEVER_LOADED = /\.(d\.[cm]?ts|[cm]?[jt]s\.map)$/

export interface PackageJob extends LockEntry {
  tarball: string
  into: string
  /** A verified copy in another host. */
  twin?: string
}

export interface PackageOutcome {
  into: string
  /** The registry lists the package, but has no tarball for it yet. */
  isMissing?: boolean
  error?: string
  isRegistryError?: boolean
}

const fetchBytes = bulkFetcher(workerData)

async function obtain({ name, version, integrity, tarball, into, twin }: PackageJob): Promise<PackageOutcome> {
  if (twin) linkPackage(twin, into)
  else {
    const bytes = await fetchBytes(tarball)
    if (!bytes) return { into, isMissing: true }
    if (!checkData(bytes, integrity)) throw new RegistryError(`${name}@${version} does not match its integrity.`)
    await unpack(bytes, into, name.startsWith(HOST_SCOPE) ? undefined : NEVER_LOADED)
  }
  return { into }
}

parentPort?.on('message', async (job: PackageJob) => {
  const failure = (error: unknown): PackageOutcome => ({
    into: job.into,
    error: messageOf(error),
    isRegistryError: error instanceof RegistryError,
  })
  parentPort?.postMessage(await obtain(job).catch(failure))
})
