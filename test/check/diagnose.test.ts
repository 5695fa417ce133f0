// The first error that an author is shown, from output as the host and pnpm print it.
import { expect, test } from 'vitest'
import { diagnose, fatalError } from '../../src/check/attempt/diagnose.ts'
import { isSameRow } from '../../src/check/probe/protocol.ts'
import { firstError, isRegistryDown } from '../../src/registry/installer-output.ts'

const refusal = (error: string) =>
  `Error: dsh: plugin tree failed to load: failed to apply loader entry modules (host): ${error}\n    at boot (index.js:1:1)\n`

test.each([
  [
    refusal('1 client package failed to compose:\n  other failures:\n    - ui exports no "./client" bundle'),
    'ui exports no "./client" bundle',
    'load-failed',
  ],
  [
    refusal(
      '1 client package failed to compose:\n  client bundles not found:\n    - package: ui\n      path: lib/ui.js',
    ),
    'path: lib/ui.js',
    'missing-file',
  ],
  [
    'Error: dsh: overlay cordis.patch.yml must be a top-level YAML array of loader patch entries\n    at parse (index.js:1:1)\n',
    'entries',
    'bad-patch',
  ],
  [
    'throw "no key"\n^\nno key\n(Use `node --trace-uncaught ...` to show where the exception was thrown)\n',
    'Uncaught: no key',
    'load-failed',
  ],
])('the last words of a host are quoted up to their cause: %#', (output, ending, code) => {
  const { message = '' } = fatalError(output) ?? {}
  expect(message.slice(-ending.length)).toBe(ending)
  expect(diagnose(message, 'load-failed')).toBe(code)
})

test("pnpm's cause is quoted in place of its bare code", () => {
  const output = `Error: ERR_PNPM_NO_MATCHING_VERSION
  × adding a new package
  ╰─▶ Failed to resolve dependency tree: No matching version found for semver@^99.0.0
      Failed to resolve semver@^99.0.0`
  expect(firstError(output).line).toBe('No matching version found for semver@^99.0.0')
})

test("a build's first error is not the name of a file that it wrote", () => {
  const output = 'lib/errors.js 1 kB\nlib/error-page.js 2 kB\nsrc/a.ts(1,1): error TS2304: no such name'
  expect(firstError(output).line).toContain('TS2304')
})

test.each([
  ['Tarball server returned HTTP 502 for http://127.0.0.1/a.tgz', true],
  ['GET http://127.0.0.1/a: Request Timeout - 408', true],
  ['Failed to decode metadata from http://127.0.0.1/a: expected value at line 1 column 1', true],
  ['GET http://127.0.0.1/a: Not Found - 404', false],
  ['No matching version found for a@^99.0.0 while fetching it from http://127.0.0.1/', false],
  ['Could not install from "../a" as it does not exist.', false],
])('whether the registry is to blame for: %s', (line, expected) => {
  expect(isRegistryDown(line)).toBe(expected)
})

test('a row without an id is found when the host has turned its path into a URL', () => {
  const expected = { name: './lib/tool.js' }
  expect(isSameRow(expected, { id: 'a1', name: 'file:///profile/node_modules/mine/lib/tool.js' })).toBe(true)
  expect(isSameRow(expected, { id: 'a1', name: 'file:///profile/node_modules/mine/mylib/tool.js' })).toBe(false)
})
