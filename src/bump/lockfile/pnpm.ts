import { isDeepStrictEqual } from 'node:util'
import { PNPM_WORKSPACE } from '../../plugin/workspace.ts'
import { type Manifest, specsOf } from '../../registry/manifest.ts'
import type { PackageManagerName } from '../../registry/package-managers.ts'
import { pnpmForMajor, pnpmSettings } from '../../registry/package-managers.ts'
import { isRecord, valueAt } from '../../system/values.ts'
import { PNPM_LOCKFILE, readNpmrc } from '../install-files.ts'
import type { LockfileJob, UpdatedLockfile } from './job.ts'
import { LockfileError, registryAddress, upgraded } from './job.ts'
import type { PnpmLock } from './pnpm-lock.ts'
import { directVersions, parseLock, splitDocuments, unlock, versionsOf, withTruePeers } from './pnpm-lock.ts'
import { checkSpecs, manifestCopies, pick, readPatches, readProject } from './project-copy.ts'
import { allowedVersions } from './registry-proxy.ts'
import { excludeFromReleaseAge, releaseAgeLimit } from './release-age.ts'
import type { SandboxRun } from './sandbox.ts'
import { runCommand, runInSandbox } from './sandbox.ts'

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
  const copy = await readProject(files, folder)
  const root = copy.manifests.get('.') as Manifest
  const major = declaredMajor(root) ?? (preamble ? 12 : undefined)
  const settings = await readSettings(job, recordOf(copy.workspace?.pnpmSettings), root, before, major)
  const allowed = await allowedVersions(job, versionsOf(before))
  const unlocked = unlock(before, allowed, job.moving)
  const publishedBefore = releaseAgeLimit(settings, major, job.now)
  const run: Omit<SandboxRun, 'manager'> = {
    contents: new Map([
      ...manifestCopies(copy, ({ publishConfig }) => ({
        publishConfig: pick(publishConfig, ['directory', 'linkDirectory']),
      })),
      ...(await readPatches(
        files,
        folder,
        specsOf(settings.patchedDependencies).map(([, path]) => path),
      )),
      [PNPM_WORKSPACE, JSON.stringify({ ...safeSettings(settings, before), packages: copy.members })],
      [PNPM_LOCKFILE, JSON.stringify(unlocked.lock, null, 1)],
    ]),
    lockfile: PNPM_LOCKFILE,
    allowed: { ...allowed, publishedBefore, relaxedPeers: unlocked.relaxedPeers },
    address: registryAddress(job, []),
    start: (setup) => runCommand(setup, ARGS, pnpmSettings({ fetch_retries: 0, update_notifier: false })),
  }

  async function resolveWith(manager: PackageManagerName): Promise<UpdatedLockfile> {
    const text = await runInSandbox({ ...run, manager }, registry)
    const made = withTruePeers(splitDocuments(text).project, project, unlocked)
    const after = parseLock(made)
    const direct = upgraded(directVersions(before), directVersions(after))
    const changed = FIXED_SECTIONS.find((section) => !isDeepStrictEqual(before[section], after[section]))
    if (changed) throw new LockfileError(`${manager} would also change its "${changed}"`)
    const exclusions =
      publishedBefore &&
      (await excludeFromReleaseAge(job, settings, allowed.locked, versionsOf(after), publishedBefore))
    return { text: preamble + made, upgraded: direct, settings: exclusions }
  }
  // pnpm 12 takes a tenth of the time, and writes the same format. If it fails or cannot be had, their own runs.
  const own = managerFor(major, settings, before)
  return resolveWith('pnpm@12').catch((error) => {
    if (own === 'pnpm@12') throw error
    return resolveWith(own)
  })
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

function recordOf(value: unknown): Record<string, unknown> {
  return isRecord(value) ? value : {}
}
