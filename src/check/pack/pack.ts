// The tarball that users would get, for each kind of subject.
import { createHash } from 'node:crypto'
import { readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import packlist from 'npm-packlist'
import type { Subject } from '../../plugin/subjects.ts'
import { asPublished, type Package, siblingsOf, type Workspace } from '../../plugin/workspace.ts'
import type { Manifest } from '../../registry/manifest.ts'
import type { Registry } from '../../registry/registry.ts'
import { manifestInTarball, packFiles } from '../../registry/tarball.ts'
import { InputError } from '../../system/errors.ts'
import { isRecord, valueAt } from '../../system/values.ts'
import type { Builder } from './build.ts'

const MAX_BYTES = 2 ** 30
/** The fields of `publishConfig` that pnpm and Yarn move to the top when they pack. */
const PUBLISH_FIELDS = ['main', 'module', 'exports', 'imports', 'browser', 'bin', 'types', 'type', 'os', 'cpu']

export interface Packed {
  name: string
  version: string
  manifest: Manifest
  file: string
  integrity: string
  /** Workspace packages that it depends on, which the registry may not have yet. */
  siblings: Packed[]
}

export interface Packer {
  registry: Registry
  builder: Builder
  /** Where tarballs go. */
  folder: string
}

export async function pack(subject: Subject, packer: Packer): Promise<Packed> {
  const { source } = subject
  if (source.kind !== 'folder') {
    const bytes = source.kind === 'tarball' ? readFileSync(source.file) : await packer.registry.tarball(source.manifest)
    const stored = store(bytes, subject.published, packer.folder)
    // A registry's listing can differ from the manifest inside the tarball, which is the one that the host reads.
    return { ...stored, manifest: await manifestInTarball(stored.file) }
  }
  const { plugin } = source
  if (!plugin.manifest.name || !plugin.manifest.version) {
    throw new InputError(
      `${join(source.root, plugin.path, 'package.json')}: a plugin needs a "name" and a "version" to be packed.`,
    )
  }
  const siblings = siblingsOf(plugin, plugin.workspace, ['dependencies', 'optionalDependencies'])
  const root = await packer.builder.rootWithBuilt(source.root, plugin, siblings)
  const [packed, ...others] = await Promise.all(
    [plugin, ...siblings].map((one) => packFolder(root, one, plugin.workspace, packer.folder)),
  )
  return { ...(packed as Packed), siblings: others }
}

/** The manifest in the tarball, and the folder that is packed. */
export function asPacked(
  root: string,
  one: Package,
  workspace: Workspace | undefined,
): { manifest: Manifest; folder: string } {
  const { publishConfig } = one.manifest
  const overrides = Object.entries(isRecord(publishConfig) ? publishConfig : {}).filter(([field]) =>
    PUBLISH_FIELDS.includes(field),
  )
  // Bundled dependencies are left to be installed like any other.
  const { bundleDependencies: _, bundledDependencies: __, ...manifest } = asPublished(one, workspace)
  const folder = join(root, one.path, String(valueAt(publishConfig, 'directory') ?? '.'))
  return { manifest: { ...manifest, ...Object.fromEntries(overrides) }, folder }
}

export async function packFolder(
  root: string,
  one: Package,
  workspace: Workspace | undefined,
  into: string,
): Promise<Packed> {
  const { manifest, folder } = asPacked(root, one, workspace)
  const tree = { path: folder, package: manifest, isProjectRoot: true, edgesOut: new Map() }
  const paths = (await packlist(tree as never)).sort()
  const stats = paths.map((path) => statSync(join(folder, path)))
  if (stats.reduce((total, { size }) => total + size, 0) > MAX_BYTES) {
    throw new InputError(`${folder}: over 1 GB would be packed. List what to publish under "files" in package.json.`)
  }
  const files = Object.fromEntries(paths.map((path) => [path, readFileSync(join(folder, path))]))
  const executables = paths.filter((_, index) => (stats[index]?.mode ?? 0) & 0o111)
  return store(
    packFiles({ ...files, 'package.json': `${JSON.stringify(manifest, null, 2)}\n` }, executables),
    manifest,
    into,
  )
}

function store(bytes: Buffer, manifest: Manifest, folder: string): Packed {
  const digest = createHash('sha512').update(bytes).digest()
  const file = join(folder, `${digest.toString('hex', 0, 8)}.tgz`)
  // Two plugins may share a sibling, and one may be installing it right now.
  if (!statSync(file, { throwIfNoEntry: false })) writeFileSync(file, bytes)
  const { name = '', version = '' } = manifest
  return { name, version, manifest, file, integrity: `sha512-${digest.toString('base64')}`, siblings: [] }
}
