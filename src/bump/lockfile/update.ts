// Finds the lockfiles that a plan makes stale, and has each updated.

import { posix } from 'node:path'
import type { Files } from '../../plugin/files.ts'
import { PNPM_WORKSPACE } from '../../plugin/workspace.ts'
import { manifestFile } from '../../registry/manifest.ts'
import type { Registry } from '../../registry/registry.ts'
import { sortVersions } from '../../registry/versions.ts'
import { ignoreBadInput, messageOf, RegistryError } from '../../system/errors.ts'
import { clip, oneLine } from '../../system/text.ts'
import { newlineOf } from '../edit/splice.ts'
import { fileNamesIn, LOCKFILE_FORMATS, PNPM_LOCKFILE } from '../install-files.ts'
import type { Skip } from '../model.ts'
import { type BumpPlan, type LockedSpec, skip } from '../model.ts'
import type { DirectVersions } from './job.ts'
import { type FileEdits, LockfileError, type LockfileJob, type UpdatedLockfile } from './job.ts'

const MAX_BYTES = 8 * 2 ** 20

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
  const places = plan.lockedSpecs.flatMap((spec) =>
    [...new Set([spec.root, spec.folder])].map((at) => ({ ...spec, at })),
  )
  for (const [folder, all] of Map.groupBy(places, ({ at }) => at)) {
    const present = await fileNamesIn(files, folder)
    for (const [name, { command, records }] of Object.entries(LOCKFILE_FORMATS)) {
      const file = posix.join(folder, name)
      if (!present.has(name) || !all.some(({ kind }) => records.includes(kind))) continue
      await attempt(file, command, async () => {
        // One that cannot be read is worth a word only when an edit has made it stale.
        const reading = files.read(file)
        const text = (await (all.some(({ isEdited }) => isEdited) ? reading : reading.catch(ignoreBadInput))) ?? ''
        const specs = all.filter((spec) => spec.isEdited || (records.includes(spec.kind) && lacks(text, spec)))
        if (!specs.some(({ kind }) => records.includes(kind))) return { edits: [], changes: [] }
        const moving = new Set(movingFolders(specs).map((path) => posix.relative(folder, path) || '.'))
        const made = await updateLockfile({
          file,
          folder,
          text,
          files,
          hosts: hostsOf(specs),
          moving,
          registry,
          now,
        })
        plan.left = plan.left.map((left) => withLockfileMove(left, made.upgraded, file))
        return made
      })
    }
    const specs = all.filter(({ isEdited, root }) => isEdited && root === folder)
    const [file, hosts] = [posix.join(folder, PNPM_WORKSPACE), hostsOf(specs)]
    if (hosts.length === 0 || !present.has(PNPM_WORKSPACE) || changes.has(posix.join(folder, PNPM_LOCKFILE))) continue
    const { excludeWithoutLockfile } = await import('./release-age.ts')
    await attempt(file, 'pnpm install', () => excludeWithoutLockfile({ folder, files, hosts, registry, now }, specs))
  }
  return { ...plan, changes: [...changes.values()].filter(({ before, after }) => before !== after) }
}

function hostsOf(specs: LockedSpec[]): string[] {
  return sortVersions(specs.flatMap(({ host }) => host ?? []))
}

/** Whether a lockfile has the package, but not this spec. Every format that is text writes the one right after the other. */
function lacks(text: string, { name, spec, kind, host }: LockedSpec): boolean {
  const key = kind === 'engines' ? '"dsh' : name
  if (text.includes('\0') || !new RegExp(`${RegExp.escape(key)}["'@]`).test(text)) return false
  // npm does not record overrides, but what they lead to.
  if (kind === 'override') return host !== undefined && !text.includes(host)
  const gap = `(@|["']:\\s*(specifier: )?["']?)(npm:)?`
  return !new RegExp(
    `${spec.startsWith('npm:') ? '' : RegExp.escape(key) + gap}${RegExp.escape(spec)}["',\\r\\n]`,
  ).test(text)
}

/** A spec that is left alone does not hold its package back if it admits the new host. */
function withLockfileMove(left: Skip, upgraded: DirectVersions, lockfile: string): Skip {
  if (left.reason !== 'lower-pin' && left.reason !== 'shared') return left
  const move = upgraded.find(({ folder, alias }) => {
    const isThere =
      left.key.startsWith('catalog') || left.file === posix.join(posix.dirname(lockfile), manifestFile(folder))
    return isThere && left.key.endsWith(`.${alias}`) && !left.key.startsWith('peerDependencies')
  })
  return move
    ? { ...left, message: `${left.message} Its range admits ${move.version}, so ${lockfile} moves to that.` }
    : left
}

/** Those that are bound for a host, and with them those that have no pin to hold them back. */
function movingFolders(specs: LockedSpec[]): string[] {
  const moves = (own: LockedSpec[]): boolean =>
    own.some(({ host }) => host) || own.every(({ kind }) => kind !== 'pinned-peer')
  return [...Map.groupBy(specs, ({ folder }) => folder)].flatMap(([folder, own]) => (moves(own) ? folder : []))
}

/** The new text keeps the byte order mark and the line ends of the old. */
async function updateLockfile(job: LockfileJob): Promise<FileEdits & Pick<UpdatedLockfile, 'upgraded'>> {
  const { file, text: before, hosts } = job
  if (Buffer.byteLength(before) > MAX_BYTES) throw new LockfileError('it is larger than 8 MB')
  const mark = before.startsWith('\uFEFF') ? '\uFEFF' : ''
  const made = await runUpdater({ ...job, text: before.slice(mark.length).replaceAll('\r\n', '\n') })
  const { edits = [], changes = [] } = made.settings ?? {}
  const after = mark + made.text.replaceAll('\n', newlineOf(before))
  if (after === before) return { ...made, edits, changes }
  const to = hosts.length > 0 ? `dsh ${hosts.join(', ')}` : 'the new ranges'
  const edit = { file, key: 'lockfile', from: '', to, why: 'A frozen install needs it to match.' }
  return { ...made, edits: [edit, ...edits], changes: [{ path: file, before, after }, ...changes] }
}

async function runUpdater(job: LockfileJob): Promise<UpdatedLockfile> {
  if (job.file.endsWith(PNPM_LOCKFILE)) return (await import('./pnpm.ts')).updatePnpmLock(job)
  if (job.file.endsWith('.json')) return (await import('./npm.ts')).updateNpmLock(job)
  if (job.file.endsWith('yarn.lock')) return (await import('./yarn.ts')).updateYarnLock(job)
  if (job.file.endsWith('bun.lock')) return (await import('./bun.ts')).updateBunLock(job)
  throw new LockfileError('it is binary, and only the bun.lock of `bun install --save-text-lockfile` is supported')
}
