// From edits to the new text of each file.
import type { Files } from '../../plugin/files.ts'
import { editJson, type ListPatch } from './json.ts'
import { applySplices, type KeyPath, type Splice, type ValuePatch } from './splice.ts'

export interface FileKey {
  file: string
  path: KeyPath
}

export interface Edit {
  file: string
  /** Such as `peerDependencies.@deepseek-ai/dsh-tools`, or `line 12` in a text file. */
  key: string
  /** Empty for something that is added. */
  from: string
  to: string
  why: string
}

export interface FileChange {
  path: string
  /** Undefined for a new file. */
  before: string | undefined
  after: string
}

/** An edit as it is reported, and as it is made. */
export interface FilePatch {
  edit: Edit
  patch: ValuePatch | ListPatch | Splice
}

export function valuePatch({ file, path }: FileKey, from: string, to: string, why: string): FilePatch {
  return { edit: { file, key: path.join('.'), from, to, why }, patch: { path, value: to } }
}

export function applyPatches(files: Files, all: FilePatch[]): Promise<FileChange[]> {
  const changes = [...Map.groupBy(all, ({ edit }) => edit.file)].map(async ([path, group]) => {
    const before = await files.read(path)
    const patches = group.map(({ patch }) => patch)
    if (patches.every((patch) => 'start' in patch)) return { path, before, after: applySplices(before ?? '', patches) }
    const edit = path.endsWith('.json') ? editJson : (await import('./yaml.ts')).editYaml
    return { path, before, after: edit(before ?? '', path, patches as ValuePatch[]) }
  })
  return Promise.all(changes)
}
