import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { parse } from 'yaml'
import { editJson } from '../../src/bump/edit/json.ts'
import { appendToYamlList, editYaml } from '../../src/bump/edit/yaml.ts'
import { withExclusions } from '../../src/bump/lockfile/release-age.ts'
import { bump, hostRegistry, NEW, OLD, plugin, TOOLS } from './fixtures.ts'

test('no byte changes outside the edited values, however the files are saved', async () => {
  const registry = await hostRegistry()
  const habits = fc.record({
    mark: fc.constantFrom('', '\uFEFF'),
    newline: fc.constantFrom('\n', '\r\n'),
    indent: fc.constantFrom('', '\t', '  ', '    '),
    quote: fc.constantFrom('', "'", '"'),
    endsLine: fc.boolean(),
  })
  const property = fc.asyncProperty(habits, async ({ mark, newline, indent, quote, endsLine }) => {
    const saved = (text: string) => mark + (text + (endsLine ? '\n' : '')).replaceAll('\n', newline)
    const filesWith = (claim: string, hosts: string[]) => ({
      'package.json': saved(
        JSON.stringify(
          plugin({
            description: `你好 🎉 "${OLD}"`,
            dsh: {
              bundle: {},
              compatibility: { dshReleases: Object.fromEntries(hosts.map((host) => [host, 'compatible'])) },
            },
            engines: { dsh: claim },
            peerDependencies: { [TOOLS]: 'catalog:' },
          }),
          null,
          indent,
        ),
      ),
      'pnpm-workspace.yaml': saved(
        `# 目录 ${OLD}\ncatalog:\n\n    # pinned\n    '${TOOLS}':   ${quote}${claim}${quote}   # why`,
      ),
    })
    expect((await bump(filesWith(OLD, [OLD]), { registry })).after).toEqual(filesWith(`${OLD} || ${NEW}`, [OLD, NEW]))
  })
  await fc.assert(property, { seed: 4, numRuns: 40 })
})

describe('JSON', () => {
  test('edits the last of two equal keys, which is the one that counts', () => {
    expect(editJson('{"a":"1", "\\u0061" : "2"}', 'a.json', [{ path: ['a'], value: '3' }])).toBe(
      '{"a":"1", "\\u0061" : "3"}',
    )
  })

  test('refuses nesting that no manifest has', () => {
    expect(() => editJson('['.repeat(1e5) + ']'.repeat(1e5), 'a.json', [])).toThrow('a.json: nested too deeply')
  })

  test.each([
    ['[ "0.1.0" ]', [], '[ "0.1.0", "0.2.0" ]'],
    ['["0.1.0",  "0.3.0"]', [], '["0.1.0",  "0.2.0",  "0.3.0"]'],
    ['["0.1.5","0.1.0"]', [], '["0.2.0","0.1.5","0.1.0"]'],
    ['[\n\t"0.1.0"\n]', ['0.1.0'], '[\n\t"0.2.0"\n]'],
  ])('adds to %j in its order and layout', (source, drop, edited) => {
    expect(editJson(source, 'a.json', [{ path: [], add: ['0.2.0'], drop, mark: true }])).toBe(edited)
  })
})

describe('YAML', () => {
  const set = (source: string, values: Record<string, string>) =>
    editYaml(
      source,
      'a.yaml',
      Object.entries(values).map(([key, value]) => ({ path: ['c', key], value })),
    )

  test('quotes a value that would not be read back as it is', () => {
    expect(set('c: {a: 0.1.x, b: x}', { a: '>=0.2.0', b: '0.2' })).toBe("c: {a: '>=0.2.0', b: '0.2'}")
    expect(set('c:\n  a: >-\n    1.0.0\n  b: x\n', { a: '2.0.0' })).toBe('c:\n  a: 2.0.0\n  b: x\n')
  })

  test('keeps an anchor when its aliases move with it, and spells out one that stays', () => {
    const source = "c:\n  '@a': &v 1.0.0\n  '@b': *v\n"
    expect(set(source, { '@a': '2.0.0', '@b': '2.0.0' })).toBe("c:\n  '@a': &v 2.0.0\n  '@b': *v\n")
    expect(set(source, { '@a': '2.0.0' })).toBe("c:\n  '@a': &v 2.0.0\n  '@b': 1.0.0\n")
    expect(set(source, { '@b': '2.0.0' })).toBe("c:\n  '@a': &v 1.0.0\n  '@b': 2.0.0\n")
    expect(set("dsh: &v 1.0.0\nc:\n  '@a': *v\n", { '@a': '2.0.0' })).toBe("dsh: &v 2.0.0\nc:\n  '@a': *v\n")
  })

  test('follows a merge', () => {
    expect(set('d: &d\n  a: 1.0.0\nc:\n  <<: *d\n', { a: '2.0.0' })).toBe('d: &d\n  a: 2.0.0\nc:\n  <<: *d\n')
  })

  test.each([
    ['', "list:\n  - '@a'\n"],
    ['# nothing', "# nothing\nlist:\n  - '@a'"],
    ['p:\r\n- x\r\n', "p:\r\n- x\r\nlist:\r\n- '@a'\r\n"],
    ['list:\n    - "x" # why\nq: 1\n', 'list:\n    - "x" # why\n    - "@a"\nq: 1\n'],
    ['list: # none\nq: 1\n', "list: # none\n  - '@a'\nq: 1\n"],
    ['list: []\n', "list: ['@a']\n"],
    ['list: [x] # why\n', "list: [x, '@a'] # why\n"],
  ])('adds to the list in %j', (source, edited) => {
    expect(appendToYamlList(source, 'a.yaml', 'list', ['@a'])).toBe(edited)
    expect(parse(edited).list).toContain('@a')
  })
})

test.each([
  [[], [`${TOOLS}@${NEW}`]],
  [['@deepseek-ai/*'], ['@deepseek-ai/*']],
  [['*dsh*'], ['*dsh*']],
  [['@deepseek-ai/dsh-llm'], ['@deepseek-ai/dsh-llm', TOOLS]],
  [
    [`${TOOLS}@${OLD}`, 'other'],
    [`${TOOLS}@${NEW}`, 'other'],
  ],
  [[`${TOOLS}@0.2.0||${OLD}`], [`${TOOLS}@0.2.0||${OLD}||${NEW}`]],
])('the release-age exclusions %j become %j', (entries, expected) => {
  const young = new Map([[TOOLS, [NEW]]])
  expect(withExclusions(entries, young, young)).toEqual(expected)
})
