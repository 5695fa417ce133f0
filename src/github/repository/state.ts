// What reconcile remembers of one repository. It is plain JSON, and all of it can be rebuilt from GitHub.

import { evaluateGate } from '../../plugin/gate.ts'
import type { Manifest } from '../../registry/manifest.ts'
import type { Result } from '../../report/schema.ts'
import { InputError } from '../../system/errors.ts'
import { VERSION } from '../../system/version.ts'

/** Where a plugin's code comes from: the default branch, our pull request, or the registry. */
export type Copy = 'default' | 'pull' | 'npm'

export interface Revision {
  commit: string
  tree: string
}

export interface KnownPlugin {
  name: string
  path: string
  version: string
  private: boolean
  /** The fields of the published manifest that the gate reads. */
  declarations: Manifest
  /** The registry's copy, when it comes from this repository. */
  npm?: { version: string; declarations: Manifest }
}

export interface Workflow {
  path: string
  kind: 'bot' | 'serverless'
  /** It has a job that sends the author the digests that the bot dispatches. */
  notifies: boolean
}

/** What the default branch holds. It is read again only when its tree changes. */
export interface Contents {
  tree: string
  plugins: KnownPlugin[]
  channels: string[]
  hosts: string[]
  automerge: boolean
  workflow?: Workflow
  /** Why the settings or a manifest cannot be read. The rest is then from the last good commit. */
  error?: string
}

export interface Home extends Revision {
  repository: string
  url: string
  private: boolean
  archived: boolean
  hasIssues: boolean
  branch: string
}

/** One plugin, by its path, on one host. */
export interface Pair {
  path: string
  host: string
}

export interface Answer {
  /** What was tested: a git tree, or a version on the registry. */
  subject: string
  /** Absent when the run never reported. */
  result?: Result
  runUrl?: string
  /** When the run started, in milliseconds. */
  at: number
}

/** All that we know of one copy of a plugin on one host. */
export interface Trial extends Pair {
  copy: Copy
  asked?: { subject: string; commit: string; at: number }
  /** The last pass or failure. For a pull request, `base` is the default branch's tree at the time. */
  verdict?: Answer & { result: Result; base?: string }
  /** The inconclusive or silent runs since then. */
  doubt?: Answer & { since: number; lastTry: number; tries: number }
}

/** The edits that a set of pairs calls for, without the edited files. */
export interface Proposal {
  /** Of everything that it was computed from. */
  key: string
  /** The pairs that the edits cover. */
  pairs: Pair[]
  /** The pairs that stay uncovered. */
  unfixed: Pair[]
  /** Of the edited files, lockfiles aside. */
  fingerprint: string
  /** Markdown: the edits and their reasons. */
  edits: string
  /** Markdown: what was left alone, and why. */
  left: string
}

export interface KnownPull extends Revision {
  branch: string
  /** Absent while Actions may not open pull requests. */
  number?: number
  url?: string
  draft: boolean
  pairs: Pair[]
  /** Markdown: what our commit did. */
  summary: string
  /** What the author must do before merging. */
  chores: string[]
  /** The files that our commit changed for the sake of a lockfile. */
  lockfiles: string[]
  /** Once a person has committed: each plugin's declarations on the branch, by path. */
  edited?: Record<string, Manifest>
  /** The tree and readiness that we last acted on, so that a person's later choice stands. */
  settled?: string
}

export interface Release {
  host: string
  /** When it first was the head of a followed dist-tag. */
  since: number
  /** The recipients that have had its digest. */
  told: string[]
}

export interface RepositoryState {
  format: 1
  /** The version of dsh-lockstep that worked out `contents` and `proposals`. */
  version: string
  home?: Home
  contents?: Contents
  trials: Trial[]
  /** Uncovered pairs that were broken when their host was last a target. */
  onceBroken: Pair[]
  proposals: Proposal[]
  pull?: KnownPull
  /** The hosts of each pull request that a person closed, by its number. */
  declined: Record<string, string[]>
  /** Absent until we have looked for our issue. `hash` is of what it says. */
  issue?: { hash: string; open?: { number: number; url: string } }
  releases: Release[]
  /** Runs and retry comments that were already taken in. */
  seen: string[]
}

export function openState(stored: RepositoryState | undefined): RepositoryState {
  if (!stored)
    return {
      format: 1,
      version: VERSION,
      trials: [],
      onceBroken: [],
      proposals: [],
      declined: {},
      releases: [],
      seen: [],
    }
  if (stored.format !== 1) throw new InputError('The stored state was written by a newer dsh-lockstep. Upgrade.')
  const state = structuredClone(stored)
  if (state.version === VERSION) return state
  // Another version may read the same files differently.
  return { ...state, version: VERSION, proposals: [], contents: state.contents && { ...state.contents, tree: '' } }
}

/** Whether the gate of `host` turns off a plugin that users can install from this repository. */
export function disables(state: RepositoryState | undefined, host: string): boolean {
  return (state?.contents?.plugins ?? []).some(({ npm, declarations }) => {
    const { covered, enforced } = evaluateGate(npm?.declarations ?? declarations, host)
    return enforced && !covered
  })
}

/** Whether a run of the workflow at `path` could carry a report for us. */
export function isOurRun(state: RepositoryState | undefined, path: string): boolean {
  return !state?.contents || state.contents.workflow?.path === path.split('@')[0]
}
