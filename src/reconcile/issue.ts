// Decisions about the one issue of a repository: what the author must hear of, in which words, and what to write.

import type { IssueContent } from '../github/issues.ts'
import { type Issue, issueMarkerSchema } from '../github/issues.ts'
import { hashOf, markerIn, withSection } from '../github/markers.ts'
import type { PullRefusal } from '../github/pulls.ts'
import { BUMP_BRANCH, type Pair, type PairGroup } from '../github/request.ts'
import { addWorkflowText } from '../github/workflows.ts'
import { evaluateGate, isBelowFloor } from '../plugin/gate.ts'
import { SETTINGS_FILE } from '../plugin/settings.ts'
import { sortVersions } from '../registry/versions.ts'
import { code, fence, firstLines, paragraphs, prose } from '../render/markdown.ts'
import { type LinkedResult, renderResults } from '../render/work-list.ts'
import { isActionable } from '../report/status.ts'
import { unmetSentence } from '../report/wording.ts'
import { clip } from '../system/text.ts'
import { among, type CheckRun, type Copy, GRACE_PERIOD, pairKey, works } from './checks.ts'
import {
  brokenMarker,
  type Facts,
  failedDeclaredPairs,
  fileError,
  hostsOf,
  isDeclined,
  testedHosts,
  uncoveredPairs,
  wantedChecks,
} from './facts.ts'
import { hasPassed } from './pull.ts'
import { ACCEPT_ADVICE, footer, isToReview } from './pull-text.ts'
import { isTried, repairOutcome } from './repair.ts'

export const PULL_REFUSALS: Record<PullRefusal, string> = {
  actions:
    'GitHub Actions may not open pull requests here. Turn on "Allow GitHub Actions to create and approve pull requests" ' +
    'under Settings > Actions > General.',
  disabled: 'Pull requests are turned off here. Turn them on under Settings > General > Features.',
}

const MAX_LIST_CHARACTERS = 6000
/** Of GitHub's 65,536, the rest is for the marker and for what a person adds. */
const MAX_TEXT_CHARACTERS = 50_000
const MAX_KEYS = 500
const COPY_NAMES: Record<Copy, string> = {
  default: 'the default branch',
  pull: 'the bump',
  npm: "npm's copy",
  alternative: 'another version on npm',
}

/** In the order of the issue's sections. */
const FINDERS = [broken, disabled, badFile, missingWorkflow, refusedPull, refusedMove, untested, toReview]

interface Problem {
  /** What it is about. An issue that a person closed is reopened only for a key that it did not have. */
  keys: string[]
  title: string
  text: string
  /** They follow the text, in the room that all the texts leave. */
  results?: LinkedResult[]
}

/** With no title, there is nothing to report. */
export interface WantedIssue extends Omit<Problem, 'title' | 'results'> {
  title?: string
  /** For the marker. */
  broken?: PairGroup[]
}

type Failure = Pair & { copy: Copy; run: CheckRun }

/** Undefined when the issue should be left as it is. */
export function wantedIssue(facts: Facts): WantedIssue | undefined {
  const { info, contents, checks, issue, testedBy, skipReason } = facts
  if (!info.hasIssues || info.archived) return undefined
  const nothing = { keys: [], text: 'Nothing is left to report.', broken: brokenMarker(facts) }
  if (skipReason) return issue?.open && nothing
  const problems = FINDERS.flatMap((find) => find(facts) ?? [])
  if (problems.length === 0) {
    // With a result still to come we cannot tell that anything is fixed. A repository with no plugin has no issue.
    const isTooEarly = testedBy && wantedChecks(facts).some((check) => !checks.runOf(check))
    return isTooEarly || (contents.plugins.length === 0 && !issue) ? undefined : nothing
  }
  let room = problems.reduce((left, { text }) => left - text.length, MAX_TEXT_CHARACTERS)
  const sections = problems.map(({ title, text, results = [] }, index) => {
    const laterLists = problems.slice(index + 1).filter((later) => later.results?.length).length
    const workList = results.length > 0 ? renderResults(results, room * (1 - laterLists / 5)) : ''
    room -= workList.length
    return paragraphs(`## ${title}`, text, workList)
  })
  return {
    keys: problems.flatMap(({ keys }) => keys.map((key) => hashOf(key).slice(0, 8))).slice(0, MAX_KEYS),
    title: problems[0]?.title,
    broken: nothing.broken,
    text: [...sections, 'This issue closes by itself once all of it is fixed.', footer(facts)].join('\n\n'),
  }
}

/** Whether the issue ends up open, and what has to be written for that. */
export function issueChange(wanted: WantedIssue, found?: Issue): { isOpen: boolean; write?: IssueContent } {
  const { keys, title, text } = wanted
  const before = found?.body.replaceAll('\r\n', '\n') ?? ''
  const marker = markerIn(issueMarkerSchema, before)
  const known = marker?.problems ?? []
  const isDismissed = found?.state === 'CLOSED' && keys.every((key) => known.includes(key))
  if (title ? isDismissed : !found) return { isOpen: false }
  // A state that is new and cannot read the plugins does not know the list yet, so an earlier one is never just dropped.
  const body = withSection(before, { format: 1, problems: keys, broken: wanted.broken ?? marker?.broken }, text)
  return { isOpen: !!title, write: body === before ? undefined : { title, body, state: title ? 'open' : 'closed' } }
}

/** `kind` is hashed into the issue's marker, so it must not change. */
function about(kind: string, pairs: Pair[]): { keys: string[]; hosts: string } {
  return { keys: pairs.map((pair) => `${kind} ${pairKey(pair)}`), hosts: clip(hostsOf(pairs).join(', '), 150) }
}

function list<Item extends Pair>({ contents }: Facts, items: Item[], describe: (item: Item) => string): string {
  const names = new Map(contents.plugins.map(({ path, name }) => [path, name]))
  const lines = items.map(
    (item) => `- ${code(names.get(item.path) ?? item.path)} on dsh ${code(item.host)}${describe(item)}`,
  )
  return firstLines(lines.join('\n'), MAX_LIST_CHARACTERS)
}

function listFailures(
  facts: Facts,
  failures: Failure[],
  advice: (failure: Failure) => string,
): Pick<Problem, 'text' | 'results'> {
  const text = list(facts, failures, (failure) => {
    const link = failure.run.runUrl ? ` ([run](${failure.run.runUrl}))` : ''
    return `, in ${COPY_NAMES[failure.copy]}${link}. ${advice(failure)}`.trimEnd()
  })
  const results = failures.flatMap(({ copy, run: { result, commit } }) => {
    // npm's copy may have been built from other files than any commit holds.
    const source = commit && (copy === 'default' || copy === 'pull') ? { url: facts.info.url, commit } : undefined
    return result ? { ...result, source } : []
  })
  return { text, results }
}

/** A failure counts until a later run passes, whatever was pushed in between. */
function broken(facts: Facts): Problem | undefined {
  const { contents, checks, pull } = facts
  const repair = pull && repairOutcome(facts, pull)?.status
  // After a repair, only the pull request's result shows what is left to do.
  const sources: Copy[] = repair === 'kept' ? ['pull', 'default'] : ['default', 'pull']
  const declared = Map.groupBy(failedDeclaredPairs(facts), ({ path }) => path)
  const failures = contents.plugins.flatMap(({ path, declarations, npm }) =>
    sortVersions([...testedHosts(facts), ...hostsOf(declared.get(path) ?? [])]).flatMap((host) => {
      // Dropping a host from the declarations fixes it too.
      const copies: Copy[] = isBelowFloor(declarations, host) ? [] : [...sources]
      if (npm && !isBelowFloor(npm.declarations, host)) copies.push('npm')
      const copy = copies.find((one) => checks.verdict(one, { path, host }) === 'broken')
      const run = copy && checks.of(copy, { path, host }).conclusive
      return run ? { path, host, copy, run } : []
    }),
  )
  if (failures.length === 0) return undefined
  const isInPull = among(pull?.pairs)
  function advice(failure: Failure): string {
    const worksIn = (copy: Copy): boolean => works(checks.verdict(copy, failure))
    if (failure.copy === 'npm') return worksIn('default') ? 'The default branch works, so publish it.' : ''
    if (!pull?.number || (!isInPull(failure) && failure.copy === 'default')) return ''
    if (repair === 'pending') return `A repair is being checked in #${pull.number}.`
    return worksIn('pull')
      ? `It works in #${pull.number}.`
      : `Push the fix to #${pull.number} or to the default branch.`
  }
  const { keys, hosts } = about('broken', failures)
  return { keys, title: `Broken on dsh ${hosts}`, ...listFailures(facts, failures, advice) }
}

/** Plugins that a host disables, with no pull request that would help. */
function disabled(facts: Facts): Problem | undefined {
  const { contents, heads, pull, checks, bumps } = facts
  const isInPull = among(pull?.pairs)
  const declarations = new Map(contents.plugins.map((plugin) => [plugin.path, plugin.declarations]))
  const stuck = (pull?.edited ? uncoveredPairs(facts, heads) : (bumps[0]?.unfixed ?? []))
    .filter((pair) => !isInPull(pair) && !isDeclined(facts, pair.host) && !checks.isBroken(pair))
    .map((pair) => ({ ...pair, gate: evaluateGate(declarations.get(pair.path) ?? {}, pair.host) }))
    .filter(({ gate }) => gate.enforced)
  if (stuck.length === 0) return undefined
  const lines = list(facts, stuck, ({ gate }) => `: ${prose(clip(unmetSentence(gate), 500))}`)
  const command = bumpCommand(hostsOf(stuck))
  const advice = pull?.edited
    ? `#${pull.number} was changed by a person, so it is left as it is. Merge it, close it, or run this on it:\n\n${command}`
    : `A bump cannot fix this.\n\n${bumps[0]?.left}`
  const { keys, hosts } = about('uncovered', stuck)
  return { keys, title: `Disabled by dsh ${hosts}`, text: `${lines}\n\n${advice}` }
}

function badFile(facts: Facts): Problem | undefined {
  const unknown = facts.contents.hosts.find((host) => !facts.extraHosts.includes(host))
  const error =
    fileError(facts) ?? (unknown && `${SETTINGS_FILE}: "hosts" names ${unknown}, which is not a published dsh.`)
  return error ? { keys: [error], title: 'dsh-lockstep cannot use a file', text: fence(clip(error, 2000)) } : undefined
}

/** A pull request says so itself. */
function missingWorkflow({ testedBy, contents, info, pull, uses }: Facts): Problem | undefined {
  if (testedBy || pull || contents.plugins.length === 0) return undefined
  return { keys: ['workflow'], title: 'dsh-lockstep needs its workflow', text: addWorkflowText(info, uses) }
}

function refusedPull(facts: Facts): Problem | undefined {
  const { info, pull } = facts
  if (!pull || pull.number) return undefined
  const { refusal = 'actions', branch } = pull
  const link = `[${refusal === 'actions' ? 'open it' : `merge ${code(branch)}`} yourself](${info.url}/compare/${branch}?expand=1)`
  const { keys, hosts } = about('refused', pull.pairs)
  const verdict = hasPassed(facts, pull) ? 'passed' : 'has not passed'
  const text = `${PULL_REFUSALS[refusal]} Or ${link}: it covers dsh ${hosts}, and ${verdict} the check.`
  return { keys, title: `A bump for dsh ${hosts} is waiting on a branch`, text }
}

/** A branch that only cannot be deleted is no problem yet. */
function refusedMove({ refusedMove }: Facts): Problem | undefined {
  if (!refusedMove?.hosts.length) return undefined
  const { branch, hosts, refusal } = refusedMove
  const text = [
    `The bump for dsh ${hosts.map(code).join(', ')} cannot be pushed to ${code(branch)}. GitHub says:`,
    fence(clip(refusal, 1000)),
    `dsh-lockstep must be able to create, force-push and delete ${code(`${BUMP_BRANCH}*`)}. If a ruleset or a branch ` +
      'protection rule covers those branches, exclude them from it. Or make the bump yourself:',
    bumpCommand(hosts),
  ]
  const keys = hosts.map((host) => `branch ${host}`)
  return { keys, title: `dsh-lockstep cannot push to ${branch}`, text: text.join('\n\n') }
}

function bumpCommand(hosts: string[]): string {
  return fence(['dsh-lockstep bump', ...hosts].join(' --dsh '), 'sh')
}

function untested(facts: Facts): Problem | undefined {
  const overdue = wantedChecks(facts).flatMap((check) => {
    const run = check.copy !== 'alternative' && facts.checks.of(check.copy, check).inconclusive
    return run && (isActionable(run.result) || facts.now - run.since >= GRACE_PERIOD) ? { ...check, run } : []
  })
  const failures = [...Map.groupBy(overdue, pairKey).values()].flatMap((copies) => copies.slice(0, 1))
  if (failures.length === 0) return undefined
  const advice = ({ run }: Failure): string =>
    run.result ? '' : 'No run has reported. Check that the workflow is enabled, and that it reaches the Action.'
  const { keys, hosts } = about('untested', failures)
  return { keys, title: `Cannot be tested on dsh ${hosts}`, ...listFailures(facts, failures, advice) }
}

/** Uses of what a new host lacks, in a plugin that still passes. A pull request's list is enough, until a repair fails. */
function toReview(facts: Facts): Problem | undefined {
  const { contents, checks, pull } = facts
  const isInPull = among(pull?.number ? pull.pairs : [])
  const pairs = contents.plugins.flatMap(({ path, declarations }) =>
    testedHosts(facts).flatMap((host) => (isBelowFloor(declarations, host) ? [] : { path, host })),
  )
  const warned = pairs.flatMap((pair): Failure | [] => {
    const copy = isInPull(pair) ? 'pull' : 'default'
    const run = checks.of(copy, pair).conclusive
    if (
      !run ||
      (pull && copy === 'pull' && !isTried(pull, pair.path)) ||
      !works(run.result.verdict) ||
      checks.isBroken(pair)
    )
      return []
    return run.result.findings.some((one) => isToReview(one) && !one.alsoOnBaseline) ? { ...pair, copy, run } : []
  })
  if (warned.length === 0) return undefined
  const { keys, hosts } = about('review', warned)
  const { text, results } = listFailures(facts, warned, () => '')
  const advice = `The check passed, but the lines below use what the host lacks. ${ACCEPT_ADVICE}`
  return { keys, title: `To review on dsh ${hosts}`, text: paragraphs(text, advice), results }
}
