// Finds the lockfiles that a plan makes stale, and has each updated.
import { posix } from 'node:path'
import type { Files } from '../../plugin/files.ts'
import { PNPM_WORKSPACE } from '../../plugin/workspace.ts'
import type { Registry } from '../../registry/registry.ts'
import { sortVersions } from '../../registry/versions.ts'
import { messageOf, RegistryError } from '../../system/errors.ts'
import { clip, oneLine } from '../../system/text.ts'
import { newlineOf } from '../edit/splice.ts'
import { LOCKFILE_FORMATS, PNPM_LOCKFILE } from '../install-files.ts'
import { type BumpPlan, type ChangedSpec, skip } from '../model.ts'
import { type FileEdits, LockfileError, type LockfileJob, type UpdatedLockfile } from './job.ts'

const MAX_CHARACTERS = 8 * 2 ** 20

/** The plan with its lockfiles and release-age exclusions. Each that is not made is in `left`, with what to run. */
export async function updateLockfiles(
  given: BumpPlan,
  original: Files,
  registry: Registry,
  now = new Date(),
): Promise<BumpPlan> {
  const plan = { ...given, edits: [...given.edits], left: [...given.left] }
  const changes = new Map(plan.changes.map((change) => [change.path, change]))
  const files: Files = {
    list: (folder) => original.list(folder),
    read: async (path) => changes.get(path)?.after ?? original.read(path),
  }

  /** These files are in other people's formats. Whatever is wrong with one, the rest of the bump stands. */
  async function attempt(file: string, command: string, update: () => Promise<FileEdits>): Promise<void> {
    try {
      const made = await update()
      plan.edits.push(...made.edits)
      for (const change of made.changes)
        changes.set(change.path, { ...(changes.get(change.path) ?? change), after: change.after })
    } catch (error) {
      const [cause, folder] = [clip(oneLine(messageOf(error)), 500).replace(/\.$/, ''), posix.dirname(file)]
      const message = `It was not updated: ${cause}. Run \`${command}\`${folder === '.' ? '' : ` in ${folder}`}.`
      plan.left.push(skip({ file }, 'lockfile', message))
      if (error instanceof RegistryError) plan.registryError ??= error.message
    }
  }

  // A package's lockfile is at its workspace's root, or beside it.
  const places = plan.changedSpecs.flatMap((spec) =>
    [...new Set([spec.root, spec.folder])].map((at) => ({ ...spec, at })),
  )
  for (const [folder, specs] of Map.groupBy(places, ({ at }) => at)) {
    const hosts = sortVersions(specs.flatMap(({ host }) => host ?? []))
    const moving = new Set(movingFolders(specs).map((path) => posix.relative(folder, path) || '.'))
    for (const [name, { command, records }] of Object.entries(LOCKFILE_FORMATS)) {
      const file = posix.join(folder, name)
      const text = specs.some(({ kind }) => records.includes(kind)) ? await files.read(file) : undefined
      if (text === undefined) continue
      await attempt(file, command, () => updateLockfile({ file, folder, text, files, hosts, moving, registry, now }))
    }
    const isRoot = specs.some(({ root }) => root === folder)
    const file = posix.join(folder, PNPM_WORKSPACE)
    if (!isRoot || hosts.length === 0 || changes.has(posix.join(folder, PNPM_LOCKFILE)) || !(await files.read(file)))
      continue
    const { excludeWithoutLockfile } = await import('./release-age.ts')
    await attempt(file, 'pnpm install', () => excludeWithoutLockfile({ folder, files, hosts, registry, now }, specs))
  }
  return { ...plan, changes: [...changes.values()].filter(({ before, after }) => before !== after) }
}

/** Those that are bound for a host, and with them those that have no pin to hold them back. */
function movingFolders(specs: ChangedSpec[]): string[] {
  const moves = (own: ChangedSpec[]): boolean =>
    own.some(({ host }) => host) || own.every(({ kind }) => kind !== 'pinned-peer')
  return [...Map.groupBy(specs, ({ folder }) => folder)].flatMap(([folder, own]) => (moves(own) ? folder : []))
}

/** The new text keeps the byte order mark and the line ends of the old. */
async function updateLockfile(job: LockfileJob): Promise<FileEdits> {
  const { file, text: before, hosts } = job
  if (before.length > MAX_CHARACTERS) throw new LockfileError('it is larger than 8 MB')
  const mark = before.startsWith('\uFEFF') ? '\uFEFF' : ''
  const made = await runUpdater({ ...job, text: before.slice(mark.length).replaceAll('\r\n', '\n') })
  const { edits = [], changes = [] } = made.settings ?? {}
  const after = mark + made.text.replaceAll('\n', newlineOf(before))
  if (after === before) return { edits, changes }
  const to = hosts.length > 0 ? `dsh ${hosts.join(', ')}` : 'the new ranges'
  const edit = { file, key: 'lockfile', from: '', to, why: 'A frozen install needs it to match.' }
  return { edits: [edit, ...edits], changes: [{ path: file, before, after }, ...changes] }
}

async function runUpdater(job: LockfileJob): Promise<UpdatedLockfile> {
  if (job.file.endsWith(PNPM_LOCKFILE)) return (await import('./pnpm.ts')).updatePnpmLock(job)
  if (job.file.endsWith('.json')) return (await import('./npm.ts')).updateNpmLock(job)
  const ageGate = job.hosts.length > 0 && job.text.includes('__metadata:')
  const advice = ageGate ? ', and Yarn needs YARN_NPM_MINIMAL_AGE_GATE=0 for a release that is under a day old' : ''
  throw new LockfileError(`dsh-lockstep runs only npm and pnpm${advice}`)
}
