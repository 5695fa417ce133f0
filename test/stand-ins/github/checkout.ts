import { execFileSync } from 'node:child_process'
import { existsSync, mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { deflateSync } from 'node:zlib'
import { encode, type Git } from './git.ts'

/** Writes a commit and its history into a folder as a real git checkout. */
export function writeCheckout(git: Git, commit: string, folder: string) {
  const run = (...args: string[]) => execFileSync('git', ['-c', 'core.autocrlf=false', ...args], { cwd: folder })
  mkdirSync(folder, { recursive: true })
  run('init', '--quiet', '--initial-branch=main')
  const below = (oid: string) => [oid, git.treeOf(oid), ...git.walk(oid).map(([, entry]) => entry.oid)]
  for (const oid of new Set(git.history(commit).flatMap(below))) {
    const file = join(folder, '.git', 'objects', oid.slice(0, 2), oid.slice(2))
    if (existsSync(file)) continue
    mkdirSync(dirname(file), { recursive: true })
    writeFileSync(file, deflateSync(encode(git.objects.get(oid)!)))
  }
  run('checkout', '--quiet', '--force', '--detach', commit)
  return folder
}
