// The plugins of a profile: its bundles, and every package that one of its rows names. Nothing here writes.

import { existsSync, readdirSync, realpathSync } from 'node:fs'
import { basename, isAbsolute, join, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import type { Patched, PatchLayer, PatchRow } from '../plugin/patches.ts'
import { applyLayers, bundlesOf, packageOf, patchFilesOf, readLayer } from '../plugin/patches.ts'
import { installedManifest, type Manifest } from '../registry/manifest.ts'
import { isPackageName } from '../registry/registry.ts'
import { HOST_SCOPE, isLockstepName } from '../registry/versions.ts'
import { InputError, isBadInput, messageOf } from '../system/errors.ts'
import { ancestorsOf } from '../system/paths.ts'
import { remembered, valueAt } from '../system/values.ts'
import { type Profile, userPatchFiles } from './home.ts'

/** These come with the host, which prefers its own copy to one in the profile. */
const BUILT_IN_BUNDLE = /^@deepseek-ai\/dsh-(base|web-app|headless)$/

export interface Installed {
  name: string
  version: string
  published: Manifest
  folder: string
  isBundle: boolean
  /** False for a linked, packed or git copy, which may have nothing to do with the registry's package of that name. */
  isFromRegistry: boolean
  /** The bundle that depends on it. From 0.2.3, its rows load that bundle's copy, whatever else is added. */
  partOf?: Installed
  /** The rows that go when it is disabled: those that name it, and those that it inserts. */
  rows: PatchRow[]
  /** What its own patch files do, before the user's. */
  plan: Patched
  /** The user's own patch files give one of its rows a configuration. */
  isConfigured?: boolean
}

export type Warn = (message: string) => void

export function installedPlugins(profile: Profile, warn: Warn, noteDamage: Warn): Installed[] {
  const manifest = installedManifest(profile.folder)
  const plugins = new Map<string, Installed>()
  function pluginAt(folder: string): Installed {
    return remembered(plugins, folder, () => {
      const published = installedManifest(folder) ?? {}
      const { name = basename(folder), version = '0.0.0' } = published
      const spec = String(valueAt(manifest?.dependencies, name) ?? '')
      const isFromRegistry = !/[:/\\]|\.tgz$/.test(spec) && folder.split(/[\\/]/).includes('node_modules')
      return { name, version, published, folder, isBundle: false, isFromRegistry, rows: [], plan: applyLayers([]) }
    })
  }

  /** A file that cannot be read costs only its own part. */
  function unlessDamaged<Item>(read: () => Item[]): Item[] {
    try {
      return read()
    } catch (error) {
      if (!isBadInput(error)) throw error
      noteDamage(messageOf(error))
      return []
    }
  }

  const bundleLayers = [...new Set(bundlesOf(manifest))].flatMap((name) => {
    const folder = BUILT_IN_BUNDLE.test(name) ? undefined : findPackage(name, [profile.folder])
    if (!folder && !isLockstepName(name)) warn(`The bundle ${name} is not installed, so it was not checked.`)
    if (!folder) return []
    return unlessDamaged(() => {
      const layers = layersOf(pluginAt(folder), warn)
      Object.assign(pluginAt(folder), { isBundle: true, plan: applyLayers(layers) })
      return layers
    })
  })
  const userLayers = userPatchFiles(profile).flatMap((file) => unlessDamaged(() => [readLayer(file)]))
  for (const row of applyLayers([...bundleLayers, ...userLayers]).rows.filter(
    ({ isDisabled }) => isDisabled !== true,
  )) {
    const folder = folderOf(row, profile)
    if (!folder && !/^(cordis:|@deepseek-ai\/)/.test(row.name)) {
      warn(`The row "${row.id ?? row.name}" names ${row.name}, which is not installed, so it was not checked.`)
    }
    if (folder && unlessDamaged(() => [pluginAt(folder)]).length === 0) continue
    const parent = row.bundle ? pluginAt(row.bundle) : undefined
    if (folder && valueAt(parent?.published.dependencies, packageOf(row.name))) pluginAt(folder).partOf = parent
    const owners = new Set([row.bundle, folder === realpathSync(profile.folder) ? undefined : folder])
    for (const owner of owners) if (owner) pluginAt(owner).rows.push(row)
  }
  const configured = userLayers.flatMap(({ patches }) =>
    patches.flatMap(({ id, config }) => (config === undefined ? [] : String(id))),
  )
  for (const plugin of plugins.values())
    plugin.isConfigured = plugin.plan.rows.some(({ id = '' }) => configured.includes(id))
  return [...plugins.values()].filter((plugin) => !isSwitchedOff(plugin))
}

function layersOf({ name, published, folder }: Installed, warn: Warn): PatchLayer[] {
  try {
    const files = patchFilesOf(published).map((path) => join(folder, path))
    return files.map((file) => readLayer(file, folder))
  } catch (error) {
    if (!(error instanceof InputError)) throw error
    warn(`The rows of ${name} are unknown. ${error.message}`)
    return []
  }
}

/** A bundle that only inserts rows, all of which the user has switched off, has nothing left to lose. */
function isSwitchedOff({ rows, plan }: Installed): boolean {
  return rows.length === 0 && plan.rows.length > 0 && plan.changedIds.length === 0
}

/** A row that is named by a path is judged by the nearest package.json above it. */
function folderOf({ name, base, bundle }: PatchRow, profile: Profile): string | undefined {
  const path = pathOrName(name)
  if (!path.startsWith('.') && !isAbsolute(path)) return findPackage(packageOf(path), [profile.folder, bundle ?? base])
  const file = [base, profile.folder].map((from) => resolve(from, path)).find(existsSync)
  return file && ancestorsOf(realpathSync(file)).find((folder) => existsSync(join(folder, 'package.json')))
}

function pathOrName(module: string): string {
  try {
    return fileURLToPath(module)
  } catch {
    return module
  }
}

/** Node's own search. Above the profile, the host's packages are links into the host that is about to be replaced. */
function findPackage(name: string, starts: string[]): string | undefined {
  if (!isPackageName(name)) return undefined
  const folders = name.startsWith(HOST_SCOPE) ? starts.slice(0, 1) : starts.flatMap(ancestorsOf)
  const found = folders
    .map((folder) => join(folder, 'node_modules', name))
    .find((folder) => existsSync(join(folder, 'package.json')))
  return found && realpathSync(found)
}

/** Copies of the host's packages that some plugin brought into the profile. They shadow the host's own. */
export function shadowingCopies({ folder }: Profile, plugins: Installed[]): Manifest[] {
  const scope = join(folder, 'node_modules', HOST_SCOPE)
  const names = (existsSync(scope) ? readdirSync(scope) : []).filter((name) => isLockstepName(HOST_SCOPE + name))
  const copies = names.map((name) => installedManifest(join(scope, name))).filter((copy) => copy !== undefined)
  return copies.filter(({ name }) => !plugins.some((plugin) => plugin.name === name))
}
