// What an installed bundle's patch files say that it will do.
import { existsSync, readFileSync } from 'node:fs'
import type { Manifest } from '../registry/manifest.ts'
import { InputError } from '../system/errors.ts'
import { isRecord, valueAt } from '../system/values.ts'
import { parseYaml } from '../system/yaml.ts'

export interface ExpectedRow {
  id?: string
  name: string
  /** A patch sets `disabled` on it or on its group, so the host may rightly leave it off. */
  isSwitched: boolean
}

export interface BundlePlan {
  rows: ExpectedRow[]
  /** The ids of other bundles' rows that it changes. */
  patched: string[]
}

export function patchFilesOf(manifest: Manifest): string[] {
  return [valueAt(manifest, 'dsh', 'bundle', 'patch')].flat().filter((file) => typeof file === 'string')
}

/** Throws InputError for a file that the host could not read either. */
export function readPatches(file: string): Record<string, unknown>[] {
  if (!existsSync(file)) throw new InputError(`${file}: no such file.`)
  const patches = parseYaml(readFileSync(file, 'utf8'), file).value ?? []
  if (!Array.isArray(patches) || !patches.every(isRecord)) throw new InputError(`${file}: must be a list of patches.`)
  return patches
}

export function planOf(patches: Record<string, unknown>[]): BundlePlan {
  const switched = new Set(patches.filter((patch) => patch.disabled).map(({ id }) => id))
  function rowsIn(entries: unknown, isGroupSwitched: boolean): ExpectedRow[] {
    return [entries]
      .flat()
      .filter(isRecord)
      .flatMap(({ id, name, disabled, group, config }) => {
        const isSwitched = isGroupSwitched || Boolean(disabled) || (id !== undefined && switched.has(id))
        return [{ id: id?.toString(), name: String(name), isSwitched }, ...(group ? rowsIn(config, isSwitched) : [])]
      })
  }
  const rows = patches.flatMap(({ id, insert }) => rowsIn(insert, id !== undefined && switched.has(id)))
  const patched = patches.filter(({ id, insert }) => id && !insert).map(({ id }) => String(id))
  return { rows, patched: patched.filter((id) => !rows.some((row) => row.id === id)) }
}

/** `@scope/name` of a row's `@scope/name/subpath`. */
export function packageOf(moduleName: string): string {
  return moduleName.split('/', moduleName.startsWith('@') ? 2 : 1).join('/')
}

export function bundlesOf(profile: Manifest | undefined): string[] {
  return [valueAt(profile, 'dsh', 'profile', 'bundles') ?? []].flat().map(String)
}
