// Composes patch layers into the rows that the host would load, by the host's own rules.
import { existsSync, realpathSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import { readPatches } from '../plugin/patches.ts'
import { isRecord, valueAt } from '../system/values.ts'

const GROUPS = ['cordis:group', '@deepseek-ai/cordis-plugin-group']
const INCLUDES = ['cordis:include', '@deepseek-ai/cordis-plugin-include']

type Entry = Record<string, unknown>

export interface Origin {
  /** The folder of the file that inserts the row. */
  base: string
  /** The bundle that the file belongs to. A user's own patch has none. */
  bundle?: string
}

export interface Layer extends Origin {
  patches: Entry[]
}

export interface Row extends Origin {
  /** Its id, or its module's name when it has none. */
  label: string
  module: string
}

/** The rows that are switched on. `including` holds the files that lead here, so that a cycle ends. */
export function activeRows(layers: Layer[], including: string[] = []): Row[] {
  const origins = new Map<Entry, Origin>()
  const byId = new Map<unknown, Entry>()
  const top: Entry[] = []
  function register(entries: Entry[], origin: Origin): void {
    for (const entry of entries.filter((one) => !origins.has(one))) {
      origins.set(entry, origin)
      if (entry.id) byId.set(entry.id, entry)
      register(childrenOf(entry), origin)
    }
  }
  for (const { patches, ...origin } of layers) {
    for (const { id, insert, name, ...overrides } of structuredClone(patches)) {
      const target = byId.get(id)
      if (insert) {
        const entries = [insert].flat().filter(isRecord)
        // An id that we have not seen is one of the host's own groups.
        if (target) target.config = [...childrenOf(target), ...entries]
        else top.push(...entries)
        register(entries, origin)
      } else if (target && (!name || name === target.name)) {
        register(childrenOf(Object.assign(target, overrides)), origin)
      }
    }
  }

  const seen = new Set<Entry>()
  function rowsOf(entry: Entry): Row[] {
    if (entry.disabled === true || seen.has(entry)) return []
    seen.add(entry)
    const origin = origins.get(entry) as Origin
    const module = String(entry.name)
    if (INCLUDES.includes(module)) return includedRows(entry, origin, including)
    const own = GROUPS.includes(module) ? [] : [{ ...origin, module, label: String(entry.id ?? module) }]
    return [...own, ...childrenOf(entry).flatMap(rowsOf)]
  }
  return top.flatMap(rowsOf)
}

function childrenOf({ group, name, config }: Entry): Entry[] {
  return (group || GROUPS.includes(String(name))) && Array.isArray(config) ? config.filter(isRecord) : []
}

function includedRows({ config }: Entry, { base, bundle }: Origin, including: string[]): Row[] {
  const written = resolve(base, String(valueAt(config, 'path')))
  const file = /\.(ya?ml|json)$/.test(written) && existsSync(written) ? realpathSync(written) : undefined
  if (!file || including.includes(file)) return []
  const patches = [{ insert: readPatches(file) }, ...[valueAt(config, 'patches')].flat().filter(isRecord)]
  return activeRows([{ base: dirname(file), bundle, patches }], [...including, file])
}
