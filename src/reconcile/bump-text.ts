// What a bump's plan says in the pull request.
import type { BumpPlan, Skip } from '../bump/model.ts'
import { code, fence, firstLines, paragraphs, prose, table } from '../render/markdown.ts'
import { clip, oneLine } from '../system/text.ts'
import type { BumpSummary } from './state.ts'

const MAX_EDIT_CHARACTERS = 12_000
const MAX_LEFT_CHARACTERS = 4000

function cell(value: string | undefined): string {
  return value ? code(clip(value, 300)) : ''
}

function listSkips(skips: Skip[]): string {
  const lines = skips.map(({ file, key, message }) => `- ${cell(`${file} ${key}`)}: ${prose(clip(message, 500))}`)
  return firstLines(lines.join('\n'), MAX_LEFT_CHARACTERS)
}

function endingOf({ edits, results, publishCommands }: BumpPlan): string {
  const changesets = edits.filter(({ key }) => key === 'changeset').map(({ file }) => cell(file))
  if (publishCommands.length > 0) {
    const commands = firstLines(publishCommands.map(oneLine).join('\n'), MAX_LEFT_CHARACTERS, '# There are more.')
    return paragraphs('**Users get nothing until you merge this and publish a new version:**', fence(commands, 'sh'))
  }
  const named = changesets.length > 0 ? ` This has a changeset: ${changesets.slice(0, 10).join(', ')}.` : ''
  return results.some(({ outcome }) => outcome === 'bumped')
    ? `**Users get nothing until you merge this and release it.**${named}`
    : `Users need no new version for the pins.${named}`
}

export function describeBump(plan: BumpPlan): Pick<BumpSummary, 'edits' | 'left' | 'notes' | 'ending'> {
  const rows = plan.edits.map(({ file, key, from, to, why }) => [
    cell(file),
    cell(key),
    cell(from),
    cell(to),
    prose(why),
  ])
  const { notes = [], left = [] } = Object.groupBy(plan.left, ({ reason }) =>
    reason === 'workflow-pin' || reason === 'no-engines' ? 'notes' : 'left',
  )
  return {
    edits: firstLines(table(['File', 'Field', 'From', 'To', 'Why'], rows), MAX_EDIT_CHARACTERS),
    left: listSkips(left),
    notes: listSkips(notes),
    ending: endingOf(plan),
  }
}
