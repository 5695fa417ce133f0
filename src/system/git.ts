import { execFileSync } from 'node:child_process'

/** What git prints. Empty outside a repository, or where git has no answer. */
export function git(folder: string, ...args: string[]): string {
  try {
    return execFileSync('git', args, { cwd: folder, encoding: 'utf8', stdio: 'pipe' }).trim()
  } catch {
    return ''
  }
}
