// The files beside a package.json that package managers read.
import { posix } from 'node:path'
import { parse } from 'ini'
import type { Files } from '../plugin/files.ts'
import type { ChangedSpec } from './model.ts'

export interface LockfileFormat {
  /** What brings it up to date by hand. */
  command: string
  /** The edits that show in it. */
  records: ChangedSpec['kind'][]
}

export const PNPM_LOCKFILE = 'pnpm-lock.yaml'

const NPM: LockfileFormat = { command: 'npm install', records: ['engines', 'pinned-peer', 'installed'] }
const BUN: LockfileFormat = { command: 'bun install', records: ['pinned-peer', 'installed'] }

export const LOCKFILE_FORMATS: Record<string, LockfileFormat> = {
  [PNPM_LOCKFILE]: { command: 'pnpm install --no-frozen-lockfile', records: ['installed'] },
  'package-lock.json': NPM,
  'npm-shrinkwrap.json': NPM,
  'yarn.lock': { command: 'yarn install', records: ['pinned-peer', 'installed'] },
  'bun.lock': BUN,
  'bun.lockb': BUN,
}

export const LOCKFILES = Object.keys(LOCKFILE_FORMATS)

export async function hasLockfile(files: Files, folder: string): Promise<boolean> {
  const texts = await Promise.all(LOCKFILES.map((name) => files.read(posix.join(folder, name))))
  return texts.some((text) => text !== undefined)
}

/** A repository's own .npmrc, as data. Callers pick the keys that they know to be harmless. */
export async function readNpmrc(files: Files, folder: string): Promise<Record<string, unknown>> {
  return parse((await files.read(posix.join(folder, '.npmrc')))?.replace(/^\uFEFF/, '') ?? '')
}
