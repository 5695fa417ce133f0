import { posix } from 'node:path'
import type { Files } from '../../plugin/files.ts'
import type { Registry } from '../../releases/registry.ts'
import type { BumpPlan, Left } from '../model.ts'
import { LOCKFILES, RELOCK_COMMANDS } from './names.ts'

/** The plan with its lockfiles. Each one that is not made is in `left`, with the command to run. */
export async function updateLockfiles(
  plan: BumpPlan,
  files: Files,
  _registry: Registry,
  _now = new Date(),
): Promise<BumpPlan> {
  const left: Left[] = []
  for (const root of new Set(plan.relocks.map((relock) => relock.root))) {
    for (const name of LOCKFILES) {
      const file = posix.join(root, name)
      if (await files.read(file))
        left.push({ file, key: '', reason: 'lockfile', message: `Run \`${RELOCK_COMMANDS[name]}\`.` })
    }
  }
  return { ...plan, left: [...plan.left, ...left] }
}
