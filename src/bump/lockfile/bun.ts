// bun.lock, which is JSON with trailing commas.
import { posix } from 'node:path'
import { type ParseError, parse } from 'jsonc-parser'
import { DEPENDENCY_FIELDS, specsOf } from '../../registry/manifest.ts'
import { isRecord, valueAt } from '../../system/values.ts'
import {
  type DirectVersions,
  LockfileError,
  type LockfileJob,
  lockedVersions,
  parseId,
  registryAddress,
  type UpdatedLockfile,
  upgraded,
} from './job.ts'
import {
  checkSpecs,
  insidePath,
  manifestCopies,
  pick,
  readPatches,
  readProject,
  workspaceGlobs,
} from './project-copy.ts'
import { allowedVersions } from './registry-proxy.ts'
import { runCommand, runInSandbox } from './sandbox.ts'

const LOCKFILE = 'bun.lock'
/** What Bun copies from a package.json into the lockfile. */
const RECORDED_FIELDS = [
  'bin',
  'overrides',
  'resolutions',
  'catalog',
  'catalogs',
  'patchedDependencies',
  'trustedDependencies',
]

type Dependencies = Partial<Record<string, Record<string, string>>>

interface BunLock {
  workspaces: Record<string, Dependencies>
  /** From where it is installed, such as `parent/name`. A package of the registry has its address second, or ''. */
  packages: Record<string, [id: string, address?: unknown, needs?: Dependencies]>
}

export async function updateBunLock(job: LockfileJob): Promise<UpdatedLockfile> {
  const before = parseLock(job.text)
  const project = await readProject(job.files, job.folder)
  const root = project.manifests.get('.')
  const catalogs = pick(root?.workspaces, ['catalog', 'catalogs'])
  checkSpecs({ catalogs, ...pick(root, ['catalog', 'catalogs']) }, '.')
  const entries = Object.values(before.packages)
  const allowed = await allowedVersions(job, lockedVersions(entries.map(([id]) => parseId(id))))
  const contents = manifestCopies(project, (manifest, path) => ({
    ...pick(manifest, RECORDED_FIELDS),
    workspaces: path === '.' && manifest.workspaces ? { ...catalogs, packages: workspaceGlobs(manifest) } : undefined,
  }))
  const patches = await readPatches(
    job.files,
    job.folder,
    specsOf(root?.patchedDependencies).map(([, path]) => path),
  )
  const seconds = /^\s*minimumReleaseAge\s*=\s*(\d+)/m.exec(
    (await job.files.read(posix.join(job.folder, 'bunfig.toml'))) ?? '',
  )?.[1]
  const addresses = entries.map(([, address]) => address).filter((address) => typeof address === 'string')
  const address = registryAddress(job, addresses)
  const made = await runInSandbox(
    {
      manager: 'bun',
      contents: new Map([...contents, ...patches, [LOCKFILE, JSON.stringify(unlock(before, allowed.upgrades))]]),
      lockfile: LOCKFILE,
      allowed: {
        ...allowed,
        publishedBefore: seconds ? new Date(job.now.getTime() - Number(seconds) * 1000) : undefined,
      },
      address,
      start: (setup) =>
        runCommand(setup, ['install', '--lockfile-only', '--ignore-scripts', '--save-text-lockfile'], {
          BUN_CONFIG_REGISTRY: setup.url,
          DO_NOT_TRACK: '1',
        }),
    },
    job.registry,
  )
  const text = asBefore(made, job.text, before, addresses.includes(''))
  return { text, upgraded: upgraded(directVersions(before), directVersions(parseLock(text))) }
}

function parseLock(text: string): BunLock {
  const errors: ParseError[] = []
  const lock = parse(text, errors, { allowTrailingComma: true })
  if (errors.length > 0 || !isRecord(valueAt(lock, 'workspaces'))) throw new LockfileError('it is in no format of Bun')
  const { workspaces, packages = {} } = lock as Partial<BunLock> & Pick<BunLock, 'workspaces'>
  for (const folder of Object.keys(workspaces)) insidePath('.', folder)
  for (const [id] of Object.values(packages)) checkSpecs(parseId(id)[1].replace(/^workspace:|^root:$/, 'link:'), '.')
  return { ...lock, packages }
}

/** Bun keeps whatever still fits. So what moves is taken out, and with it all that needs it, or Bun would start afresh. */
function unlock(locked: BunLock, upgrades: Map<string, string[]>): BunLock {
  const lock = structuredClone(locked)
  const namesOn = (path: string): string[] => path.match(/(@[^/]+\/)?[^/]+/g) ?? []
  const needs = Object.entries(lock.packages).flatMap(([path, [, , specs]]) =>
    DEPENDENCY_FIELDS.flatMap((field) => specsOf(specs?.[field])).map(([needed]) => ({ path, needed })),
  )
  const dependents = Map.groupBy(needs, ({ needed }) => needed)
  const moved = Object.entries(lock.packages).filter(([, [id]]) => upgrades.has(parseId(id)[0]))
  const freed = new Set(moved.flatMap(([path]) => namesOn(path).slice(-1)))
  for (const name of freed) for (const { path } of dependents.get(name) ?? []) freed.add(namesOn(path).at(-1) ?? '')
  for (const path of Object.keys(lock.packages))
    if (namesOn(path).some((name) => freed.has(name))) delete lock.packages[path]
  for (const workspace of Object.values(lock.workspaces)) {
    for (const field of DEPENDENCY_FIELDS) for (const name of freed) delete workspace[field]?.[name]
  }
  return lock
}

/** Each package keeps its address, and the file its format's number, so that the repository's own Bun reads it. */
function asBefore(made: string, original: string, { packages }: BunLock, omitsAddresses: boolean): string {
  const addresses = new Map(Object.values(packages).map(([id, address]) => [id, address]))
  const versions = /^( {2}"(lockfile|config)Version": \d+,\n)+/m
  return made
    .replace(versions, (written) => versions.exec(original)?.[0] ?? written)
    .replace(
      /^( {4}"[^"]+": \["([^"]+)", )("(?:https?:[^"]*)?")/gm,
      (_, start: string, id: string, address: string) => {
        const known = addresses.get(id) ?? (omitsAddresses ? '' : undefined)
        return start + (known === undefined ? address : JSON.stringify(known))
      },
    )
}

function directVersions({ workspaces, packages }: BunLock): DirectVersions {
  return Object.entries(workspaces).flatMap(([folder, workspace]) => {
    const aliases = DEPENDENCY_FIELDS.flatMap((field) => specsOf(workspace[field])).map(([alias]) => alias)
    return aliases.flatMap((alias) => {
      const [id] = packages[`${workspace.name}/${alias}`] ?? packages[alias] ?? []
      const [name, version] = parseId(id ?? '')
      return id ? [{ folder: folder || '.', alias, name, version }] : []
    })
  })
}
