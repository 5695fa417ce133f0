import { describe, expect, test } from 'vitest'
import { bump, NEW, OLD, plugin, TOOLS } from './fixtures.ts'

const stale = (name: string, more = {}) => plugin({ name, peerDependencies: { [TOOLS]: OLD }, ...more })
const onlyPins = plugin({ peerDependencies: { [TOOLS]: `^${OLD} || ${NEW}` }, devDependencies: { [TOOLS]: OLD } })

describe('with Changesets', () => {
  const changesets = async (files: object, options = {}) => {
    const plan = await bump({ '.changeset/config.json': { ignore: ['old-*', '!old-kept'] }, ...files }, options)
    expect([plan.publishCommands, (await bump(plan.after, options)).changes]).toEqual([[], []])
    return plan.changes.filter(({ path }) => /^\.changeset\/[\w-]+\.md$/.test(path)).map(({ after }) => after)
  }

  test('one changeset releases each package whose published manifest changes', async () => {
    expect(
      await changesets({
        'package.json': { name: 'root', version: '1.0.0', private: true, workspaces: ['*'] },
        'a/package.json': stale('@mine/a'),
        'b/package.json': plugin({ name: 'covered', peerDependencies: { [TOOLS]: '*' } }),
        'c/package.json': stale('hidden', { private: true }),
        'd/package.json': stale('old-gone'),
        'e/package.json': stale('old-kept'),
        'library/package.json': { name: 'library', version: '0.1.0', peerDependencies: { [TOOLS]: OLD } },
      }),
    ).toEqual([`---\n"@mine/a": patch\n"old-kept": patch\n"library": patch\n---\n\nSupport dsh ${NEW}.\n`])
  })

  test('dropping the old hosts is a breaking change', async () => {
    expect(await changesets({ 'package.json': stale('a') }, { strategy: 'replace' })).toEqual([
      expect.stringContaining('"a": major'),
    ])
  })

  test('moving only pins releases nothing', async () => {
    expect(await changesets({ 'package.json': onlyPins }, { resumes: true })).toEqual([
      `---\n---\n\nBuild against dsh ${NEW}.\n`,
    ])
  })
})

test.each([
  [{ 'package.json': stale('a') }, ['npm version patch && npm publish']],
  [{ 'package.json': stale('a', { version: '1.0.0-rc.1' }) }, ['npm version prerelease && npm publish --tag next']],
  [{ 'package.json': stale('a'), 'bun.lock': '' }, ['bun pm version patch && bun publish']],
  [{ 'package.json': stale('a', { packageManager: 'yarn@4.1.0' }) }, ['yarn version patch && yarn npm publish']],
  [
    { 'pnpm-workspace.yaml': 'packages: ["*"]', "it's $x/package.json": stale('a') },
    ["(cd './it'\\''s $x' && pnpm version patch && pnpm publish)"],
  ],
  [{ 'package.json': stale('a', { private: true }) }, []],
  [{ 'package.json': onlyPins }, []],
])('the command to publish (%#)', async (files, commands) => {
  const plan = await bump(files, { resumes: true })
  expect([plan.changes.length, plan.publishCommands]).toEqual([1, commands])
})
