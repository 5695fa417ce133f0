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
  | 'no-engines'
  | 'outdated-mention'
  | 'workflow-pin'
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
  /** The plugin's pins move to this host. With `covered`, that is all that the bump does for it. */
  pinsMoved?: true
}

/** A spec that its lockfile may have to follow. */
export interface LockedSpec {
  folder: string
  /** The root of its workspace, or its own folder. */
  root: string
  name: string
  /** As it is after the bump. */
  spec: string
  /** One that is not edited counts only if the lockfile lacks it, as after a bump that did not finish. */
  isEdited: boolean
  /** A pinned peer is installed through its pin. `installed` is any other peer, and a development dependency. */
  kind: 'engines' | 'pinned-peer' | 'installed' | 'override'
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
  /** What to run at the repository's root to publish the bump. Empty where a changeset does that, or users need nothing. */
  publishCommands: string[]
  lockedSpecs: LockedSpec[]
}
