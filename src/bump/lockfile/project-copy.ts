// The part of a repository that a package manager may see: manifests, cut down to what resolving needs.
import { posix } from 'node:path'
import type { Files } from '../../plugin/files.ts'
import { readPackages } from '../../plugin/workspace.ts'
import { DEPENDENCY_FIELDS, type Manifest } from '../../registry/manifest.ts'
import { isPackageName } from '../../registry/registry.ts'
import { isRecord } from '../../system/values.ts'
import { LockfileError } from './job.ts'

const RESOLVED_FIELDS = ['name', 'version', ...DEPENDENCY_FIELDS, 'peerDependenciesMeta', 'dependenciesMeta']
const MAX_DEPTH = 20

export interface ProjectCopy {
  /** By path from the lockfile's folder. It includes the packages that `file:` and `link:` specs lead to. */
  manifests: Map<string, Manifest>
  /** The paths of the workspace's members. */
  members: string[]
}

export async function readProject(files: Files, folder: string): Promise<ProjectCopy> {
  const packages = readPackages(files)
  const workspace = await packages.workspaceOf(folder)
  const members =
    workspace?.path === folder ? workspace.members.map(({ path }) => posix.relative(folder, path) || '.') : ['.']
  const manifests = new Map<string, Manifest>()
  const pending = new Set(members)
  for (const path of pending) {
    const manifest = (await packages.at(posix.join(folder, path)))?.manifest
    if (!manifest) throw new LockfileError(`${posix.join(folder, path)} has no package.json`)
    manifests.set(path, manifest)
    for (const local of DEPENDENCY_FIELDS.flatMap((field) => checkSpecs(manifest[field], path))) pending.add(local)
  }
  return { manifests, members }
}

/** A manifest's text, with only the fields that decide what is installed, and any others that are named. */
export function cutDown(manifest: Manifest, others: Record<string, unknown> = {}): string {
  return JSON.stringify({ ...pick(manifest, RESOLVED_FIELDS), ...others }, null, 2)
}

export function pick(source: unknown, keys: string[]): Record<string, unknown> {
  return Object.fromEntries(Object.entries(isRecord(source) ? source : {}).filter(([key]) => keys.includes(key)))
}

/** Refuses each spec, however nested, that leads anywhere but the registry or the project. Returns the local folders. */
export function checkSpecs(specs: unknown, from: string, depth = 0): string[] {
  if (depth > MAX_DEPTH) throw new LockfileError('its overrides are nested too deeply')
  if (isRecord(specs)) return Object.values(specs).flatMap((spec) => checkSpecs(spec, from, depth + 1))
  if (typeof specs !== 'string') return []
  const local = /^(?:(?:file|link):|workspace:(?=[./]))(.*)$/s.exec(specs)?.[1]
  if (local !== undefined) return [insidePath(from, local)]
  const [, name = 'any', range = specs] = /^(?:npm|workspace):(@?[^@]+)@(.*)$/s.exec(specs) ?? []
  const isPlain = /^(\$[@\w./-]+|(workspace:|catalog:|npm:(@[\w.-]+\/)?)?(?!\.)[\w\s.^~<>=|*+-]*)$/.test(range)
  if (isPlain && isPackageName(name) && !/\.(tgz|tar|tar\.gz)$/i.test(range)) return []
  throw new LockfileError(`"${specs}" does not come from the registry`)
}

export function insidePath(from: string, path: string): string {
  const joined = posix.join(from, path).replace(/(?<=.)\/$/, '')
  if (/^[/~]|[:\\]/.test(path) || joined.split('/').includes('..'))
    throw new LockfileError(`"${path}" is outside the project`)
  return joined
}
