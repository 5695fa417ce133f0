import { posix } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { stringify } from 'yaml'
import { PNPM_WORKSPACE } from '../../plugin/workspace.ts'
import { type Manifest, manifestFile, specsOf } from '../../registry/manifest.ts'
import { registryFor } from '../../registry/npm-config.ts'
import type { PackageManagerName } from '../../registry/package-managers.ts'
import { pnpmForMajor } from '../../registry/package-managers.ts'
import { HOST_PACKAGE } from '../../registry/versions.ts'
import { isRecord, valueAt } from '../../system/values.ts'
import { PNPM_LOCKFILE, readNpmrc } from '../install-files.ts'
import type { UpdatedLockfile } from './job.ts'
import { LockfileError, type LockfileJob, refuseUnrelated } from './job.ts'
import type { PnpmLock } from './pnpm-lock.ts'
import { directVersions, parseLock, splitDocuments, unlock, versionsOf, withTruePeers } from './pnpm-lock.ts'
import { allowedVersions } from './registry-proxy.ts'
import { excludeFromReleaseAge, releaseAgeLimit } from './release-age.ts'
import { checkSpecs, insidePath, manifestText, pick, readProject, runInSandbox, type SandboxRun } from './sandbox.ts'

const ARGS = ['install', '--lockfile-only', '--no-frozen-lockfile', '--ignore-scripts', '--ignore-pnpmfile']
/** What a frozen install compares with the repository's settings, and a bump has no reason to change. */
const FIXED_SECTIONS = ['settings', 'patchedDependencies', 'packageExtensionsChecksum', 'ignoredOptionalDependencies']
/** Settings that hold specs. */
const SPEC_SETTINGS = ['catalog', 'catalogs', 'overrides', 'packageExtensions']
/** Settings that shape the lockfile, and can neither run a program nor name an address. */
const PLAIN_SETTINGS = [
  'allowUnusedPatches',
  'autoInstallPeers',
  'dedupeInjectedDeps',
  'dedupePeerDependents',
  'dedupePeers',
  'excludeLinksFromLockfile',
  'ignoredOptionalDependencies',
  'injectWorkspacePackages',
  'linkWorkspacePackages',
  'lockfileIncludeTarballUrl',
  'patchedDependencies',
  'peerDependencyRules',
  'peersSuffixMaxLength',
  'preferWorkspacePackages',
  'resolutionMode',
  'resolvePeersFromWorkspaceRoot',
]

type PnpmSettings = Record<string, unknown>

export async function updatePnpmLock(job: LockfileJob): Promise<UpdatedLockfile> {
  const { files, folder, registry } = job
  const { preamble, project } = splitDocuments(job.text)
  const before = parseLock(project)
  const { manifests, members, pnpmSettings } = await readProject(files, folder)
  const root = manifests.get('.') as Manifest
  const major = declaredMajor(root) ?? (preamble ? 12 : undefined)
  const settings = await readSettings(job, recordOf(pnpmSettings), root, before, major)
  const allowed = await allowedVersions(job, versionsOf(before))
  const unlocked = unlock(before, allowed, job.moving)
  const publishedBefore = releaseAgeLimit(settings, major, job.now)
  const run: SandboxRun = {
    manager: managerFor(major, settings, before),
    args: () => ARGS,
    contents: new Map([
      ...[...manifests].map(([path, manifest]) => [manifestFile(path), manifestCopy(manifest)] as const),
      ...(await readPatches(job, settings)),
      [PNPM_WORKSPACE, JSON.stringify({ ...safeSettings(settings, before), packages: members })],
      [PNPM_LOCKFILE, stringify(unlocked.lock)],
    ]),
    lockfile: PNPM_LOCKFILE,
    allowed: { ...allowed, publishedBefore, relaxedPeers: unlocked.relaxedPeers },
    address: registryFor(registry.config, HOST_PACKAGE),
  }
  const text = await runInSandbox(run, registry).catch((error) => {
    if (!publishedBefore || !(error instanceof LockfileError) || !/NO_MATCHING_VERSION|NO_VERSIONS/.test(error.message))
      throw error
    // Other people's fresh versions are let in only when the host cannot do without them.
    return runInSandbox({ ...run, allowed: { ...run.allowed, publishedBefore: undefined } }, registry)
  })

  const made = withTruePeers(splitDocuments(text).project, project, unlocked)
  const after = parseLock(made)
  refuseUnrelated(directVersions(before), directVersions(after))
  const changed = FIXED_SECTIONS.find((section) => !isDeepStrictEqual(before[section], after[section]))
  if (changed) throw new LockfileError(`${run.manager} would also change its "${changed}"`)
  const exclusions =
    publishedBefore && (await excludeFromReleaseAge(job, settings, allowed.locked, versionsOf(after), publishedBefore))
  return { text: preamble + made, settings: exclusions }
}

function manifestCopy(manifest: Manifest): string {
  return manifestText(manifest, { publishConfig: pick(manifest.publishConfig, ['directory', 'linkDirectory']) })
}

function declaredMajor({ packageManager, devEngines }: Manifest): number | undefined {
  const wanted = [valueAt(devEngines, 'packageManager')].flat().find((entry) => valueAt(entry, 'name') === 'pnpm')
  const major = /^pnpm@\D*(\d+)/.exec(String(packageManager ?? `pnpm@${valueAt(wanted, 'version')}`))?.[1]
  return major === undefined ? undefined : Number(major)
}

/** All three write the same format, so without a declaration there are only hints at which one is in use. */
function managerFor(declared: number | undefined, settings: PnpmSettings, lock: PnpmLock): PackageManagerName {
  const patches = Object.values(lock.patchedDependencies ?? {})
  const looksLike11 = patches.length > 0 ? !isRecord(patches[0]) : settings.allowBuilds !== undefined
  return pnpmForMajor(declared ?? (looksLike11 ? 11 : 10))
}

/** pnpm 10 also reads .npmrc and package.json. Later ones read pnpm-workspace.yaml alone. */
async function readSettings(
  job: LockfileJob,
  own: PnpmSettings,
  root: Manifest,
  lock: PnpmLock,
  major = 10,
): Promise<PnpmSettings> {
  if (major > 10) return own
  const fromNpmrc = Object.entries(await readNpmrc(job.files, job.folder)).map(([key, value]) => [
    key.replace(/-(\w)/g, (_, letter: string) => letter.toUpperCase()),
    /^\d+$/.test(String(value)) ? Number(value) : value,
  ])
  // Which list of overrides wins differs between versions of pnpm, and the lockfile shows which one did.
  const inManifest = { ...recordOf(root.resolutions), ...recordOf(valueAt(root.pnpm, 'overrides')) }
  const lists = [recordOf(own.overrides), inManifest, { ...inManifest, ...recordOf(own.overrides) }]
  const namesIn = (list: unknown): string => Object.keys(recordOf(list)).sort().join()
  const overrides = lists.find((list) => namesIn(list) === namesIn(lock.overrides)) ?? lists.at(-1)
  return { ...Object.fromEntries(fromNpmrc), ...recordOf(root.pnpm), ...own, overrides }
}

function safeSettings(settings: PnpmSettings, lock: PnpmLock): PnpmSettings {
  const withSpecs = pick(settings, SPEC_SETTINGS)
  checkSpecs(withSpecs, '.')
  // We hold back young versions ourselves. pnpm would ask the registry about every package in the lockfile.
  return { ...withSpecs, ...pick({ ...settings, ...lock.settings }, PLAIN_SETTINGS), minimumReleaseAge: 0 }
}

/** The lockfile holds each patch's hash. None is applied, since nothing is installed. */
function readPatches({ files, folder }: LockfileJob, settings: PnpmSettings): Promise<[path: string, text: string][]> {
  const patches = specsOf(settings.patchedDependencies).map(async ([, written]): Promise<[string, string]> => {
    const path = insidePath('.', written)
    const text = /\.(patch|diff)$/.test(path) ? await files.read(posix.join(folder, path)) : undefined
    if (text === undefined) throw new LockfileError(`"${written}" is not a patch file`)
    return [path, text]
  })
  return Promise.all(patches)
}

function recordOf(value: unknown): Record<string, unknown> {
  return isRecord(value) ? value : {}
}
