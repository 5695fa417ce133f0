import { posix } from 'node:path'
import { parse } from 'ini'
import type { Files } from '../../plugin/files.ts'

/** A repository's own .npmrc, as data. Callers pick the keys that they know to be harmless. */
export async function readNpmrc(files: Files, folder: string): Promise<Record<string, unknown>> {
  return parse((await files.read(posix.join(folder, '.npmrc')))?.replace(/^\uFEFF/, '') ?? '')
}
