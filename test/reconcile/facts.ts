// Facts made by hand, for the tests of the decisions. They are frozen, so a decision that changes them throws.
import type { BumpBranch, OpenPull } from '../../src/github/repository.ts'
import { CheckHistory, type CheckRecord, type Copy } from '../../src/reconcile/checks.ts'
import type { Facts } from '../../src/reconcile/facts.ts'
import { type BumpPull, type BumpSummary, openState } from '../../src/reconcile/state.ts'
import type { Result, Verdict } from '../../src/report/schema.ts'

export const [OLD, NEW, NEWER] = ['0.2.0-rc.1', '0.2.0-rc.2', '0.2.1-alpha.1']
export const [MINUTE, HOUR] = [60_000, 3_600_000]
export const NOW = 1000 * HOUR
export const REVISIONS: Record<Copy, string> = {
  default: 'main-tree',
  pull: 'bump-tree',
  npm: '1.0.0',
  alternative: '1.1.0',
}
export const STAMP = {
  format: 1 as const,
  tree: 'bump-tree',
  parent: 'main-commit',
  base: 'main-tree',
  edits: 'edits',
  chores: [],
  lockfiles: [],
}

export const declaring = (range: string) => ({ peerDependencies: { '@deepseek-ai/dsh-tools': range } })
export const pair = (path: string, host = NEW) => ({ path, host })

export function plugin(path: string, range = OLD, onNpm?: string) {
  const npm = onNpm ? { version: '1.0.0', declarations: declaring(onNpm) } : undefined
  return { name: path, path, version: '1.0.0', private: false, declarations: declaring(range), npm }
}

export function result(verdict: Verdict, path = 'a', dsh = NEW, fields: Partial<Result> = {}): Result {
  const gate = { covered: true, enforced: true, unmet: {} }
  return { plugin: path, path, version: '1.0.0', dsh, verdict, gate, stages: [], findings: [], ...fields }
}

/** A check of the copy's current revision that ended so. */
export function ended(copy: Copy, verdict: Verdict, path = 'a', host = NEW, run = {}): CheckRecord {
  const last = { revision: REVISIONS[copy], result: result(verdict, path, host), at: NOW, base: 'main-tree', ...run }
  const tried = { since: NOW, lastTry: NOW, tries: 1 }
  return {
    copy,
    path,
    host,
    ...(verdict === 'inconclusive' ? { inconclusive: { ...tried, ...last } } : { conclusive: last }),
  }
}

export function pending(copy: Copy, at = NOW): CheckRecord {
  const commit = copy === 'pull' ? 'bump-commit' : 'main-commit'
  return { copy, ...pair('a'), pending: { revision: REVISIONS[copy], commit, at } }
}

export function bump(fields: Partial<BumpSummary> = {}): BumpSummary {
  return {
    hosts: { targets: {}, broken: {}, pinHosts: [] },
    pairs: [pair('a')],
    unfixed: [],
    fingerprint: 'edits',
    ...fields,
  }
}

export interface Given extends Partial<Omit<Facts, 'checks' | 'pull' | 'contents' | 'info'>> {
  checks?: CheckRecord[]
  contents?: Partial<Facts['contents']>
  info?: Partial<Facts['info']>
  /** Our open pull request, by default a draft for `a` on NEW. */
  pull?: Partial<BumpPull>
  open?: Partial<OpenPull>
  branch?: Partial<BumpBranch>
}

function frozen<Value>(value: Value): Value {
  if (value && typeof value === 'object') for (const inner of Object.values(Object.freeze(value))) frozen(inner)
  return value
}

/** By default: the plugin `a` declares OLD, NEW is out, and nothing has been done about it. */
export function facts({ checks = [], contents, info: more, pull: given, open, branch, ...rest }: Given = {}): Facts {
  const main = { branch: 'main', commit: 'main-commit', tree: 'main-tree' }
  const info = {
    name: 'ada/a',
    url: 'https://github.test/ada/a',
    private: false,
    archived: false,
    hasIssues: true,
    ...main,
    ...more,
  }
  const head = { commit: 'bump-commit', tree: 'bump-tree', stamp: given?.edited ? undefined : (given?.stamp ?? STAMP) }
  const pull = given && { ...head, branch: 'bump', number: 7, draft: true, pairs: [pair('a')], summary: '', ...given }
  const state = { isDraft: pull?.draft, mergeable: 'MERGEABLE', mergeStateStatus: 'CLEAN', ...open } as OpenPull
  const onGitHub = { name: 'bump', ...(pull && { head, pull: pull.number ? state : undefined }), ...branch }
  return frozen({
    ...openState(),
    info,
    remote: { id: 'R', info, mergeMethod: 'squash', declined: {}, broken: [], branch: onGitHub },
    contents: { plugins: [plugin('a')], channels: ['latest'], hosts: [], automerge: false, repairs: true, ...contents },
    checks: new CheckHistory(checks),
    testedBy: 'bot',
    heads: [NEW],
    pinHosts: [NEW],
    extraHosts: [],
    now: NOW,
    pull,
    ...rest,
  })
}
