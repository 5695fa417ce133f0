// What we keep of the default branch and of npm's copies, so that an unchanged repository needs no read.
import { findWorkflow } from '../github/workflows.ts'
import type { Files } from '../plugin/files.ts'
import { loadRepository } from '../plugin/repository.ts'
import { DEFAULT_SETTINGS, SETTINGS_FILE } from '../plugin/settings.ts'
import type { Manifest } from '../registry/manifest.ts'
import type { Registry } from '../registry/registry.ts'
import { githubRepositoryOf } from '../registry/repository-field.ts'
import { InputError } from '../system/errors.ts'
import { valueAt } from '../system/values.ts'
import type { Contents, PluginInfo } from './state.ts'

/** For `catch`: a file that cannot be used is for the author to fix, and no failure of ours. */
export function asInputError(error: unknown): InputError {
  if (error instanceof InputError) return error
  throw error
}

/** With an `error`, the plugins and settings are those from `before`. */
export async function readContents(files: Files, before?: Contents): Promise<{ contents: Contents; error?: string }> {
  const reads = [findWorkflow(files).catch(asInputError), loadRepository(files).catch(asInputError)] as const
  const [found, loaded] = await Promise.all(reads)
  const workflow = found instanceof InputError ? before?.workflow : found
  if (loaded instanceof InputError) {
    const { plugins = [], channels = [...DEFAULT_SETTINGS.channels], hosts = [] } = before ?? {}
    // A bad package.json in a repository that has nothing to do with dsh is not ours to report.
    const isOurs = workflow || plugins.length > 0 || loaded.message.startsWith(SETTINGS_FILE)
    const error = isOurs ? loaded.message : undefined
    return { contents: { workflow, plugins, channels, hosts, automerge: false }, error }
  }
  const { channels, hosts, automerge } = loaded.settings
  const copies = new Map(before?.plugins.map(({ name, npm }) => [name, npm]))
  const plugins = loaded.plugins.map(({ name, path, version, published }) => ({
    name,
    path,
    version,
    private: published.private === true,
    declarations: declarationsOf(published),
    npm: copies.get(name),
  }))
  return { contents: { workflow, plugins, channels, hosts, automerge } }
}

function declarationsOf(manifest: Manifest): Manifest {
  const { engines, peerDependencies } = manifest
  return { engines, peerDependencies, dsh: { engines: valueAt(manifest, 'dsh', 'engines') } }
}

/** npm's copy is the version that `npm install` gives, when it says that it comes from this repository. */
export async function withNpmCopy(plugin: PluginInfo, repository: string, registry: Registry): Promise<PluginInfo> {
  const packument = plugin.private ? undefined : await registry.packument(plugin.name)
  const manifest = packument?.versions[packument['dist-tags'].latest ?? '']
  const isFromHere = githubRepositoryOf(manifest?.repository)?.toLowerCase() === repository.toLowerCase()
  // After a rename, the copy that we already knew still names the old address.
  const isOurs = manifest && (isFromHere || manifest.version === plugin.npm?.version)
  return { ...plugin, npm: isOurs ? { version: manifest.version, declarations: declarationsOf(manifest) } : undefined }
}
