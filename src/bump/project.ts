// A project is what one `install` covers: a workspace, or a plugin that stands alone. This finds every place where
// it names the host, or one of the host's packages.
import { posix } from 'node:path'
import { isRange } from '../plugin/gate.ts'
import { isSampleFolder, type Plugin } from '../plugin/repository.ts'
import { catalogEntry, type Package, PNPM_WORKSPACE, type Workspace } from '../plugin/workspace.ts'
import { DEPENDENCY_FIELDS, type Manifest, manifestFile, specsOf } from '../registry/manifest.ts'
import { HOST_PACKAGE, isLockstepName } from '../registry/versions.ts'
import { isRecord, remembered, valueAt } from '../system/values.ts'
import type { FileKey } from './edit/patches.ts'
import type { KeyPath } from './edit/splice.ts'
import { isVendored } from './host-packages.ts'
import { type Skip, skip } from './model.ts'
import { storeFields } from './store-fields.ts'

export interface Project {
  root: string
  rootManifest: Manifest
  /** The content of pnpm-workspace.yaml, when there is one. */
  pnpmSettings: unknown
  plugins: Plugin[]
  members: ProjectMember[]
  declarations: Declaration[]
}

/** A package that a bump may edit. */
export interface ProjectMember extends Package {
  /** The plugins that an edit here bears on. A plugin's only user is itself. */
  users: Plugin[]
}

/** `engines` and `store` are ranges of the host itself. The others are specs of a package. */
export type DepType = 'peer' | 'engines' | 'store' | 'dev' | 'override' | 'dependency'

export interface Declaration extends FileKey {
  name: string
  /** `npm:<name>@` when the spec is written as an alias. */
  prefix: string
  spec: string
  /** One, except for a catalog entry, which has one for each reference to it. */
  uses: { member: ProjectMember; depType: DepType }[]
  /** It names one of the repository's own packages, which are never the host's. */
  isSibling: boolean
}

/** What a plugin tells its users about the hosts that it supports. */
export const SUPPORTED_RANGES: DepType[] = ['peer', 'engines', 'store']
/** What decides the host that a plugin is built against. */
export const PINS: DepType[] = ['dev', 'override']

const DEP_TYPES = {
  peerDependencies: 'peer',
  devDependencies: 'dev',
  dependencies: 'dependency',
  optionalDependencies: 'dependency',
} as const
const MAX_OVERRIDE_DEPTH = 20

export function isUsedAs({ uses }: Declaration, ...depTypes: DepType[]): boolean {
  return uses.some(({ depType }) => depTypes.includes(depType))
}

export function usersOf({ uses }: Declaration): Plugin[] {
  return [...new Set(uses.flatMap(({ member }) => member.users))]
}

/** Why no bump may touch a spec, whatever the host. */
export function whyUneditable(declaration: Declaration, spec = declaration.spec): Skip | undefined {
  const { name, isSibling } = declaration
  if (isSibling)
    return skip(declaration, 'workspace-sibling', `${name} is a package of this repository, not of the host.`)
  if (/^(link|file|workspace|portal):/.test(spec))
    return skip(declaration, 'local-spec', `"${spec}" names a local copy.`)
  return isRange(spec) ? undefined : skip(declaration, 'not-a-range', `"${spec}" is not a version range.`)
}

export function findProjects(all: Plugin[]): Project[] {
  return [...Map.groupBy(all, ({ workspace, path }) => workspace?.path ?? path)].map(([root, plugins]) => {
    const workspace = plugins[0]?.workspace
    const packages = workspace?.members ?? plugins
    const rootManifest = packages.find(({ path }) => path === root)?.manifest ?? {}
    const members = membersOf(root, packages, plugins)
    const project = { root, rootManifest, pnpmSettings: workspace?.pnpmSettings, plugins, members }
    const siblings = new Set([...packages, ...all].map(({ manifest }) => manifest.name))
    return { ...project, declarations: findDeclarations(project, workspace, siblings) }
  })
}

/** The plugins, the root, and the libraries beside them. Samples and plugins that were not chosen are left out. */
function membersOf(root: string, packages: Package[], plugins: Plugin[]): ProjectMember[] {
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

function findDeclarations(
  { root, rootManifest, pnpmSettings, plugins, members }: Omit<Project, 'declarations'>,
  workspace: Workspace | undefined,
  siblings: Set<string | undefined>,
): Declaration[] {
  const found = new Map<string, Declaration>()
  function add(member: ProjectMember, depType: DepType, key: string, written: FileKey & { spec: unknown }): void {
    if (typeof written.spec !== 'string') return
    const entry = written.spec.startsWith('catalog:') ? catalogEntry(workspace, key, written.spec) : written
    const [, prefix = '', name = key, spec = ''] = /^(npm:(@[^@]+)@)?(.*)$/s.exec(String(entry?.spec)) ?? []
    if (!entry || !(isLockstepName(name) || isVendored(name))) return
    const create = (): Declaration => ({ ...entry, name, prefix, spec, uses: [], isSibling: siblings.has(name) })
    remembered(found, JSON.stringify([entry.file, entry.path]), create).uses.push({ member, depType })
  }
  function addOverrides(member: ProjectMember, file: string, content: unknown, ...field: string[]): void {
    for (const { name, path, spec } of overridesIn(valueAt(content, ...field), field)) {
      add(member, mirrorsPeer({ name, path, spec }, member) ? 'peer' : 'override', name, { file, path, spec })
    }
  }

  for (const member of members) {
    const [file, { manifest }] = [manifestFile(member.path), member]
    add(member, 'engines', HOST_PACKAGE, { file, path: ['engines', 'dsh'], spec: valueAt(manifest, 'engines', 'dsh') })
    for (const { path, value } of storeFields(manifest)) add(member, 'store', HOST_PACKAGE, { file, path, spec: value })
    for (const [field, depType] of Object.entries(DEP_TYPES)) {
      for (const [name, spec] of specsOf(manifest[field]))
        add(member, depType, name, { file, path: [field, name], spec })
    }
  }
  // The root's overrides bear on every plugin of the workspace, also when the root is itself one.
  const rootMember = { path: root, manifest: rootManifest, users: plugins }
  for (const member of members) {
    for (const field of [['overrides'], ['pnpm', 'overrides'], ['resolutions']]) {
      addOverrides(member.path === root ? rootMember : member, manifestFile(member.path), member.manifest, ...field)
    }
  }
  addOverrides(rootMember, posix.join(root, PNPM_WORKSPACE), pnpmSettings, 'overrides')
  return [...found.values()]
}

type Override = Pick<Declaration, 'path' | 'name' | 'spec'>

/** npm nests overrides, with `.` for the parent. pnpm and Yarn write `parent>name`, `parent/name` and `name@range`. */
function overridesIn(value: unknown, path: KeyPath, parent = ''): Override[] {
  if (!isRecord(value) || path.length > MAX_OVERRIDE_DEPTH) return []
  return Object.entries(value).flatMap(([key, spec]) => {
    const selector = key === '.' ? parent : key
    if (typeof spec !== 'string') return overridesIn(spec, [...path, key], selector)
    const subject = selector.split(/(?<=[^\s|@])>/).at(-1) ?? ''
    const name = /(?:^|\/)(@deepseek-ai\/[\w.-]+)(?:@[^/]*)?$/.exec(subject)?.[1] ?? selector
    // `$name` copies the root's own spec, and `-` takes the package out.
    return /^(\$|-$)/.test(spec) ? [] : [{ path: [...path, key], name, spec }]
  })
}

/** npm refuses an override of a direct dependency unless both have the same spec, so such an override follows the peer. */
function mirrorsPeer({ path, name, spec }: Override, { manifest }: ProjectMember): boolean {
  const isDirect = path[0] === 'overrides' && path[1] === name && valueAt(manifest.overrides, name) !== undefined
  return isDirect && valueAt(manifest.peerDependencies, name) === spec && !valueAt(manifest.devDependencies, name)
}
