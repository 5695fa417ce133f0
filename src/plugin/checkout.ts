import { type Dirent, existsSync, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs'
import { join, posix, relative, resolve, sep } from 'node:path'
import { manifestFile } from '../registry/manifest.ts'
import { InputError, messageOf } from '../system/errors.ts'
import { ancestorsOf } from '../system/paths.ts'
import { remembered } from '../system/values.ts'
import { type Files, isSkippedFolder } from './files.ts'
import { loadRepository, type Repository } from './repository.ts'
import { SETTINGS_FILE } from './settings.ts'
import { PNPM_WORKSPACE } from './workspace.ts'

const MAX_FILES = 500_000
const MAX_FILE_BYTES = 64 * 2 ** 20

export interface Checkout extends Repository {
  /** The absolute folder that the repository's paths are relative to. */
  root: string
}

/** The plugins at or below `folder`, with the settings and workspace of the repository around it. */
export async function openCheckout(folder: string): Promise<Checkout> {
  const start = resolve(folder)
  if (!statSync(start, { throwIfNoEntry: false })?.isDirectory()) throw new InputError(`${folder}: no such folder.`)
  const root = findRoot(start)
  const repository = await loadRepository(checkoutFiles(root), relative(root, start).split(sep).join('/') || '.')
  if (repository.plugins.length === 0) {
    throw new InputError(
      `${start}: no dsh plugin here or below, tests and examples aside. Name a folder whose package.json has "dsh.bundle".`,
    )
  }
  return { ...repository, root }
}

/** The git root, or outside git the nearest folder with our settings or a workspace. */
export function findRoot(start: string): string {
  const ancestors = ancestorsOf(start)
  const holding = (name: string) => (dir: string) => existsSync(join(dir, name))
  const declaresWorkspaces = (dir: string): boolean =>
    holding('package.json')(dir) && readFileSync(join(dir, 'package.json'), 'utf8').includes('"workspaces"')
  return (
    ancestors.find(holding('.git')) ??
    ancestors.find(holding(SETTINGS_FILE)) ??
    ancestors.find((dir) => holding(PNPM_WORKSPACE)(dir) || declaresWorkspaces(dir)) ??
    start
  )
}

/** A folder that we may not open, such as a container's data volume, holds nothing that the author ships. */
function entriesOf(dir: string, isRequired: boolean): Dirent[] {
  try {
    return readdirSync(dir, { withFileTypes: true })
  } catch (error) {
    if (isRequired || !['EACCES', 'EPERM'].includes((error as NodeJS.ErrnoException).code ?? '')) throw error
    return []
  }
}

/** A link may lead nowhere, or to itself. */
function isFile(path: string): boolean {
  return existsSync(path) && statSync(path).isFile()
}

function listFiles(root: string, folder: string): string[] {
  const paths: string[] = []
  const pending = existsSync(join(root, folder)) && !isFile(join(root, folder)) ? [folder] : []
  for (const dir of pending) {
    for (const entry of entriesOf(join(root, dir), dir === folder)) {
      const path = posix.join(dir, entry.name)
      if (entry.isFile() || (entry.isSymbolicLink() && isFile(join(root, path)))) paths.push(path)
      else if (isSkippedFolder(entry.name)) continue
      else if (entry.isDirectory()) pending.push(path)
      else if (isFile(join(root, manifestFile(path)))) paths.push(manifestFile(path))
    }
    if (paths.length > MAX_FILES) throw new InputError(`${root}: over ${MAX_FILES} files. Name the plugin's folder.`)
  }
  return paths
}

export function checkoutFiles(root: string): Files {
  const listings = new Map<string, string[]>()
  return {
    list: async (folder) => [...remembered(listings, folder, () => listFiles(root, folder))],
    realPath: (path) =>
      relative(realpathSync(root), realpathSync(join(root, path)))
        .split(sep)
        .join('/') || '.',
    async read(path) {
      const file = join(root, path)
      try {
        const stats = statSync(file, { throwIfNoEntry: false })
        if (!stats?.isFile()) return undefined
        if (stats.size > MAX_FILE_BYTES) throw new Error(`larger than ${MAX_FILE_BYTES / 2 ** 20} MB`)
        return readFileSync(file, 'utf8')
      } catch (error) {
        throw new InputError(`${path}: cannot be read: ${messageOf(error)}.`)
      }
    },
  }
}
