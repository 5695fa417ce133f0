import { gzipSync } from 'node:zlib'
import { tarBlocks } from '../../src/registry/tarball.ts'

export function packFiles(files: Record<string, string | Buffer>, executables: string[] = []) {
  const isExecutable = new Set(executables)
  const entries = Object.entries(files).map(([name, content]) => {
    const body = Buffer.from(content)
    return { name, size: body.length, isExecutable: isExecutable.has(name), chunks: [body] }
  })
  return gzipSync(Buffer.concat([...tarBlocks(entries)]), { level: 1 })
}
