import { isLockstepName } from '../../registry/versions.ts'
import { valueAt } from '../../system/values.ts'
import type { Relock } from '../model.ts'
import type { Context, Move } from './decisions.ts'
import type { Due } from './pins.ts'

/** What the edits of one project ask of its lockfiles. */
export function relocksOf(moves: Move[], moved: Due[], { project: { root }, strategy, aimOf }: Context): Relock[] {
  const ofPins = moved.flatMap(({ pin, host }) =>
    pin.uses.map(({ member }): Relock => ({ folder: member.path, root, name: pin.name, depth: 'install', host })),
  )
  const pinned = new Set(ofPins.map(({ folder }) => folder))
  const ofEdits = moves.flatMap(({ declaration: { name, uses } }) =>
    uses.flatMap(({ member: { path: folder, manifest, users }, role }): Relock[] => {
      if (role === 'store') return []
      if (role === 'engines') return [{ folder, root, name, depth: 'engines' }]
      if (role === 'peer' && valueAt(manifest.devDependencies, name)) return [{ folder, root, name, depth: 'peer' }]
      // A replaced peer no longer admits the locked host, so the lockfile cannot stay on it.
      const isForced = strategy === 'replace' && role === 'peer' && isLockstepName(name) && !pinned.has(folder)
      return [{ folder, root, name, depth: 'install', host: isForced ? users.map(aimOf)[0]?.wanted.at(-1) : undefined }]
    }),
  )
  return [...ofPins, ...ofEdits]
}
