// The three ways to name a plugin: a folder, a tarball, or a package on the registry.
import { statSync } from 'node:fs'
import { join, resolve } from 'node:path'
import type { Manifest } from '../registry/manifest.ts'
import { isPackageName, type PublishedManifest, type Registry } from '../registry/registry.ts'
import { InputError } from '../system/errors.ts'
import { valueAt } from '../system/values.ts'
import { openCheckout } from './checkout.ts'
import { isMeantForDsh, type Plugin } from './repository.ts'
import type { PluginSettings } from './settings.ts'

export type Source =
  | { kind: 'folder'; root: string; plugin: Plugin }
  | { kind: 'tarball'; file: string }
  | { kind: 'registry'; manifest: PublishedManifest }

export interface Subject {
  name: string
  version: string
  /** The manifest that users would get. */
  published: Manifest
  source: Source
  settings: PluginSettings
  /** The folder that paths in the settings start from. */
  settingsFolder: string
}

export async function loadSubjects(typed: string, registry: Registry): Promise<Subject[]> {
  const stats = statSync(typed, { throwIfNoEntry: false })
  if (stats?.isDirectory()) {
    const { root, plugins } = await openCheckout(typed)
    return plugins.map((plugin) => folderSubject(root, plugin))
  }
  if (!stats) return [await registrySubject(typed, registry)]
  const { manifestInTarball } = await import('../registry/tarball.ts')
  return [packedSubject(typed, await manifestInTarball(typed), { kind: 'tarball', file: resolve(typed) })]
}

export function folderSubject(root: string, plugin: Plugin): Subject {
  const { name, version, published, settings, path } = plugin
  return {
    name,
    version,
    published,
    settings,
    settingsFolder: join(root, path),
    source: { kind: 'folder', root, plugin },
  }
}

/** `spec` is `name`, `name@version`, `name@range` or `name@tag`. */
export async function registrySubject(spec: string, registry: Registry): Promise<Subject> {
  const [, name = '', wanted = 'latest'] = /^(@?[^@]+)(?:@(.+))?$/.exec(spec) ?? []
  if (!isPackageName(name) || /\.(tgz|tar\.gz)$/.test(spec)) throw new InputError(`${spec}: no such folder or file.`)
  const packument = await registry.packument(name)
  if (!packument) throw new InputError(`${spec}: no such folder or file, and no such package on the registry.`)
  const { default: maxSatisfying } = await import('semver/ranges/max-satisfying.js')
  const version = valueAt(packument['dist-tags'], wanted) ?? maxSatisfying(Object.keys(packument.versions), wanted)
  const manifest = packument.versions[String(version)]
  if (!manifest) throw new InputError(`${spec}: the registry has no such version.`)
  return packedSubject(spec, manifest, { kind: 'registry', manifest })
}

export function packedSubject(typed: string, published: Manifest, source: Source): Subject {
  const { name, version } = published
  // Some mirrors drop the "dsh" field from their listings, so only a tarball can be judged on it.
  if (!name || !version || (source.kind === 'tarball' && !isMeantForDsh(published))) {
    throw new InputError(`${typed}: not a dsh plugin. Its package.json needs a name, a version and "dsh.bundle".`)
  }
  return { name, version, published, source, settings: { path: '.' }, settingsFolder: resolve('.') }
}

/** The plugin's folder in its repository, when it comes from one. */
export function pathOf({ source }: Subject): string | undefined {
  return source.kind === 'folder' ? source.plugin.path : undefined
}
