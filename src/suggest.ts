import { closest, distance } from 'fastest-levenshtein'

/** A sentence to append to an error when `typed` looks like a slip for one of `known`, otherwise nothing. */
export function didYouMean(typed: string, known: readonly string[]): string {
  if (known.length === 0 || typed.length > 100) return ''
  const nearest = closest(typed, known)
  return distance(typed, nearest) <= Math.max(2, typed.length / 3) ? ` Did you mean "${nearest}"?` : ''
}
