// Versions that are only mentioned, as in a README or a workflow. Files that the settings list are edited, and in
// others the outdated lines are named.

import { posix } from 'node:path'
import picomatch from 'picomatch'
import gt from 'semver/functions/gt.js'
import type { Files } from '../plugin/files.ts'
import { isWithin } from '../plugin/files.ts'
import { evaluateGate, isRange, namesHostRelease } from '../plugin/gate.ts'
import type { Plugin } from '../plugin/repository.ts'
import { isSampleFolder } from '../plugin/repository.ts'
import { SETTINGS_FILE } from '../plugin/settings.ts'
import { PNPM_WORKSPACE, YARN_SETTINGS } from '../plugin/workspace.ts'
import type { Manifest } from '../registry/manifest.ts'
import { exactVersion, isLockstepName, sortVersions, versionsNamedBy } from '../registry/versions.ts'
import { ignoreBadInput } from '../system/errors.ts'
import { parseJson } from './edit/json.ts'
import { type FilePatch, valuePatch } from './edit/patches.ts'
import type { KeyPath } from './edit/splice.ts'
import { LOCKFILES } from './install-files.ts'
import { type Skip, skip } from './model.ts'
import { bumpRange } from './ranges.ts'
import { addToList, listedHosts } from './store-fields.ts'
import { type BumpContext, type SpecUpdate, sharedTargets } from './targets.ts'
import { type SupportedHosts, textMentions, WHY, workflowPins } from './text-mentions.ts'

const MAX_BYTES = 2 ** 20
const MAX_UNLISTED_FILES = 200
const MAX_DEPTH = 20
const WORKFLOW = /^\.github\/(workflows\/[^/]+|actions\/.+)\.ya?ml$/i
const LIKELY_FILE = /\.(mdx?|sh|ps1)$|(^|\/)(compatibility\.json|dsh\.plugin\.json|Dockerfile)$|^\.github\/.+\.ya?ml$/i
/** Files that record the past. */
const HISTORY_FILE = /change-?(log|s)|history|release|\d{4}-?\d\d-?\d\d|(^|\/)(plans?|adrs?|archive)\//i
const EDITED_BY_RULE = ['package.json', PNPM_WORKSPACE, YARN_SETTINGS, ...LOCKFILES]
const HOST_KEY = /dsh|harness|host/i
const RANGE_KEY = /range|engines|peer/i
const PAST_KEY = /^(min|since|from|oldest|history|changelog)|minimum/i

export interface BumpedPlugin {
  plugin: Plugin
  /** What the gate will judge once the bump is published. */
  published: Manifest
  /** The hosts that it named before, oldest first. */
  named: string[]
  /** The hosts that its pins move to. */
  pinnedTo: string[]
  /** The edits to its own supported ranges. */
  ranges: SpecUpdate[]
}

export async function updateMentions(
  globs: string[],
  plugins: BumpedPlugin[],
  context: BumpContext,
  hasEdits: boolean,
): Promise<(FilePatch | Skip)[]> {
  const { listed, unmatched } = await listedFiles(globs, context.files)
  const others = (await context.files.list(hasEdits ? '.' : '.github')).sort()
  const likely = others.filter(
    (path) => hasEdits && LIKELY_FILE.test(path) && !HISTORY_FILE.test(path) && !isSampleFolder(path),
  )
  const nearest = likely.sort((a, b) => a.split('/').length - b.split('/').length).slice(0, MAX_UNLISTED_FILES)
  const paths = new Set([...others.filter((path) => WORKFLOW.test(path)), ...listed.keys(), ...nearest])
  const steps = [...paths].map(async (file) => {
    const supported = supportedHosts(file, plugins, context)
    const text = await context.files.read(file).catch((error) => ignoreBadInput(error) ?? null)
    const pins = text && WORKFLOW.test(file) ? workflowPins(text, file, supported) : []
    const found = mentionsIn(file, text, supported)
    if (typeof found === 'string') return listed.get(file) === 'by name' ? [skipAsUnusable(file, found), ...pins] : pins
    if (listed.has(file)) return found
    return WORKFLOW.test(file) ? pins : found.map((step) => ('edit' in step ? skipAsUnlisted(step) : step))
  })
  // A line is named once, however many versions it has.
  const once = new Map(
    (await Promise.all(steps)).flat().map((step) => ['edit' in step ? step : `${step.file} ${step.key}`, step]),
  )
  return [...unmatched.map((glob) => skipAsUnusable(glob, 'matches no file')), ...once.values()]
}

/** A glob passes over a file that cannot be edited, while a file that is listed by name is reported. */
async function listedFiles(
  globs: string[],
  files: Files,
): Promise<{ listed: Map<string, 'by name' | 'by glob'>; unmatched: string[] }> {
  const listed = new Map<string, 'by name' | 'by glob'>()
  const unmatched: string[] = []
  const ignore = globs.filter((glob) => /^!./.test(glob)).map((glob) => glob.slice(1))
  for (const glob of globs.filter((one) => !one.startsWith('!'))) {
    const { isGlob, base } = picomatch.scan(glob)
    // A name such as `docs/[id].md` only looks like a glob.
    const paths = isGlob ? await files.list(base || '.') : [glob]
    const isMatch = picomatch(glob, { dot: true, ignore })
    if (paths.includes(glob)) listed.set(glob, 'by name')
    else if (!paths.some((path) => isMatch(path))) unmatched.push(glob)
    else for (const path of paths.filter((one) => isMatch(one) && !listed.has(one)).sort()) listed.set(path, 'by glob')
  }
  return { listed, unmatched }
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

/** The edits to a file and its lines that look outdated, or what is wrong with it. `null` is a file too large to read. */
function mentionsIn(
  file: string,
  text: string | null | undefined,
  supported: SupportedHosts,
): (FilePatch | Skip)[] | string {
  const isOurs = file === SETTINGS_FILE || EDITED_BY_RULE.includes(posix.basename(file))
  if (isOurs || /^\.git(hub\/workflows)?\//i.test(file)) return 'is never edited for mentions'
  if (text === undefined) return 'does not exist'
  if (text === null || Buffer.byteLength(text) > MAX_BYTES) return 'is larger than 1 MB, or cannot be read'
  if (text.includes('\uFFFD')) return 'is not UTF-8'
  if (supported.hosts.length === 0) return []
  if (!file.endsWith('.json')) return textMentions(text, file, supported)
  const content = parseJson(text)
  return content === undefined ? 'is not valid JSON' : jsonMentions(content, [], file, supported)
}

function skipAsUnusable(file: string, fault: string): Skip {
  return skip({ file }, 'unusable-file', `It is listed under "files", but ${fault}.`)
}

function skipAsUnlisted({ edit: { file, key, from, to } }: FilePatch): Skip {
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
