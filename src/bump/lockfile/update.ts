import { posix } from 'node:path'
import type { Files } from '../../plugin/files.ts'
import type { Registry } from '../../registry/registry.ts'
import { sortVersions } from '../../registry/versions.ts'
import { messageOf, RegistryError } from '../../system/errors.ts'
import { clip, oneLine } from '../../system/text.ts'
import { isRecord } from '../../system/values.ts'
import { changedFiles, combineChanges } from '../edit/changes.ts'
import type { BumpPlan, Relock } from '../model.ts'
import { readPnpmSettings, WORKSPACE_FILE } from '../project/projects.ts'
import { type Locked, LockfileError, type LockJob } from './job.ts'
import { LOCKFILE_KINDS, PNPM_LOCKFILE } from './names.ts'

const MAX_CHARACTERS = 8 * 2 ** 20

/** The plan with its lockfiles and release-age exclusions. Each that is not made is in `left`, with what to run. */
export async function updateLockfiles(
  plan: BumpPlan,
  files: Files,
  registry: Registry,
  now = new Date(),
): Promise<BumpPlan> {
  let result = plan
  for (const { relocks, command, ...found } of await staleLockfiles(plan, files)) {
    const hosts = sortVersions(relocks.flatMap(({ host }) => host ?? []))
    const moving = new Set(movingFolders(relocks).map((folder) => posix.relative(found.folder, folder) || '.'))
    const job = { ...found, hosts, moving, registry, now, files: changedFiles(files, result.changes) }
    result = await attempt(result, job, command, () => relock(job))
  }
  for (const [folder, relocks] of Map.groupBy(plan.relocks, ({ root }) => root)) {
    const isLocked = result.changes.some(({ path }) => path === posix.join(folder, PNPM_LOCKFILE))
    const settings = isLocked || !relocks.some(({ host }) => host) ? undefined : await readPnpmSettings(files, folder)
    if (!isRecord(settings) || !(settings.minimumReleaseAge || settings.minimumReleaseAgeExclude)) continue
    const { excludeWithoutLockfile } = await import('./unlocked-project.ts')
    const job = {
      file: posix.join(folder, WORKSPACE_FILE),
      folder,
      registry,
      now,
      files: changedFiles(files, result.changes),
    }
    result = await attempt(result, job, 'pnpm install', () => excludeWithoutLockfile(job, settings, relocks))
  }
  return result
}

/** These files are in other people's formats. Whatever is wrong with one, the rest of the bump stands. */
async function attempt(
  plan: BumpPlan,
  { file, folder }: Pick<LockJob, 'file' | 'folder'>,
  command: string,
  make: () => Promise<Locked>,
): Promise<BumpPlan> {
  try {
    const { edits, changes } = await make()
    return { ...plan, edits: [...plan.edits, ...edits], changes: combineChanges(plan.changes, changes) }
  } catch (error) {
    const cause = clip(oneLine(messageOf(error)), 500).replace(/\.$/, '')
    const message = `It was not updated: ${cause}. Run \`${command}\`${folder === '.' ? '' : ` in ${folder}`}.`
    const registryError = plan.registryError ?? (error instanceof RegistryError ? error.message : undefined)
    return { ...plan, registryError, left: [...plan.left, { file, key: '', reason: 'lockfile', message }] }
  }
}

/** Those that are bound for a host, and with them those that have no pin to hold them back. */
function movingFolders(relocks: Relock[]): string[] {
  const moves = (own: Relock[]): boolean => own.some(({ host }) => host) || own.every(({ depth }) => depth !== 'peer')
  return [...Map.groupBy(relocks, ({ folder }) => folder)].flatMap(([folder, own]) => (moves(own) ? folder : []))
}

type Stale = Pick<LockJob, 'file' | 'folder' | 'text'> & { command: string; relocks: Relock[] }

/** A package's lockfile is at its workspace's root, or beside it. */
async function staleLockfiles({ relocks: all }: BumpPlan, files: Files): Promise<Stale[]> {
  const places = all.flatMap((relock) =>
    [...new Set([relock.root, relock.folder])].map((folder) => ({ folder, relock })),
  )
  const candidates = [...Map.groupBy(places, ({ folder }) => folder)].flatMap(([folder, group]) => {
    const relocks = group.map(({ relock }) => relock)
    return Object.entries(LOCKFILE_KINDS).map(async ([name, { command, records }]): Promise<Stale[]> => {
      const file = posix.join(folder, name)
      const text = relocks.some(({ depth }) => records.includes(depth)) ? await files.read(file) : undefined
      return text === undefined ? [] : [{ file, folder, text, command, relocks }]
    })
  })
  return (await Promise.all(candidates)).flat()
}

async function relock(job: LockJob): Promise<Locked> {
  if (job.text.length > MAX_CHARACTERS) throw new LockfileError('it is larger than 8 MB')
  if (job.file.endsWith(PNPM_LOCKFILE)) return (await import('./pnpm.ts')).relockPnpm(job)
  if (job.file.endsWith('.json')) return (await import('./npm.ts')).relockNpm(job)
  const ageGate = job.hosts.length > 0 && job.text.includes('__metadata:')
  const advice = ageGate ? ', and Yarn needs YARN_NPM_MINIMAL_AGE_GATE=0 for a release that is under a day old' : ''
  throw new LockfileError(`dsh-lockstep runs only npm and pnpm${advice}`)
}
