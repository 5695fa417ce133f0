// Runs a package manager on a copy that we wrote ourselves, with no PATH, no home and no address but ours.

import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join, posix } from 'node:path'
import pLimit from 'p-limit'
import type { Files } from '../../plugin/files.ts'
import { readPackages } from '../../plugin/workspace.ts'
import { firstError } from '../../registry/installer-output.ts'
import type { Manifest } from '../../registry/manifest.ts'
import { DEPENDENCY_FIELDS } from '../../registry/manifest.ts'
import { type PackageManagerName, packageManager, pnpmSettings } from '../../registry/package-managers.ts'
import type { Registry } from '../../registry/registry.ts'
import { isPackageName } from '../../registry/registry.ts'
import { scratchFolder } from '../../system/cleanup.ts'
import { scrubbedEnvironment } from '../../system/environment.ts'
import { runChild } from '../../system/process.ts'
import { clip, oneLine } from '../../system/text.ts'
import { isRecord } from '../../system/values.ts'
import { LockfileError } from './job.ts'
import { type AllowedVersions, startRegistryProxy } from './registry-proxy.ts'

const RESOLVED_FIELDS = ['name', 'version', ...DEPENDENCY_FIELDS, 'peerDependenciesMeta', 'dependenciesMeta']
const MAX_DEPTH = 20
const MAX_RUN_MS = 5 * 60_000
/** The bot bumps hundreds of repositories at once. */
const twoAtOnce = pLimit(2)

export interface SandboxRun {
  manager: PackageManagerName
  args(folder: string): string[]
  /** Path to text: all that the package manager will find. */
  contents: Map<string, string>
  lockfile: string
  allowed: AllowedVersions
  /** What to write where the lockfile records the registry's address. */
  address: string
}

export function runInSandbox(run: SandboxRun, registry: Registry): Promise<string> {
  return twoAtOnce(async () => {
    const { command, args } = await packageManager(run.manager, registry)
    using scratch = scratchFolder()
    using proxy = await startRegistryProxy(registry, run.allowed)
    const [cwd, home] = [join(scratch.path, 'project'), join(scratch.path, 'home')]
    for (const [path, text] of run.contents) {
      mkdirSync(dirname(join(cwd, path)), { recursive: true })
      writeFileSync(join(cwd, path), text)
    }
    const env = { ...scrubbedEnvironment(home), PATH: home, ...settingsFor(proxy.url, home) }
    const { code, output, timedOut } = await runChild(
      { command, args: [...args, ...run.args(cwd)], cwd, env },
      MAX_RUN_MS,
    )
    // A package manager drops an optional dependency that it cannot fetch, and still succeeds.
    if (proxy.failure()) throw proxy.failure()
    const restored = (text: string): string => text.replaceAll(proxy.url, run.address)
    if (code === 0) return restored(readFileSync(join(cwd, run.lockfile), 'utf8'))
    const { log } = firstError(output.replaceAll(proxy.url, '<registry>/').replaceAll(cwd, '.'))
    const complaint = clip(oneLine(log.split('\n', 5).join(' ').replaceAll('npm error', '')), 400)
    throw new LockfileError(`${run.manager} ${timedOut ? 'took over five minutes' : `failed with "${complaint}"`}`)
  })
}

function settingsFor(url: string, home: string): Record<string, string> {
  return {
    ...pnpmSettings({ registry: url, proxy: url, https_proxy: url, fetch_retries: 0, update_notifier: false }),
    HTTP_PROXY: url,
    HTTPS_PROXY: url,
    npm_config_globalconfig: join(home, 'npmrc'),
  }
}

interface ProjectCopy {
  /** By path from the lockfile's folder. It includes the packages that `file:` and `link:` specs lead to. */
  manifests: Map<string, Manifest>
  /** The paths of the workspace's members. */
  members: string[]
  pnpmSettings: unknown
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
  return { manifests, members, pnpmSettings: workspace?.path === folder ? workspace.pnpmSettings : undefined }
}

/** A manifest's text, with only the fields that decide what is installed, and any others that are named. */
export function manifestText(manifest: Manifest, others: Record<string, unknown> = {}): string {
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
