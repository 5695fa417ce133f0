import { gzipSync } from 'node:zlib'
import { Header, list, Pax } from 'tar'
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

/** A package tarball of these files. The same files always give the same bytes. */
export function packFiles(files: Record<string, string | Buffer>, executables: string[] = []): Buffer {
  const isExecutable = new Set(executables)
  const blocks = Object.entries(files).flatMap(([name, content]) => {
    const [path, body] = [`package/${name}`, Buffer.from(content)]
    const header = new Header({
      path,
      size: body.length,
      mode: isExecutable.has(name) ? 0o755 : 0o644,
      type: 'File',
      mtime: new Date(0),
    })
    const longName = header.encode() ? [new Pax({ path }).encode()] : []
    return [...longName, header.block as Buffer, body, Buffer.alloc(-body.length & 511)]
  })
  return gzipSync(Buffer.concat([...blocks, Buffer.alloc(1024)]), { level: 1 })
}
