// Our cache, which outlives a run and may be shared by several at once.
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import envPaths from 'env-paths'
import { scratchFolder } from './cleanup.ts'
import { DiskFull, isDiskFull } from './errors.ts'
import { remembered } from './values.ts'

/** Records what a cached folder held when it was made. */
const SEAL = '.seal'
/** In a cached folder: what we learn later, which the seal leaves out. */
export const DERIVED = 'derived'
const MAX_RENAMES = 20
const NEVER_LOADED = /\.(md|map|d\.[cm]?ts)$/
const ABANDONED_AFTER_MS = 24 * 3600_000
const building = new Map<string, Promise<void>>()

export function cachePath(...names: string[]): string {
  return join(resolve(process.env.DSH_LOCKSTEP_CACHE || envPaths('dsh-lockstep', { suffix: '' }).cache), ...names)
}

/**
 * Makes sure that `folder` exists. It is filled elsewhere and moved in with one rename, so a killed process leaves
 * nothing that is trusted later, and of two that race, the first wins.
 */
export async function cachedFolder(folder: string, fill: (staging: string) => Promise<void>): Promise<void> {
  if (existsSync(join(folder, SEAL))) return
  await remembered(building, folder, () => build(folder, fill).finally(() => building.delete(folder))).catch(
    (error) => {
      // A failed write does not say where.
      throw isDiskFull(error) && !(error instanceof DiskFull) ? new DiskFull(cachePath()) : error
    },
  )
}

async function build(folder: string, fill: (staging: string) => Promise<void>): Promise<void> {
  discard(folder)
  using scratch = scratchFolder(cachePath('staging'))
  removeAbandoned(cachePath('staging'))
  const staging = join(scratch.path, 'content')
  mkdirSync(staging)
  await fill(staging)
  writeFileSync(join(staging, SEAL), measure(staging).size)
  mkdirSync(dirname(folder), { recursive: true })
  // On Windows, a virus scanner holds new files open for a moment.
  for (let tries = 1; !existsSync(folder); tries++) {
    try {
      renameSync(staging, folder)
    } catch (error) {
      const isHeld = /^E(PERM|BUSY|ACCES)$/.test(String(Reflect.get(Object(error), 'code'))) && tries < MAX_RENAMES
      if (isHeld) await setTimeout(50 * tries)
      else if (!existsSync(folder)) throw error
    }
  }
}

/** Whether no file of a cached folder was added, removed or written since it was made. */
export function isIntact(folder: string): boolean {
  try {
    const { size, changedAt } = measure(folder)
    return size === readFileSync(join(folder, SEAL), 'utf8') && changedAt <= statSync(join(folder, SEAL)).mtimeMs
  } catch {
    return false
  }
}

function measure(folder: string): { size: string; changedAt: number } {
  const folders = [folder]
  let [files, bytes, changedAt] = [0, 0, 0]
  for (const parent of folders) {
    for (const entry of readdirSync(parent, { withFileTypes: true })) {
      if (parent === folder && [SEAL, DERIVED].includes(entry.name)) continue
      if (entry.isDirectory()) folders.push(`${parent}/${entry.name}`)
      if (!entry.isFile() || NEVER_LOADED.test(entry.name)) continue
      const { size, mtimeMs } = statSync(`${parent}/${entry.name}`)
      ;[files, bytes, changedAt] = [files + 1, bytes + size, Math.max(changedAt, mtimeMs)]
    }
  }
  return { size: `${files} files, ${bytes} bytes\n`, changedAt }
}

export function discard(folder: string): void {
  if (!existsSync(folder)) return
  using scratch = scratchFolder(cachePath('staging'))
  try {
    renameSync(folder, join(scratch.path, 'discarded'))
  } catch (error) {
    // Another check may have discarded it first.
    if (existsSync(folder)) throw error
  }
}

function removeAbandoned(parent: string): void {
  for (const folder of readdirSync(parent).map((name) => join(parent, name))) {
    const changedAt = statSync(folder, { throwIfNoEntry: false })?.mtimeMs ?? Date.now()
    if (Date.now() - changedAt > ABANDONED_AFTER_MS) rmSync(folder, { recursive: true, force: true })
  }
}

/** Undefined when the file is absent or damaged: all that we cache can be learnt again. */
export function readCached<Value>(file: string): Value | undefined {
  try {
    return JSON.parse(readFileSync(file, 'utf8'))
  } catch {
    return undefined
  }
}

/** The cache only saves time, so a full disk costs nothing more here. */
export function writeCached(file: string, value: unknown): void {
  const temporary = `${file}.${process.pid}`
  try {
    mkdirSync(dirname(file), { recursive: true })
    writeFileSync(temporary, JSON.stringify(value))
    renameSync(temporary, file)
  } catch {
    if (existsSync(temporary)) rmSync(temporary)
  }
}
