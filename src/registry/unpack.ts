import { mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { promisify } from 'node:util'
import { gunzip } from 'node:zlib'
import { Parser } from 'tar'

const MAX_UNPACKED_BYTES = 2 ** 30

/**
 * Writes a package's regular files below `folder`. Tar's own extractor checks every path against links, at several
 * system calls a file; no link is ever made here, so there is none to follow.
 */
export async function unpack(tarball: Buffer, folder: string, skipped?: RegExp): Promise<void> {
  const archive = await promisify(gunzip)(tarball, { chunkSize: 2 ** 18, maxOutputLength: MAX_UNPACKED_BYTES })
  const made = new Set<string>()
  const parser = new Parser({
    filter: (path) => !skipped?.test(path),
    onReadEntry(entry) {
      const names = entry.path.split(/[/\\]/).slice(1)
      if (!/^(Old|Contiguous)?File$/.test(entry.type) || names.includes('..')) return void entry.resume()
      const file = join(folder, ...names)
      const chunks: Buffer[] = []
      entry.on('end', () => {
        if (!made.has(dirname(file))) mkdirSync(dirname(file), { recursive: true })
        made.add(dirname(file))
        const content = chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks)
        writeFileSync(file, content, { mode: (entry.mode ?? 0) & 0o111 ? 0o755 : 0o644 })
      })
      entry.on('data', (chunk) => chunks.push(chunk))
    },
  })
  parser.end(archive)
}
