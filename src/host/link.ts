import { linkSync, mkdirSync, readdirSync } from 'node:fs'
import { join } from 'node:path'

/** Hard-links a package's files, without the packages nested in it. */
export function linkPackage(from: string, to: string, isTop = true): void {
  mkdirSync(to)
  for (const entry of readdirSync(from, { withFileTypes: true })) {
    const [source, target] = [join(from, entry.name), join(to, entry.name)]
    if (!entry.isDirectory()) linkSync(source, target)
    else if (!isTop || entry.name !== 'node_modules') linkPackage(source, target, false)
  }
}
