// The part of a repository that a package manager may see: manifests and patches, cut down to what resolving needs.
import { posix } from 'node:path'
import type { Files } from '../../plugin/files.ts'
import { readPackages, type Workspace } from '../../plugin/workspace.ts'
import { DEPENDENCY_FIELDS, type Manifest, manifestFile } from '../../registry/manifest.ts'
import { isPackageName } from '../../registry/registry.ts'
import { isRecord, valueAt } from '../../system/values.ts'
import { LockfileError } from './job.ts'

const RESOLVED_FIELDS = ['name', 'version', ...DEPENDENCY_FIELDS, 'peerDependenciesMeta', 'dependenciesMeta']
const MAX_DEPTH = 20

export interface ProjectCopy {
  /** By path from the lockfile's folder. It includes the packages that `file:` and `link:` specs lead to. */
  manifests: Map<string, Manifest>
  /** The paths of the workspace's members. */
  members: string[]
  /** The files that Yarn's `patch:` specs name. */
  patches: string[]
  /** Only if its root is the lockfile's folder. */
  workspace: Workspace | undefined
}

export async function readProject(files: Files, folder: string, { allowsPatches = false } = {}): Promise<ProjectCopy> {
  const packages = readPackages(files)
  const around = await packages.workspaceOf(folder)
  const workspace = around?.path === folder ? around : undefined
  const members = workspace?.members.map(({ path }) => posix.relative(folder, path) || '.') ?? ['.']
  const project: ProjectCopy = { manifests: new Map(), members, patches: [], workspace }
  const pending = new Set(members)
  for (const path of pending) {
    const manifest = (await packages.at(posix.join(folder, path)))?.manifest
    if (!manifest) throw new LockfileError(`${posix.join(folder, path)} has no package.json`)
    project.manifests.set(path, manifest)
    const { folders, patches } = checkSpecs(pick(manifest, [...DEPENDENCY_FIELDS]), path, allowsPatches)
    for (const local of folders) pending.add(local)
    project.patches.push(...patches)
  }
  return project
}

/** Each manifest's path and text, with only the fields that decide what is installed, and those that `others` adds. */
export function manifestCopies(
  project: ProjectCopy,
  others: (manifest: Manifest, path: string) => Manifest,
): Map<string, string> {
  const copies = [...project.manifests].map(([path, manifest]) => {
    const copy = { ...pick(manifest, RESOLVED_FIELDS), ...others(manifest, path) }
    checkSpecs(copy.overrides, path)
    project.patches.push(...checkSpecs(copy.resolutions, path, true).patches)
    return [manifestFile(path), JSON.stringify(copy, null, 2)] as const
  })
  return new Map(copies)
}

export function workspaceGlobs({ workspaces }: Manifest): string[] {
  const globs = [valueAt(workspaces, 'packages') ?? (isRecord(workspaces) ? [] : (workspaces ?? []))].flat().map(String)
  const escaping = globs.find((glob) => /\.\.|[:\\]|(^|[{,(|!])[/~]/.test(glob))
  if (escaping) throw new LockfileError(`the workspace "${escaping}" may be outside the project`)
  return globs
}

/** A lockfile holds each patch's hash. */
export function readPatches(files: Files, folder: string, paths: string[]): Promise<[path: string, text: string][]> {
  const patches = paths.map(async (written): Promise<[string, string]> => {
    const path = insidePath('.', written)
    const text = /\.(patch|diff)$/.test(path) ? await files.read(posix.join(folder, path)) : undefined
    if (text === undefined) throw new LockfileError(`"${written}" is not a patch file`)
    return [path, text]
  })
  return Promise.all(patches)
}

export function pick(source: unknown, keys: string[]): Record<string, unknown> {
  return Object.fromEntries(Object.entries(isRecord(source) ? source : {}).filter(([key]) => keys.includes(key)))
}

/** Refuses each spec, however nested, that leads anywhere but the registry or the project. Returns the paths in them. */
export function checkSpecs(
  specs: unknown,
  from: string,
  allowsPatches = false,
): { folders: string[]; patches: string[] } {
  const found = { folders: [] as string[], patches: [] as string[] }
  function check(spec: unknown, depth: number): void {
    if (depth > MAX_DEPTH) throw new LockfileError('its overrides are nested too deeply')
    if (isRecord(spec)) for (const inner of Object.values(spec)) check(inner, depth + 1)
    if (typeof spec !== 'string') return
    const [, patched, inRoot, patch] = (allowsPatches && /^patch:@?[^@]+@([^#]+)#(~\/)?([^:&!]+)$/.exec(spec)) || []
    const local = /^(?:(?:file|link|portal):|workspace:(?=[./]))(.*)$/s.exec(spec)?.[1]
    if (patched && patch) {
      found.patches.push(insidePath(inRoot ? '.' : from, patch))
      check(decodeURIComponent(patched), depth + 1)
    } else if (local !== undefined) found.folders.push(insidePath(from, local))
    else if (!isFromRegistry(spec)) throw new LockfileError(`"${spec}" does not come from the registry`)
  }
  check(specs, 0)
  return found
}

function isFromRegistry(spec: string): boolean {
  const [, name = 'any', range = spec] = /^(?:npm|workspace):(@?[^@]+)@(.*)$/s.exec(spec) ?? []
  const isPlain = /^(\$[@\w./-]+|(workspace:|catalog:|npm:(@[\w.-]+\/)?)?(?!\.)[\w\s.^~<>=|*+-]*)$/.test(range)
  return isPlain && isPackageName(name) && !/\.(tgz|tar|tar\.gz)$/i.test(range)
}

export function insidePath(from: string, path: string): string {
  const joined = posix.join(from, path).replace(/(?<=.)\/$/, '')
  if (/^[/~]|[:\\]/.test(path) || joined.split('/').includes('..'))
    throw new LockfileError(`"${path}" is outside the project`)
  return joined
}
