// Patch files, read as the host reads them, and the rows that they add up to.
import { existsSync, readFileSync, realpathSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import { JSON_SCHEMA, load, Type, type YAMLException } from 'js-yaml'
import type { Manifest } from '../registry/manifest.ts'
import { InputError } from '../system/errors.ts'
import { isRecord, valueAt } from '../system/values.ts'

const MAX_BYTES = 2 ** 20
const GROUPS = ['cordis:group', '@deepseek-ai/cordis-plugin-group']
const INCLUDES = ['cordis:include', '@deepseek-ai/cordis-plugin-include']
const PRESET = '@deepseek-ai/dsh-agent-preset'
/** The host's own parser and schema. It takes files that a strict parser refuses. */
const SCHEMA = JSON_SCHEMA.extend(new Type('tag:yaml.org,2002:js', { kind: 'scalar', construct: (js) => ({ js }) }))

type Entry = Record<string, unknown>

export interface PatchLayer {
  /** The folder of the patch file. */
  base: string
  /** The folder of the bundle that the file belongs to. A user's own patch has none. */
  bundle?: string
  patches: Entry[]
}

export interface PatchRow extends Omit<PatchLayer, 'patches'> {
  id?: string
  /** The module that it loads. */
  name: string
  /** `maybe`: an expression decides, on it or on its group. */
  isDisabled: boolean | 'maybe'
  /** A preset or an included file holds it, so the host's loader does not list it under its own id. */
  isNested: boolean
}

export interface Patched {
  rows: PatchRow[]
  /** The ids of other bundles' rows that the layers change. */
  changedIds: string[]
}

export function patchFilesOf(manifest: Manifest): string[] {
  return [valueAt(manifest, 'dsh', 'bundle', 'patch')].flat().filter((file) => typeof file === 'string')
}

/** Throws InputError for a file that the host could not read either. */
export function readLayer(file: string, bundle?: string): PatchLayer {
  if (!existsSync(file)) throw new InputError(`${file}: no such file.`)
  const bytes = readFileSync(file)
  if (bytes.length > MAX_BYTES) throw new InputError(`${file}: larger than 1 MB.`)
  return parseLayer(bytes.toString(), file, bundle)
}

export function parseLayer(text: string, file: string, bundle?: string): PatchLayer {
  let patches: unknown
  try {
    patches = load(text, { schema: SCHEMA })
  } catch (error) {
    const { mark, reason } = error as YAMLException
    // An unclosed bracket is reported after the last line.
    const line = Math.min((mark?.line ?? 0) + 1, text.trimEnd().split('\n').length)
    throw new InputError(`${file}:${line}: not valid YAML: ${reason}.`)
  }
  if (patches == null) throw new InputError(`${file}: it is empty, and must be a list of patches. Write [] for none.`)
  if (!Array.isArray(patches) || !patches.every(isRecord)) throw new InputError(`${file}: must be a list of patches.`)
  return { base: dirname(file), bundle, patches }
}

/** Applies the layers by the host's rules. `including` holds the files that lead here, so that a cycle ends. */
export function applyLayers(
  layers: PatchLayer[],
  { including = [] as string[], followsIncludes = true } = {},
): Patched {
  const origins = new Map<Entry, Omit<PatchLayer, 'patches'>>()
  const byId = new Map<unknown, Entry>()
  const top: Entry[] = []
  const changedIds = new Set<string>()
  function register(entries: Entry[], origin: Omit<PatchLayer, 'patches'>): void {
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
      } else if (target && (!name || name === target.name))
        register(childrenOf(Object.assign(target, overrides)), origin)
      else if (id && !target) changedIds.add(String(id))
    }
  }

  const seen = new Set<Entry>()
  function rowsOf(entry: Entry, parent: Omit<PatchRow, 'id' | 'name'>): PatchRow[] {
    if (seen.has(entry)) return []
    seen.add(entry)
    const states = [parent.isDisabled, entry.disabled]
    const isDisabled = states.includes(true) || (states.some(Boolean) && 'maybe')
    const row: PatchRow = {
      ...parent,
      ...origins.get(entry),
      id: entry.id?.toString(),
      name: String(entry.name),
      isDisabled,
    }
    if (INCLUDES.includes(row.name))
      return isDisabled === true || !followsIncludes ? [] : includedRows(entry, row, including)
    const inPreset = row.name === PRESET ? [valueAt(entry.config, 'plugins')].flat().filter(isRecord) : []
    return [
      ...(GROUPS.includes(row.name) ? [] : [row]),
      ...childrenOf(entry).flatMap((child) => rowsOf(child, row)),
      ...inPreset.flatMap((child) => rowsOf(child, { ...row, isNested: true })),
    ]
  }
  const rows = top.flatMap((entry) => rowsOf(entry, { base: '', isDisabled: false, isNested: false }))
  return { rows, changedIds: [...changedIds] }
}

function childrenOf({ group, name, config }: Entry): Entry[] {
  return (group || GROUPS.includes(String(name))) && Array.isArray(config) ? config.filter(isRecord) : []
}

function includedRows({ config }: Entry, { base, bundle }: PatchRow, including: string[]): PatchRow[] {
  const written = resolve(base, String(valueAt(config, 'path')))
  const file = /\.(ya?ml|json)$/.test(written) && existsSync(written) ? realpathSync(written) : undefined
  if (!file || including.includes(file)) return []
  const layer = readLayer(file, bundle)
  const patches = [{ insert: layer.patches }, ...[valueAt(config, 'patches')].flat().filter(isRecord)]
  return applyLayers([{ ...layer, patches }], { including: [...including, file] }).rows.map((row) => ({
    ...row,
    isNested: true,
  }))
}

/** `@scope/name` of a row's `@scope/name/subpath`. */
export function packageOf(moduleName: string): string {
  return moduleName.split('/', moduleName.startsWith('@') ? 2 : 1).join('/')
}

export function bundlesOf(profile: Manifest | undefined): string[] {
  return [valueAt(profile, 'dsh', 'profile', 'bundles') ?? []].flat().map(String)
}
