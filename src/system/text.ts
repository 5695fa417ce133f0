import { stripVTControlCharacters } from 'node:util'
import { closest, distance } from 'fastest-levenshtein'

/** Untrusted text without terminal escapes, control characters or direction overrides. Newlines and tabs stay. */
export function printable(text: string): string {
  return stripVTControlCharacters(text)
    .replace(/\r\n?|[\u2028\u2029]/g, '\n')
    .replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, '')
}

/** GitHub's runner obeys `::` at the start of a line and `##[` anywhere in it, so untrusted output may hold neither. */
export function withoutWorkflowCommands(text: string): string {
  return text.replaceAll('##[', '# #[').replace(/^([^\S\n]*):(?=:)/gm, '$1: ')
}

export function oneLine(text: string): string {
  return printable(text).replace(/\s+/g, ' ').trim()
}

export function clip(text: string, most: number): string {
  return text.length <= most ? text : `${text.slice(0, most - 1).toWellFormed()}…`
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`
}

/** A sentence to append to an error when `typed` looks like a slip for one of `known`, otherwise nothing. */
export function didYouMean(typed: string, known: readonly string[]): string {
  if (known.length === 0 || typed.length > 100) return ''
  const nearest = closest(typed, known)
  return distance(typed, nearest) <= Math.max(2, typed.length / 3) ? ` Did you mean "${nearest}"?` : ''
}
