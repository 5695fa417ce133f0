// What a bump is made of. A plan is plain data: nothing is written until someone applies its `changes`.

export type Strategy = 'widen' | 'replace'

/** The keys that lead to a value in a JSON or YAML file. */
export type KeyPath = (string | number)[]

export interface Edit {
  file: string
  /** Such as `peerDependencies.@deepseek-ai/dsh-tools`, or `line 12` in a text file. */
  key: string
  /** Empty for something that is added. */
  from: string
  to: string
  why: string
}

export type LeftReason =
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
export interface Left {
  file: string
  key: string
  reason: LeftReason
  message: string
}

export interface FileChange {
  path: string
  /** Undefined for a new file. */
  before: string | undefined
  after: string
}

export interface BumpResult {
  plugin: string
  path: string
  dsh: string
  /** `covered`: the gate admitted the host already. `cannot-fix`: `left` says what is in the way. */
  outcome: 'covered' | 'bumped' | 'below-floor' | 'cannot-fix'
}

/** An edit to a package that its lockfile may have to follow. */
export interface Relock {
  folder: string
  /** The root of its workspace, or its own folder. */
  root: string
  /** The package whose spec is edited. */
  name: string
  /** How deep the edit goes: `engines.dsh`, a peer that a pin stands in for, or a spec that is installed. */
  depth: 'engines' | 'peer' | 'install'
  /** The host that its development install moves to. Absent when the locked host stays. */
  host?: string
}

export interface BumpPlan {
  results: BumpResult[]
  edits: Edit[]
  left: Left[]
  changes: FileChange[]
  /** `name@version` of each package that the repository names, and that may still be published. */
  waitingFor: string[]
  /** Set when the registry did not answer. The claims are edited all the same, but no pin is. */
  registryError?: string
  relocks: Relock[]
}

/** A value in a file. */
export interface Place {
  file: string
  path: KeyPath
}

export function leftAt({ file, path }: Place, reason: LeftReason, message: string): Left {
  return { file, key: path.join('.'), reason, message }
}
