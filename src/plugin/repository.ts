import { posix } from 'node:path'
import { type Manifest, manifestFile } from '../registry/manifest.ts'
import { InputError } from '../system/errors.ts'
import { valueAt } from '../system/values.ts'
import { type Files, isSkippedFolder, isWithin } from './files.ts'
import { requirementsOf } from './gate.ts'
import { type PluginSettings, readSettings, SETTINGS_FILE, type Settings } from './settings.ts'
import {
  asPublished,
  type Package,
  type Packages,
  packageFolders,
  readPackages,
  realManifest,
  type Workspace,
} from './workspace.ts'

/** Folders whose packages are samples or copies, not something that the repository ships. */
const NOT_SHIPPED =
  /^(_*(tests?|fixtures?|mocks?)_*|test-?(data|fixtures)|e2e|examples?|templates?|vendor|third[-_]party|dist)$/i

export interface Plugin extends Package {
  name: string
  version: string
  /** The manifest that users would get. The gate judges this one. */
  published: Manifest
  workspace: Workspace | undefined
  settings: PluginSettings
}

export interface Repository {
  files: Files
  settings: Settings
  /** Empty when the repository holds no dsh plugin. */
  plugins: Plugin[]
}

/** Finds the plugins at or below `scope`. Throws InputError for a malformed plugin, workspace or settings file. */
export async function loadRepository(files: Files, scope = '.'): Promise<Repository> {
  const settings = await readSettings(files)
  const packages = readPackages(files)
  const listed = settings.plugins?.filter(({ path }) => isWithin(scope, path)) ?? []
  const chosen = listed.length > 0 ? listed : (await discover(files, packages, scope)).map(({ path }) => ({ path }))
  return {
    files,
    settings,
    plugins: await Promise.all(chosen.map((own) => loadPlugin(packages, withShared(own, settings)))),
  }
}

/** `accept` and `scripts` can also be set once, for every plugin. */
function withShared(own: PluginSettings, { accept, scripts }: Settings): PluginSettings {
  return {
    ...(scripts && { scripts }),
    ...own,
    ...(accept.length > 0 && { accept: [...accept, ...(own.accept ?? [])] }),
  }
}

async function loadPlugin(packages: Packages, settings: PluginSettings): Promise<Plugin> {
  const found = await packages.at(settings.path)
  if (!found) throw new InputError(`${SETTINGS_FILE}: the plugin path "${settings.path}" has no package.json.`)
  const workspace = await packages.workspaceOf(found.path)
  const { name = found.path, version = '0.0.0' } = found.manifest
  return { ...found, name, version, published: asPublished(found, workspace), workspace, settings }
}

/** Whether a package's folder lies in one for tests, fixtures or examples. */
export function isSampleFolder(path: string): boolean {
  const names = path.split('/')
  return (names.length > 1 ? names.slice(0, -1) : names).some((name) => NOT_SHIPPED.test(name))
}

async function discover(files: Files, packages: Packages, scope: string): Promise<Package[]> {
  async function shippedPackage(folder: string): Promise<Package | undefined> {
    const names = posix.relative(scope, folder).split('/')
    if (names.some(isSkippedFolder) || isSampleFolder(names.join('/'))) return undefined
    if (!NOT_SHIPPED.test(names.at(-1) ?? '')) return packages.at(folder)
    // `packages/templates` may well be a plugin, when a workspace says that it is a package.
    const workspace = await packages.workspaceOf(folder).catch(() => undefined)
    return workspace && workspace.path !== folder ? packages.at(folder) : undefined
  }
  const paths = await files.list(scope)
  const members = (await packages.workspaceOf(scope).catch(() => undefined))?.members.filter(({ path }) =>
    isWithin(scope, path),
  )
  const folders = new Set([...packageFolders(paths), ...(members ?? []).map(({ path }) => path)].sort())
  const withPatch = new Set(paths.filter((path) => /\bpatch\.ya?ml$/.test(path)).map(posix.dirname))
  /** A malformed manifest is an error wherever it may be a plugin's, and none of our business elsewhere. */
  async function passOver(folder: string, error: unknown): Promise<undefined> {
    if (folder === scope || withPatch.has(folder)) throw error
    const text = (await files.read(manifestFile(folder))) ?? ''
    if (/dsh|deepseek/i.test(text) || text.includes('\0')) throw error
  }
  const found = await Promise.all(
    [...folders].map((folder) => shippedPackage(folder).catch((error) => passOver(folder, error))),
  )
  const shipped = found.filter((candidate) => candidate !== undefined)
  const bundles = shipped.filter(({ manifest }) => valueAt(manifest, 'dsh', 'bundle') !== undefined)
  // With no bundle, a package that is plainly meant for dsh is a plugin that forgot to be one.
  const plugins = bundles.length > 0 ? bundles : shipped.filter(({ manifest }) => isMeantForDsh(manifest))
  return withoutLinkedCopies(plugins, files, packages, scope)
}

/** Each package once, by the path that its workspace knows. A linked folder that is no member is another project. */
async function withoutLinkedCopies(
  found: Package[],
  files: Files,
  packages: Packages,
  scope: string,
): Promise<Package[]> {
  const realPath = (path: string): string => files.realPath?.(path) ?? path
  const unique = new Map<string, Package>()
  for (const one of found) {
    const member = await packages.asMember(one)
    const isLinked = realPath(one.path) !== posix.join(realPath(scope), posix.relative(scope, one.path))
    const file = realManifest(files, one)
    if ((member || !isLinked) && !unique.has(file)) unique.set(file, member ?? one)
  }
  return [...unique.values()]
}

export function isMeantForDsh(manifest: Manifest): boolean {
  const isProfile = valueAt(manifest, 'dsh', 'profile') !== undefined
  return !isProfile && (manifest.dsh !== undefined || Object.keys(requirementsOf(manifest)).length > 0)
}
