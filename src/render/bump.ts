import { posix } from 'node:path'
import { styleText } from 'node:util'
import type { FileChange } from '../bump/edit/patches.ts'
import { LOCKFILES } from '../bump/install-files.ts'
import type { BumpPlan, BumpResult, Skip } from '../bump/model.ts'
import { oneLine, plural, printable } from '../system/text.ts'

type Colour = Parameters<typeof styleText>[0]

const OUTCOMES: Record<BumpResult['outcome'], [Colour, string]> = {
  bumped: ['green', 'is bumped to cover'],
  covered: ['green', 'already covers'],
  'below-floor': ['dim', 'starts above'],
  'cannot-fix': ['red', 'cannot be bumped to cover'],
}
const MAX_LISTED = 10
const DIFF_COLOURS: Record<string, Colour> = { '+': 'green', '-': 'red', '@': 'cyan' }

export function renderEdits({ edits }: BumpPlan): string[] {
  return [...Map.groupBy(edits, ({ file }) => file)].flatMap(([file, own]) => [
    styleText('bold', oneLine(file)),
    ...own.map(({ key, from, to }) => {
      const change = from ? `${styleText('red', oneLine(from))} → ` : '+ '
      return `  ${oneLine(key)}  ${change}${styleText('green', oneLine(to))}`
    }),
    '',
  ])
}

export async function renderDiff(changes: FileChange[]): Promise<string[]> {
  const { structuredPatch } = await import('diff')
  return changes.flatMap(({ path, before, after }) => {
    // Generated, and often thousands of lines.
    if (LOCKFILES.includes(posix.basename(path))) return [styleText('bold', `${oneLine(path)} changes to match.`), '']
    const { hunks } = structuredPatch(path, path, before ?? '', after, '', '', { context: 3 })
    const lines = hunks.flatMap((hunk) => [
      `@@ -${hunk.oldLines ? hunk.oldStart : 0},${hunk.oldLines} +${hunk.newStart},${hunk.newLines} @@`,
      ...hunk.lines.map((line) => printable(line.replace(/\r$/, '')).replaceAll('\n', ' ')),
    ])
    return [
      styleText('bold', `--- ${before === undefined ? '/dev/null' : `a/${oneLine(path)}`}`),
      styleText('bold', `+++ b/${oneLine(path)}`),
      ...lines.map((line) => styleText(DIFF_COLOURS[line.charAt(0)] ?? 'none', line)),
      '',
    ]
  })
}

/** One entry for each message, since a project's pins tend to stay for the same reason. */
export function renderLeft({ left }: BumpPlan): string[] {
  if (left.length === 0) return []
  const groups = [...Map.groupBy(left, ({ message }) => message)].flatMap(([message, same]) => {
    const { reason } = same[0] as Skip
    // Each line of a file is one more place to edit.
    const shown = same.slice(0, reason === 'outdated-mention' || reason === 'workflow-pin' ? undefined : 1)
    const places = [...Map.groupBy(shown, ({ file }) => file)].map(
      ([file, own]) => `${file} ${own.map(({ key }) => key).join(', ')}`,
    )
    const more = same.length > shown.length ? ` and ${same.length - shown.length} more` : ''
    return [`  ${styleText('yellow', reason)}  ${oneLine(places.join('; '))}${more}`, `    ${oneLine(message)}`]
  })
  return [styleText('bold', 'Left alone'), ...groups, '']
}

export function renderSummary({ results, changes, left, publishCommands }: BumpPlan, isDryRun: boolean): string[] {
  const groups = Map.groupBy(results, ({ outcome, dsh, pinsMoved }) => `${outcome} ${dsh} ${pinsMoved}`)
  const outcomes = [...groups.values()].flatMap((same) => {
    const { outcome, dsh, pinsMoved } = same[0] as BumpResult
    const [colour, verb] = OUTCOMES[outcome]
    const isMany = same.length > 5 && outcome !== 'cannot-fix'
    const subjects = isMany ? [`Each of ${same.length} plugins`] : same.map(({ plugin }) => oneLine(plugin))
    const pins = pinsMoved && outcome === 'covered' ? ' Its pins move to it.' : ''
    return subjects.map((subject) => styleText(colour, `${subject} ${verb} dsh ${dsh}.${pins}`))
  })
  const isEarly = left.some(({ reason }) => reason === 'not-published' || reason === 'registry-down')
  const hosts = [...new Set(results.map(({ dsh }) => `--dsh ${dsh}`))].join(' ')
  if (isEarly && !isDryRun) outcomes.push(`The pins stayed. To move them later, run: dsh-lockstep bump ${hosts}`)
  if (changes.length === 0) return [...outcomes, 'Nothing to change.']
  const count = plural(changes.length, 'file')
  if (isDryRun) return [...outcomes, `Would change ${count}. Nothing was written.`]
  const publishing = publishCommands.slice(0, MAX_LISTED).map((command) => `  ${oneLine(command)}`)
  if (publishCommands.length > MAX_LISTED)
    publishing.push(`  and ${publishCommands.length - MAX_LISTED} more, which --json lists`)
  return [
    ...outcomes,
    `Changed ${count}. To see whether it works, run: dsh-lockstep check ${hosts}`,
    ...(publishing.length > 0 ? ['Users get it when you commit and publish a new version:', ...publishing] : []),
  ]
}
