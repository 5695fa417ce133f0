// What holds of the decisions for any facts.
import fc from 'fast-check'
import { expect, it } from 'vitest'
import { shortenings } from '../../src/github/sealed-report.ts'
import { among, type Copy } from '../../src/reconcile/checks.ts'
import { type Facts, pullChecks, stateOf, wantedChecks } from '../../src/reconcile/facts.ts'
import { issueChange, wantedIssue } from '../../src/reconcile/issue.ts'
import { planMerge } from '../../src/reconcile/merge.ts'
import { bumpOptions, planBranch } from '../../src/reconcile/pull.ts'
import { followDefaultBranch, nextWake, planRuns, recordRuns } from '../../src/reconcile/runs.ts'
import { openState } from '../../src/reconcile/state.ts'
import { type Result, WORST_FIRST } from '../../src/report/schema.ts'
import { bump, ended, facts, HOUR, NEW, NEWER, NOW, OLD, plugin, REVISIONS, result } from './facts.ts'

const [PATHS, HOSTS, COPIES] = [['a', 'b'], [NEW, NEWER], ['default', 'pull', 'npm'] as Copy[]]
const PAIRS = PATHS.flatMap((path) => HOSTS.map((host) => ({ path, host })))
const maybe = <Value>(value: fc.Arbitrary<Value>, freq = 2) => fc.option(value, { nil: undefined, freq })
const range = fc.constantFrom(OLD, `>=${OLD}`, NEWER)
const verdict = fc.constantFrom('compatible' as const, 'compatible' as const, ...WORST_FIRST)
const ago = fc.constantFrom(0, HOUR, 30 * HOUR).map((age) => NOW - age)

const record = (copy: Copy, { path, host }: (typeof PAIRS)[0]) =>
  fc
    .tuple(verdict, fc.constantFrom(REVISIONS[copy], REVISIONS[copy], 'earlier'), ago)
    .map(([verdict, revision, at]) => {
      return ended(copy, verdict, path, host, { revision, at, since: at, lastTry: at })
    })

const anyFacts = fc
  .record({
    heads: fc.subarray(HOSTS, { minLength: 1 }),
    contents: fc.record({
      plugins: fc.tuple(...PATHS.map((path) => fc.tuple(range, maybe(range)).map((ranges) => plugin(path, ...ranges)))),
      automerge: fc.boolean(),
    }),
    checks: fc
      .tuple(...COPIES.flatMap((copy) => PAIRS.map((pair) => maybe(record(copy, pair), 4))))
      .map((records) => records.filter((one) => one !== undefined)),
    pull: maybe(fc.record({ pairs: fc.subarray(PAIRS), draft: fc.boolean(), edited: maybe(fc.constant({})) }), 4),
    bumps: fc.array(fc.constantFrom(bump(), bump({ fingerprint: 'other' })), { maxLength: 1 }),
    declined: fc.record({ 3: fc.subarray(HOSTS, { maxLength: 1 }) }),
  })
  .map(facts)

/** `holds` is true when the facts met its condition. Enough of them must, or the property would prove nothing. */
function forAnyFacts(holds: (facts: Facts) => unknown) {
  let met = 0
  const property = fc.property(anyFacts, (known) => {
    if (holds(known)) met++
  })
  fc.assert(property, { seed: 20270102, numRuns: 1500 })
  expect(met).toBeGreaterThan(5)
}

it('only our own commit is merged, and only when all that it claims has passed on its tree', () =>
  forAnyFacts((known) => {
    if (planMerge(known) !== 'merge') return false
    expect([known.contents.automerge, known.pull!.edited, known.pull!.draft]).toEqual([true, undefined, false])
    const runs = pullChecks(known.pull).map((check) => known.checks.of('pull', check).conclusive)
    for (const run of runs) expect(run).toMatchObject({ revision: 'bump-tree', result: { verdict: 'compatible' } })
    expect(runs).not.toEqual([])
    return true
  }))

it("a person's branch is never rewritten or deleted", () =>
  forAnyFacts((known) => {
    if (known.pull?.edited) expect(planBranch(known).action).toBe('leave')
    return known.pull?.edited
  }))

it('nothing declined is proposed, and nothing broken unless the draft has it already', () =>
  forAnyFacts((known) => {
    const proposed = bumpOptions(known).flatMap(({ targets }) =>
      PAIRS.filter(({ path, host }) => targets[path].includes(host)),
    )
    for (const pair of proposed) {
      expect(known.declined[3]).not.toContain(pair.host)
      expect(!known.checks.isBroken(pair) || among(known.pull?.pairs)(pair)).toBe(true)
    }
    return proposed.length > 0
  }))

it('a run is started once, and every check without a verdict is either started or looked at again', () =>
  forAnyFacts((known) => {
    const runs = planRuns(known)
    const checks = runs.reduce((all, run) => all.started(run.checks, run.commit, NOW), known.checks)
    const after = { ...known, checks }
    expect(planRuns(after)).toEqual([])
    const isOpen = wantedChecks(after).some(
      (check) => checks.of(check.copy, check).conclusive?.revision !== check.revision,
    )
    if (isOpen) expect(nextWake(after)!.getTime()).toBeGreaterThan(NOW)
    return runs.length > 0
  }))

it('an issue that was written needs no second write', () =>
  forAnyFacts((known) => {
    const wanted = wantedIssue(known)
    const write = wanted && issueChange(wanted).write
    if (!write) return false
    const written = { number: 1, url: '', body: write.body }
    expect(issueChange(wanted, { ...written, state: 'OPEN' })).toEqual({ isOpen: true })
    expect(issueChange(wanted, { ...written, state: 'CLOSED' })).toEqual({ isOpen: false })
    return true
  }))

it('the state survives JSON, and following the default branch twice changes no more than once', () =>
  forAnyFacts((known) => {
    expect(openState(JSON.parse(JSON.stringify(stateOf(known))))).toEqual(stateOf(known))
    const once = followDefaultBranch(known)
    expect(followDefaultBranch({ ...known, checks: once }).records).toEqual(once.records)
    return known.checks.records.length > 0
  }))

it('the latest conclusive run decides, in whatever order the webhooks come', () => {
  const runs = fc.array(verdict, { minLength: 1, maxLength: 5 }).chain((verdicts) => {
    const all = verdicts.map((one, startedAt) => ({
      commit: 'main-commit',
      url: '',
      isFinished: true,
      startedAt,
      results: [result(one)],
    }))
    return fc.tuple(fc.constant(verdicts), fc.shuffledSubarray(all, { minLength: all.length }))
  })
  const property = fc.property(runs, ([verdicts, shuffled]) => {
    const checks = shuffled.reduce((before, run) => recordRuns({ ...facts(), checks: before }, [run]), facts().checks)
    expect(checks.verdict('default', PAIRS[0])).toBe(verdicts.findLast((one) => one !== 'inconclusive'))
  })
  fc.assert(property, { seed: 20270102, numRuns: 300 })
})

it('no shortened report allows a merge that the whole one would not', () => {
  const text = fc.constantFrom(
    'short',
    ...['a', 'b'].flatMap((end) => [200, 600].map((length) => end.padStart(length))),
  )
  const finding = fc.record({
    stage: fc.constant('code' as const),
    severity: fc.constant('warning' as const),
    code: fc.constantFrom('x', 'y'),
    message: text,
    symbol: maybe(fc.constantFrom('s', 't')),
    alsoOnBaseline: maybe(fc.boolean()),
  })
  function merges(results: Result[]) {
    const checks = results.map((one) => ended('pull', 'compatible', 'a', one.dsh, { result: one }))
    return planMerge(facts({ contents: { automerge: true }, pull: { draft: false }, checks })) === 'merge'
  }
  const findings = fc.array(finding, { maxLength: 3 })
  const property = fc.property(findings, findings, (...lists) => {
    const whole = [OLD, NEW].map((host, index) => result('compatible', 'a', host, { findings: lists[index] }))
    for (const shortened of shortenings(whole)) expect(merges(shortened) && !merges(whole)).toBe(false)
  })
  fc.assert(property, { seed: 20270102, numRuns: 500 })
})
