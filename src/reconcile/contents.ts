// What we keep of the default branch, so that an unchanged repository needs no read.
import { posix } from 'node:path'
import { pinnedHosts } from '../bump/pinned-hosts.ts'
import { findWorkflow } from '../github/workflows.ts'
import type { Files } from '../plugin/files.ts'
import { loadRepository } from '../plugin/repository.ts'
import { DEFAULT_SETTINGS, SETTINGS_FILE } from '../plugin/settings.ts'
import { authorOf, type Manifest, targetsOf } from '../registry/manifest.ts'
import { InputError } from '../system/errors.ts'
import { valueAt } from '../system/values.ts'
import type { Contents } from './state.ts'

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
    return { contents: { workflow, plugins, channels, hosts, automerge: false, repairs: false }, error }
  }
  const { channels, hosts, automerge, repairs } = loaded.settings
  const known = new Map(before?.plugins.map((plugin) => [plugin.name, plugin]))
  const paths = new Set(await files.list('.'))
  const pins = new Map(Object.entries(await pinnedHosts(loaded)))
  const plugins = loaded.plugins.map(({ name, path, version, manifest, published }) => ({
    name,
    path,
    version,
    private: published.private === true,
    declarations: declarationsOf(published),
    pin: pins.get(path),
    author: authorOf(published),
    isUnbuilt: isUnbuilt(manifest, path, paths) || undefined,
    npm: known.get(name)?.npm,
    namesake: known.get(name)?.namesake,
  }))
  return { contents: { workflow, plugins, channels, hosts, automerge, repairs } }
}

/** An install from git runs only these scripts, so with none of them it lacks a build that is not committed. */
function isUnbuilt({ main, exports, scripts }: Manifest, folder: string, paths: Set<string>): boolean {
  if (['prepare', 'prepack', 'prepublish'].some((script) => valueAt(scripts, script))) return false
  const isMissing = (file: string): boolean =>
    ['', '.js', '/index.js'].every((end) => !paths.has(posix.join(folder, file + end)))
  return targetsOf(valueAt(exports, '.') ?? main ?? exports).some((file) => !file.includes('*') && isMissing(file))
}

export function declarationsOf(manifest: Manifest): Manifest {
  const { engines, peerDependencies } = manifest
  return { engines, peerDependencies, dsh: { engines: valueAt(manifest, 'dsh', 'engines') } }
}
