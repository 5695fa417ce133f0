import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, statSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import envPaths from 'env-paths'
import { scratchFolder } from './cleanup.ts'
import { remembered } from './values.ts'

/** A path in our cache, which outlives a run and may be shared by several at once. */
export function cachePath(...names: string[]): string {
  return join(resolve(process.env.DSH_LOCKSTEP_CACHE || envPaths('dsh-lockstep', { suffix: '' }).cache), ...names)
}

const ABANDONED_AFTER_MS = 24 * 3600_000
const building = new Map<string, Promise<void>>()

/**
 * Makes sure that `folder` exists. It is filled elsewhere and moved in with one rename, so a killed process leaves
 * nothing that is trusted later, and of two that race, the first wins.
 */
export async function cachedFolder(folder: string, fill: (staging: string) => Promise<void>): Promise<void> {
  if (existsSync(folder)) return
  await remembered(building, folder, () => build(folder, fill).finally(() => building.delete(folder)))
}

async function build(folder: string, fill: (staging: string) => Promise<void>): Promise<void> {
  using scratch = scratchFolder(cachePath('staging'))
  removeAbandoned(cachePath('staging'))
  const staging = join(scratch.path, 'content')
  mkdirSync(staging)
  await fill(staging)
  mkdirSync(dirname(folder), { recursive: true })
  try {
    renameSync(staging, folder)
  } catch (error) {
    if (!existsSync(folder)) throw error
  }
}

function removeAbandoned(parent: string): void {
  for (const folder of readdirSync(parent).map((name) => join(parent, name))) {
    const changedAt = statSync(folder, { throwIfNoEntry: false })?.mtimeMs ?? Date.now()
    if (Date.now() - changedAt > ABANDONED_AFTER_MS) rmSync(folder, { recursive: true, force: true })
  }
}
