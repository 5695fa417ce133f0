// Sentences and marks that every rendering of a result shares.
import { posix } from 'node:path'
import { plural } from '../system/text.ts'
import type { Finding, Gate, Place, Result, Stage } from './schema.ts'

export const STAGE_MARKS: Record<Stage['status'], string> = {
  passed: '✓',
  failed: '✗',
  skipped: '–',
  inconclusive: '?',
}

export function baselineSentence({ baseline }: Result): string | undefined {
  if (!baseline) return undefined
  if (baseline.outcome === 'regression') return `This is a regression: the last good host is dsh ${baseline.dsh}.`
  if (baseline.outcome === 'already-broken') return `It was already broken on ${baseline.dsh}.`
  return `Baseline unavailable: dsh ${baseline.dsh} could not be run for comparison.`
}

export function unmetSentence({ unmet, invalid }: Gate): string {
  return (
    invalid ??
    Object.entries(unmet)
      .map(([name, range]) => `${name} is "${range}"`)
      .join(', ')
  )
}

/** Such as "3 tools, 2 routes, 4 components". */
export function usedSentence({ used = {} }: Pick<Result, 'used'>): string {
  return Object.entries(used)
    .map(([kinds, count]) => plural(count, kinds.replace(/s$/, '')))
    .join(', ')
}

/** Each line of a finding, by its path from the repository's root. */
export function placesOf({ file, line, otherPlaces = [] }: Finding, pluginPath = '.'): Place[] {
  const places = file === undefined ? [] : [{ file, line: line ?? 1 }, ...otherPlaces]
  return places.map((place) => ({ ...place, file: posix.join(pluginPath, place.file) }))
}

/** Errors first, and the findings about one symbol as one. */
export function entriesOf({ findings }: Pick<Result, 'findings'>): Finding[] {
  const sorted = findings.toSorted((a, b) => Number(b.severity === 'error') - Number(a.severity === 'error'))
  return [...Map.groupBy(sorted, (one) => one.symbol ?? one).values()].map((same) => {
    const places = new Map(same.flatMap((one) => placesOf(one)).map((place) => [`${place.line} ${place.file}`, place]))
    const [first, ...otherPlaces] = places.values()
    return Object.assign({}, ...same.toReversed(), first, { otherPlaces })
  })
}
