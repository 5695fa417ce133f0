import { join } from 'node:path'
import { afterAll, expect, test } from 'vitest'
import { startRegistry } from '../stand-ins/registry.ts'
import { lockstep } from '../support/command.ts'
import { folder } from '../support/folder.ts'
import { pluginFiles } from '../support/plugins.ts'

const registry = await startRegistry()
registry.release('0.2.0-rc.1')
afterAll(registry.close)

test.each([
  [
    'an unknown version',
    pluginFiles('a'),
    ['--dsh', '0.2.0-rc.11'],
    /"0\.2\.0-rc\.11" is not a published .* Did you mean "0\.2\.0-rc\.1"/,
  ],
  ['an unknown dist-tag', pluginFiles('a'), ['--dsh', 'lastest'], /Did you mean "latest"/],
  ['a folder with no plugin', { 'package.json': { name: 'app' } }, [], /no dsh plugin here/],
  ['a malformed package.json', { 'package.json': '{\n  "name": "a",\n}' }, [], /package\.json: not valid JSON.*line 3/],
  ['a file that is no tarball', { 'a.tgz': 'text' }, ['a.tgz'], /a\.tgz: not a package tarball/],
  ['a missing folder', {}, ['./gone'], /\.\/gone: no such folder/],
  [
    'a missing patch',
    { ...pluginFiles('a'), '.github/dsh-lockstep.yml': 'plugins: [{ patch: gone.yml }]' },
    [],
    /the patch "gone\.yml"/,
  ],
])('%s gets one clear message and exit 2', async (_, files, args, message) => {
  const env = { ...registry.env, DSH_LOCKSTEP_CACHE: join(folder(), 'cache') }
  const { code, stdout, stderr } = await lockstep(['check', ...args], { cwd: folder(files), env })
  expect({ code, stdout }).toEqual({ code: 2, stdout: '' })
  expect(stderr.split('\n').filter((line) => line && !line.startsWith('·'))).toEqual([expect.stringMatching(message)])
})

test('help has examples, and a mistyped command or option is bad usage', async () => {
  expect(await lockstep(['--help'])).toMatchObject({ code: 0, stdout: expect.stringContaining('Examples:') })
  expect(await lockstep(['chek'])).toMatchObject({ code: 2, stderr: expect.stringContaining('Did you mean check?') })
  expect(await lockstep(['gate', '--jsn'])).toMatchObject({ code: 2, stderr: expect.stringContaining('--json') })
})

test('colour follows FORCE_COLOR and NO_COLOR', async () => {
  const gate = (env: object) => lockstep(['gate', 'test/plugins/tool-ok', '--dsh', '0.2.0'], { env: { ...env } })
  expect((await gate({ FORCE_COLOR: '1', NO_COLOR: undefined })).stdout).toContain('\u001b[')
  expect((await gate({ FORCE_COLOR: undefined, NO_COLOR: '1' })).stdout).not.toContain('\u001b[')
})
