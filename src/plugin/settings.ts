import { InputError } from '../system/errors.ts'
import type { Files } from './files.ts'
import type { PluginSettings, Settings } from './settings-schema.ts'

export type { PluginSettings, Settings }
export type ToolCall = NonNullable<PluginSettings['calls']>[number]

export const SETTINGS_FILE = '.github/dsh-lockstep.yml'

export const DEFAULT_SETTINGS = {
  channels: ['latest', 'next', 'alpha'],
  hosts: [] as string[],
  strategy: 'widen',
  'dev-pins': true,
  files: [] as string[],
  automerge: false,
  repairs: true,
  accept: [] as string[],
} as const

export async function readSettings(files: Files): Promise<Settings> {
  const text = await files.read(SETTINGS_FILE)
  const misnamed = SETTINGS_FILE.replace(/yml$/, 'yaml')
  if (text === undefined && (await files.read(misnamed)) !== undefined) {
    throw new InputError(`${SETTINGS_FILE}: no such file, but there is ${misnamed}. Rename it.`)
  }
  // Most repositories have no settings, and skip loading the parser.
  if (text === undefined) return { ...DEFAULT_SETTINGS, channels: [...DEFAULT_SETTINGS.channels] }
  const { parseSettings } = await import('./settings-schema.ts')
  return parseSettings(text)
}
