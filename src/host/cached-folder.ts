import { existsSync, mkdirSync, renameSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { cachePath } from '../cache.ts'
import { scratchFolder } from './cleanup.ts'

const building = new Map<string, Promise<void>>()

/**
 * Makes sure that `folder` exists. It is filled elsewhere and moved in with one rename, so a killed process leaves
 * nothing that is trusted later, and of two that race, the first wins.
 */
export async function cachedFolder(folder: string, fill: (staging: string) => Promise<void>): Promise<void> {
  if (existsSync(folder)) return
  const pending = building.get(folder) ?? build(folder, fill).finally(() => building.delete(folder))
  building.set(folder, pending)
  await pending
}

async function build(folder: string, fill: (staging: string) => Promise<void>): Promise<void> {
  using scratch = scratchFolder(cachePath('staging'))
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
