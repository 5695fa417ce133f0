import { posix } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { stringify } from 'yaml'
import type { PackageManagerName } from '../../host/tools.ts'
import { isRecord, type Manifest, specsOf, valueAt } from '../../plugin/manifest.ts'
import { registryFor } from '../../releases/npm-config.ts'
import { HOST_PACKAGE } from '../../releases/versions.ts'
import { readNpmrc } from '../npmrc.ts'
import { readPnpmSettings, WORKSPACE_FILE } from '../projects.ts'
import { type Locked, LockfileError, type LockJob, refuseUnrelated, savedLike } from './job.ts'
import { PNPM_LOCKFILE } from './names.ts'
import { offerFor } from './offer.ts'
import { directVersions, type PnpmLock, parseLock, splitDocuments, versionsOf } from './pnpm-lock.ts'
import { unlock, withTruePeers } from './pnpm-unlock.ts'
import { checkSpecs, cutDown, insidePath, pick, readProject } from './project-copy.ts'
import { excludeFromReleaseAge, releaseAgeMinutes } from './release-age.ts'
import { resolveInSandbox } from './sandbox.ts'

/** Settings that hold specs. */
const SPEC_SETTINGS = ['catalog', 'catalogs', 'overrides', 'packageExtensions']
/** Settings that shape the lockfile, and can neither run a program nor name an address. */
const PLAIN_SETTINGS = [
  ...['autoInstallPeers', 'dedupePeers', 'dedupePeerDependents', 'dedupeInjectedDeps', 'resolvePeersFromWorkspaceRoot'],
  ...['excludeLinksFromLockfile', 'injectWorkspacePackages', 'linkWorkspacePackages', 'preferWorkspacePackages'],
  ...['ignoredOptionalDependencies', 'peerDependencyRules', 'peersSuffixMaxLength', 'resolutionMode'],
  ...['lockfileIncludeTarballUrl', 'allowUnusedPatches', 'patchedDependencies'],
]
/** What a frozen install compares with the repository's settings, and a bump has no reason to change. */
const FIXED_SECTIONS = ['settings', 'patchedDependencies', 'packageExtensionsChecksum', 'ignoredOptionalDependencies']

export async function relockPnpm(job: LockJob): Promise<Locked> {
  const { preamble, project } = splitDocuments(job.text)
  const before = parseLock(project)
  const { manifests, members } = await readProject(job.files, job.folder)
  const root = manifests.get('.') as Manifest
  const declared = declaredMajor(root) ?? (preamble ? 12 : undefined)
  const settings = await readSettings(job, root, declared)
  const manager = managerFor(declared, root, settings)

  const offer = await offerFor(job, versionsOf(before))
  const unlocked = unlock(before, offer, job.moving)
  const contents = new Map(
    [...manifests].map(([path, manifest]) => [posix.join(path, 'package.json'), manifestCopy(manifest)]),
  )
  for (const [path, text] of await readPatches(job, settings)) contents.set(path, text)
  contents.set(WORKSPACE_FILE, JSON.stringify({ ...safeSettings(settings, before), packages: members }))
  contents.set(PNPM_LOCKFILE, stringify(unlocked.lock))

  const args = (): string[] => [
    'install',
    '--lockfile-only',
    '--no-frozen-lockfile',
    '--ignore-scripts',
    '--ignore-pnpmfile',
  ]
  const address = registryFor(job.registry.config, HOST_PACKAGE)
  const resolve = (matureBy?: Date): Promise<string> =>
    resolveInSandbox(
      {
        manager,
        args,
        contents,
        lockfile: PNPM_LOCKFILE,
        offer: { ...offer, matureBy, relaxedPeers: unlocked.relaxedPeers },
        address,
      },
      job.registry,
    )
  const minutes = releaseAgeMinutes(settings, declared)
  const matureBy = minutes > 0 ? new Date(job.now.getTime() - minutes * 60_000) : undefined
  // Other people's fresh versions are let in only when the host cannot do without them.
  const text = await resolve(matureBy).catch((error) => {
    if (matureBy && error instanceof LockfileError && /NO_MATCHING_VERSION|NO_VERSIONS/.test(error.message))
      return resolve()
    throw error
  })

  const made = withTruePeers(splitDocuments(text).project, project, unlocked)
  const after = parseLock(made)
  refuseUnrelated(directVersions(before), directVersions(after))
  const changed = FIXED_SECTIONS.find((section) => !isDeepStrictEqual(before[section], after[section]))
  if (changed) throw new LockfileError(`${manager} would also change its "${changed}"`)
  const exclusions = matureBy && (await excludeFromReleaseAge(job, settings, offer.locked, versionsOf(after), matureBy))
  const change = { path: job.file, before: job.text, after: savedLike(job.text, preamble + made) }
  return { edits: exclusions?.edits ?? [], changes: [change, ...(exclusions?.changes ?? [])] }
}

function declaredMajor({ packageManager, devEngines }: Manifest): number | undefined {
  const wanted = [valueAt(devEngines, 'packageManager')].flat().find((entry) => valueAt(entry, 'name') === 'pnpm')
  const major = /^pnpm@\D*(\d+)/.exec(String(packageManager ?? `pnpm@${valueAt(wanted, 'version')}`))?.[1]
  return major === undefined ? undefined : Number(major)
}

/** All three write the same format, so without a declaration only the settings hint at which one is in use. */
function managerFor(
  declared: number | undefined,
  root: Manifest,
  settings: Record<string, unknown>,
): PackageManagerName {
  const major = declared ?? (settings.allowBuilds && !root.pnpm ? 11 : 10)
  return major <= 10 ? 'pnpm@10' : major === 11 ? 'pnpm@11' : 'pnpm@12'
}

/** From 11 on, pnpm reads pnpm-workspace.yaml alone. */
async function readSettings({ files, folder }: LockJob, root: Manifest, major = 10): Promise<Record<string, unknown>> {
  const own = await readPnpmSettings(files, folder)
  if (major > 10) return isRecord(own) ? own : {}
  const fromNpmrc = Object.entries(await readNpmrc(files, folder)).map(([key, value]) => [
    key.replace(/-(\w)/g, (_, letter: string) => letter.toUpperCase()),
    /^\d+$/.test(String(value)) ? Number(value) : value,
  ])
  const overrides = {
    ...(pick(root, ['resolutions']).resolutions as object),
    ...(valueAt(root.pnpm, 'overrides') as object),
  }
  return {
    ...Object.fromEntries(fromNpmrc),
    ...(isRecord(own) && own),
    ...(isRecord(root.pnpm) && root.pnpm),
    ...(Object.keys(overrides).length > 0 && { overrides }),
  }
}

function safeSettings(settings: Record<string, unknown>, lock: PnpmLock): Record<string, unknown> {
  const withSpecs = pick(settings, SPEC_SETTINGS)
  checkSpecs(withSpecs, '.')
  const plain = pick({ ...settings, ...lock.settings }, PLAIN_SETTINGS)
  // We hold back young versions ourselves. pnpm would ask the registry about every package in the lockfile.
  return { ...withSpecs, ...plain, minimumReleaseAge: 0 }
}

/** The lockfile holds each patch's hash. None is applied, since nothing is installed. */
function readPatches({ files, folder }: LockJob, settings: Record<string, unknown>): Promise<[string, string][]> {
  const patches = specsOf(settings.patchedDependencies).map(async ([, written]): Promise<[string, string]> => {
    const path = insidePath('.', written)
    const text = /\.(patch|diff)$/.test(path) ? await files.read(posix.join(folder, path)) : undefined
    if (text === undefined) throw new LockfileError(`"${written}" is not a patch file`)
    return [path, text]
  })
  return Promise.all(patches)
}

function manifestCopy(manifest: Manifest): string {
  return cutDown(manifest, { publishConfig: pick(manifest.publishConfig, ['directory', 'linkDirectory']) })
}
