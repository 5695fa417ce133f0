import { expect, test } from 'vitest'
import { bump, NEW, OLD, OLDEST, plugin, TOOLS } from './fixtures.ts'

const manifest = plugin({
  version: '1.0.0',
  engines: { dsh: '>=0.2.0-rc.2 <0.2.2-0' },
  peerDependencies: { [TOOLS]: OLD },
})
const listing = (...files: string[]) => ({ 'package.json': manifest, '.github/dsh-lockstep.yml': `files: [${files}]` })
const SAME = undefined

test.each([
  [`Tested with dsh ${OLD}.`, `Tested with dsh ${NEW}.`],
  [`已在 DSH v${OLD} 上验证\r\n`, `已在 DSH v${NEW} 上验证\r\n`],
  [`npx @deepseek-ai/dsh@${OLD} web`, `npx @deepseek-ai/dsh@${NEW} web`],
  [
    '![](https://img.shields.io/badge/dsh-0.2.1--rc.2-blue)',
    '![](https://img.shields.io/badge/dsh-0.2.2--alpha.2-blue)',
  ],
  [`Works on \`${OLDEST}\`, \`${OLD}\`.`, `Works on \`${OLDEST}\`, \`${OLD}\`, \`${NEW}\`.`],
  ['Needs `>=0.2.0-rc.2 <0.2.2-0`.', 'Needs `>=0.2.0-rc.2 <0.3.0-0`.'],
  [`"${TOOLS}": "${OLD}"`, `"${TOOLS}": "${OLD} || ${NEW}"`],
  [`Needs dsh ${OLD} or later, or dsh >= ${OLD}. 需要 ${OLD} 及以上`, SAME],
  [`> dsh ${OLD} + Chrome, in <dsh ${OLD} folder>`, `> dsh ${NEW} + Chrome, in <dsh ${NEW} folder>`],
  [`Needs dsh ${OLD}+ now.`, SAME],
  [`Since dsh ${OLD} it is quick.`, SAME],
  [`Install other-package@${OLD}, not ${OLD}0 or 1${OLD}.`, SAME],
  [`1.1.1-a${'1'.repeat(100)}_`, SAME],
  [`| 0.9.0 | dsh ${OLD} |`, SAME],
  [
    `## Changelog\n### 1.0.0\nSupports dsh ${OLD}\n## Use\ndsh ${OLD}`,
    `## Changelog\n### 1.0.0\nSupports dsh ${OLD}\n## Use\ndsh ${NEW}`,
  ],
])('a listed README that says %j', async (before, after) => {
  const plan = await bump({ ...listing('README.md'), 'README.md': before })
  expect(plan.after['README.md']).toBe(after ?? before)
  expect((await bump(plan.after)).changes).toEqual([])
})

test("the plugin's own version is not taken for the host's", async () => {
  const files = {
    ...listing('README.md'),
    'package.json': { ...manifest, version: OLD },
    'README.md': `Release ${OLD}, for dsh ${OLD}`,
  }
  expect((await bump(files)).after['README.md']).toBe(`Release ${OLD}, for dsh ${NEW}`)
})

test('a listed compatibility.json', async () => {
  const content = (version: string, range: string, hosts: string[]) => ({
    dshPluginApi: { version, packages: [TOOLS] },
    dsh: { range, minVersion: OLD, tested: hosts, results: Object.fromEntries(hosts.map((host) => [host, true])) },
    other: { version: '0.2.1' },
  })
  const plan = await bump({ ...listing('compatibility.json'), 'compatibility.json': content(OLD, OLD, [OLD]) })
  expect(plan.json('compatibility.json')).toEqual(content(NEW, `${OLD} || ${NEW}`, [OLD, NEW]))
  expect((await bump(plan.after)).changes).toEqual([])
})

test('mentions in files that are not listed are reported, and not edited', async () => {
  const plan = await bump({
    'package.json': manifest,
    'README.zh-CN.md': `# Greeter\n\ndsh ${OLD}`,
    'CHANGELOG.md': `dsh ${OLD}`,
  })
  expect(plan.changes.map(({ path }) => path)).toEqual(['package.json'])
  expect(plan.left).toMatchObject([{ file: 'README.zh-CN.md', key: 'line 3', reason: 'outdated-mention' }])
})

test('a workflow, a missing file and a malformed one are named, and not edited', async () => {
  const workflow = '.github/workflows/ci.yml'
  const plan = await bump({
    ...listing(workflow, 'gone.md', 'bad.json'),
    [workflow]: `dsh: ${OLD}`,
    'bad.json': `{"dsh": "${OLD}"`,
  })
  expect(plan.changes.map(({ path }) => path)).toEqual(['package.json'])
  expect(plan.reasons).toEqual(['unusable-file', 'workflow-pin', 'unusable-file', 'unusable-file'])
})

test('a glob edits each file that it matches, and passes over those that are never edited', async () => {
  const text = `dsh ${OLD}`
  const plan = await bump({
    ...listing('"**/*.md"', '"!docs/old/**"', '"*.json"', '"*.txt"', '"[id].rst"'),
    ...Object.fromEntries(['README.md', 'docs/a/b.md', 'docs/old/c.md', '[id].rst'].map((path) => [path, text])),
  })
  expect(plan.changes.map(({ path }) => path)).toEqual(['package.json', 'README.md', 'docs/a/b.md', '[id].rst'])
  expect(plan.left).toMatchObject([
    { file: '*.txt', reason: 'unusable-file' },
    { file: 'docs/old/c.md', reason: 'outdated-mention' },
  ])
})

test('each pin of a workflow is named with its line, unless the workflow has the new host', async () => {
  const lines = [
    '# release notes',
    `run: npm i -g @deepseek-ai/dsh@${OLDEST}`,
    'DSH_VERSION: 0.1.0-rc.6',
    `dsh: [${OLD}]`,
    `run: npm i other@${OLD} # like dsh ${OLD}`,
  ]
  const plan = await bump({
    'package.json': manifest,
    '.github/workflows/release.yml': lines.join('\r\n'),
    '.github/workflows/matrix.yml': `dsh: [${OLD}, ${NEW}]\nrun: npx @deepseek-ai/dsh@${NEW}`,
  })
  expect(plan.left).toMatchObject(
    [2, 3, 4].map((line) => ({ file: '.github/workflows/release.yml', key: `line ${line}`, reason: 'workflow-pin' })),
  )
})

test('a mention that was behind already, or has only the end of a version, is named and not edited', async () => {
  const plan = await bump({
    ...listing('README.md'),
    'README.md': `dsh ${OLDEST}\n\nNo events in rc.2, nor since rc.1.`,
  })
  expect([plan.changes.length, plan.left.map(({ key }) => key)]).toEqual([1, ['line 1', 'line 3']])
})

test('a missing engines.dsh is named, with the line to add', async () => {
  const { allLeft } = await bump({ 'package.json': plugin({ peerDependencies: { [TOOLS]: OLD } }) })
  expect(allLeft).toMatchObject([{ key: 'engines.dsh', message: expect.stringContaining(`"dsh": "${OLD} || ${NEW}"`) }])
  expect((await bump({ 'package.json': manifest })).allLeft).toEqual([])
})
