import fc from 'fast-check'
import { expect, test } from 'vitest'
import { badgeFiles, badgeOf } from '../../src/render/badge.ts'
import { digestOf } from '../../src/report/digest.ts'
import { summarize } from '../../src/report/outcome.ts'
import {
  AWAITED,
  brokenBy,
  DISABLED,
  evidence,
  HOSTILE,
  host,
  lacking,
  missingExport,
  NEW,
  OLD,
  onNew,
  PASSING,
  plugin,
  status,
  toReview,
  UNPUBLISHED,
} from '../support/statuses.ts'

const LATEST = { latest: NEW }
const UNCOVERED = evidence(undefined, { covered: false })
const outcome = (...args: Parameters<typeof plugin>) => summarize(status('acme/a', [plugin(...args)])).outcomes[0]

test.each([
  ['compatible', 'it passed', PASSING],
  ['compatible', 'only the default branch is broken', { ...PASSING, defaultBranch: evidence('broken') }],
  ['compatible', 'a warning names no symbol', host(evidence('compatible', { findings: [lacking('')] }))],
  [
    'works, 2 to review',
    'three warnings name two symbols',
    toReview('Session.events', 'settings.get', 'Session.events'),
  ],
  [
    'works, 250 to review',
    'more symbols are named than kept',
    toReview(...Array.from({ length: 250 }, (_, n) => `Icon${n}`)),
  ],
  [
    'works, 1 to review',
    'it also needs a bump',
    host(evidence('needs-bump', { enforced: false, findings: [lacking('a.b')] })),
  ],
  ['disabled by the gate', 'it has warnings too', host(evidence('needs-bump', { findings: [lacking('a.b')] }))],
  [
    'not tested yet',
    'an inconclusive run has warnings',
    host(evidence('inconclusive', { findings: [lacking('a.b')] })),
  ],
  ['not tested yet', 'no run has reported', AWAITED],
  ['not tested yet', 'the run was inconclusive', host(evidence('inconclusive'))],
  ['not tested yet', 'only the default branch passed', { ...AWAITED, defaultBranch: evidence('compatible') }],
  [
    'not tested yet',
    'a host with no gate is not covered',
    host(evidence(undefined, { covered: false, enforced: false })),
  ],
  ['works, needs a bump', 'it works on a host with no gate', host(evidence('needs-bump', { enforced: false }))],
  ['disabled by the gate', 'the declarations exclude the host', host(UNCOVERED)],
  ['disabled by the gate', 'the pull request passed', DISABLED],
  [
    'disabled by the gate',
    "the host's own gate disagrees with ours",
    host({ ...evidence('needs-bump'), gate: evidence().gate }),
  ],
  ['disabled by the gate', 'the merged bump is broken', host(UNCOVERED, { defaultBranch: evidence('broken') })],
  ['fixed, not yet published', 'the merged bump passed', UNPUBLISHED],
  ['fixed, not yet published', 'the bump was just merged', host(UNCOVERED, { defaultBranch: evidence() })],
  [
    'fixed, not yet published',
    'the crash is gone',
    host(evidence('broken'), { defaultBranch: evidence('compatible') }),
  ],
  ['broken', 'a fix is untested', host(evidence('broken'), { defaultBranch: evidence() })],
  ['broken', 'it is not covered either', host(evidence('broken', { covered: false }))],
])('the badge says "%s" when %s', (message, _, onHost) => {
  expect(badgeOf(summarize(onNew('acme/a', onHost)), LATEST)).toMatchObject({ label: `dsh ${NEW}`, message })
})

test('the badge is green exactly when every installable copy passed on the head of the channel', () => {
  const copy = fc.constantFrom(
    evidence(),
    UNCOVERED,
    ...(['compatible', 'needs-bump', 'broken', 'inconclusive'] as const).map((verdict) => evidence(verdict)),
  )
  const hosts = fc.dictionary(
    fc.constantFrom(OLD, NEW),
    fc.record({ installable: copy, defaultBranch: copy, pullRequest: copy }),
  )
  const property = fc.property(fc.array(hosts, { minLength: 1, maxLength: 2 }), (all) => {
    const summary = summarize(
      status(
        'acme/a',
        all.map((each, index) => plugin(`dsh-${index}`, each)),
      ),
    )
    const passed = all.every((each) => each[NEW]?.installable.result?.verdict === 'compatible')
    expect(badgeOf(summary, LATEST).color === 'brightgreen').toBe(passed)
  })
  fc.assert(property, { seed: 6, numRuns: 1000 })
})

test('a badge speaks of the chosen channel and plugin', () => {
  const plugins = [
    plugin('dsh-a', { [OLD]: PASSING, [NEW]: PASSING }),
    plugin('@acme/b', { [OLD]: PASSING, [NEW]: DISABLED }),
  ]
  const channels = { latest: OLD, alpha: NEW }
  const badge = (choice: object, follows = ['alpha', 'latest', 'next']) => {
    const { label, message } = badgeOf(summarize(status('acme/a', plugins, { channels: follows })), channels, choice)
    return `${label}: ${message}`
  }
  expect(badge({})).toBe(`dsh ${OLD}: compatible`)
  expect(badge({}, ['next', 'alpha'])).toBe(`dsh ${NEW}: disabled by the gate`)
  expect(badge({ channel: 'alpha', plugin: 'dsh-a' })).toBe(`dsh ${NEW}: compatible`)
  expect(badge({ channel: 'next' })).toBe('dsh: not tested yet')
  expect(badge({ channel: 'nightly' })).toBe('dsh: unknown channel')
  expect(badge({ plugin: 'dsh-c' })).toBe('dsh: unknown plugin')
})

test("a monorepo's badge is yellow, and counts each symbol once", () => {
  const plugins = [toReview('a.b', 'c.d'), PASSING, toReview('c.d', 'e.f')].map((one, n) =>
    plugin(`p${n}`, { [NEW]: one }),
  )
  const summary = summarize(status('acme/a', plugins))
  expect(badgeOf(summary, LATEST)).toMatchObject({ message: 'works, 3 to review', color: 'yellow' })
  expect(badgeOf(summary, LATEST, { plugin: 'p2' }).message).toBe('works, 2 to review')
})

test('static badges stay inside their folder, whatever the names', () => {
  const plugins = ['@acme/b', '../.git', HOSTILE].map((name) => plugin(name, { [NEW]: PASSING }))
  const files = badgeFiles(status('acme/a', plugins, { channels: ['latest', '..'] }), LATEST)
  expect(Object.keys(files)).toEqual(expect.arrayContaining(['badge.svg', 'latest.json', 'acme-b/latest.svg']))
  for (const path of Object.keys(files)) expect(path).toMatch(/^([\w-][\w.-]*\/)?[\w-][\w.-]*\.(svg|json)$/)
  expect(Object.values(files).join()).not.toContain('script')
})

test('users are offered only a command that helps, and that is safe to paste', () => {
  const allow = `dsh plugin --profile web allow-version @acme/b@1.0.0 --dsh-version ${NEW} --accept-risk`
  expect(outcome('@acme/b', { [NEW]: DISABLED }).command).toBe(allow)
  expect(outcome('@acme/b', { [NEW]: UNPUBLISHED }).command).toBe(allow)
  expect(outcome('b', { [NEW]: brokenBy(missingExport()) }).command).toBe(`npm install -g @deepseek-ai/dsh@${OLD}`)
  expect(outcome('b', { [NEW]: host(UNCOVERED, { pullRequest: evidence('broken') }) }).command).toBeUndefined()
  expect(outcome('b', { [NEW]: host(UNCOVERED) }).command).toBeUndefined()
  expect(outcome('b', { [NEW]: host(UNCOVERED, { pullRequest: evidence('compatible') }) }).command).toBeUndefined()
  expect(outcome('b;reboot', { [NEW]: DISABLED }).command).toBeUndefined()
  expect(outcome('b', { [NEW]: DISABLED }, { published: '1.0.0$(reboot)' }).command).toBeUndefined()
})

test.each([
  [true, 'everything has reported', { [NEW]: DISABLED }],
  [true, 'a run will never report', { [NEW]: host({ ...evidence(), silent: true }) }],
  [true, 'no run is to come', { [NEW]: host({ ...UNCOVERED, skipped: true }) }],
  [false, 'only the pull request has reported', { [NEW]: { ...DISABLED, installable: UNCOVERED } }],
  [false, 'the repository has not been looked at yet', { [OLD]: PASSING }],
  [false, "the pull request's run is going", { [NEW]: { ...DISABLED, pullRequest: evidence() } }],
  [false, 'an inconclusive run will be retried', { [NEW]: host(evidence('inconclusive')) }],
])('a digest has complete: %s when %s', (complete, _, hosts) => {
  const elsewhere = status('acme/b', [plugin('dsh-b', {})], { channels: ['alpha'] })
  const digest = digestOf(NEW, [status('acme/a', [plugin('dsh-a', hosts)]), elsewhere].map(summarize), LATEST)
  expect(digest).toMatchObject({ complete, entries: [{ repository: 'acme/a' }] })
})
