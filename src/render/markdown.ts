// GitHub Markdown. Untrusted text goes only into code spans and fences, where nothing links or mentions.
import { oneLine, printable } from '../system/text.ts'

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

export function folded(summary: string, body: string): string {
  return `<details><summary>${summary}</summary>\n\n${body}\n\n</details>`
}

/** Paragraphs, without the empty ones. */
export function paragraphs(...blocks: (string | false | undefined)[]): string {
  return blocks.filter(Boolean).join('\n\n')
}

export function codeLink(label: string, url: string | undefined): string {
  return url ? `[${code(label)}](${url})` : code(label)
}

/** Whole lines, as many as fit. */
export function firstLines(text: string, max: number, more = 'There are more.'): string {
  return text.length <= max ? text : `${text.slice(0, text.lastIndexOf('\n', max))}\n\n${more}`
}
