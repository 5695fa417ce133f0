import type { KeyPath } from '../model.ts'

/** A span of text and what takes its place. */
export interface Splice {
  start: number
  end: number
  text: string
}

/** A new value for the text at a key. */
export interface ValuePatch {
  path: KeyPath
  value: string
}

/** The spans must not overlap. Every character outside them stays. */
export function applySplices(source: string, splices: Splice[]): string {
  let position = 0
  const pieces = splices
    .toSorted((a, b) => a.start - b.start)
    .map(({ start, end, text }) => {
      const kept = source.slice(position, start)
      position = end
      return kept + text
    })
  return pieces.join('') + source.slice(position)
}

export function newlineOf(text: string): string {
  return /\r\n?|\n/.exec(text)?.[0] ?? '\n'
}
