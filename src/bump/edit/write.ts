import {
  accessSync,
  chmodSync,
  constants,
  existsSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs'
import { isAbsolute, join, relative } from 'node:path'
import { InputError, messageOf } from '../../system/errors.ts'
import type { FileChange } from './patches.ts'

/** Makes every change or none. Each new text is written beside its file first, so that only renames remain to fail. */
export function writeChanges(root: string, changes: FileChange[]): void {
  const staged: { change: FileChange; file: string; draft: string }[] = []
  const landed: typeof staged = []
  let current = ''
  try {
    for (const change of changes) {
      current = change.path
      const file = checkedFile(root, change)
      const draft = `${file}.${process.pid}.dsh-lockstep`
      staged.push({ change, file, draft })
      writeFileSync(draft, change.after, { flag: 'wx' })
      if (change.before !== undefined) chmodSync(draft, statSync(file).mode)
    }
    for (const step of staged) {
      current = step.change.path
      renameSync(step.draft, step.file)
      landed.push(step)
    }
  } catch (error) {
    for (const { draft } of staged) rmSync(draft, { force: true })
    for (const { change, file } of landed)
      change.before === undefined ? rmSync(file) : writeFileSync(file, change.before)
    throw new InputError(`${current}: cannot be written: ${messageOf(error)}. No file was changed.`)
  }
}

function checkedFile(root: string, { path, before }: FileChange): string {
  if (before === undefined) {
    if (existsSync(join(root, path))) throw new Error('it appeared during the bump')
    return join(root, path)
  }
  const file = realpathSync(join(root, path))
  const inRoot = relative(realpathSync(root), file)
  if (/^\.\.[\\/]/.test(inRoot) || isAbsolute(inRoot)) throw new Error('it links to a file outside the repository')
  accessSync(file, constants.W_OK)
  if (!readFileSync(file).equals(Buffer.from(before))) throw new Error('it is not UTF-8, or it changed during the bump')
  return file
}
