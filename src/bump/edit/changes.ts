import type { Files } from '../../plugin/files.ts'
import type { Edit, FileChange } from '../model.ts'
import { editJson, type ListPatch } from './json.ts'
import type { ValuePatch } from './splice.ts'

/** An edit as it is reported, and as it is made. */
export interface FilePatch {
  edit: Edit
  patch: ValuePatch | ListPatch
}

export function applyPatches(files: Files, patches: FilePatch[]): Promise<FileChange[]> {
  const changes = [...Map.groupBy(patches, ({ edit }) => edit.file)].map(async ([path, group]) => {
    const before = (await files.read(path)) ?? ''
    const own = group.map(({ patch }) => patch)
    if (path.endsWith('.json')) return { path, before, after: editJson(before, path, own) }
    const { editYaml } = await import('./yaml.ts')
    const values = own.filter((patch) => 'value' in patch)
    return { path, before, after: editYaml(before, path, values) }
  })
  return Promise.all(changes)
}

/** The repository as it is once the changes are made. */
export function changedFiles(files: Files, changes: FileChange[]): Files {
  const texts = new Map(changes.map(({ path, after }) => [path, after]))
  return { list: (folder) => files.list(folder), read: async (path) => texts.get(path) ?? files.read(path) }
}

/** Two rounds of changes as one. */
export function combineChanges(first: FileChange[], second: FileChange[]): FileChange[] {
  const combined = new Map(first.map((change) => [change.path, change]))
  for (const change of second)
    combined.set(change.path, { ...(combined.get(change.path) ?? change), after: change.after })
  return [...combined.values()].filter(({ before, after }) => before !== after)
}
