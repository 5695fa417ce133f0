// What our pull request says.

import type { BumpPlan } from '../bump/model.ts'
import { withSection } from '../github/markers.ts'
import { type Pair, type PullMarker, requestForPull } from '../github/request.ts'
import { addWorkflowText } from '../github/workflows.ts'
import { sortVersions } from '../registry/versions.ts'
import { code, paragraphs, prose, table } from '../render/markdown.ts'
import { entriesOf, type LinkedResult, renderEntries, renderResults } from '../render/work-list.ts'
import type { Finding } from '../report/schema.ts'
import { clip } from '../system/text.ts'
import { among } from './checks.ts'
import { brokenMarker, type Facts, hostsOf, pullChecks } from './facts.ts'
import { whyNoAutomerge } from './merge.ts'
import { hasPassed, headResults } from './pull.ts'
import type { BumpPull } from './state.ts'

const MAX_EDIT_CHARACTERS = 12_000
const MAX_LEFT_CHARACTERS = 4000
const MAX_REVIEW_CHARACTERS = 8000
/** GitHub refuses a body of over 65,536. */
const MAX_BODY_CHARACTERS = 64_000

export const ACCEPT_ADVICE = 'Change them, or list a symbol under `accept` in the settings if its loss is known.'

export function isToReview({ severity, symbol }: Finding): boolean {
  return severity === 'warning' && symbol !== undefined
}

/** Whole lines, as many as fit. */
export function firstLines(text: string, max: number): string {
  return text.length <= max ? text : `${text.slice(0, text.lastIndexOf('\n', max))}\n\nThere are more.`
}

export function footer({ testedBy }: Facts): string {
  const how = testedBy === 'serverless' ? 'Run the workflow by hand, with its box ticked,' : 'Comment `/lockstep retry`'
  return `<sub>${how} to test again. Kept up to date by dsh-lockstep.</sub>`
}

export function describeBump({ edits, left }: BumpPlan): { edits: string; left: string } {
  const cell = (value: string | undefined): string => (value ? code(clip(value, 300)) : '')
  const rows = edits.map(({ file, key, from, to, why }) => [cell(file), cell(key), cell(from), cell(to), prose(why)])
  const lines = left.map(({ file, key, message }) => `- ${cell(`${file} ${key}`)}: ${prose(clip(message, 500))}`)
  return {
    edits: firstLines(table(['File', 'Field', 'From', 'To', 'Why'], rows), MAX_EDIT_CHARACTERS),
    left: firstLines(lines.join('\n'), MAX_LEFT_CHARACTERS),
  }
}

/** A title that a person wrote stays. */
export function pullTitle(pairs: Pair[], before?: string): string {
  if (before !== undefined && (!/^Support dsh \d/.test(before) || pairs.length === 0)) return before
  return clip(`Support dsh ${hostsOf(pairs).join(', ')}`, 200)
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

/** The results get the room that everything else leaves. */
export function pullBody(facts: Facts, pull: BumpPull, before: string): string {
  const { chores = [], lockfiles = [] } = pull.stamp ?? {}
  const source = { url: facts.info.url, commit: pull.commit }
  const results = headResults(facts, pull).map((result) => ({ ...result, source }))
  const runUrl = pullChecks(pull).flatMap((check) => facts.checks.runOf(check)?.runUrl ?? [])[0]
  const hosts = hostsOf(pull.pairs).map(code).join(', ')
  const noMerge = facts.contents.automerge && !pull.edited && hasPassed(facts, pull) && whyNoAutomerge(facts, pull)
  const above = paragraphs(
    reviewList(pull, results),
    hosts && `Declares support for dsh ${hosts}. A host disables any plugin whose declarations do not cover it.`,
    statusLine(facts, pull),
    noMerge && `It is not merged automatically, because ${noMerge}.`,
    '**Users get nothing until you merge this and publish a new version.**',
    ...chores.slice(0, 5).map((chore) => `⚠️ **Before you merge:** ${prose(clip(chore, 600))}`),
    pull.edited && 'A person has changed this, so it will not be rewritten, closed or merged for you.',
    pull.summary,
    lockfiles.length > 0 && `Also updated, so that it installs frozen: ${lockfiles.slice(0, 10).map(code).join(', ')}.`,
  )
  const below = paragraphs(
    runUrl && `[The run](${runUrl})`,
    '**What the check leaves out:** a real model, your credentials, and whether what the plugin does is right.',
    footer(facts),
  )
  const marker: PullMarker = { ...requestForPull(pull.pairs, facts.contents.plugins), broken: brokenMarker(facts) }
  const around = (middle = ''): string => withSection(before, marker, paragraphs(above, middle, below))
  const room = MAX_BODY_CHARACTERS - around().length
  return around(results.length > 0 && room > 0 ? `## Check\n\n${renderResults(results, room)}` : '')
}
