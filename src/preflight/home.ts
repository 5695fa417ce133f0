import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs'
import { homedir } from 'node:os'
import { join, resolve } from 'node:path'
import { exactVersion } from '../registry/versions.ts'
import { InputError, messageOf } from '../system/errors.ts'
import { didYouMean } from '../system/text.ts'
import { isRecord } from '../system/values.ts'

const USER_PATCH = 'cordis.patch.yml'

export interface Profile {
  name: string
  folder: string
  home: string
}

/** Where the host keeps its profiles, found as the host finds it. */
export function dshHome(given: string | undefined = process.env.DSH_HOME): string {
  return given?.trim() ? resolve(given.replace(/^~(?=$|[\\/])/, homedir())) : join(homedir(), '.dsh')
}

export function findProfiles(home: string, only?: string): Profile[] {
  const parent = join(home, 'profiles')
  const names = (existsSync(parent) ? readdirSync(parent).sort() : []).filter(
    (name) =>
      name !== 'node_modules' && ['package.json', USER_PATCH].some((file) => existsSync(join(parent, name, file))),
  )
  if (names.length === 0)
    throw new InputError(`${parent}: no dsh profile here. Set DSH_HOME if dsh keeps them elsewhere.`)
  if (only !== undefined && !names.includes(only)) {
    throw new InputError(
      `${parent}: no profile "${only}".${didYouMean(only, names) || ` There is: ${names.join(', ')}.`}`,
    )
  }
  return (only === undefined ? names : [only]).map((name) => ({ name, home, folder: join(parent, name) }))
}

/** The user's own patch files, in the order in which the host applies them. */
export function userPatchFiles({ folder, home }: Profile): string[] {
  return [folder, home]
    .map((base) => join(base, USER_PATCH))
    .filter((file) => statSync(file, { throwIfNoEntry: false })?.isFile())
}

/** `name@version`, to the hosts that it is allowed on. As in the host, a damaged file grants nothing. */
export function readExemptions({ folder }: Profile, warn: (message: string) => void): Map<string, unknown[]> {
  const file = join(folder, 'compatibility.json')
  if (!existsSync(file)) return new Map()
  try {
    // The host does not skip a byte order mark, so a file with one is damaged.
    const value: unknown = JSON.parse(readFileSync(file, 'utf8'))
    if (!isRecord(value)) throw new Error('it must hold an object')
    const { valid = [], ignored = [] } = Object.groupBy(Object.entries(value), (record) =>
      isExemption(...record) ? 'valid' : 'ignored',
    )
    for (const [id] of ignored)
      warn(`${file}: dsh ignores the record of ${id}. It takes only exact versions, and names in lower case.`)
    return new Map(valid as [string, unknown[]][])
  } catch (error) {
    warn(`${file} is damaged, so dsh grants no exemption from it: ${messageOf(error).replaceAll('\uFEFF', '<BOM>')}.`)
    return new Map()
  }
}

/** As in the host, one inexact version voids the whole record. */
function isExemption(id: string, hosts: unknown): boolean {
  const [, name = '', version = ''] = /^(.+)@([^@]+)$/.exec(id) ?? []
  const isExact = (typed: unknown): boolean => typeof typed === 'string' && exactVersion(typed) === typed.split('+')[0]
  return name === name.toLowerCase() && isExact(version) && Array.isArray(hosts) && hosts.every(isExact)
}
