// Each decision as a table: facts in, a plan out, and no GitHub.
import { describe, expect, it } from 'vitest'
import { withSection } from '../../src/github/markers.ts'
import { issueChange, wantedIssue } from '../../src/reconcile/issue.ts'
import { planMerge } from '../../src/reconcile/merge.ts'
import { bumpOptions, hasPassed, planBranch, planDraft } from '../../src/reconcile/pull.ts'
import { followDefaultBranch, nextWake, planRuns, recordRuns, withoutStaleChecks } from '../../src/reconcile/runs.ts'
import { planDigests } from '../../src/reconcile/status.ts'
import {
  bump,
  declaring,
  ended,
  facts,
  type Given,
  HOUR,
  MINUTE,
  NEW,
  NEWER,
  NOW,
  OLD,
  pair,
  pending,
  plugin,
  result,
  STAMP,
} from './facts.ts'

type Row<Expected> = [when: string, given: Given, expected: Expected]

const WIDE = `>=${OLD}`
const COVERED = { contents: { plugins: [plugin('a', WIDE)] } }
const TWO = { contents: { plugins: [plugin('a'), plugin('b')] } }
const PASSED = [ended('pull', 'compatible')]
const MAIN_MOVED = { info: { commit: 'later-commit' }, bumps: [bump()] }
const BAD_SETTINGS = { lastRead: { tree: 'main-tree', error: 'dsh-lockstep.yml:1: bad' } }
const finding = (fields: object) =>
  ({ findings: [{ stage: 'boot', severity: 'warning', code: 'x', message: '', ...fields }] }) as any
const ACTIONABLE = ended('default', 'inconclusive', 'a', NEW, {
  result: result('inconclusive', 'a', NEW, finding({ actionable: true })),
})

describe('what to propose', () => {
  it.each<Row<object[]>>([
    ['an uncovered host', {}, [{ a: [NEW] }]],
    ['a covered host', COVERED, []],
    ['a host below the declarations', { heads: ['0.1.9'] }, []],
    ['a declined host', { declined: { 3: [NEW] } }, []],
    ['a broken plugin', { checks: [ended('default', 'broken')] }, []],
    ['one of two is broken', { ...TWO, checks: [ended('default', 'broken', 'b')] }, [{ a: [NEW], b: [] }]],
    ['all of the draft is broken', { pull: {}, checks: [ended('pull', 'broken')] }, [{ a: [NEW] }]],
    [
      'part of the draft is broken',
      { ...TWO, pull: { pairs: [pair('a'), pair('b')] }, checks: [ended('pull', 'broken', 'b')] },
      [
        { a: [NEW], b: [] },
        { a: [NEW], b: [NEW] },
      ],
    ],
    ['the tag left a host that passed', { heads: [NEWER], pull: {}, checks: PASSED }, [{ a: [NEW, NEWER] }]],
    ['the tag left an untested host', { heads: [NEWER], pull: {} }, [{ a: [NEWER] }]],
  ])('%s', (_, given, targets) => expect(bumpOptions(facts(given)).map((option) => option.targets)).toEqual(targets))

  it('keeps a host that once broke out of every range', () => {
    expect(bumpOptions(facts({ heads: [NEWER], onceBroken: [pair('a')] }))).toMatchObject([{ broken: { a: [NEW] } }])
  })
})

describe('the branch', () => {
  const leftOver = { head: { commit: 'bump-commit', tree: 'bump-tree', stamp: STAMP } }
  it.each<Row<string>>([
    ['no bump and no branch', {}, 'none'],
    ['a first bump', { bumps: [bump()] }, 'commit'],
    ['a bump that covers nothing', { bumps: [bump({ pairs: [] })] }, 'none'],
    ['the same bump', { pull: {}, bumps: [bump()] }, 'keep'],
    ['another bump', { pull: {}, bumps: [bump({ fingerprint: 'other' })] }, 'commit'],
    ['a pull request that is not needed', { pull: {} }, 'delete'],
    ['a branch that is left over', { branch: leftOver }, 'delete'],
    ['the branch of a declined pull request', { branch: { ...leftOver, isDeclined: true } }, 'none'],
    ['a crash before the pull request was opened', { branch: leftOver, bumps: [bump()] }, 'keep'],
    ['main moved after a pass', { ...MAIN_MOVED, pull: {}, checks: PASSED }, 'keep'],
    ['main moved during the run', { ...MAIN_MOVED, pull: {}, checks: [pending('pull')] }, 'keep'],
    ['main moved after a failure', { ...MAIN_MOVED, pull: {}, checks: [ended('pull', 'broken')] }, 'commit'],
    ['a conflict', { ...MAIN_MOVED, pull: {}, checks: PASSED, open: { mergeable: 'CONFLICTING' } }, 'commit'],
    ["a person's commit", { pull: { edited: {} }, bumps: [bump({ fingerprint: 'other' })] }, 'leave'],
    ['a package that is not published yet', { pull: {}, isBumpWaiting: true }, 'leave'],
    ['bad settings', { pull: {}, ...BAD_SETTINGS }, 'leave'],
    ['a file that the bump cannot edit', { pull: {}, bumps: [bump({ error: 'not UTF-8' })] }, 'leave'],
  ])('%s', (_, given, action) => expect(planBranch(facts(given)).action).toBe(action))
})

describe('passing', () => {
  const breaksOld = [...PASSED, ended('pull', 'broken', 'a', OLD)]
  it.each<Row<boolean>>([
    ['a pass', { checks: PASSED }, true],
    ['no result', {}, false],
    ['an inconclusive result', { checks: [ended('pull', 'inconclusive')] }, false],
    ['a pass that still needs a bump', { checks: [ended('pull', 'needs-bump')] }, false],
    ['a pass of an earlier tree', { checks: [ended('pull', 'compatible', 'a', NEW, { revision: 'earlier' })] }, false],
    ['a declared host that it breaks', { checks: breaksOld }, false],
    ['a declared host that was broken already', { checks: [...breaksOld, ended('default', 'broken', 'a', OLD)] }, true],
    ['a broken host that it does not claim', { checks: [...PASSED, ended('pull', 'broken', 'a', NEWER)] }, true],
    ['nothing to claim', { pull: { pairs: [] } }, false],
  ])('%s', (_, given, expected) => {
    const known = facts({ pull: {}, ...given })
    expect(hasPassed(known, known.pull!)).toBe(expected)
  })
})

describe('the draft', () => {
  const setFor = (hasPassed: boolean, tree = 'bump-tree') => ({ draftSetFor: { tree, hasPassed } })
  it.each<Row<boolean>>([
    ['no result', { pull: {} }, true],
    ['a new pass', { pull: setFor(false), checks: PASSED }, false],
    ['a person made a pass a draft', { pull: setFor(true), checks: PASSED }, true],
    ['a person marked it as ready', { pull: { ...setFor(false), draft: false } }, false],
    ['a commit after that', { pull: { ...setFor(false, 'earlier'), draft: false } }, true],
  ])('%s', (_, given, draft) => expect(planDraft(facts(given), facts(given).pull!).draft).toBe(draft))
})

describe('the merge', () => {
  const TWO_MERGING = { contents: { ...TWO.contents, automerge: true } }
  const warned = (host: string, fields = {}, path = 'a') =>
    ended('pull', 'compatible', path, host, {
      result: result('compatible', path, host, finding({ message: `Odd on ${host}.`, ...fields })),
    })
  const flaky = ended('pull', 'compatible', 'a', NEW, {
    result: result('compatible', 'a', NEW, finding({ code: 'flaky' })),
  })
  it.each<Row<string | undefined>>([
    ['a clean pass', {}, 'merge'],
    ['automerge is off', { contents: {} }, undefined],
    ['a draft', { pull: {} }, undefined],
    ['no pass', { checks: [] }, undefined],
    ['a flaky pass', { checks: [flaky] }, undefined],
    ['a warning', { checks: [warned(NEW)] }, undefined],
    ['a warning that the baseline has', { checks: [warned(NEW, { alsoOnBaseline: true })] }, 'merge'],
    ['a warning on a declared host alone', { checks: [...PASSED, warned(OLD)] }, 'merge'],
    ['the same warning on both', { checks: [warned(NEW), warned(OLD)] }, 'merge'],
    [
      'the same symbol on both',
      { checks: [warned(NEW, { symbol: 's', message: '' }), warned(OLD, { symbol: 's' })] },
      'merge',
    ],
    ['another symbol on each', { checks: [warned(NEW, { symbol: 's' }), warned(OLD, { symbol: 't' })] }, undefined],
    ['a warning of another plugin', { ...TWO_MERGING, checks: [warned(NEW), warned(OLD, {}, 'b')] }, undefined],
    ['flaky on both', { checks: [flaky, warned(OLD, { code: 'flaky', message: '' })] }, undefined],
    ["a person's commit", { pull: { draft: false, edited: {} } }, undefined],
    ['a step to run by hand', { pull: { draft: false, stamp: { ...STAMP, chores: ['yarn'] } } }, undefined],
    ['another check is failing', { open: { mergeStateStatus: 'UNSTABLE' } }, 'soon'],
    ['it was a draft until now', { open: { isDraft: true } }, 'now'],
    ['GitHub has yet to look for conflicts', { ...MAIN_MOVED, contents: {}, open: { mergeable: 'UNKNOWN' } }, 'soon'],
  ])('%s', (_, given, expected) => {
    const ready = { contents: { automerge: true }, pull: { draft: false }, checks: PASSED }
    expect(planMerge(facts({ ...ready, ...given }))).toBe(expected)
  })
})

describe('the runs to start', () => {
  const tried = (tries: number, ago: number) => ({
    checks: [ended('default', 'inconclusive', 'a', NEW, { tries, lastTry: NOW - ago })],
  })
  const published = { contents: { plugins: [plugin('a', OLD, OLD)] } }
  it.each<Row<string[]>>([
    ['a new host', {}, ['default']],
    ["npm's copy too", published, ['default npm']],
    ['a pull request', { pull: {} }, ['pull', 'default']],
    ['a pull request stands for the source of a published plugin', { ...published, pull: {} }, ['pull', 'npm']],
    ["the pull request's run goes first", { pull: {}, checks: [pending('pull')] }, []],
    ['a run under way', { checks: [pending('default')] }, []],
    ['a result', { checks: [ended('default', 'broken')] }, []],
    [
      'a result of an earlier tree',
      { checks: [ended('default', 'compatible', 'a', NEW, { revision: 'x' })] },
      ['default'],
    ],
    ['9 minutes after a first inconclusive run', tried(1, 9 * MINUTE), []],
    ['10 minutes after it', tried(1, 10 * MINUTE), ['default']],
    ['3 hours after a third', tried(3, 3 * HOUR), []],
    ['a day after a tenth', tried(10, 24 * HOUR), ['default']],
    ['an hour after one that only the author can fix', { checks: [ACTIONABLE], now: NOW + HOUR }, []],
    ['a retry', { checks: [ended('default', 'broken')], retry: { comments: [] } }, ['default']],
    ['a host below the declarations', { heads: ['0.1.9'] }, []],
    ['no workflow', { testedBy: undefined }, []],
    ['bad settings', BAD_SETTINGS, []],
    ['another pass follows', { nextPass: 'now' }, []],
  ])('%s', (_, given, expected) => {
    expect(planRuns(facts(given)).map(({ checks }) => checks.map(({ copy }) => copy).join(' '))).toEqual(expected)
  })
})

describe('what a run counts for', () => {
  const ofNpm = (version: string) => result('compatible', 'a', NEW, { path: undefined, version })
  it.each([
    ['the default branch', 'main-commit', [result('compatible')], ['default compatible']],
    ['the pull request', 'bump-commit', [result('broken')], ['pull broken']],
    ['a declared host in the pull request', 'bump-commit', [result('broken', 'a', OLD)], ['pull broken']],
    ["npm's copy", 'main-commit', [ofNpm('1.0.0')], ['npm compatible']],
    ['a matrix', 'main-commit', [result('broken'), result('compatible')], ['default broken']],
    ['another version on npm', 'main-commit', [ofNpm('0.9.0')], []],
    ["npm's copy, from the pull request", 'bump-commit', [ofNpm('1.0.0')], []],
    ['another commit', 'other', [result('compatible')], []],
    ['another plugin', 'main-commit', [result('compatible', 'b')], []],
    ['a host that is not followed', 'main-commit', [result('compatible', 'a', NEWER)], []],
  ])('%s', (_, commit, results, expected) => {
    const known = facts({ pull: {}, contents: { plugins: [plugin('a', OLD, OLD)] } })
    const { records } = recordRuns(known, [{ commit, results, url: '', startedAt: NOW, isFinished: true }])
    expect(records.map(({ copy, conclusive }) => `${copy} ${conclusive?.result.verdict}`)).toEqual(expected)
  })

  const run = (isFinished: boolean, startedAt = NOW) => [{ commit: 'main-commit', url: '', startedAt, isFinished }]
  it.each([
    ['has not appeared after 9 minutes', 9 * MINUTE, [], false],
    ['has not appeared after 10', 10 * MINUTE, [], true],
    ['is still running after an hour', HOUR, run(false), false],
    ['is still running after two', 2 * HOUR, run(false), true],
    ['ended with no report', 0, run(true), true],
    ['follows an older one that had no report', 0, run(true, NOW - HOUR), false],
  ])('a run that %s', (_, age, runs, isGivenUp) => {
    const [record] = recordRuns(facts({ checks: [pending('default', NOW - age)] }), runs).records
    expect([!record.pending, !!record.inconclusive]).toEqual([isGivenUp, isGivenUp])
  })
})

describe('the default branch', () => {
  const failedOn = (base: string) => [ended('pull', 'broken', 'a', NEW, { base }), ended('default', 'compatible')]
  it.each<Row<(string | undefined)[]>>([
    [
      'gets the verdict of a merged tree',
      { checks: PASSED, info: { tree: 'bump-tree' } },
      ['compatible', 'compatible'],
    ],
    ['gets none of another tree', { checks: PASSED }, ['compatible', undefined]],
    ['undoes a failure that was built on an earlier tree', { checks: failedOn('earlier') }, [undefined, 'compatible']],
    ['does not undo a failure of the bump itself', { checks: failedOn('main-tree') }, ['broken', 'compatible']],
  ])('%s', (_, given, expected) => {
    const checks = followDefaultBranch(facts(given))
    expect([checks.verdict('pull', pair('a')), checks.verdict('default', pair('a'))]).toEqual(expected)
  })
})

it('of a host that the tags have left, only a failure is kept', () => {
  const checks = [ended('default', 'broken'), ended('default', 'needs-bump', 'b')]
  const after = withoutStaleChecks(facts({ ...TWO, heads: [NEWER], checks }))
  expect([after.checks.records, after.onceBroken]).toEqual([[], [pair('a')]])
})

describe('the issue', () => {
  const [LEAVE, CLOSE] = ['leave', 'close']
  const broken = { checks: [ended('default', 'broken')] }
  const unsure = (since: number) => ({ checks: [ended('default', 'inconclusive', 'a', NEW, { since })] })
  const open = { issue: { hash: '', open: { number: 1, url: '' } } }
  it.each<Row<string>>([
    ['a result is still to come', {}, LEAVE],
    ['all is well', { checks: [ended('default', 'compatible')] }, CLOSE],
    ['a failure', broken, `Broken on dsh ${NEW}`],
    ['a failure of an earlier tree', { ...broken, info: { tree: 'later' } }, `Broken on dsh ${NEW}`],
    ['a failure on a host that was dropped', { ...broken, contents: { plugins: [plugin('a', NEWER)] } }, CLOSE],
    ['no bump can help', { bumps: [bump({ pairs: [], unfixed: [pair('a')] })] }, `Disabled by dsh ${NEW}`],
    [
      "a person's branch lacks the host",
      { pull: { pairs: [], edited: { a: declaring(OLD) } } },
      `Disabled by dsh ${NEW}`,
    ],
    ['bad settings', BAD_SETTINGS, 'dsh-lockstep cannot use a file'],
    ['a file that the bump cannot edit', { bumps: [bump({ error: 'not UTF-8' })] }, 'dsh-lockstep cannot use a file'],
    [
      'a host in the settings that does not exist',
      { contents: { hosts: ['9.9.9'] } },
      'dsh-lockstep cannot use a file',
    ],
    ['no workflow', { testedBy: undefined }, 'dsh-lockstep needs its workflow'],
    ['no workflow, which the pull request says', { testedBy: undefined, pull: {} }, CLOSE],
    [
      'Actions may not open pull requests',
      { pull: { number: undefined } },
      `A bump for dsh ${NEW} is waiting on a branch`,
    ],
    ['inconclusive for 23 hours', unsure(NOW - 23 * HOUR), CLOSE],
    ['inconclusive for a day', unsure(NOW - 24 * HOUR), `Cannot be tested on dsh ${NEW}`],
    ['inconclusive, and the author can fix it', { checks: [ACTIONABLE] }, `Cannot be tested on dsh ${NEW}`],
    ['issues are turned off', { ...broken, info: { hasIssues: false } }, LEAVE],
    ['no plugin', { contents: { plugins: [] } }, LEAVE],
    ['the serverless workflow has taken over', { ...broken, ...open, skipReason: 'serverless' }, CLOSE],
    ['it is archived', { ...open, info: { archived: true }, skipReason: 'archived' }, LEAVE],
  ])('%s', (_, given, expected) => {
    const wanted = wantedIssue(facts(given))
    expect(wanted ? (wanted.title ?? CLOSE) : LEAVE).toBe(expected)
  })

  const [problem, nothing] = [
    { keys: ['k'], title: 'Broken', text: 'Now.' },
    { keys: [], text: 'Nothing.' },
  ]
  const found = (state: 'OPEN' | 'CLOSED', problems: string[], text: string) => {
    return { number: 1, url: '', state, body: withSection('', { format: 1, problems }, text) }
  }
  it.each([
    ['a first problem', problem, undefined, true, 'open'],
    ['the same words', problem, found('OPEN', ['k'], 'Now.'), true, undefined],
    ['other words', problem, found('OPEN', ['k'], 'Before.'), true, 'open'],
    ['a problem that a person dismissed', problem, found('CLOSED', ['k'], 'Before.'), false, undefined],
    ['a problem that the closed issue lacks', problem, found('CLOSED', ['j'], 'Before.'), true, 'open'],
    ['all is fixed', nothing, found('OPEN', ['k'], 'Now.'), false, 'closed'],
    ['it is closed already', nothing, found('CLOSED', [], 'Nothing.'), false, undefined],
    ['there never was one', nothing, undefined, false, undefined],
  ])('on GitHub: %s', (_, wanted, issue, isOpen, written) => {
    const change = issueChange(wanted, issue)
    expect([change.isOpen, change.write?.state]).toEqual([isOpen, written])
  })
})

describe('the digest', () => {
  const since = (ago: number, sentTo: string[] = []) => ({ releases: [{ host: NEW, since: NOW - ago, sentTo }] })
  const checks = [ended('default', 'compatible')]
  it.each<Row<boolean>>([
    ['the results are in', { ...since(0), checks }, true],
    ['one is still to come', since(59 * MINUTE), false],
    ['the deadline has passed', since(HOUR), true],
    ['it was sent', { ...since(0, ['chat']), checks }, false],
    ['it was sent to another recipient', { ...since(0, ['other']), checks }, true],
    ['the release is three days old', { ...since(72 * HOUR), checks }, false],
    ['the host is no longer followed', { ...since(HOUR), heads: [NEWER] }, false],
  ])('%s', (_, given, isDue) => {
    const known = facts({ ...COVERED, ...given })
    expect(planDigests(known, { latest: known.heads[0] }, 'chat').map(({ dsh }) => dsh)).toEqual(isDue ? [NEW] : [])
  })
})

describe('the next look, in minutes', () => {
  const done = [ended('default', 'compatible'), ended('npm', 'needs-bump')]
  it.each<Row<number | undefined>>([
    ['nothing is awaited', { checks: done }, undefined],
    ['a run is under way', { checks: [pending('default', NOW - 4 * MINUTE)] }, 6],
    ['a run was inconclusive twice', { checks: [ended('default', 'inconclusive', 'a', NEW, { tries: 2 })] }, 60],
    ['a pull request is open', { pull: {}, checks: [...PASSED, ...done] }, 360],
    ['something sends no webhook', { checks: done, nextPass: 'soon' }, 5],
    ['a fix is merged and not published', { checks: done, contents: { plugins: [plugin('a', WIDE, OLD)] } }, 15],
  ])('%s', (_, given, minutes) => {
    expect(nextWake(facts(given))?.getTime()).toBe(minutes && NOW + minutes * MINUTE)
  })
})
