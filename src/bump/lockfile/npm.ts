import { posix } from 'node:path'
import { INSTALL_SCRIPTS, type Manifest, specsOf } from '../../registry/manifest.ts'
import { valueAt } from '../../system/values.ts'
import { parseJson } from '../edit/json.ts'
import { readNpmrc } from '../install-files.ts'
import type { DirectVersions, LockfileJob, UpdatedLockfile } from './job.ts'
import { LockfileError, lockedVersions, registryAddress, upgraded } from './job.ts'
import { runArborist } from './npm-worker.ts'
import { insidePath, manifestCopies, pick, readProject, workspaceGlobs } from './project-copy.ts'
import { allowedVersions } from './registry-proxy.ts'
import { runInSandbox } from './sandbox.ts'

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
const SWITCHES = {
  legacyPeerDeps: 'legacy-peer-deps',
  installLinks: 'install-links',
  preferDedupe: 'prefer-dedupe',
  force: 'force',
  omitLockfileRegistryResolved: 'omit-lockfile-registry-resolved',
}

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
  const project = await readProject(job.files, job.folder)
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
  const contents = manifestCopies(project, recordedFields)
  contents.set(lockfile, JSON.stringify({ ...before, packages: Object.fromEntries(kept), dependencies: undefined }))

  const npmrc = await readNpmrc(job.files, job.folder)
  const switches = Object.fromEntries(Object.entries(SWITCHES).map(([option, key]) => [option, npmrc[key] === true]))
  const tarballs = installed.flatMap(([, { resolved }]) => resolved || [])
  if (installed.length > 0 && tarballs.length === 0) switches.omitLockfileRegistryResolved = true
  const run = { contents, lockfile, allowed, address: registryAddress(job, tarballs) }
  const after = parseLock(
    await runInSandbox({ ...run, manager: 'npm', start: (setup) => runArborist(setup, switches) }, job.registry),
  )

  // Without a name in package.json, npm takes the folder's.
  const name = project.manifests.get('.')?.name ?? before.name
  const indent = /^[ \t]+(?=")/m.exec(job.text)?.[0] ?? ''
  const text = JSON.stringify({ ...after, name }, null, indent) + (job.text.endsWith('\n') ? '\n' : '')
  return { text, upgraded: upgraded(directVersions(before), directVersions(after)) }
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

function recordedFields(manifest: Manifest): Manifest {
  // They are copied as they are written, once they are known to be safe.
  workspaceGlobs(manifest)
  // The lockfile records that there is an install script, and not what it is.
  const scripts = INSTALL_SCRIPTS.some((name) => valueAt(manifest.scripts, name)) ? { install: 'exit 0' } : undefined
  return { ...pick(manifest, RECORDED_FIELDS), scripts }
}

function namesOn(path: string): string[] {
  return path.split(/\/?node_modules\//).slice(1)
}

function nameAt(path: string, entry: Entry): string {
  return entry.name ?? namesOn(path).at(-1) ?? ''
}

function directVersions({ packages }: PackageLock): DirectVersions {
  function entryFrom(folder: string, alias: string): Entry | undefined {
    const entry = packages[posix.join(folder, 'node_modules', alias)]
    return entry || folder === '.' ? entry : entryFrom(posix.dirname(folder), alias)
  }
  const own = Object.entries(packages).filter(([path]) => !path.includes('node_modules/'))
  return own.flatMap(([path, { dependencies, devDependencies }]) =>
    [dependencies, devDependencies].flatMap(specsOf).flatMap(([alias]) => {
      const { name = alias, version } = entryFrom(path || '.', alias) ?? {}
      return version ? [{ folder: path || '.', alias, name, version }] : []
    }),
  )
}
