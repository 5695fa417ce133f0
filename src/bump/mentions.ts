// Versions that are only mentioned, in a README or a compatibility.json. They are edited when the settings list the file.
import { posix } from 'node:path'
import gt from 'semver/functions/gt.js'
import { isWithin } from '../plugin/files.ts'
import { evaluateGate, isRange, namesHostRelease } from '../plugin/gate.ts'
import type { Plugin } from '../plugin/repository.ts'
import { SETTINGS_FILE } from '../plugin/settings.ts'
import { PNPM_WORKSPACE } from '../plugin/workspace.ts'
import type { Manifest } from '../registry/manifest.ts'
import { exactVersion, isLockstepName, sortVersions, versionsNamedBy } from '../registry/versions.ts'
import { parseJson } from './edit/json.ts'
import { type FilePatch, valuePatch } from './edit/patches.ts'
import type { KeyPath } from './edit/splice.ts'
import { LOCKFILES } from './install-files.ts'
import { type Skip, skip } from './model.ts'
import { bumpRange } from './ranges.ts'
import { addToList, listedHosts } from './store-fields.ts'
import { type BumpContext, type SpecUpdate, sharedTargets } from './targets.ts'
import { type SupportedHosts, textMentions, WHY } from './text-mentions.ts'

const MAX_CHARACTERS = 2 ** 20
const MAX_DEPTH = 20
const LIKELY_FILE = /^(readme([._-][\w-]+)?\.md|compatibility\.json)$/i
const EDITED_BY_RULE = ['package.json', PNPM_WORKSPACE, ...LOCKFILES]
const HOST_KEY = /dsh|harness|host/i
const RANGE_KEY = /range|engines|peer/i
const PAST_KEY = /^(min|since|from|oldest|history|changelog)|minimum/i

export interface BumpedPlugin {
  plugin: Plugin
  /** What the gate will judge once the bump is published. */
  published: Manifest
  /** The hosts that it named before, oldest first. */
  named: string[]
  /** The edits to its own supported ranges. */
  ranges: SpecUpdate[]
}

export async function updateMentions(
  listed: string[],
  plugins: BumpedPlugin[],
  context: BumpContext,
  reportsOthers: boolean,
): Promise<(FilePatch | Skip)[]> {
  const folders = new Set(['.', ...plugins.map(({ plugin }) => plugin.path)])
  const isLikely = (path: string): boolean => LIKELY_FILE.test(posix.basename(path)) && folders.has(posix.dirname(path))
  const likely = reportsOthers ? (await context.files.list('.')).filter(isLikely).sort() : []
  const steps = [...new Set([...listed, ...likely])].map(async (file) => {
    const found = mentionsIn(file, await context.files.read(file), supportedHosts(file, plugins, context))
    if (typeof found !== 'string') return listed.includes(file) ? found : found.map(skipAsOutdated)
    return listed.includes(file) ? [skip({ file }, 'unusable-file', `It is listed under "files", but ${found}.`)] : []
  })
  return (await Promise.all(steps)).flat()
}

/** A file speaks of the plugin whose folder it is in, or else of them all. */
function supportedHosts(file: string, plugins: BumpedPlugin[], context: BumpContext): SupportedHosts {
  const around = plugins.filter(({ plugin }) => isWithin(plugin.path, file))
  const nearest = around.sort((a, b) => a.plugin.path.length - b.plugin.path.length).at(-1)
  const owners = nearest ? [nearest] : plugins
  const users = owners.map(({ plugin }) => plugin)
  const { hosts, broken } = sharedTargets(users, context)
  const ranges = owners.flatMap((owner) => owner.ranges).filter(({ declaration }) => isLockstepName(declaration.name))
  return {
    strategy: context.strategy,
    hosts: hosts.filter((host) => owners.every(({ published }) => evaluateGate(published, host).covered)),
    broken,
    named: sortVersions(owners.flatMap(({ named }) => named)),
    ranges: new Map(ranges.map(({ declaration, spec }) => [declaration.spec.trim(), spec.trim()])),
    ownVersions: new Set(users.map(({ version }) => version)),
  }
}

/** The edits to a file, or what is wrong with it. */
function mentionsIn(file: string, text: string | undefined, supported: SupportedHosts): FilePatch[] | string {
  const isOurs = file === SETTINGS_FILE || EDITED_BY_RULE.includes(posix.basename(file))
  if (isOurs || /^\.git(hub\/workflows)?\//i.test(file)) return 'is never searched for mentions'
  if (text === undefined) return 'does not exist'
  if (text.length > MAX_CHARACTERS) return 'is larger than 1 MB'
  if (text.includes('\uFFFD')) return 'is not UTF-8'
  if (supported.hosts.length === 0) return []
  if (!file.endsWith('.json')) return textMentions(text, file, supported)
  const content = parseJson(text)
  return content === undefined ? 'is not valid JSON' : jsonMentions(content, [], file, supported)
}

function skipAsOutdated({ edit: { file, key, from, to } }: FilePatch): Skip {
  const finding = from ? `It says ${from} where ${to} would be current.` : `It lacks ${to}.`
  const advice = `To have it updated, list the file under "files" in ${SETTINGS_FILE}.`
  return skip({ file, path: [key] }, 'outdated-mention', `${finding} ${advice}`)
}

/** A compatibility.json has no schema, so a value counts when its key or its version says that it is the host's. */
function jsonMentions(value: unknown, path: KeyPath, file: string, supported: SupportedHosts): FilePatch[] {
  if (path.length > MAX_DEPTH || PAST_KEY.test(String(path.at(-1)))) return []
  const { hosts, named, ranges, ownVersions, strategy } = supported
  const key = path.join('.')
  const isHost = (version: string): boolean =>
    HOST_KEY.test(key) && !/plugin(?!api)/i.test(key)
      ? named.includes(version) || namesHostRelease(version)
      : named.includes(version) && namesHostRelease(version) && !ownVersions.has(version)

  if (typeof value === 'string') {
    const isAboutHost =
      isRange(value) && (versionsNamedBy(value).some(isHost) || (HOST_KEY.test(key) && ranges.has(value)))
    const to = isAboutHost ? updatedValue(value, key, supported) : value
    return to === value ? [] : [valuePatch({ file, path }, value, to, WHY)]
  }
  const listed = listedHosts(value)
  if (listed.some(({ version }) => isHost(version))) {
    // Entries that hold more than a verdict record a test that we did not run.
    const isDetailed = listed.some(({ mark }) => typeof mark === 'object')
    return isDetailed ? [] : addToList({ file, path }, listed, hosts, () => strategy === 'replace')
  }
  return Object.entries(value ?? {}).flatMap(([name, child]) => jsonMentions(child, [...path, name], file, supported))
}

function updatedValue(value: string, key: string, { hosts, named, strategy, broken }: SupportedHosts): string {
  const version = exactVersion(value)
  if (!version || RANGE_KEY.test(key)) return bumpRange(value, hosts, strategy, broken)
  const host = hosts.at(-1) as string
  return gt(host, version) && !gt(named.at(-1) ?? version, version) ? value.replace(version, host) : value
}
