// What our pull request says.
import type { BumpPlan } from '../../bump/model.ts'
import { code, prose, renderResults, table } from '../../render/markdown.ts'
import { clip } from '../../system/text.ts'
import { withSection } from '../api/markers.ts'
import { hostsOf, pullWants, type Situation } from '../repository/situation.ts'
import type { KnownPull, Pair } from '../repository/state.ts'
import { folderChecks, type Request } from '../runs/request.ts'
import { addWorkflowText } from '../workflows.ts'
import { hasPassed, headResults } from './decision.ts'

const MOST_EDIT_CHARACTERS = 12_000
const MOST_LEFT_CHARACTERS = 4000
/** GitHub refuses a body of over 65,536. */
const MOST_BODY_CHARACTERS = 64_000

export function pullTitle(pairs: Pair[]): string {
  return clip(`Support dsh ${hostsOf(pairs).join(', ')}`, 200)
}

export function pullRequest({ contents }: Situation, pairs: Pair[]): Request {
  return { format: 1, bump: true, checks: folderChecks(pairs, contents.plugins) }
}

/** Whole lines, as many as fit. */
export function firstLines(text: string, most: number): string {
  return text.length <= most ? text : `${text.slice(0, text.lastIndexOf('\n', most))}\n\nThere are more.`
}

export function footer({ testedBy }: Situation): string {
  const how = testedBy === 'serverless' ? 'Run the workflow by hand, with its box ticked,' : 'Comment `/lockstep retry`'
  return `<sub>${how} to test again. Kept up to date by dsh-lockstep.</sub>`
}

export function editsText({ edits }: BumpPlan): string {
  const cell = (value: string | undefined): string => (value ? code(clip(value, 300)) : '')
  const rows = edits.map(({ file, key, from, to, why }) => [cell(file), cell(key), cell(from), cell(to), prose(why)])
  return firstLines(table(['File', 'Field', 'From', 'To', 'Why'], rows), MOST_EDIT_CHARACTERS)
}

export function leftText({ left }: BumpPlan): string {
  const lines = left.map(
    ({ file, key, message }) => `- ${code(clip(`${file} ${key}`, 300))}: ${prose(clip(message, 500))}`,
  )
  return firstLines(lines.join('\n'), MOST_LEFT_CHARACTERS)
}

function standing(situation: Situation, pull: KnownPull): string {
  const { ledger, testedBy, home } = situation
  const results = headResults(situation, pull)
  const wanted = pullWants(pull)
  if (wanted.length === 0)
    return 'This branch covers no dsh release that the default branch lacks, so you can close it.'
  if (hasPassed(situation, pull)) return '✅ **The smoke-load passed** on the head commit.'
  if (results.some(({ verdict }) => verdict === 'broken')) {
    return '❌ **The smoke-load failed**, so this stays a draft. Push the fix to this branch.'
  }
  if (!testedBy) return `❔ **Nothing was tested.** ${addWorkflowText(home, situation.uses)}`
  const answers = wanted.map((want) => ledger.answer(want))
  if (answers.includes(undefined)) return '⏳ **Waiting for the smoke-load.** This stays a draft until it passes.'
  return answers.some((answer) => !answer?.result)
    ? '❔ **The run never reported.** It will be tried again.'
    : '❔ **The smoke-load could not tell**, which says nothing against the plugin. It will be tried again.'
}

function pullText(situation: Situation, pull: KnownPull, room: number): string {
  const { ledger } = situation
  const results = headResults(situation, pull)
  const runUrl = pullWants(pull).flatMap((want) => ledger.answer(want)?.runUrl ?? [])[0]
  const hosts = hostsOf(pull.pairs).map(code).join(', ')
  return [
    hosts && `Declares support for dsh ${hosts}. A host disables any plugin whose declarations do not cover it.`,
    standing(situation, pull),
    '**Users get nothing until you merge this and publish a new version.**',
    ...pull.chores.slice(0, 5).map((chore) => `⚠️ **Before you merge:** ${prose(clip(chore, 600))}`),
    pull.edited && 'A person has changed this, so it will not be rewritten, closed or merged for you.',
    pull.summary,
    pull.lockfiles.length > 0 &&
      `Also updated, so that it installs frozen: ${pull.lockfiles.slice(0, 10).map(code).join(', ')}.`,
    results.length > 0 && room > 0 && `## Smoke-load\n\n${renderResults(results, room)}`,
    runUrl && `[The run](${runUrl})`,
    '**What a smoke-load does not check:** your own tests, a real model, and tools that `calls` does not list.',
    footer(situation),
  ]
    .filter(Boolean)
    .join('\n\n')
}

/** The results get the room that everything else leaves. */
export function pullBody(situation: Situation, pull: KnownPull, before: string): string {
  const within = (room: number): string =>
    withSection(before, pullRequest(situation, pull.pairs), pullText(situation, pull, room))
  return within(MOST_BODY_CHARACTERS - within(0).length)
}
