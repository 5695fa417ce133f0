/** How the core reads a repository, be it a checkout or a commit on GitHub. Paths are relative, with `/`. */
export interface Files {
  /**
   * Every file below a folder (`.` is the root). It may leave out what `isSkippedFolder` names. Of a folder that a link
   * below it leads to, only the package.json is listed.
   */
  list(folder: string): Promise<string[]>
  /** The text as saved, with any BOM, or undefined when there is no such file. */
  read(path: string): Promise<string | undefined>
  /** The path with its symbolic links followed. Absent where there are none. */
  realPath?(path: string): string
}

export function isSkippedFolder(name: string): boolean {
  return name === 'node_modules' || (name.startsWith('.') && name !== '.github')
}

export function isWithin(folder: string, path: string): boolean {
  return folder === '.' || path === folder || path.startsWith(`${folder}/`)
}
