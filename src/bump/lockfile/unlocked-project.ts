// Without a new lockfile there is no list of what will be installed, so the release-age exclusions are worked out here.

import { floorOf } from '../../plugin/gate.ts'
import { specsOf } from '../../registry/manifest.ts'
import { HOST_SCOPE, isLockstepName } from '../../registry/versions.ts'
import type { Relock } from '../model.ts'
import { type Locked, type LockJob, lockedVersions } from './job.ts'
import { excludeFromReleaseAge, maturityDate } from './release-age.ts'

export async function excludeWithoutLockfile(
  job: Pick<LockJob, 'files' | 'folder' | 'registry' | 'now'>,
  settings: Record<string, unknown>,
  relocks: Relock[],
): Promise<Locked> {
  const matureBy = maturityDate(settings, undefined, job.now)
  if (!matureBy) return { edits: [], changes: [] }
  const found = new Map<string, [name: string, version: string]>()
  async function visit(name: string, version: string | undefined): Promise<void> {
    if (!version || !name.startsWith(HOST_SCOPE) || found.has(`${name}@${version}`)) return
    found.set(`${name}@${version}`, [name, version])
    const manifest = (await job.registry.packument(name))?.versions[version]
    const needs = [manifest?.dependencies, manifest?.optionalDependencies, manifest?.peerDependencies].flatMap(specsOf)
    await Promise.all(needs.map(([needed, range]) => visit(needed, floorOf(range))))
  }
  const newest = relocks.findLast(({ host }) => host)?.host
  const installed = relocks.filter(({ name, depth }) => depth === 'install' && isLockstepName(name))
  await Promise.all(installed.map(({ name, host }) => visit(name, host ?? newest)))
  return excludeFromReleaseAge(job, settings, new Map(), lockedVersions([...found.values()].sort()), matureBy)
}
