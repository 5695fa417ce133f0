import { execFile } from 'node:child_process'
import { cpSync, readFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { expect, test } from 'vitest'
import { copyPlugin } from '../../demo/plugin-copy.ts'
import { loadRepository } from '../../src/plugin/repository.ts'
import { folder } from '../support/folder.ts'
import { memoryFiles } from '../support/memory-files.ts'

const PROJECT = resolve(import.meta.dirname, '../..')
const REAL_HOST = { timeout: 300_000 }

/** As npm starts it, when `npm run demo` is typed in `cwd`. */
function demo(args: string[], cwd = PROJECT) {
  const options = { cwd: PROJECT, env: { ...process.env, INIT_CWD: cwd, NO_COLOR: '1', FORCE_COLOR: undefined } }
  return new Promise<{ code: unknown; stdout: string; stderr: string }>((done) =>
    execFile(process.execPath, ['demo/main.ts', ...args], options, (error, stdout, stderr) =>
      done({ code: error?.code ?? 0, stdout, stderr }),
    ),
  )
}

test('one example gets a green badge, one an issue and a red badge, and one a repair', REAL_HOST, async () => {
  const { code, stdout, stderr } = await demo([])
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' })
  const story = [
    'GitHub is a stand-in',
    'so the bot waits',
    'opens draft pull request #1',
    '+    "@deepseek-ai/dsh-tools": "0.1.0-rc.8 || 0.2.1-rc.2"',
    '✓ install  ✓ boot  ✓ tools  ✓ turn',
    'Pull request #1 is ready for review',
    'In example/signature',
    'Pull request #1 is still a draft',
    'opened issue #2: Broken on dsh 0.2.1-rc.2',
    'In example/checklist',
    'client.js:6',
    'The bot changes the pull request',
    'IconCheckOutlineRegular',
    'Pull request #1 is ready for review',
    'Broken (2)',
    'pull/1 is ready to merge',
    '[ dsh 0.2.1-rc.2 | compatible ]',
    '/status/example/greeter',
    '[ dsh 0.2.1-rc.2 | broken ]',
  ]
  expect(stdout).toMatch(new RegExp(story.map(RegExp.escape).join('.*'), 's'))
  expect(stdout).toMatch(
    /\nVerdict: dsh-example-greeter is compatible on dsh 0.2.1-rc.2\nVerdict: dsh-example-signature is broken .*settingsNamespace.*\nVerdict: dsh-example-checklist is compatible/,
  )
})

test('a broken plugin leaves a draft, and its missing export is named', REAL_HOST, async () => {
  const cwd = folder()
  cpSync(join(PROJECT, 'test/plugins/stale-pin-broken'), join(cwd, 'my plugin'), { recursive: true })
  const { code, stdout } = await demo(['my plugin'], cwd)
  expect(code).toBe(0)
  expect(stdout).toMatch(/#1 is still a draft.*Broken \(1\).*\[ dsh 0.2.1-rc.2 \| broken \]/s)
  expect(stdout).toMatch(/\nVerdict: dsh-stale-pin-broken is broken on dsh 0.2.1-rc.2.*export named 'gone'.*\n$/)
  expect(readFileSync(join(cwd, 'my plugin/package.json'), 'utf8')).not.toContain('rc.2')
})

test('a folder with no plugin gets one clear line', async () => {
  const { code, stdout, stderr } = await demo([folder({ 'package.json': { name: 'plain' } })])
  expect({ code, stdout }).toEqual({ code: 2, stdout: '' })
  expect(stderr).toMatch(/^error: .*no dsh plugin here.*\n$/)
})

test.each([
  [undefined, undefined],
  ['*', '*'],
  ['^0.2.1-rc.2', '0.1.0-rc.8'],
  ['catalog:', '0.1.0-rc.8'],
])('a workspace member that declares %s is made to pin the old host', async (range, kept) => {
  const member = (name: string) => ({
    name,
    dsh: { bundle: {} },
    peerDependencies: { '@deepseek-ai/dsh-tools': range },
  })
  const root = folder({
    'package.json': { private: true },
    'pnpm-workspace.yaml': "packages: [plugins/*]\ncatalog: { '@deepseek-ai/dsh-tools': 0.2.1-rc.2 }",
    'plugins/one/package.json': `\ufeff${JSON.stringify(member('one'))}`,
    'plugins/one/node_modules/big/index.js': '',
    'plugins/two/package.json': member('two'),
  })
  const { files } = await copyPlugin(join(root, 'plugins/one'))
  const texts = Object.fromEntries(Object.entries(files).map(([path, content]) => [path, String(content)]))
  const { plugins } = await loadRepository(memoryFiles(texts))
  const peerDependencies = kept ? { '@deepseek-ai/dsh-tools': kept } : {}
  expect(plugins).toMatchObject([{ name: 'one', published: { engines: { dsh: '0.1.0-rc.8' }, peerDependencies } }])
  expect(Object.keys(files).join()).not.toContain('node_modules')
})
