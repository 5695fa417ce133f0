import { posix } from 'node:path'
import { INSTALL_SCRIPTS, type Manifest, manifestFile, specsOf } from '../../registry/manifest.ts'
import { registryFor } from '../../registry/npm-config.ts'
import { HOST_PACKAGE, HOST_SCOPE } from '../../registry/versions.ts'
import { valueAt } from '../../system/values.ts'
import { parseJson } from '../edit/json.ts'
import { readNpmrc } from '../install-files.ts'
import type { UpdatedLockfile } from './job.ts'
import { LockfileError, type LockfileJob, lockedVersions, refuseUnrelated } from './job.ts'
import { allowedVersions } from './registry-proxy.ts'
import { checkSpecs, insidePath, manifestText, pick, readProject, runInSandbox } from './sandbox.ts'

/** What npm copies from a package.json into the lockfile. */
const RECORDED_FIELDS = [
  'license',
  'bin',
  'engines',
  'os',
  'cpu',
  'libc',
  'funding',
  'deprecated',
  'workspaces',
  'overrides',
  'bundleDependencies',
  'bundledDependencies',
  'acceptDependencies',
]
/** The switches of a repository's .npmrc that shape the tree. */
const SWITCHES = ['legacy-peer-deps', 'install-links', 'prefer-dedupe', 'force', 'omit-lockfile-registry-resolved']

interface Entry {
  name?: string
  version?: string
  resolved?: string
  link?: boolean
  [field: string]: unknown
}

interface PackageLock {
  name?: string
  packages: Record<string, Entry>
}

export async function updateNpmLock(job: LockfileJob): Promise<UpdatedLockfile> {
  const before = parseLock(job.text)
  const { manifests } = await readProject(job.files, job.folder)
  const installed = Object.entries(before.packages).filter(
    ([path, { link }]) => path.includes('node_modules/') && !link,
  )
  const allowed = await allowedVersions(
    job,
    lockedVersions(installed.map(([path, entry]) => [nameAt(path, entry), entry.version ?? ''])),
  )
  // npm keeps whatever still fits, so the host's packages are taken out to be resolved afresh.
  const kept = Object.entries(before.packages).filter(
    ([path]) => !namesOn(path).some((name) => allowed.upgrades.has(name)),
  )
  const lockfile = posix.basename(job.file)
  const contents = new Map([...manifests].map(([path, manifest]) => [manifestFile(path), manifestCopy(manifest)]))
  contents.set(lockfile, JSON.stringify({ ...before, packages: Object.fromEntries(kept), dependencies: undefined }))

  const addresses = installed.flatMap(([path, entry]) => addressOf(nameAt(path, entry), entry) ?? [])
  const npmrc = await readNpmrc(job.files, job.folder)
  const switches = SWITCHES.filter((key) => npmrc[key] === true).map((key) => `--${key}`)
  if (installed.length > 0 && installed.every(([, { resolved }]) => !resolved))
    switches.push('--omit-lockfile-registry-resolved')
  const args = (folder: string): string[] => [
    ...['install', '--package-lock-only', '--ignore-scripts', '--allow-git=none', '--no-audit', '--no-fund'],
    ...[`--prefix=${folder}`, ...switches],
  ]
  const address = commonest(addresses) ?? registryFor(job.registry.config, HOST_PACKAGE)
  const after = parseLock(
    await runInSandbox({ manager: 'npm', args, contents, lockfile, allowed, address }, job.registry),
  )
  refuseUnrelated(directVersions(before), directVersions(after))

  // Without a name in package.json, npm takes the folder's.
  const name = manifests.get('.')?.name ?? before.name
  const indent = /^[ \t]+(?=")/m.exec(job.text)?.[0] ?? ''
  return { text: JSON.stringify({ ...after, name }, null, indent) + (job.text.endsWith('\n') ? '\n' : '') }
}

function parseLock(text: string): PackageLock {
  const lock = parseJson(text) as PackageLock | undefined
  if (!lock) throw new LockfileError('it is not valid JSON')
  if (!valueAt(lock, 'packages', '')) throw new LockfileError('it is in the format of npm 6')
  for (const [path, { link, resolved = '' }] of Object.entries(lock.packages)) {
    insidePath('.', path)
    if (link || resolved.startsWith('file:')) insidePath('.', resolved.replace(/^file:/, ''))
  }
  return lock
}

function manifestCopy(manifest: Manifest): string {
  checkSpecs(manifest.overrides, '.')
  const globs = [valueAt(manifest.workspaces, 'packages') ?? manifest.workspaces ?? []].flat().map(String)
  const escaping = globs.find((glob) => /\.\.|[:\\]|(^|[{,(|!])[/~]/.test(glob))
  if (escaping) throw new LockfileError(`the workspace "${escaping}" may be outside the project`)
  // The lockfile records that there is an install script, and not what it is.
  const scripts = INSTALL_SCRIPTS.some((name) => valueAt(manifest.scripts, name)) ? { install: 'exit 0' } : undefined
  return manifestText(manifest, { ...pick(manifest, RECORDED_FIELDS), scripts })
}

function namesOn(path: string): string[] {
  return path.split(/\/?node_modules\//).slice(1)
}

function nameAt(path: string, entry: Entry): string {
  return entry.name ?? namesOn(path).at(-1) ?? ''
}

function addressOf(name: string, { resolved = '' }: Entry): string | undefined {
  const end = resolved.indexOf(`/${name}/-/`)
  return end > 0 && /^https?:/.test(resolved) ? resolved.slice(0, end + 1) : undefined
}

function commonest(values: string[]): string | undefined {
  return [...Map.groupBy(values, String).values()].sort((a, b) => b.length - a.length)[0]?.[0]
}

function directVersions({ packages }: PackageLock): Map<string, string> {
  function versionFrom(folder: string, name: string): string {
    const entry = packages[posix.join(folder, 'node_modules', name)]
    return entry || folder === '.' ? (entry?.version ?? '') : versionFrom(posix.dirname(folder), name)
  }
  const own = Object.entries(packages).filter(([path]) => !path.includes('node_modules/'))
  const needs = own.flatMap(([path, entry]) =>
    [entry.dependencies, entry.devDependencies]
      .flatMap(specsOf)
      .map(([name, spec]) => ({ folder: path || '.', name, spec })),
  )
  const locked = needs
    .filter(({ spec }) => !spec.includes(HOST_SCOPE))
    .map(({ folder, name }) => [`${folder} ${name}`, versionFrom(folder, name)] as const)
  return new Map(locked.filter(([, version]) => version))
}
