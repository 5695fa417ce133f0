// Versions that are only mentioned, in a README or a compatibility.json. They are edited when the settings list the file.
import { posix } from 'node:path'
import type { Repository } from '../../plugin/repository.ts'
import { SETTINGS_FILE } from '../../plugin/settings.ts'
import { LOCKFILES } from '../lockfile/names.ts'
import type { BumpPlan, Edit, Left } from '../model.ts'
import type { PluginAfter } from '../plan-project.ts'
import { WORKSPACE_FILE } from '../project/projects.ts'
import type { Context } from '../rules/decisions.ts'
import { updateJson } from './json.ts'
import { newsFor } from './news.ts'
import { updateProse } from './prose.ts'

const MAX_CHARACTERS = 2 ** 20
const LIKELY_FILE = /^(readme([._-][\w-]+)?\.md|compatibility\.json)$/i
const EDITED_BY_RULE = ['package.json', WORKSPACE_FILE, ...LOCKFILES]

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
