// What our pull request says.

import { withSection } from '../github/markers.ts'
import { type Pair, type PullMarker, requestForPull } from '../github/request.ts'
import { addWorkflowText } from '../github/workflows.ts'
import { sortVersions } from '../registry/versions.ts'
import { code, firstLines, paragraphs, prose, table } from '../render/markdown.ts'
import { type LinkedResult, renderEntries, renderResults } from '../render/work-list.ts'
import type { Finding } from '../report/schema.ts'
import { entriesOf } from '../report/wording.ts'
import { clip } from '../system/text.ts'
import { among } from './checks.ts'
import { brokenMarker, type Facts, headResults, hostsOf, pullChecks, uncoveredPairs } from './facts.ts'
import { whyNoAutomerge } from './merge.ts'
import { hasPassed } from './pull.ts'
import { isTried, repairOutcome } from './repair.ts'
import type { BumpPull } from './state.ts'

const MAX_REPAIR_CHARACTERS = 6000
const MAX_REVIEW_CHARACTERS = 8000
/** GitHub refuses a body of over 65,536. */
const MAX_BODY_CHARACTERS = 64_000

export const ACCEPT_ADVICE = 'Change them, or list a symbol under `accept` in the settings if its loss is known.'

export function isToReview({ severity, symbol }: Finding): boolean {
  return severity === 'warning' && symbol !== undefined
}

export function footer({ testedBy }: Facts): string {
  const how = testedBy === 'serverless' ? 'Run the workflow by hand, with its box ticked,' : 'Comment `/lockstep retry`'
  return `<sub>${how} to test again. Kept up to date by dsh-lockstep.</sub>`
}

/** The hosts that the pairs newly cover, and those that only pins move to. */
function hostsByKind(facts: Facts, pairs: Pair[]): { declared: string[]; pinned: string[] } {
  const declared = hostsOf(pairs.filter(among(uncoveredPairs(facts, hostsOf(pairs)))))
  return { declared, pinned: hostsOf(pairs).filter((host) => !declared.includes(host)) }
}

/** A title that a person wrote stays. */
export function pullTitle(facts: Facts, pairs: Pair[], before?: string): string {
  if (before !== undefined && (!/^(Support|Build against) dsh \d/.test(before) || pairs.length === 0)) return before
  const verb = hostsByKind(facts, pairs).declared.length > 0 ? 'Support' : 'Build against'
  return clip(`${verb} dsh ${hostsOf(pairs).join(', ')}`, 200)
}

function purpose(facts: Facts, { pairs }: BumpPull): string {
  const { declared, pinned } = hostsByKind(facts, pairs)
  return paragraphs(
    declared.length > 0 &&
      `Declares support for dsh ${declared.map(code).join(', ')}. A host disables any plugin whose declarations do not cover it.`,
    pinned.length > 0 &&
      `Moves the development pins to dsh ${pinned.map(code).join(', ')}, which the declarations cover already. ` +
        '`dev-pins: false` in the settings turns this off.',
  )
}

function statusLine(facts: Facts, pull: BumpPull): string {
  const runs = pullChecks(pull).map((check) => facts.checks.runOf(check))
  if (runs.length === 0) return 'This branch covers no dsh release that the default branch lacks, so you can close it.'
  const hasFailure = headResults(facts, pull).some(({ verdict }) => verdict === 'broken')
  if (hasPassed(facts, pull)) {
    return `✅ **The check passed** on the head commit.${hasFailure ? ' What fails below fails on the default branch too.' : ''}`
  }
  if (hasFailure) {
    return '❌ **The check failed**, so this stays a draft. Push the fix to this branch.'
  }
  if (!facts.testedBy) return `❔ **Nothing was tested.** ${addWorkflowText(facts.info, facts.uses)}`
  if (runs.includes(undefined)) return '⏳ **Waiting for the check.** This stays a draft until it passes.'
  return runs.some((run) => !run?.result)
    ? '❔ **The run never reported.** It will be tried again.'
    : '❔ **The check could not tell**, which says nothing against the plugin. It will be tried again.'
}

/** A warning with a symbol is a feature that users may lose, although the check passed. */
function reviewList(pull: BumpPull, results: LinkedResult[]): string | undefined {
  const isInPull = among(pull.pairs)
  const warned = results
    .filter(({ path = '.', dsh }) => isInPull({ path, host: dsh }))
    .map((result) => ({ ...result, findings: entriesOf(result).filter(isToReview) }))
    .filter(({ findings }) => findings.length > 0)
  if (warned.length === 0) return undefined
  const count = new Set(warned.flatMap(({ findings }) => findings.map(({ symbol }) => symbol))).size
  const hosts = sortVersions(warned.map(({ dsh }) => dsh))
    .map(code)
    .join(', ')
  const intro = `⚠️ **${count} to review.** These lines use what dsh ${hosts} lacks. ${ACCEPT_ADVICE}`
  return paragraphs(intro, renderEntries(warned, MAX_REVIEW_CHARACTERS))
}

function repairSection(facts: Facts, pull: BumpPull): string | undefined {
  const repair = pull.stamp?.repair
  if (!repair) {
    const isGivenUp = pull.pairs.some(({ path }) => isTried(pull, path))
    return isGivenUp ? 'No mechanical repair worked here, so the code is unchanged.' : undefined
  }
  const names = new Map(facts.contents.plugins.map(({ path, name }) => [path, name]))
  const rows = repair.symbols.map(({ path, symbol, successor }) =>
    [names.get(path) ?? path, symbol, successor].map(code),
  )
  const proof =
    repairOutcome(facts, pull)?.status === 'kept'
      ? 'With it, the check no longer finds these, and finds nothing new.'
      : 'It is taken off again unless the check no longer finds these, and finds nothing new.'
  return paragraphs(
    '## Repair',
    `[The second commit](${facts.info.url}/commit/${pull.commit}) changes the plugin's code. ${proof} Read it before you merge.`,
    firstLines(table(['Plugin', 'Gone', 'Successor'], rows), MAX_REPAIR_CHARACTERS),
  )
}

/** The results get the room that everything else leaves. */
export function pullBody(facts: Facts, pull: BumpPull, before: string): string {
  const { chores = [], lockfiles = [] } = pull.stamp ?? {}
  const source = { url: facts.info.url, commit: pull.commit }
  const results = headResults(facts, pull).map((result) => ({ ...result, source }))
  const runUrl = pullChecks(pull).flatMap((check) => facts.checks.runOf(check)?.runUrl ?? [])[0]
  const noMerge = facts.contents.automerge && !pull.edited && hasPassed(facts, pull) && whyNoAutomerge(facts, pull)
  const above = paragraphs(
    reviewList(pull, results),
    purpose(facts, pull),
    statusLine(facts, pull),
    noMerge && `It is not merged automatically, because ${noMerge}.`,
    ...chores.slice(0, 5).map((chore) => `⚠️ **Before you merge:** ${prose(clip(chore, 600))}`),
    pull.edited && 'A person has changed this, so it will not be rewritten, closed or merged for you.',
    repairSection(facts, pull),
    pull.summary,
    lockfiles.length > 0 && `Also updated, so that it installs frozen: ${lockfiles.slice(0, 10).map(code).join(', ')}.`,
  )
  const below = paragraphs(
    runUrl && `[The run](${runUrl})`,
    '**What the check leaves out:** a real model, your credentials, and whether what the plugin does is right.',
    pull.ending && `## After the merge\n\n${pull.ending}`,
    pull.stamp?.repair &&
      hostsByKind(facts, pull.pairs).declared.length === 0 &&
      'Users get the repair only with a new version.',
    footer(facts),
  )
  const marker: PullMarker = {
    ...requestForPull(pull.pairs, facts.contents.plugins),
    broken: brokenMarker(facts),
    triedRepairs: pull.triedRepairs,
  }
  const around = (middle = ''): string => withSection(before, marker, paragraphs(above, middle, below))
  const room = MAX_BODY_CHARACTERS - around().length
  return around(results.length > 0 && room > 0 ? `## Check\n\n${renderResults(results, room)}` : '')
}
