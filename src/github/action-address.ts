// Where workflows get the Action from. They hand it a write token, so there is no default: anyone could register one.
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { git } from '../system/git.ts'
import { ancestorsOf } from '../system/paths.ts'
import { valueAt } from '../system/values.ts'

const PACKAGE = 'dsh-lockstep'
/** As npm and pnpm record a package from GitHub: `…/owner/name.git#commit`, or `…/owner/name/tar.gz/commit`. */
const PINNED =
  /^(?:[\w+]+:\/\/)?(?:[^@/]+@)?(?:codeload\.)?github\.com[:/]([\w-]+\/[\w.-]+?)(?:\.git)?\/?(?:#|tar\.gz\/)([\da-f]{40})$/

/** `owner/name@ref`, or a path in the repository, as a workflow's `uses` takes it. */
export function isActionAddress(uses: string): boolean {
  return /^(\.\/[\w./-]*|[\w-]+\/[\w./-]+@[\w./-]+)$/.test(uses)
}

/** The GitHub repository that this copy came from, as `owner/name@commit`. A packed or global install keeps no record. */
export function installedAddress(): string | undefined {
  const root = ancestorsOf(import.meta.dirname).find((folder) =>
    valueAt(readJson(join(folder, 'package.json')), 'name'),
  )
  const sources = root ? [cloneSource(root), npmSource(root), pnpmSource(root)] : []
  const pinned = sources.map((source) => PINNED.exec(String(source))).find(Boolean)
  return pinned ? `${pinned[1]}@${pinned[2]}` : undefined
}

/** Only our own `.git` counts: one further up is the repository of whoever installed us. */
function cloneSource(root: string): string | undefined {
  if (!existsSync(join(root, '.git'))) return undefined
  return `${git(root, 'config', 'remote.origin.url')}#${git(root, 'rev-parse', 'HEAD')}`
}

function npmSource(root: string): unknown {
  return valueAt(readJson(join(root, '../.package-lock.json')), 'packages', `node_modules/${PACKAGE}`, 'resolved')
}

function pnpmSource(root: string): string | undefined {
  const lockfile = join(root, '../../../lock.yaml')
  if (!existsSync(lockfile)) return undefined
  return new RegExp(`^ {2}${PACKAGE}@(\\S+?[\\da-f]{40})`, 'm').exec(readFileSync(lockfile, 'utf8'))?.[1]
}

function readJson(file: string): unknown {
  return existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : undefined
}
