import { isDeepStrictEqual } from 'node:util'
import { stringify } from 'yaml'
import { type Manifest, manifestFile } from '../../registry/manifest.ts'
import { registryFor } from '../../registry/npm-config.ts'
import { HOST_PACKAGE } from '../../registry/versions.ts'
import { WORKSPACE_FILE } from '../project/projects.ts'
import { type Locked, LockfileError, type LockJob, lockfileChange, refuseUnrelated } from './job.ts'
import { PNPM_LOCKFILE } from './names.ts'
import { offerFor } from './offer.ts'
import { directVersions, parseLock, splitDocuments, versionsOf } from './pnpm-lock.ts'
import { declaredMajor, managerFor, readPatches, readSettings, safeSettings } from './pnpm-settings.ts'
import { unlock, withTruePeers } from './pnpm-unlock.ts'
import { cutDown, pick, readProject } from './project-copy.ts'
import { excludeFromReleaseAge, maturityDate } from './release-age.ts'
import { type Resolution, resolveInSandbox } from './sandbox.ts'

const ARGS = ['install', '--lockfile-only', '--no-frozen-lockfile', '--ignore-scripts', '--ignore-pnpmfile']
/** What a frozen install compares with the repository's settings, and a bump has no reason to change. */
const FIXED_SECTIONS = ['settings', 'patchedDependencies', 'packageExtensionsChecksum', 'ignoredOptionalDependencies']

export async function relockPnpm(job: LockJob): Promise<Locked> {
  const { files, folder, registry } = job
  const { preamble, project } = splitDocuments(job.text)
  const before = parseLock(project)
  const { manifests, members } = await readProject(files, folder)
  const root = manifests.get('.') as Manifest
  const major = declaredMajor(root) ?? (preamble ? 12 : undefined)
  const settings = await readSettings(files, folder, root, before, major)
  const offer = await offerFor(job, versionsOf(before))
  const unlocked = unlock(before, offer, job.moving)
  const matureBy = maturityDate(settings, major, job.now)
  const resolution: Resolution = {
    manager: managerFor(major, settings, before),
    args: () => ARGS,
    contents: new Map([
      ...[...manifests].map(([path, manifest]) => [manifestFile(path), manifestCopy(manifest)] as const),
      ...(await readPatches(files, folder, settings)),
      [WORKSPACE_FILE, JSON.stringify({ ...safeSettings(settings, before), packages: members })],
      [PNPM_LOCKFILE, stringify(unlocked.lock)],
    ]),
    lockfile: PNPM_LOCKFILE,
    offer: { ...offer, matureBy, relaxedPeers: unlocked.relaxedPeers },
    address: registryFor(registry.config, HOST_PACKAGE),
  }
  const text = await resolveInSandbox(resolution, registry).catch((error) => {
    if (!matureBy || !(error instanceof LockfileError) || !/NO_MATCHING_VERSION|NO_VERSIONS/.test(error.message))
      throw error
    // Other people's fresh versions are let in only when the host cannot do without them.
    return resolveInSandbox({ ...resolution, offer: { ...resolution.offer, matureBy: undefined } }, registry)
  })

  const made = withTruePeers(splitDocuments(text).project, project, unlocked)
  const after = parseLock(made)
  refuseUnrelated(directVersions(before), directVersions(after))
  const changed = FIXED_SECTIONS.find((section) => !isDeepStrictEqual(before[section], after[section]))
  if (changed) throw new LockfileError(`${resolution.manager} would also change its "${changed}"`)
  const own = lockfileChange(job, preamble + made)
  if (!matureBy) return own
  const exclusions = await excludeFromReleaseAge(job, settings, offer.locked, versionsOf(after), matureBy)
  return { edits: [...own.edits, ...exclusions.edits], changes: [...own.changes, ...exclusions.changes] }
}

function manifestCopy(manifest: Manifest): string {
  return cutDown(manifest, { publishConfig: pick(manifest.publishConfig, ['directory', 'linkDirectory']) })
}
