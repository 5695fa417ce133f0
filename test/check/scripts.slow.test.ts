// The plugin's own scripts, with the host's packages at the target.
import { cpSync, existsSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { lockstep } from '../support/command.ts'
import { folder } from '../support/folder.ts'
import { OLD_HOST } from '../support/hosts.ts'
import { outcome, pluginFiles } from '../support/plugins.ts'

const check = async (root: string) =>
  (await lockstep(['check', root, '--dsh', OLD_HOST, '--scripts', '--json'])).json.results[0]

test('a type error that its own pins do not have is reported with its line, and one that they have is not', async () => {
  const root = folder({
    'tsconfig.json': {
      compilerOptions: { module: 'nodenext', strict: true, skipLibCheck: true },
      files: ['src.ts', 'old.ts'],
    },
    '.github/dsh-lockstep.yml': {},
    'old.ts': "export const count: number = 'always wrong'",
  })
  cpSync('test/field/types-old-pin', root, { recursive: true, force: false })
  const result = await check(root)
  expect(outcome(result)).toBe('broken scripts/script-failed')
  expect(result.findings[0]).toMatchObject({
    file: 'src.ts',
    line: 3,
    message: expect.stringMatching(/0.1.0-rc.6: TS2322/),
  })
  expect(existsSync(join(root, 'node_modules'))).toBe(false)
})

test('the setting names the scripts, they run confined, and one that fails with its own pins too is not checked', async () => {
  const outside = join(folder(), 'written')
  const scripts = { test: 'exit 1', verify: `node -e 'fs.writeFileSync("${outside}", "")'` }
  const result = await check(
    folder({
      ...pluginFiles('scripted', { manifest: { scripts, devDependencies: { '@deepseek-ai/dsh-llm': '0.1.0-rc.6' } } }),
      '.github/dsh-lockstep.yml': { plugins: [{ scripts: ['verify', 'absent'] }] },
    }),
  )
  expect(outcome(result)).toBe('compatible')
  expect(result.notChecked).toEqual([
    expect.stringContaining('"absent", which package.json does not have'),
    expect.stringMatching(/"verify", which fails with its own pins too.*ENOENT/),
  ])
  expect(existsSync(outside)).toBe(false)
})
