import { existsSync, readFileSync } from 'node:fs'
import { join, posix } from 'node:path'
import { InputError, messageOf } from '../system/errors.ts'
import { isRecord, valueAt } from '../system/values.ts'

const MAX_BYTES = 2 ** 20

export const DEPENDENCY_FIELDS = [
  'dependencies',
  'optionalDependencies',
  'peerDependencies',
  'devDependencies',
] as const

/** A package.json. Only its name and version are known to have the right type. */
export interface Manifest {
  name?: string
  version?: string
  [field: string]: unknown
}

/** The entries of a field such as `peerDependencies` whose values are text. */
export function specsOf(field: unknown): [name: string, spec: string][] {
  if (!isRecord(field)) return []
  return Object.entries(field).filter((entry): entry is [string, string] => typeof entry[1] === 'string')
}

/** The peers that are installed with a package. */
export function requiredPeers(manifest: Manifest | undefined): [name: string, range: string][] {
  return specsOf(manifest?.peerDependencies).filter(
    ([name]) => !valueAt(manifest?.peerDependenciesMeta, name, 'optional'),
  )
}

export const INSTALL_SCRIPTS = ['preinstall', 'install', 'postinstall']

/** Conditions that neither Node nor the page resolves. */
const UNUSED_CONDITIONS = /^(types|source|development)/

/** The files that `main` or `exports` names. */
export function targetsOf(exports: unknown): string[] {
  if (typeof exports === 'string') return [exports]
  if (!isRecord(exports)) return Array.isArray(exports) ? exports.flatMap(targetsOf) : []
  return Object.entries(exports).flatMap(([key, inner]) => (UNUSED_CONDITIONS.test(key) ? [] : targetsOf(inner)))
}

/** The author's name in lower case, however the field is written. */
export function authorOf({ author }: Manifest): string | undefined {
  const name = valueAt(author, 'name') ?? author
  return (typeof name === 'string' && name.split(/[<(]/, 1)[0]?.trim().toLowerCase()) || undefined
}

export function manifestFile(folder: string): string {
  return posix.join(folder, 'package.json')
}

export function parseManifest(text: string, file: string): Manifest {
  if (Buffer.byteLength(text) > MAX_BYTES) throw new InputError(`${file}: larger than 1 MB.`)
  if (text.includes('\0')) throw new InputError(`${file}: not UTF-8 text. Save it as UTF-8.`)
  let value: unknown
  try {
    value = JSON.parse(text.replace(/^\uFEFF/, ''))
  } catch (error) {
    throw new InputError(`${file}: not valid JSON: ${messageOf(error).replace(/\s+/g, ' ')}.`)
  }
  if (!isRecord(value)) throw new InputError(`${file}: must hold a JSON object.`)
  for (const field of ['name', 'version']) {
    if (field in value && typeof value[field] !== 'string') throw new InputError(`${file}: "${field}" must be text.`)
  }
  return value
}

export function installedManifest(folder: string): Manifest | undefined {
  const file = join(folder, 'package.json')
  return existsSync(file) ? parseManifest(readFileSync(file, 'utf8'), file) : undefined
}

/** The file that an `exports` value leads to, under these conditions. */
export function exportTarget(value: unknown, conditions: string[]): string | undefined {
  if (!isRecord(value))
    return Array.isArray(value) ? exportTarget(value[0], conditions) : typeof value === 'string' ? value : undefined
  const key = Object.keys(value).find((name) => name === 'default' || conditions.includes(name))
  return key && exportTarget(value[key], conditions)
}

/** The script of a package's browser half. */
export function browserScriptOf(manifest: Manifest): string | undefined {
  return exportTarget(valueAt(manifest.exports, './client'), ['browser', 'import'])
}
