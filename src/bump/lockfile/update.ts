import { posix } from 'node:path'
import { messageOf, RegistryError } from '../../errors.ts'
import type { Files } from '../../plugin/files.ts'
import type { Registry } from '../../releases/registry.ts'
import { sortVersions } from '../../releases/versions.ts'
import { clip, oneLine } from '../../report/text.ts'
import { changedFiles, combineChanges } from '../changes.ts'
import type { BumpPlan, Relock } from '../model.ts'
import { type Locked, LockfileError, type LockJob } from './job.ts'
import { LOCKFILE_KINDS, PNPM_LOCKFILE } from './names.ts'

const MAX_CHARACTERS = 20 * 2 ** 20

/** The plan with its lockfiles. Each one that is not made is in `left`, with the command to run. */
export async function updateLockfiles(
  plan: BumpPlan,
  files: Files,
  registry: Registry,
  now = new Date(),
): Promise<BumpPlan> {
  const result = { ...plan }
  for (const { command, relocks, ...found } of await staleLockfiles(plan, files)) {
    const hosts = sortVersions(relocks.flatMap(({ host }) => host ?? []))
    const moving = new Set(movingFolders(relocks).map((folder) => posix.relative(found.folder, folder) || '.'))
    try {
      const made = await relock({ ...found, hosts, moving, files: changedFiles(files, result.changes), registry, now })
      const changes = made.changes.filter(({ before, after }) => before !== after)
      const to = hosts.length > 0 ? `dsh ${hosts.join(', ')}` : 'the new ranges'
      const own = { file: found.file, key: 'lockfile', from: '', to, why: 'A frozen install needs it to match.' }
      result.edits = [...result.edits, ...(changes.some(({ path }) => path === found.file) ? [own] : []), ...made.edits]
      result.changes = combineChanges(result.changes, changes)
    } catch (error) {
      // A lockfile is someone else's format. Whatever is wrong with it, the rest of the bump stands.
      if (error instanceof RegistryError) result.registryError ??= error.message
      const cause = clip(oneLine(messageOf(error)), 500).replace(/\.$/, '')
      const message = `The lockfile was not updated: ${cause}. Run \`${command}\`${found.folder === '.' ? '' : ` in ${found.folder}`}.`
      result.left = [...result.left, { file: found.file, key: '', reason: 'lockfile', message }]
    }
  }
  return result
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
  const candidates = [...Map.groupBy(places, ({ folder }) => folder)].flatMap(([folder, group]) =>
    Object.entries(LOCKFILE_KINDS).map(async ([name, { command, records }]): Promise<Stale[]> => {
      const file = posix.join(folder, name)
      const relocks = group.map(({ relock }) => relock)
      const text = relocks.some(({ depth }) => records.includes(depth)) ? await files.read(file) : undefined
      return text === undefined ? [] : [{ file, folder, text, command, relocks }]
    }),
  )
  return (await Promise.all(candidates)).flat()
}

async function relock(job: LockJob): Promise<Locked> {
  if (job.text.length > MAX_CHARACTERS) throw new LockfileError('it is larger than 20 MB')
  if (job.file.endsWith(PNPM_LOCKFILE)) return (await import('./pnpm.ts')).relockPnpm(job)
  if (job.file.endsWith('.json')) return (await import('./npm.ts')).relockNpm(job)
  throw new LockfileError("only npm's and pnpm's can be made without running the repository's own code")
}
