import { spawnSync } from 'node:child_process'
import { cpSync, globSync, readFileSync } from 'node:fs'
import { dirname, join, resolve, sep } from 'node:path'
import { expect, test } from 'vitest'
import { folder } from './support/folder.ts'

/** `src/check`, `bot/store` or `action`. A file at the top of `bot/` stands alone. */
const folderOf = (path: string) =>
  path
    .split(sep)
    .slice(0, path.startsWith('action') ? 1 : 2)
    .join('/')

test('no folders import each other, directly or through others', () => {
  const imports = new Map<string, Set<string>>()
  for (const file of globSync(['src/**/*.ts', 'bot/**/*.ts', 'action/*.ts'])) {
    const named = readFileSync(file, 'utf8').matchAll(/(?:from |import\()'(\.[^']+\.ts)'/g)
    const targets = new Set(named.map(([, path]) => folderOf(join(dirname(file), path!))))
    targets.delete(folderOf(file))
    imports.set(folderOf(file), targets.union(imports.get(folderOf(file)) ?? new Set()))
  }
  expect(imports.get('src/check')).toContain('src/system')
  // Takes away the folders that import nothing, floor by floor.
  for (let round = imports.size; round > 0; round--)
    for (const [name, targets] of imports) if (targets.isDisjointFrom(imports)) imports.delete(name)
  expect([...imports.keys()]).toEqual([])
})

test('the linter refuses an import from a higher floor', () => {
  const root = folder({ '.gitignore': '', 'src/system/up.ts': "export { check } from '../check/check.ts'\n" })
  for (const file of ['biome.json', 'biome.floors.jsonc']) cpSync(file, join(root, file))
  const biome = resolve('node_modules/@biomejs/biome/bin/biome')
  const { status, stderr } = spawnSync(process.execPath, [biome, 'lint', '--vcs-enabled=false'], {
    cwd: root,
    encoding: 'utf8',
  })
  expect([status, stderr]).toEqual([1, expect.stringContaining('noRestrictedImports')])
})
