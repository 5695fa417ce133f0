// From a symbol and its successor to the edited files. Each edit tries the new name and then the old, so that every
// host keeps working. No plugin code runs, so the writer of a pull request can call this too.
import { posix } from 'node:path'
import type { FileChange } from '../bump/edit/patches.ts'
import { applySplices, type Splice } from '../bump/edit/splice.ts'
import { forksOf } from '../changes/guards.ts'
import { PluginUses } from '../changes/losses.ts'
import { parseScript } from '../changes/parse.ts'
import { PluginCode, type PluginFile } from '../changes/plugin-code.ts'
import type { Use } from '../changes/reader.ts'
import type { Files } from '../plugin/files.ts'
import type { Manifest } from '../registry/manifest.ts'
import { HOST_SCOPE } from '../registry/versions.ts'
import { type Export, type Rename, rewrite } from './rewrite.ts'

export interface Repair {
  symbol: string
  successor: string
}

/** A report comes from a job that ran plugin code, so only plain names get from it into a file. */
const NAME = /^[A-Za-z_$][\w$]*$/
const MODULE = /^@deepseek-ai\/[\w.-]+(\/[\w.-]+)*$/
const EVENT_OR_SLOT = /^[\w-]+([./][\w-]+)+$/

export async function repairEdits(
  files: Files,
  plugin: { path: string; manifest: Manifest },
  repairs: Repair[],
): Promise<{ changes: FileChange[]; repaired: string[] }> {
  const code = await PluginCode.read(files, plugin.path, plugin.manifest)
  const uses = new PluginUses(code).all.filter(({ isGuess, provides }) => !isGuess && !provides)
  let kept: Rename[] = []
  let edited = new Map<PluginFile, string>()
  const repaired: string[] = []
  // A symbol is repaired at every line or at none.
  for (const repair of code.notRead.length > 0 ? [] : repairs) {
    const renames = renamesFor(repair, uses)
    const texts = renames.length > 0 && editedTexts([...kept, ...renames])
    if (!texts) continue
    ;[kept, edited] = [[...kept, ...renames], texts]
    repaired.push(repair.symbol)
  }
  const changes = [...edited].map(([{ path, text }, after]) => ({
    path: posix.join(plugin.path, path),
    before: text,
    after,
  }))
  return { changes, repaired }
}

function exportOf(symbol: string): Export | undefined {
  const [module = '', name = '', ...rest] = symbol.split('#')
  return MODULE.test(HOST_SCOPE + module) && NAME.test(name) && rest.length === 0
    ? { module: HOST_SCOPE + module, name }
    : undefined
}

function renamesFor({ symbol, successor }: Repair, all: Use[]): Rename[] {
  const at =
    (kinds: string[], name: string, steps = '') =>
    (use: Use): boolean =>
      kinds.includes(use.path.root.kind) && use.path.root.name === name && use.path.steps.join('') === steps
  /** A use that has the new name beside it was repaired before, or by its author. */
  function open(isOld: (use: Use) => boolean, isNew: (use: Use) => boolean): Use[] {
    const fresh = Map.groupBy(all.filter(isNew), ({ file }) => file)
    const isDone = (use: Use): boolean => {
      const inFile = fresh.get(use.file) ?? []
      if (inFile.length === 0 || use.isWait) return inFile.length > 0
      const near = [use.node.parent, ...forksOf(use).flatMap(({ test, others }) => [test ?? [], others].flat())]
      return inFile.some(({ node }) => near.some(({ start, end }) => start <= node.start && node.end <= end))
    }
    const uses = all.filter((use) => isOld(use) && !isDone(use))
    return [...new Map(uses.map((use) => [`${use.file.path} ${use.node.start}`, use])).values()]
  }
  const [from, to] = [exportOf(symbol), exportOf(successor)]
  if (from && to) {
    const [isOld, isNew] = [at(['module'], from.module, `.${from.name}`), at(['module'], to.module, `.${to.name}`)]
    return open(isOld, isNew).map((use) => ({ kind: 'export', use, from, to }))
  }
  if (MODULE.test(symbol) && MODULE.test(successor))
    return open(at(['module'], symbol), () => false)
      .filter(({ file }) => !file.text.includes(successor))
      .map((use) => ({ kind: 'module', use, from: symbol, to: successor }))
  if (!EVENT_OR_SLOT.test(symbol) || !EVENT_OR_SLOT.test(successor)) return []
  const waits = open(at(['event', 'slot'], symbol), at(['event', 'slot'], successor))
  if (waits.length > 0) return waits.map((use) => ({ kind: 'wait', use, from: symbol, to: successor }))

  const [[owner = '', ...oldSteps], newSteps] = [symbol.split('.'), successor.split('.')]
  const [old = '', name = ''] = [oldSteps.at(-1), newSteps.at(-1)]
  const reads =
    (member: string) =>
    ({ path: { root, steps } }: Use): boolean =>
      steps.at(-1) === `.${member}` && root.kind !== 'module' && (/^[A-Z]/.test(owner) || root.name === owner)
  const isRename =
    NAME.test(old) && NAME.test(name) && symbol.slice(0, -old.length) === successor.slice(0, -name.length)
  return isRename ? open(reads(old), reads(name)).map((use) => ({ kind: 'member', use, from: old, to: name })) : []
}

/** Undefined when a use has no edit, when two edits overlap, or when the result does not parse. */
function editedTexts(renames: Rename[]): Map<PluginFile, string> | undefined {
  const texts = new Map<PluginFile, string>()
  for (const inFile of Map.groupBy(renames, ({ use }) => use.file.path).values()) {
    const { file } = (inFile[0] as Rename).use
    const splices = file.script && rewrite(file, inFile)?.sort((a, b) => a.start - b.start || a.end - b.end)
    if (!splices || splices.some(({ start }, index) => start < ((splices[index - 1] as Splice | undefined)?.end ?? 0)))
      return undefined
    texts.set(file, applySplices(file.text, splices))
    try {
      parseScript(file.path, texts.get(file) ?? '')
    } catch {
      return undefined
    }
  }
  return texts
}
