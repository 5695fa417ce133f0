import fc from 'fast-check'
import semver from 'semver'
import { describe, expect, test } from 'vitest'
import { bumpRange, movePin } from '../../src/bump/ranges.ts'
import { admits, isBelowFloor, startsAbove } from '../../src/plugin/gate.ts'

describe('the author’s style', () => {
  test.each([
    ['=0.2.1-rc.2', '=0.2.1-rc.2 || =0.2.2-rc.1', '=0.2.2-rc.1'],
    ['v0.2.1-rc.2', 'v0.2.1-rc.2 || v0.2.2-rc.1', 'v0.2.2-rc.1'],
    ['0.2.1-rc.3 || 0.2.1-rc.2', '0.2.2-rc.1 || 0.2.1-rc.3 || 0.2.1-rc.2', '0.2.2-rc.1'],
    ['0.1.*', '0.1.* || 0.2.*', '0.2.*'],
    ['~0.1', '~0.1 || ~0.2', '~0.2'],
    ['^0.1.0', '^0.1.0 || ^0.2.2-rc.1', '^0.2.2-rc.1'],
    ['>=0.1.0-rc.6 <=0.2.1-rc.2', '>=0.1.0-rc.6 <=0.2.2-rc.1', '>=0.2.2-rc.1 <=0.2.2-rc.1'],
    ['0.1.0-rc.6 - 0.2.1-rc.2', '0.1.0-rc.6 - 0.2.2-rc.1', '>=0.2.2-rc.1 <=0.2.2-rc.1'],
    ['>= 0.1.0 < 0.2.0', '>= 0.1.0 < 0.3.0-0', '>= 0.2.2-rc.1 < 0.3.0-0'],
    ['<0.2.0', '<0.3.0-0', '>=0.2.2-rc.1 <0.3.0-0'],
    ['^0.1.0-rc.8 || >=0.1.1-rc.0 <0.2.0', '^0.1.0-rc.8 || >=0.1.1-rc.0 <0.3.0-0', '>=0.2.2-rc.1 <0.3.0-0'],
    [' 0.2.1-rc.2 ', ' 0.2.1-rc.2 || 0.2.2-rc.1 ', ' 0.2.2-rc.1 '],
  ])('%s', (range, widened, replaced) => {
    expect(bumpRange(range, ['0.2.2-rc.1'], 'widen')).toBe(widened)
    expect(bumpRange(range, ['0.2.2-rc.1'], 'replace')).toBe(replaced)
  })

  test.each([
    ['0.1.0-rc.6', '0.2.2-rc.1'],
    ['^0.1.0-rc.6', '^0.2.2-rc.1'],
    ['>=0.1.0-rc.6', '>=0.2.2-rc.1'],
    ['^0.1.0-rc.6 || ^0.1.1-rc.1', '^0.1.0-rc.6 || ^0.1.1-rc.1 || ^0.2.2-rc.1'],
    ['>=0.1.0-rc.6 <0.3.0', '>=0.1.0-rc.6 <0.3.0 || 0.2.2-rc.1'],
  ])('the pin %s becomes %s', (pin, moved) => expect(movePin(pin, '0.2.2-rc.1')).toBe(moved))
})

test('replace keeps every target, also one that was declared already', () => {
  const hosts = ['0.2.1-rc.2', '0.2.1-rc.5', '0.2.2-rc.1']
  expect(bumpRange('0.2.0-rc.2 || 0.2.1-rc.2', hosts, 'replace')).toBe(hosts.join(' || '))
})

test('an exact term stands in for a range that would admit a broken host', () => {
  expect(bumpRange('^0.1.0-rc.6', ['0.2.0-rc.2'], 'widen', ['0.2.1-rc.1'])).toBe('^0.1.0-rc.6 || 0.2.0-rc.2')
  expect(bumpRange('>=0.1.0 <0.2.0', ['0.2.2-rc.1'], 'widen', ['0.2.1-rc.1'])).toBe('>=0.1.0 <0.2.0 || 0.2.2-rc.1')
})

test.each([
  [{ peerDependencies: { '@deepseek-ai/dsh-tools': '0.2.2-alpha.2' } }, true],
  [{ peerDependencies: { '@deepseek-ai/dsh-tools': '0.2.2-alpha.2', '@deepseek-ai/dsh-llm': '*' } }, true],
  [{ engines: { dsh: '>=0.2.2' } }, true],
  [{ engines: { dsh: '>=0.2.0' }, peerDependencies: { '@deepseek-ai/dsh-tools': '0.2.2-alpha.2' } }, false],
  [{ peerDependencies: { '@deepseek-ai/dsh-tools': '0.2.1-rc.2', '@deepseek-ai/dsh-theirs': '^1.0.0' } }, false],
  [{}, false],
])('0.2.1-rc.5 is below the floor of %j: %s', (manifest, expected) => {
  expect(isBelowFloor(manifest, '0.2.1-rc.5')).toBe(expected)
})

describe('for any range', () => {
  const all = ['0.0', '0.1', '0.2', '0.3', '1.0', '1.1'].flatMap((line) =>
    [0, 1, 2].flatMap((patch) => ['-alpha.1', '-rc.1', '-rc.2', ''].map((tag) => `${line}.${patch}${tag}`)),
  )
  const version = fc.constantFrom(...all)
  const span = fc.tuple(version, version).map((pair) => pair.sort(semver.compare))
  const term = fc.oneof(
    fc.tuple(fc.constantFrom('', '', '=', '^', '~', '>=', '>', '<', '<='), version).map((parts) => parts.join('')),
    fc
      .tuple(span, fc.constantFrom('>=', '>'), fc.constantFrom('<', '<='))
      .map(([[a, b], from, to]) => `${from}${a} ${to}${b}`),
    span.map((pair) => pair.join(' - ')),
    fc.constantFrom('0.1.x', '0.2.*', '~0.2', '^0.1', '0.x', '1.x', '0.3'),
  )
  const range = fc
    .tuple(fc.array(term, { minLength: 1, maxLength: 4 }), fc.constantFrom(' || ', '||'))
    .map(([terms, gap]) => terms.join(gap))
  const bump = fc
    .record({
      range,
      hosts: fc.uniqueArray(version, { minLength: 1, maxLength: 3 }),
      strategy: fc.constantFrom('widen' as const, 'replace' as const),
      failing: fc.array(version, { maxLength: 4 }),
    })
    .map(({ failing, ...given }) => {
      const broken = failing.filter((host) => !given.hosts.includes(host))
      return { ...given, broken, after: bumpRange(given.range, given.hosts, given.strategy, broken) }
    })
  const admitted = (text: string) => all.filter((host) => admits(text, host))
  const always = (check: (given: typeof bump extends fc.Arbitrary<infer Given> ? Given : never) => void) =>
    fc.assert(
      fc.property(bump, (given) => void check(given)),
      { seed: 4, numRuns: 1000 },
    )

  test('the target is admitted unless it is below the floor', () =>
    always(({ range, hosts, after }) => {
      for (const host of hosts) expect(admits(after, host)).toBe(!startsAbove(range, host))
    }))

  test('widen drops no host', () =>
    always(({ range, strategy, after }) => {
      if (strategy === 'widen') expect(admitted(after)).toEqual(expect.arrayContaining(admitted(range)))
    }))

  test('nothing is downgraded', () =>
    always(({ range, after }) => {
      const newest = admitted(range).at(-1)
      if (newest) expect(semver.gte(admitted(after).at(-1)!, newest)).toBe(true)
      expect(admitted(after).filter((host) => startsAbove(range, host))).toEqual([])
    }))

  test('no broken host is newly admitted', () =>
    always(({ range, broken, after }) => {
      expect(broken.filter((host) => admits(after, host) && !admits(range, host))).toEqual([])
    }))

  test('a second bump changes nothing', () =>
    always(({ hosts, strategy, broken, after }) => expect(bumpRange(after, hosts, strategy, broken)).toBe(after)))
})
