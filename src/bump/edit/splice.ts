import gt from 'semver/functions/gt.js'

/** The keys that lead to a value in a JSON or YAML file. */
export type KeyPath = (string | number)[]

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

/** Where a version belongs in a list, whether the author keeps the newest last or first. */
export function placeFor(versions: (string | undefined)[], added: string): number {
  const [first, last] = [versions[0], versions.at(-1)]
  const isOlder = (version: string | undefined): boolean => !version || gt(added, version)
  const isNewestFirst = first && last && gt(first, last) && versions.some(isOlder)
  return isNewestFirst ? versions.findIndex(isOlder) : versions.findLastIndex(isOlder) + 1
}
