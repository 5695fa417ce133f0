// The files beside a package.json that package managers read.
import { posix } from 'node:path'
import { parse } from 'ini'
import type { Files } from '../plugin/files.ts'
import type { LockedSpec } from './model.ts'

export interface LockfileFormat {
  /** What brings it up to date by hand. */
  command: string
  /** The edits that show in it. */
  records: LockedSpec['kind'][]
}

export const PNPM_LOCKFILE = 'pnpm-lock.yaml'

const NPM: LockfileFormat = { command: 'npm install', records: ['engines', 'pinned-peer', 'installed', 'override'] }
const BUN: LockfileFormat = { command: 'bun install', records: ['pinned-peer', 'installed', 'override'] }

export const LOCKFILE_FORMATS: Record<string, LockfileFormat> = {
  [PNPM_LOCKFILE]: { command: 'pnpm install --no-frozen-lockfile', records: ['installed', 'override'] },
  'package-lock.json': NPM,
  'npm-shrinkwrap.json': NPM,
  'yarn.lock': { command: 'yarn install', records: ['pinned-peer', 'installed', 'override'] },
  'bun.lock': BUN,
  'bun.lockb': BUN,
}

export const LOCKFILES = Object.keys(LOCKFILE_FORMATS)

/** The names of the files in a folder. Listing them is cheaper than reading a lockfile to see if it is there. */
export async function fileNamesIn(files: Files, folder: string): Promise<Set<string>> {
  const paths = (await files.list(folder)).filter((path) => posix.dirname(path) === folder)
  return new Set(paths.map((path) => posix.basename(path)))
}

export function hasLockfile(names: Set<string>): boolean {
  return LOCKFILES.some((name) => names.has(name))
}

/** A repository's own .npmrc, as data. Callers pick the keys that they know to be harmless. */
export async function readNpmrc(files: Files, folder: string): Promise<Record<string, unknown>> {
  return parse((await files.read(posix.join(folder, '.npmrc')))?.replace(/^\uFEFF/, '') ?? '')
}
