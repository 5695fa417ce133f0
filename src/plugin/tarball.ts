import { list } from 'tar'
import { InputError, messageOf } from '../errors.ts'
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
