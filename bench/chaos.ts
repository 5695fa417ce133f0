// The bot under seeded faults: one process on PGlite, then three on PostgreSQL.
// Options: --seed N (1), --faults N (200), --repos N (40), --store pglite|postgres (both), --verbose.
import assert from 'node:assert/strict'
import { parseArgs } from 'node:util'
import { playChaos } from './chaos/play.ts'

const STORES = ['pglite', 'postgres'] as const
const TOTALS = ['faults', 'prsExpected', 'prsOpened', 'duplicatePrs', 'humanCommitsLost', 'duplicateIssues'] as const
const LISTS = ['leftBehind', 'crashes'] as const

export async function run(args: string[]): Promise<Record<string, unknown>> {
  const { values } = parseArgs({
    args,
    options: {
      seed: { type: 'string', default: '1' },
      faults: { type: 'string', default: '200' },
      repos: { type: 'string', default: '40' },
      store: { type: 'string' },
      verbose: { type: 'boolean' },
    },
  })
  const [seed, faults, repos] = [values.seed, values.faults, values.repos].map(Number) as [number, number, number]
  if (![seed, faults, repos].every((value) => Number.isInteger(value) && value >= 0))
    throw new Error('--seed, --faults and --repos take whole numbers.')
  const stores = STORES.filter((store) => store === (values.store ?? store))
  if (stores.length === 0) throw new Error('--store takes pglite or postgres.')
  const onLog = values.verbose ? (line: object) => console.error(JSON.stringify(line)) : undefined

  const played: Record<string, Awaited<ReturnType<typeof playChaos>>> = {}
  for (const store of stores) played[store] = await playChaos({ store, seed, faults, repos, onLog })
  const all = Object.values(played)
  const sums = TOTALS.map((field) => [field, all.reduce((sum, one) => sum + one[field], 0)])
  const lists = LISTS.map((field) => [field, all.flatMap((one) => one[field])])
  const figures = { ...Object.fromEntries([...sums, ...lists]), seed, ...played }
  const isClean = all.every(
    (one) =>
      one.faults >= faults &&
      one.prsOpened === one.prsExpected &&
      one.duplicatePrs + one.duplicateIssues + one.humanCommitsLost + one.leftBehind.length + one.crashes.length === 0,
  )
  assert.ok(
    isClean,
    `A fault was not injected, or something was lost, doubled or left behind:\n${JSON.stringify(figures, null, 2)}`,
  )
  return figures
}
