import { posix } from 'node:path'
import * as v from 'valibot'
import { isMap, isNode, isScalar } from 'yaml'
import { exactVersion } from '../registry/versions.ts'
import { InputError } from '../system/errors.ts'
import { didYouMean } from '../system/text.ts'
import { isRecord } from '../system/values.ts'
import { parseYaml, type YamlFile } from '../system/yaml.ts'
import { DEFAULT_SETTINGS as DEFAULTS, SETTINGS_FILE } from './settings.ts'

const text = v.pipe(v.string('must be text'), v.nonEmpty('must not be empty'))
const flag = v.boolean('must be true or false')
/** YAML reads `PORT: 80` and `expect: 42` as numbers, though the author means text. */
const scalar = v.pipe(v.union([v.string(), v.number(), v.boolean()], 'must be text'), v.transform(String))
const list = <Item extends v.GenericSchema>(item: Item, most = 100) =>
  v.pipe(v.array(item, 'must be a list'), v.maxLength(most, `may hold ${most} entries at most`))
const about = <Schema extends v.GenericSchema>(description: string, schema: Schema) =>
  v.pipe(schema, v.description(description))

const repositoryPath = v.pipe(
  text,
  v.transform((path) => posix.normalize(path.replaceAll('\\', '/')).replace(/(?<=.)\/$/, '')),
  v.check((path) => !/^(\/|\.\.(\/|$)|[a-z]:)/i.test(path), 'must be a path inside the repository'),
)
const version = v.pipe(
  text,
  v.transform((typed) => exactVersion(typed) ?? ''),
  v.nonEmpty('must be an exact version, such as 0.2.1-rc.2'),
)
const word = v.pipe(text, v.regex(/^\w[\w.-]*$/, 'must be a plain name'))

const callSchema = v.strictObject({
  tool: about('The name of the tool.', text),
  arguments: v.optional(
    about('The arguments that the model sends.', v.record(v.string(), v.unknown(), 'must be a map')),
  ),
  expect: v.optional(about('Text that the answer must contain.', scalar)),
})

const pluginSchema = v.strictObject({
  path: v.optional(about("The plugin's folder, from the repository's root.", repositoryPath), '.'),
  build: v.optional(about("A command that builds the plugin, run in the plugin's folder.", text)),
  profile: v.optional(about('The dsh profile to load it in.', word)),
  patch: v.optional(about("A patch file with configuration that the plugin needs, from the plugin's folder.", text)),
  with: v.optional(about('Companion plugins to install first.', list(text))),
  env: v.optional(about('Environment variables for the host.', v.record(v.string(), scalar, 'must be a map'))),
  browser: v.optional(about('Whether to load the browser half.', flag)),
  accept: v.optional(about('Host symbols whose loss is known, for this plugin.', list(text))),
  scripts: v.optional(
    about('The package scripts that `check --scripts` runs. By default, typecheck and test.', list(text)),
  ),
  calls: v.optional(about('Tool calls to run in the turn.', list(callSchema))),
})

export const settingsSchema = v.strictObject({
  channels: v.optional(about('The dist-tags to follow.', list(word, 10)), [...DEFAULTS.channels]),
  hosts: v.optional(about("Also test these versions, such as the desktop app's.", list(version, 10)), []),
  strategy: v.optional(
    about('Keep the old hosts in a range, or drop them.', v.picklist(['widen', 'replace'], 'must be widen or replace')),
    DEFAULTS.strategy,
  ),
  'dev-pins': v.optional(
    about('Move development pins and overrides too, even when the gate is covered.', flag),
    DEFAULTS['dev-pins'],
  ),
  files: v.optional(about('Also update version mentions in these files or globs.', list(repositoryPath)), []),
  automerge: v.optional(about('Merge the pull request once it has passed.', flag), DEFAULTS.automerge),
  repairs: v.optional(about('Add the mechanical fixes to the pull request.', flag), DEFAULTS.repairs),
  accept: v.optional(about('Host symbols whose loss is known, for every plugin.', list(text)), []),
  scripts: v.optional(about('The package scripts that `check --scripts` runs, for every plugin.', list(text))),
  plugins: v.optional(about('The plugins to check. By default, every plugin found.', list(pluginSchema, 1000))),
})

export type Settings = v.InferOutput<typeof settingsSchema>
export type PluginSettings = v.InferOutput<typeof pluginSchema>

export function parseSettings(source: string): Settings {
  const yaml = parseYaml(source, SETTINGS_FILE)
  const value = yaml.value ?? {}
  if (!isRecord(value)) throw new InputError(`${SETTINGS_FILE}:1: must hold settings, such as "strategy: widen".`)
  // A key with nothing after it, such as a list whose entries are commented out, is not set.
  const parsed = v.safeParse(
    settingsSchema,
    Object.fromEntries(Object.entries(value).filter(([, set]) => set !== null)),
  )
  if (parsed.success) return parsed.output
  const issue = parsed.issues.find(({ expected }) => expected === 'never') ?? parsed.issues[0]
  const keys = issue.path?.map(({ key }) => key) ?? []
  throw new InputError(`${SETTINGS_FILE}:${lineOf(yaml, keys)}: "${keys.join('.')}" ${complaint(issue, keys)}`)
}

function complaint(issue: v.BaseIssue<unknown>, keys: unknown[]): string {
  if (issue.type === 'picklist') return `${issue.message}.${didYouMean(String(issue.input), ['widen', 'replace'])}`
  if (issue.type !== 'strict_object') return `${issue.message}.`
  if (issue.expected === 'Object') return 'must be a map.'
  if (issue.expected !== 'never') return 'is missing.'
  const schema = keys.length === 1 ? settingsSchema : keys.length === 3 ? pluginSchema : callSchema
  return `is not a setting.${didYouMean(String(keys.at(-1)), Object.keys(schema.entries))}`
}

function lineOf(yaml: YamlFile, keys: unknown[]): number {
  if (keys.length === 0) return 1
  const parent = yaml.document.getIn(keys.slice(0, -1), true)
  const node = isMap(parent)
    ? parent.items.find(({ key }) => isScalar(key) && key.value === keys.at(-1))?.key
    : yaml.document.getIn(keys, true)
  return isNode(node) && node.range ? yaml.lineAt(node.range[0]) : lineOf(yaml, keys.slice(0, -1))
}
