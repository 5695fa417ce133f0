// Versions that are only mentioned, in a README or a compatibility.json. They are edited when the settings list the file.
import { posix } from 'node:path'
import { isWithin } from '../../plugin/files.ts'
import { evaluateGate } from '../../plugin/gate.ts'
import type { Repository } from '../../plugin/repository.ts'
import { SETTINGS_FILE } from '../../plugin/settings.ts'
import { isLockstepName, sortVersions } from '../../releases/versions.ts'
import { type Context, sharedAim } from '../decisions.ts'
import { LOCKFILES } from '../lockfile/names.ts'
import type { BumpPlan, Edit, Left } from '../model.ts'
import type { PluginAfter } from '../plan-project.ts'
import { WORKSPACE_FILE } from '../projects.ts'
import { updateJson } from './json.ts'
import { updateProse } from './prose.ts'

const MAX_CHARACTERS = 2 ** 20
const LIKELY_FILE = /^(readme([._-][\w-]+)?\.md|compatibility\.json)$/i
const EDITED_BY_RULE = ['package.json', WORKSPACE_FILE, ...LOCKFILES]

/** What a file's mentions are held against. */
export interface News extends Pick<Context, 'strategy'> {
  /** The hosts that are covered now, oldest first. */
  hosts: string[]
  broken: string[]
  /** The hosts that were named before, oldest first. */
  named: string[]
  /** Each edited claim, from its old text to its new. */
  ranges: Map<string, string>
  /** The plugins' own versions, which may equal a host's. */
  ownVersions: Set<string>
}

export interface Updated {
  text: string
  edits: Edit[]
}

interface Options extends Pick<Context, 'aimOf' | 'strategy'> {
  listsOutdated: boolean
}

type Mentions = Pick<BumpPlan, 'edits' | 'left' | 'changes'>

export async function planMentions(
  repository: Repository,
  plugins: PluginAfter[],
  options: Options,
): Promise<Mentions> {
  const { files, settings } = repository
  const chosen = new Set(settings.files)
  const folders = new Set(['.', ...plugins.map(({ plugin }) => plugin.path)])
  const isLikely = (path: string): boolean => LIKELY_FILE.test(posix.basename(path)) && folders.has(posix.dirname(path))
  const likely = options.listsOutdated ? (await files.list('.')).filter(isLikely).sort() : []

  const planned = [...new Set([...chosen, ...likely])].map(async (file): Promise<Partial<Mentions>> => {
    const before = await files.read(file)
    const fault = faultOf(file, before)
    if (fault || before === undefined) return chosen.has(file) ? { left: [unusable(file, fault)] } : {}
    const news = newsFor(file, plugins, options)
    if (news.hosts.length === 0) return {}
    const updated = file.endsWith('.json') ? updateJson(before, file, news) : updateProse(before, file, news)
    if (!updated) return chosen.has(file) ? { left: [unusable(file, 'is not valid JSON')] } : {}
    if (!chosen.has(file)) return { left: updated.edits.map(outdated) }
    return {
      edits: updated.edits,
      changes: updated.text === before ? [] : [{ path: file, before, after: updated.text }],
    }
  })
  const all = await Promise.all(planned)
  return {
    edits: all.flatMap(({ edits = [] }) => edits),
    left: all.flatMap(({ left = [] }) => left),
    changes: all.flatMap(({ changes = [] }) => changes),
  }
}

function faultOf(file: string, text: string | undefined): string | undefined {
  if (
    /^\.git(hub\/workflows)?\//i.test(file) ||
    file === SETTINGS_FILE ||
    EDITED_BY_RULE.includes(posix.basename(file))
  ) {
    return 'is never searched for mentions'
  }
  if (text === undefined) return 'does not exist'
  if (text.length > MAX_CHARACTERS) return 'is larger than 1 MB'
  return text.includes('\uFFFD') ? 'is not UTF-8' : undefined
}

function unusable(file: string, fault: string | undefined): Left {
  return { file, key: '', reason: 'unusable-file', message: `It is listed under "files", but ${fault}.` }
}

function outdated({ file, key, from, to }: Edit): Left {
  const finding = from ? `It says ${from} where ${to} would be current.` : `It lacks ${to}.`
  return {
    file,
    key,
    reason: 'outdated-mention',
    message: `${finding} To have it updated, list the file under "files" in ${SETTINGS_FILE}.`,
  }
}

/** A file speaks of the plugin whose folder it is in, or else of them all. */
function newsFor(file: string, plugins: PluginAfter[], options: Options): News {
  const around = plugins.filter(({ plugin }) => isWithin(plugin.path, file))
  const owners =
    around.length > 0 ? around.sort((a, b) => a.plugin.path.length - b.plugin.path.length).slice(-1) : plugins
  const { hosts, broken } = sharedAim(
    owners.map(({ plugin }) => plugin),
    options,
  )
  const claims = owners.flatMap((owner) => owner.claims).filter(({ declaration }) => isLockstepName(declaration.name))
  return {
    strategy: options.strategy,
    hosts: hosts.filter((host) => owners.every(({ published }) => evaluateGate(published, host).covered)),
    broken,
    named: sortVersions(owners.flatMap(({ named }) => named)),
    ranges: new Map(claims.map(({ declaration, spec }) => [declaration.spec.trim(), spec.trim()])),
    ownVersions: new Set(owners.map(({ plugin }) => plugin.version)),
  }
}
