import type { Relock } from '../model.ts'

interface LockfileKind {
  /** What brings it up to date by hand. */
  command: string
  /** The edits that show in it. */
  records: Relock['depth'][]
}

export const PNPM_LOCKFILE = 'pnpm-lock.yaml'

const NPM: LockfileKind = { command: 'npm install', records: ['engines', 'peer', 'install'] }
const BUN: LockfileKind = { command: 'bun install', records: ['peer', 'install'] }

export const LOCKFILE_KINDS: Record<string, LockfileKind> = {
  [PNPM_LOCKFILE]: { command: 'pnpm install --no-frozen-lockfile', records: ['install'] },
  'package-lock.json': NPM,
  'npm-shrinkwrap.json': NPM,
  'yarn.lock': { command: 'yarn install', records: ['peer', 'install'] },
  'bun.lock': BUN,
  'bun.lockb': BUN,
}

export const LOCKFILES = Object.keys(LOCKFILE_KINDS)
