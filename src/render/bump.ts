import { posix } from 'node:path'
import { styleText } from 'node:util'
import type { FileChange } from '../bump/edit/patches.ts'
import { LOCKFILES } from '../bump/install-files.ts'
import type { BumpPlan, BumpResult } from '../bump/model.ts'
import { oneLine, plural, printable } from '../system/text.ts'

type Colour = Parameters<typeof styleText>[0]

const OUTCOMES: Record<BumpResult['outcome'], [Colour, string]> = {
  bumped: ['green', 'is bumped to cover'],
  covered: ['green', 'already covers'],
  'below-floor': ['dim', 'starts above'],
  'cannot-fix': ['red', 'cannot be bumped to cover'],
}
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
    const { file, key, reason } = same[0] as BumpPlan['left'][number]
    const more = same.length > 1 ? ` and ${same.length - 1} more` : ''
    return [`  ${styleText('yellow', reason)}  ${oneLine(`${file} ${key}`)}${more}`, `    ${oneLine(message)}`]
  })
  return [styleText('bold', 'Left alone'), ...groups, '']
}

export function renderSummary({ results, changes, left }: BumpPlan, isDryRun: boolean): string[] {
  const groups = Map.groupBy(results, ({ outcome, dsh }) => `${outcome} ${dsh}`)
  const outcomes = [...groups.values()].flatMap((same) => {
    const { outcome, dsh } = same[0] as BumpResult
    const [colour, verb] = OUTCOMES[outcome]
    const isMany = same.length > 5 && outcome !== 'cannot-fix'
    const subjects = isMany ? [`Each of ${same.length} plugins`] : same.map(({ plugin }) => oneLine(plugin))
    return subjects.map((subject) => styleText(colour, `${subject} ${verb} dsh ${dsh}.`))
  })
  const isEarly = left.some(({ reason }) => reason === 'not-published' || reason === 'registry-down')
  const hosts = [...new Set(results.map(({ dsh }) => `--dsh ${dsh}`))].join(' ')
  if (isEarly && !isDryRun) outcomes.push(`The pins stayed. To move them later, repeat this with: ${hosts} --resume`)
  if (changes.length === 0) return [...outcomes, 'Nothing to change.']
  const count = plural(changes.length, 'file')
  if (isDryRun) return [...outcomes, `Would change ${count}. Nothing was written.`]
  return [...outcomes, `Changed ${count}. To see whether it works, run: dsh-lockstep check ${hosts}`]
}
