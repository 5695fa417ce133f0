import { readdirSync, statSync } from 'node:fs'
import { join } from 'node:path'

export function profileOf(bundles: string[], dependencies = {}, name = 'web') {
  const all = ['@deepseek-ai/dsh-base', '@deepseek-ai/dsh-web-app', ...bundles]
  return { [`profiles/${name}/package.json`]: { dependencies, dsh: { profile: { bundles: all } } } }
}

export const insert = (...rows: object[]) => JSON.stringify([{ insert: rows }])
export const snapshot = (home: string) =>
  readdirSync(home, { recursive: true, encoding: 'utf8' }).map((path) => [path, statSync(join(home, path)).mtimeMs])
