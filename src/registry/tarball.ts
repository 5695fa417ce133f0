import { pipeline } from 'node:stream/promises'
import { createGunzip } from 'node:zlib'
import { extract, Header, list, Pax } from 'tar'
import { InputError, messageOf } from '../system/errors.ts'
import { type Manifest, parseManifest } from './manifest.ts'

const MAX_MANIFEST_BYTES = 4 * 2 ** 20

export async function manifestInTarball(file: string): Promise<Manifest> {
  let chunks: Buffer[] | undefined
  try {
    await list({
      file,
      strict: true,
      filter: (path, { size }) => /^(\.\/)?[^/]+\/package\.json$/.test(path) && size <= MAX_MANIFEST_BYTES,
      onReadEntry(entry) {
        chunks = []
        entry.on('data', (chunk) => chunks?.push(chunk))
      },
    })
  } catch (error) {
    throw new InputError(`${file}: not a package tarball (${messageOf(error)}). Give the plugin's folder, or a .tgz.`)
  }
  if (!chunks) throw new InputError(`${file}: the tarball has no package.json.`)
  return parseManifest(Buffer.concat(chunks).toString(), `${file}: package.json`)
}

/** Unpacks the text files that code is made of, and no link. */
export function unpackCode(file: string, folder: string): Promise<void> {
  const filter = (path: string, entry: object): boolean =>
    Reflect.get(entry, 'type') === 'File' && /\.([cm]?[jt]sx?|css|map|ya?ml|json)$/.test(path)
  return extract({ file, cwd: folder, strip: 1, filter, preserveOwner: false })
}

/** For a tarball that we have pinned. tar would inflate it on this thread, which is busy reading the release. */
export function unpackProgram(tarball: Buffer, folder: string): Promise<void> {
  const unpack = extract({ cwd: folder, strip: 1, strict: true, preserveOwner: false })
  return pipeline([tarball], createGunzip({ chunkSize: 2 ** 23 }), unpack)
}

export interface TarEntry {
  name: string
  size: number
  isExecutable?: boolean
  chunks: Iterable<Buffer>
}

/** The blocks of a package's tar file, one at a time. The same files always give the same bytes. */
export function* tarBlocks(entries: TarEntry[]): Generator<Buffer> {
  for (const { name, size, isExecutable, chunks } of entries) {
    const path = `package/${name}`
    const header = new Header({ path, size, mode: isExecutable ? 0o755 : 0o644, type: 'File', mtime: new Date(0) })
    if (header.encode()) yield new Pax({ path }).encode()
    yield header.block as Buffer
    yield* chunks
    yield Buffer.alloc(-size & 511)
  }
  yield Buffer.alloc(1024)
}
