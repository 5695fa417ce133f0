// The bot under seeded faults: one process on PGlite, then three on PostgreSQL.
import { parseArgs } from 'node:util'
import { playChaos } from './chaos/play.ts'

const STORES = ['pglite', 'postgres'] as const
const TOTALS = ['faults', 'prsExpected', 'prsOpened', 'duplicatePrs', 'humanCommitsLost', 'duplicateIssues'] as const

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
  const total = (field: (typeof TOTALS)[number]) => Object.values(played).reduce((sum, one) => sum + one[field], 0)
  return { ...Object.fromEntries(TOTALS.map((field) => [field, total(field)])), seed, ...played }
}
