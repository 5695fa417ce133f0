// What a bump is made of. A plan is plain data: nothing is written until someone applies its `changes`.

import type { Edit, FileChange } from './edit/patches.ts'
import type { KeyPath } from './edit/splice.ts'

export type Strategy = 'widen' | 'replace'

export type SkipReason =
  | 'below-floor'
  | 'not-a-range'
  | 'local-spec'
  | 'workspace-sibling'
  | 'third-party'
  | 'shadows-host'
  | 'shared'
  | 'marked-incompatible'
  | 'dev-pins-off'
  | 'lower-pin'
  | 'removed'
  | 'not-published'
  | 'registry-down'
  | 'patched'
  | 'peer-conflict'
  | 'outdated-mention'
  | 'unusable-file'
  | 'lockfile'

/** Something that was left alone, or that the author should look at. */
export interface Skip {
  file: string
  key: string
  reason: SkipReason
  message: string
}

export function skip({ file, path = [] }: { file: string; path?: KeyPath }, reason: SkipReason, message: string): Skip {
  return { file, key: path.join('.'), reason, message }
}

export interface BumpResult {
  plugin: string
  path: string
  dsh: string
  /** `covered`: the gate admitted the host already. `cannot-fix`: `left` says what is in the way. */
  outcome: 'covered' | 'bumped' | 'below-floor' | 'cannot-fix'
}

/** An edit to a package that its lockfile may have to follow. */
export interface ChangedSpec {
  folder: string
  /** The root of its workspace, or its own folder. */
  root: string
  name: string
  /** `engines.dsh`, a peer that is installed through its pin, or a spec that is installed itself. */
  kind: 'engines' | 'pinned-peer' | 'installed'
  /** The host that is to be installed. Absent when the locked host stays. */
  host?: string
}

export interface BumpPlan {
  results: BumpResult[]
  edits: Edit[]
  left: Skip[]
  changes: FileChange[]
  /** `name@version` of each package that the repository names, and that may still be published. */
  waitingFor: string[]
  /** Set when the registry did not answer. The supported ranges are edited all the same, but no pin is. */
  registryError?: string
  changedSpecs: ChangedSpec[]
}
