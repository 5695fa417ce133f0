import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, statSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { cachePath } from '../cache.ts'
import { remembered } from '../remembered.ts'
import { scratchFolder } from './cleanup.ts'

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
