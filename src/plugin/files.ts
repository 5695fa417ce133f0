/** How the core reads a repository, be it a checkout or a commit on GitHub. Paths are relative, with `/`. */
export interface Files {
  /** Every file below a folder (`.` is the root). It may leave out what `isSkippedFolder` names. */
  list(folder: string): Promise<string[]>
  /** The text as saved, with any BOM, or undefined when there is no such file. */
  read(path: string): Promise<string | undefined>
}

export function isSkippedFolder(name: string): boolean {
  return name === 'node_modules' || (name.startsWith('.') && name !== '.github')
}

export function isWithin(folder: string, path: string): boolean {
  return folder === '.' || path === folder || path.startsWith(`${folder}/`)
}
