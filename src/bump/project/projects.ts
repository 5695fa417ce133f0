// A project is what one `install` covers: a workspace, or a plugin that stands alone.
import { posix } from 'node:path'
import type { Files } from '../../plugin/files.ts'
import { isSampleFolder, type Plugin, type Repository } from '../../plugin/repository.ts'
import type { Package } from '../../plugin/workspace.ts'
import { DEPENDENCY_FIELDS, type Manifest, specsOf } from '../../registry/manifest.ts'
import { valueAt } from '../../system/values.ts'

export const WORKSPACE_FILE = 'pnpm-workspace.yaml'

/** A package that a bump may edit. */
export interface Member extends Package {
  /** The plugins that an edit here bears on. A plugin's only user is itself. */
  users: Plugin[]
}

export interface Project {
  root: string
  rootManifest: Manifest
  members: Member[]
  /** The names of the repository's own packages, which are never the host's. */
  siblings: Set<string | undefined>
  /** The content of pnpm-workspace.yaml, when there is one. */
  pnpmSettings: unknown
}

export function findProjects({ files, plugins }: Repository): Promise<Project[]> {
  const groups = Map.groupBy(plugins, ({ workspace, path }) => workspace?.path ?? path)
  return Promise.all(
    [...groups].map(async ([root, group]) => {
      const packages = group[0]?.workspace?.members ?? group
      const siblings = new Set([...packages, ...plugins].map(({ manifest }) => manifest.name))
      const pnpmSettings = await readPnpmSettings(files, root)
      const rootManifest = packages.find(({ path }) => path === root)?.manifest ?? {}
      return { root, rootManifest, members: membersOf(root, packages, group), siblings, pnpmSettings }
    }),
  )
}

export async function readPnpmSettings(files: Files, root: string): Promise<unknown> {
  const file = posix.join(root, WORKSPACE_FILE)
  const text = await files.read(file)
  return text === undefined ? undefined : (await import('../../system/yaml.ts')).parseYaml(text, file).value
}

/** The plugins, the root, and the libraries beside them. Samples and plugins that were not chosen are left out. */
function membersOf(root: string, packages: Package[], plugins: Plugin[]): Member[] {
  const chosen = new Map(plugins.map((plugin) => [plugin.path, plugin]))
  const isOtherPlugin = ({ path, manifest }: Package): boolean =>
    !chosen.has(path) && valueAt(manifest, 'dsh', 'bundle') !== undefined
  const isSample = ({ path }: Package): boolean => isSampleFolder(posix.relative(root, path))
  const isWhole = !packages.some((member) => isOtherPlugin(member) && !isSample(member))
  const needs = plugins.flatMap((plugin) =>
    DEPENDENCY_FIELDS.flatMap((field) => specsOf(plugin.manifest[field])).map(([name]) => ({ name, plugin })),
  )
  const dependents = Map.groupBy(needs, ({ name }): string | undefined => name)

  function usersOf(member: Package): Plugin[] {
    const itself = chosen.get(member.path)
    if (itself) return [itself]
    if (isOtherPlugin(member) || isSample(member)) return []
    if (member.path === root) return plugins
    return dependents.get(member.manifest.name)?.map(({ plugin }) => plugin) ?? (isWhole ? plugins : [])
  }
  return packages
    .map((member) => ({ path: member.path, manifest: member.manifest, users: usersOf(member) }))
    .filter(({ users }) => users.length > 0)
}
