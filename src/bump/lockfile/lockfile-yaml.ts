import { CORE_SCHEMA, load, type State } from 'js-yaml'
import { LockfileError } from './job.ts'

/** With the parser of pnpm and Yarn, which is several times faster than the one that we edit with. */
export function parseLockfileYaml(text: string): unknown {
  // No package manager writes aliases, and a few of them can stand for gigabytes.
  function listener(_event: string, state: State): void {
    if (Reflect.get(state, 'anchor')) throw new LockfileError('it has YAML aliases')
  }
  return load(text, { schema: CORE_SCHEMA, listener })
}
