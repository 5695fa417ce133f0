// Writes every change or none. A journal lists the changes while they are made, so that the next run can undo the
// work of a process that was killed.
import { hash } from 'node:crypto'
import fs from 'node:fs'
import { dirname, isAbsolute, join, relative, sep } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { undoAtExit } from '../../system/cleanup.ts'
import { InputError, messageOf } from '../../system/errors.ts'
import { parseJson } from './json.ts'
import type { FileChange } from './patches.ts'

export const JOURNAL_FILE = '.dsh-lockstep-journal'
const DRAFT_SUFFIX = '.dsh-lockstep-draft'
/** Writing takes milliseconds, so a process with the journal's id that lives for longer is another one. */
const MAX_WAIT_MS = 3000

interface Journal {
  pid: number
  entries: { path: string; before?: string; afterHash: string }[]
}

export function writeChanges(root: string, changes: FileChange[]): void {
  if (changes.length === 0) return
  const journalFile = join(root, JOURNAL_FILE)
  const entries = changes.map(({ path, before, after }) => ({ path, before, afterHash: hash('sha1', after) }))
  const newFolders: string[] = []
  let current = changes[0]?.path
  let hasBegun = false
  // With a handler in place, Ctrl-C waits until this function has returned.
  undoAtExit(() => {})()
  try {
    const targets = changes.map((change) => {
      current = change.path
      return { ...change, file: checkedFile(root, change) }
    })
    if (fs.existsSync(journalFile)) throw new Error('another bump is writing')
    hasBegun = true
    fs.writeFileSync(journalFile, JSON.stringify({ pid: process.pid, entries } satisfies Journal), { flag: 'wx' })
    for (const { path, file, after } of targets) {
      current = path
      newFolders.push(...[fs.mkdirSync(dirname(file), { recursive: true }) ?? []].flat())
      writeDraft(file, after)
    }
    for (const { path, file } of targets) {
      current = path
      fs.renameSync(file + DRAFT_SUFFIX, file)
    }
    fs.rmSync(journalFile)
  } catch (error) {
    if (hasBegun) undo(root, entries)
    for (const folder of newFolders) fs.rmSync(folder, { recursive: true })
    throw new InputError(`${current}: cannot be written: ${messageOf(error)}. No file was changed.`)
  }
}

/** Puts back the files of a run that was killed while it wrote. Returns whether there was one. */
export async function undoKilledRun(root: string): Promise<boolean> {
  const file = join(root, JOURNAL_FILE)
  if (!fs.existsSync(file)) return false
  // A journal that is cut short was still being written, so nothing else was.
  const { pid, entries } = Object(parseJson(fs.readFileSync(file, 'utf8'))) as Partial<Journal>
  for (let waited = 0; waited < MAX_WAIT_MS && fs.existsSync(file) && isRunning(pid); waited += 50) await setTimeout(50)
  try {
    if (fs.existsSync(file)) undo(root, entries ?? [])
  } catch (error) {
    throw new InputError(`${JOURNAL_FILE}: cannot undo an interrupted bump: ${messageOf(error)}.`)
  }
  return true
}

function isRunning(pid: number | undefined): boolean {
  try {
    return pid !== undefined && pid !== process.pid && process.kill(pid, 0)
  } catch {
    return false
  }
}

/** A file that someone has edited since is left as it is. */
function undo(root: string, entries: Journal['entries']): void {
  const targets = entries.map((entry) => ({ ...entry, file: realFile(root, entry.path) }))
  for (const { file } of targets) if (fs.existsSync(dirname(file))) fs.rmSync(file + DRAFT_SUFFIX, { force: true })
  for (const { file, before, afterHash } of targets) {
    if (!fs.existsSync(file) || hash('sha1', fs.readFileSync(file)) !== afterHash) continue
    if (before === undefined) fs.rmSync(file)
    else fs.renameSync(writeDraft(file, before), file)
  }
  fs.rmSync(join(root, JOURNAL_FILE), { force: true })
}

/** The new text, beside its file and with its mode, so that only a rename remains. */
function writeDraft(file: string, text: string): string {
  const draft = file + DRAFT_SUFFIX
  fs.writeFileSync(draft, text, { flag: 'wx' })
  if (fs.existsSync(file)) fs.chmodSync(draft, fs.statSync(file).mode)
  return draft
}

function checkedFile(root: string, { path, before }: FileChange): string {
  const file = realFile(root, path)
  if (before === undefined) {
    if (fs.existsSync(file)) throw new Error('it appeared during the bump')
    return file
  }
  fs.accessSync(file, fs.constants.W_OK)
  if (!fs.readFileSync(file).equals(Buffer.from(before)))
    throw new Error('it is not UTF-8, or it changed during the bump')
  return file
}

/** Where a path leads. A repository can hold links, and a journal of its own making, so neither is trusted. */
function realFile(root: string, path: string): string {
  const resolved = (file: string): string =>
    fs.existsSync(file) ? fs.realpathSync(file) : join(resolved(dirname(file)), relative(dirname(file), file))
  const file = resolved(join(root, path))
  const inRoot = relative(fs.realpathSync(root), file)
  if (isAbsolute(inRoot) || inRoot.split(sep).some((name) => /^(\.\.|\.git)$/i.test(name))) {
    throw new Error(`${path} leads to a file outside the repository`)
  }
  return file
}
