import { styleText } from 'node:util'
import { printable } from '../src/system/text.ts'

let steps = 0

export function step(title: string): void {
  console.log(`\n${styleText(['bold', 'cyan'], `${++steps}.`)} ${styleText('bold', title)}`)
}

export function say(...lines: string[]): void {
  console.log(lines.join('\n').replace(/^(?=.)/gm, '   '))
}

/** Something that the bot wrote. */
export function quote(text: string): void {
  say(printable(text).trim().replace(/^/gm, styleText('dim', '│ ')))
}

export function paintBadge({ label, message, color }: { label: string; message: string; color: string }): string {
  const paint = ({ brightgreen: 'green', red: 'red', lightgrey: 'gray' } as const)[color] ?? 'yellow'
  return `[ ${label} | ${styleText(['bold', paint], message)} ]`
}
