// The tarball that users would get, for each kind of subject.

import { createHash, randomUUID } from 'node:crypto'
import { closeSync, createReadStream, createWriteStream, openSync, readSync, statSync } from 'node:fs'
import { copyFile } from 'node:fs/promises'
import { join } from 'node:path'
import { pipeline } from 'node:stream/promises'
import { createGzip } from 'node:zlib'
import packlist from 'npm-packlist'
import type { Source, Subject } from '../../plugin/subjects.ts'
import { asPublished, type Package, siblingsOf, type Workspace } from '../../plugin/workspace.ts'
import type { Manifest } from '../../registry/manifest.ts'
import { installedManifest } from '../../registry/manifest.ts'
import type { Registry } from '../../registry/registry.ts'
import { manifestInTarball, type TarEntry, tarBlocks } from '../../registry/tarball.ts'
import { InputError } from '../../system/errors.ts'
import { isRecord, valueAt } from '../../system/values.ts'
import type { Builder } from './build.ts'

const MAX_BYTES = 2 ** 30
const CHUNK_BYTES = 2 ** 20
/** The fields of `publishConfig` that pnpm and Yarn move to the top when they pack. */
const PUBLISH_FIELDS = ['main', 'module', 'exports', 'imports', 'browser', 'bin', 'types', 'type', 'os', 'cpu']

export interface Packed {
  name: string
  version: string
  manifest: Manifest
  file: string
  integrity: string
  /** Where its files lie unpacked, with the source beside the build. Absent for a tarball. */
  folder?: string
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
  if (source.kind !== 'folder') return fetchPacked(source, packer.registry, packer.folder)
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
  return { ...(packed as Packed), folder: asPacked(root, plugin, plugin.workspace).folder, siblings: others }
}

/** A tarball or a package of the registry. It is streamed, since it may be large. */
export async function fetchPacked(
  source: Exclude<Source, { kind: 'folder' }>,
  registry: Registry,
  into: string,
): Promise<Packed> {
  const file = join(into, `${randomUUID()}.tgz`)
  if (source.kind === 'tarball') await copyFile(source.file, file)
  else await registry.download(source.manifest, file)
  // A registry's listing can differ from the manifest inside the tarball, which is the one that the host reads.
  return packedAt(file, await manifestInTarball(file))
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
  const directory = valueAt(publishConfig, 'directory')
  const folder = join(root, one.path, String(directory ?? '.'))
  // That folder is published with its own manifest.
  const own = directory ? installedManifest(folder) : undefined
  // Bundled dependencies are left to be installed like any other.
  const {
    bundleDependencies: _,
    bundledDependencies: __,
    ...manifest
  } = asPublished({ ...one, manifest: own ?? one.manifest }, workspace)
  return { manifest: { ...manifest, ...(!own && Object.fromEntries(overrides)) }, folder }
}

export async function packFolder(
  root: string,
  one: Package,
  workspace: Workspace | undefined,
  into: string,
): Promise<Packed> {
  const { manifest, folder } = asPacked(root, one, workspace)
  const tree = { path: folder, package: manifest, isProjectRoot: true, edgesOut: new Map() }
  const entries = (await packlist(tree as never)).sort().map((name): TarEntry => {
    const own = name === 'package.json' && Buffer.from(`${JSON.stringify(manifest, null, 2)}\n`)
    if (own) return { name, size: own.length, chunks: [own] }
    const { size, mode } = statSync(join(folder, name))
    return { name, size, isExecutable: (mode & 0o111) !== 0, chunks: chunksOf(join(folder, name), size) }
  })
  if (entries.reduce((total, { size }) => total + size, 0) > MAX_BYTES) {
    throw new InputError(`${folder}: over 1 GB would be packed. List what to publish under "files" in package.json.`)
  }
  const file = join(into, `${randomUUID()}.tgz`)
  await pipeline(tarBlocks(entries), createGzip({ level: 1 }), createWriteStream(file))
  return packedAt(file, manifest)
}

function* chunksOf(file: string, size: number): Generator<Buffer> {
  const descriptor = openSync(file, 'r')
  try {
    for (let left = size; left > 0; left -= CHUNK_BYTES) {
      const chunk = Buffer.alloc(Math.min(left, CHUNK_BYTES))
      readSync(descriptor, chunk)
      yield chunk
    }
  } finally {
    closeSync(descriptor)
  }
}

async function packedAt(file: string, manifest: Manifest): Promise<Packed> {
  const hash = createHash('sha512')
  for await (const chunk of createReadStream(file)) hash.update(chunk)
  const { name = '', version = '' } = manifest
  return { name, version, manifest, file, integrity: `sha512-${hash.digest('base64')}`, siblings: [] }
}
