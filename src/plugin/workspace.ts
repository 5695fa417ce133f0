import { posix } from 'node:path'
import { DEPENDENCY_FIELDS, type Manifest, manifestFile, parseManifest, specsOf } from '../registry/manifest.ts'
import { InputError } from '../system/errors.ts'
import { ancestorsOf } from '../system/paths.ts'
import { isRecord, remembered, valueAt } from '../system/values.ts'
import type { Files } from './files.ts'
import { admits } from './gate.ts'

export const PNPM_WORKSPACE = 'pnpm-workspace.yaml'
export const YARN_SETTINGS = '.yarnrc.yml'

/** One package.json of a repository. */
export interface Package {
  /** Its folder; `.` is the root. */
  path: string
  /** The manifest as written. */
  manifest: Manifest
}

export interface Workspace {
  path: string
  /** The root package and every member. */
  members: Package[]
  /** The content of pnpm-workspace.yaml, when there is one. */
  pnpmSettings: unknown
  /** Each place that may hold `catalog` and `catalogs`: a file, the keys that lead there, and what is there. */
  catalogSources: { file: string; path: string[]; content: unknown }[]
}

export interface Packages {
  at(folder: string): Promise<Package | undefined>
  /** The nearest workspace that has this folder as its root or a member. */
  workspaceOf(folder: string): Promise<Workspace | undefined>
  /** The member of a workspace that is this same package, which links may give another path. */
  asMember(found: Package): Promise<Package | undefined>
}

/** Reads each manifest and each workspace once, however many plugins ask. */
export function readPackages(files: Files): Packages {
  const at = once(async (path): Promise<Package | undefined> => {
    const file = manifestFile(path)
    const text = await files.read(file)
    return text === undefined ? undefined : { path, manifest: parseManifest(text, file) }
  })

  const rootedAt = once(async (path): Promise<Workspace | undefined> => {
    const [file, yarnFile] = [posix.join(path, PNPM_WORKSPACE), posix.join(path, YARN_SETTINGS)]
    const [text, yarnText, root] = await Promise.all([files.read(file), files.read(yarnFile), at(path)])
    const declared = root?.manifest.workspaces
    // Yarn has catalogs for a package that stands alone too.
    const hasYarnCatalog = /^\W*catalogs?\W/m.test(yarnText ?? '')
    if (text === undefined && declared === undefined && !hasYarnCatalog) return undefined
    const pnpmSettings = await yamlValue(text, file)
    const globs = [valueAt(pnpmSettings, 'packages'), valueAt(declared, 'packages'), declared].find(Array.isArray) ?? []
    const folders = await matchingFolders(files, path, globs.map(String))
    const members = await Promise.all([...new Set([path, ...folders])].map(at))
    const catalogSources = [
      { file, path: [], content: pnpmSettings },
      { file: yarnFile, path: [], content: await yamlValue(hasYarnCatalog ? yarnText : undefined, yarnFile) },
      // Bun reads both.
      { file: manifestFile(path), path: ['workspaces'], content: declared },
      { file: manifestFile(path), path: [], content: root?.manifest },
    ]
    return { path, members: members.filter((member) => member !== undefined), pnpmSettings, catalogSources }
  })

  async function workspaceOf(folder: string): Promise<Workspace | undefined> {
    for (let path = folder; ; path = posix.dirname(path)) {
      const workspace = await rootedAt(path)
      if (workspace?.members.some((member) => member.path === folder)) return workspace
      if (path === '.') return undefined
    }
  }

  const membersByRealPath = once(async (root) => {
    const members = (await rootedAt(root))?.members ?? []
    return new Map(members.map((member) => [realManifest(files, member), member]))
  })
  async function asMember(found: Package): Promise<Package | undefined> {
    for (const root of ancestorsOf(found.path)) {
      const member = (await membersByRealPath(root)).get(realManifest(files, found))
      if (member) return member
    }
  }
  return { at, workspaceOf, asMember }
}

export function realManifest(files: Files, { path }: Package): string {
  return files.realPath?.(manifestFile(path)) ?? manifestFile(path)
}

async function yamlValue(text: string | undefined, file: string): Promise<unknown> {
  return text === undefined ? undefined : (await import('../system/yaml.ts')).parseYaml(text, file).value
}

function once<Value>(load: (key: string) => Value): (key: string) => Value {
  const loaded = new Map<string, Value>()
  return (key) => remembered(loaded, key, () => load(key))
}

async function matchingFolders(files: Files, root: string, globs: string[]): Promise<string[]> {
  const tidy = (glob: string): string => posix.normalize(glob.replace(/^!/, '')).replace(/\/$/, '')
  const included = globs.filter((glob) => !glob.startsWith('!')).map(tidy)
  if (included.every((glob) => glob === '.')) return []
  const { default: picomatch } = await import('picomatch')
  const matches = picomatch(included, { ignore: globs.filter((glob) => glob.startsWith('!')).map(tidy) })
  // A glob may start in a link or a hidden folder, which a listing of the root leaves out.
  const bases = included
    .map((glob) => posix.join(root, picomatch.scan(glob).base))
    .filter((base) => !base.startsWith('..'))
  const listings = await Promise.all([...new Set(bases)].map((base) => files.list(base)))
  return packageFolders(listings.flat()).filter((folder) => matches(posix.relative(root, folder) || '.'))
}

export function packageFolders(paths: string[]): string[] {
  return paths
    .filter((path) => posix.basename(path) === 'package.json' && !path.split('/').includes('node_modules'))
    .map(posix.dirname)
    .sort()
}

/** The entry that a `catalog:` spec stands for, and where it is written. */
export function catalogEntry(
  workspace: Workspace | undefined,
  name: string,
  reference: string,
): { file: string; path: string[]; spec: string } | undefined {
  const catalog = reference.slice('catalog:'.length).trim() || 'default'
  const paths = [['catalogs', catalog, name], ...(catalog === 'default' ? [['catalog', name]] : [])]
  for (const { file, path, content } of workspace?.catalogSources ?? []) {
    for (const keys of paths) {
      const spec = valueAt(content, ...keys)
      if (typeof spec === 'string' || typeof spec === 'number')
        return { file, path: [...path, ...keys], spec: `${spec}` }
    }
  }
}

/** The manifest as publishing would write it, with `catalog:` and `workspace:` specs resolved. */
export function asPublished({ path, manifest }: Package, workspace: Workspace | undefined): Manifest {
  function resolveSpec(name: string, spec: string): string {
    if (spec.startsWith('catalog:')) {
      const entry = catalogEntry(workspace, name, spec)
      if (entry) return entry.spec
      throw new InputError(`${manifestFile(path)}: "${name}" is "${spec}", but no such catalog lists it.`)
    }
    if (!spec.startsWith('workspace:')) return spec
    const version = workspace?.members.find((member) => member.manifest.name === name)?.manifest.version
    if (version === undefined) return spec
    const range = spec.slice('workspace:'.length)
    if (range === '^' || range === '~') return range + version
    return /^[\d^~<>=]/.test(range) ? range : version
  }

  const published = { ...manifest }
  for (const field of DEPENDENCY_FIELDS) {
    const specs = manifest[field]
    // Users never install development dependencies, so a stale catalog reference there is harmless.
    if (field === 'devDependencies' || !isRecord(specs)) continue
    published[field] = {
      ...specs,
      ...Object.fromEntries(specsOf(specs).map(([name, spec]) => [name, resolveSpec(name, spec)])),
    }
  }
  return published
}

/** The workspace members that a package needs through these fields, however indirectly, each before those that need it. */
export function siblingsOf(start: Package, workspace: Workspace | undefined, fields: readonly string[]): Package[] {
  const byName = new Map(workspace?.members.map((member) => [member.manifest.name, member]))
  const visited = new Set([start.path])
  function needs({ manifest }: Package): Package[] {
    return fields
      .flatMap((field) => specsOf(manifest[field]))
      .flatMap(([name, spec]) => {
        const member = byName.get(name)
        const isLinked = spec.startsWith('workspace:') || spec === '*' || admits(spec, member?.manifest.version ?? '')
        if (!member || !isLinked || visited.has(member.path)) return []
        visited.add(member.path)
        return [...needs(member), member]
      })
  }
  return needs(start)
}
