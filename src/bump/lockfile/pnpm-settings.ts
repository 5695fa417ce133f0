// A repository's pnpm settings, and the part of them that pnpm is given.
import { posix } from 'node:path'
import type { Files } from '../../plugin/files.ts'
import { type Manifest, specsOf } from '../../registry/manifest.ts'
import { type PackageManagerName, pnpmForMajor } from '../../registry/package-managers.ts'
import { isRecord, valueAt } from '../../system/values.ts'
import { readNpmrc } from '../project/npmrc.ts'
import { readPnpmSettings } from '../project/projects.ts'
import { LockfileError } from './job.ts'
import type { PnpmLock } from './pnpm-lock.ts'
import { checkSpecs, insidePath, pick } from './project-copy.ts'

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

export type PnpmSettings = Record<string, unknown>

export function declaredMajor({ packageManager, devEngines }: Manifest): number | undefined {
  const wanted = [valueAt(devEngines, 'packageManager')].flat().find((entry) => valueAt(entry, 'name') === 'pnpm')
  const major = /^pnpm@\D*(\d+)/.exec(String(packageManager ?? `pnpm@${valueAt(wanted, 'version')}`))?.[1]
  return major === undefined ? undefined : Number(major)
}

/** All three write the same format, so without a declaration there are only hints at which one is in use. */
export function managerFor(declared: number | undefined, settings: PnpmSettings, lock: PnpmLock): PackageManagerName {
  const patches = Object.values(lock.patchedDependencies ?? {})
  const looksLike11 = patches.length > 0 ? !isRecord(patches[0]) : settings.allowBuilds !== undefined
  return pnpmForMajor(declared ?? (looksLike11 ? 11 : 10))
}

/** pnpm 10 also reads .npmrc and package.json. Later ones read pnpm-workspace.yaml alone. */
export async function readSettings(
  files: Files,
  folder: string,
  root: Manifest,
  lock: PnpmLock,
  major = 10,
): Promise<PnpmSettings> {
  const own = recordOf(await readPnpmSettings(files, folder))
  if (major > 10) return own
  const fromNpmrc = Object.entries(await readNpmrc(files, folder)).map(([key, value]) => [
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

export function safeSettings(settings: PnpmSettings, lock: PnpmLock): PnpmSettings {
  const withSpecs = pick(settings, SPEC_SETTINGS)
  checkSpecs(withSpecs, '.')
  // We hold back young versions ourselves. pnpm would ask the registry about every package in the lockfile.
  return { ...withSpecs, ...pick({ ...settings, ...lock.settings }, PLAIN_SETTINGS), minimumReleaseAge: 0 }
}

/** The lockfile holds each patch's hash. None is applied, since nothing is installed. */
export function readPatches(
  files: Files,
  folder: string,
  settings: PnpmSettings,
): Promise<[path: string, text: string][]> {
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
