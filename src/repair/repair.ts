// `repair`: tries the mechanical fixes on a copy of the checkout, and keeps those that the check bears out.
import { cpSync, rmSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import type { FileChange } from '../bump/edit/patches.ts'
import { check } from '../check/check.ts'
import { type CheckOptions, createRuntimes } from '../check/runtimes.ts'
import { checkoutFiles } from '../plugin/checkout.ts'
import type { Plugin } from '../plugin/repository.ts'
import { folderSubject } from '../plugin/subjects.ts'
import { findingKeys } from '../report/findings.ts'
import type { Result } from '../report/schema.ts'
import { scratchFolder } from '../system/cleanup.ts'
import { type Repair, repairEdits } from './edits.ts'

/** After this many checks of one plugin, what is still untried is left to the author. */
const MAX_TRIES = 12

export interface Repaired {
  /** The check of the plugin as it is once `changes` are written. */
  result: Result
  repairs: Repair[]
  /** Those that could not be edited, or that the check did not bear out. */
  refused: (Repair & { why: string })[]
  changes: FileChange[]
}

export async function repairPlugin(
  root: string,
  plugin: Plugin,
  dsh: string,
  options: CheckOptions,
): Promise<Repaired> {
  const checkAt = async (folder: string, hosts: string[]): Promise<Result[]> =>
    (await check([{ subject: folderSubject(folder, plugin), hosts }], options)).results
  const [first] = (await checkAt(root, [dsh])) as [Result]
  const kept: Repaired = { result: first, repairs: [], refused: [], changes: [] }
  if (successorsIn(first).length === 0) return kept

  const baseline = await createRuntimes(options).baseline(plugin.published, dsh)
  const older = baseline?.isAvailable ? [baseline.dsh] : []
  const known = new Set([first, ...(older.length > 0 ? await checkAt(root, older) : [])].flatMap(findingKeys))

  /** Keeps the repairs if they hold together with those kept so far, and else says why not. */
  async function tryRepairs(repairs: Repair[]): Promise<string | undefined> {
    const all = [...kept.repairs, ...repairs]
    const { changes, repaired } = await repairEdits(checkoutFiles(root), plugin, all)
    if (repaired.length < all.length) return 'A line that uses it cannot be changed mechanically.'
    using scratch = scratchFolder()
    const copy = join(scratch.path, basename(root))
    cpSync(root, copy, { recursive: true, verbatimSymlinks: true, filter: (path) => basename(path) !== 'node_modules' })
    for (const { path, after } of changes) {
      // The file may be a link that leads back into the checkout.
      rmSync(join(copy, path))
      writeFileSync(join(copy, path), after)
    }
    options.onProgress?.(`Trying ${repairs.map(({ successor }) => successor).join(', ')}`)
    const results = await checkAt(copy, [...older, dsh])
    const why = results.map((result) => objection(result, repaired, known)).find(Boolean)
    if (!why) Object.assign(kept, { result: results.at(-1), repairs: all, changes })
    return why
  }

  const untried = (): Repair[] =>
    successorsIn(kept.result).filter(
      ({ symbol }) => ![...kept.repairs, ...kept.refused].some((one) => one.symbol === symbol),
    )
  // All at once, and where that fails, by halves.
  const groups: Repair[][] = []
  for (let tries = 0; tries < MAX_TRIES; tries++) {
    const group = groups.pop() ?? untried()
    const why = group.length > 0 ? await tryRepairs(group) : undefined
    if (group.length === 0) break
    if (why && group.length > 1) groups.push(group.slice(group.length / 2), group.slice(0, group.length / 2))
    else if (why) kept.refused.push({ ...(group[0] as Repair), why })
  }
  kept.refused.push(...untried().map((repair) => ({ ...repair, why: 'It was not tried. Run `repair` again.' })))
  return kept
}

function successorsIn({ findings }: Result): Repair[] {
  return findings.flatMap(({ symbol, successor }) => (symbol && successor ? { symbol, successor } : []))
}

function objection(result: Result, repaired: string[], known: Set<string>): string | undefined {
  const { dsh, verdict, findings } = result
  if (verdict === 'inconclusive') return `The check on dsh ${dsh} could not tell: ${findings[0]?.message}`
  const keys = findingKeys(result)
  const against = findings.find(({ symbol = '' }, index) => repaired.includes(symbol) || !known.has(keys[index] ?? ''))
  if (against) return `With the edit, on dsh ${dsh}: ${against.message}`
  return keys.every((key) => known.has(key)) ? undefined : `With the edit, it is broken on dsh ${dsh}.`
}
