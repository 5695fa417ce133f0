// Sentences and marks that every rendering of a result shares.
import type { Gate, Result, Stage } from './schema.ts'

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
