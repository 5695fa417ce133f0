// Results as GitHub Markdown. Untrusted text goes only into code spans and fences, where nothing links or mentions.
import { type Finding, type Result, type Verdict, WORST_FIRST } from '../report/schema.ts'
import { baselineSentence, STAGE_MARKS } from '../report/wording.ts'
import { clip, oneLine, plural, printable } from '../system/text.ts'

const VERDICT_ICONS: Record<Verdict, string> = {
  compatible: '✅',
  'needs-bump': '🟡',
  broken: '❌',
  inconclusive: '❔',
}
const STAGES = ['declarations', 'install', 'boot', 'tools', 'turn', 'browser']

function backticksAround(text: string, least: number): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0)
  return '`'.repeat(Math.max(least, longest + 1))
}

export function code(untrusted: string): string {
  const text = oneLine(untrusted)
  const ticks = backticksAround(text, 1)
  return ticks.length > 1 || text === '' ? `${ticks} ${text} ${ticks}` : ticks + text + ticks
}

export function fence(untrusted: string, language = 'text'): string {
  const ticks = backticksAround(untrusted, 3)
  return `${ticks}${language}\n${printable(untrusted).trimEnd()}\n${ticks}`
}

/** A sentence that arrived in a report, and so may not be ours. It reads as prose, but cannot link or mention. */
export function prose(untrusted: string): string {
  const defuse = (text: string): string =>
    text.replace(/[@#]|:(?=\S)|www(?=\.)|GH(?=-)/gi, '$&\u200b').replace(/[\\`*_[\]<>&~!$]/g, '\\$&')
  const parts = oneLine(untrusted).split(/`([^`]+)`/)
  // The space keeps two neighbouring spans from merging their backticks.
  return parts
    .map((part, index) => (index % 2 ? code(part) : defuse(part) || ' '))
    .join('')
    .trim()
}

/** Cells are Markdown already. */
export function table(header: string[], rows: string[][]): string {
  const line = (cells: string[]): string =>
    `| ${cells.map((cell) => cell.replace(/(\\*)\|/g, '$1$1\\|')).join(' | ')} |`
  return [line(header), line(header.map(() => '---')), ...rows.map(line)].join('\n')
}

function smokeTable(results: Result[]): string {
  const rows = results.map(({ plugin, dsh, verdict, stages }) => [
    code(plugin),
    code(dsh),
    `${VERDICT_ICONS[verdict]} ${verdict}`,
    ...STAGES.map((name) => STAGE_MARKS[stages.find((stage) => stage.name === name)?.status ?? 'skipped']),
  ])
  return table(['Plugin', 'dsh', 'Verdict', ...STAGES], rows)
}

function folded(summary: string, body: string): string {
  return `<details><summary>${summary}</summary>\n\n${body}\n\n</details>`
}

function findingBlocks({ severity, stage, code: name, message, cause, fix, log }: Finding): (string | undefined)[] {
  return [
    `**${severity === 'error' ? 'Error' : 'Warning'} in ${stage}:** ${code(name)}`,
    fence(message),
    cause && `**Cause:** ${prose(cause)}`,
    fix && `**Fix:** ${prose(fix)}`,
    log && folded('Output', fence(log)),
  ]
}

/** One result's findings, requirements and gaps. Empty when there is nothing to say. */
function resultDetails(result: Result): string {
  const { findings, requires = [], notChecked = [], reproduce, verdict } = result
  if (findings.length + notChecked.length === 0) return ''
  const baseline = baselineSentence(result)
  const required = requires.map(({ name, range, host, met }) => [
    code(name),
    code(range),
    host ? code(host) : 'none',
    met ? '✓' : '✗',
  ])
  return [
    `### ${code(result.plugin)} on dsh ${code(result.dsh)}: ${verdict}`,
    baseline && prose(baseline),
    ...findings.flatMap(findingBlocks),
    required.length > 0 && folded('Requirements', table(['Requires', 'Range', 'The host has', 'Met'], required)),
    notChecked.length > 0 && `**Not checked:**\n\n${notChecked.map((gap) => `- ${prose(gap)}`).join('\n')}`,
    verdict !== 'compatible' && reproduce && `To reproduce:\n\n${fence(reproduce, 'sh')}`,
  ]
    .filter(Boolean)
    .join('\n\n')
}

/** The table, then the details, worst first, within `most` characters. What does not fit is left out whole. */
export function renderResults(results: Result[], most = 50_000): string {
  const sorted = results.toSorted((a, b) => WORST_FIRST.indexOf(a.verdict) - WORST_FIRST.indexOf(b.verdict))
  const short = sorted.map((result) => ({ ...result, plugin: clip(result.plugin, 214), dsh: clip(result.dsh, 64) }))
  let rows = short.length
  while (rows > 1 && smokeTable(short.slice(0, rows)).length > most / 2) rows = Math.floor(rows * 0.8)
  let text = smokeTable(short.slice(0, rows))
  let omitted = short.length - rows
  for (const details of short.slice(0, rows).map(resultDetails).filter(Boolean)) {
    if (text.length + details.length + 100 > most) omitted++
    else text += `\n\n${details}`
  }
  return omitted > 0 ? `${text}\n\nDetails of ${plural(omitted, 'more result')} are in the run's log.` : text
}
