// What reconcile stores of one repository. It is plain JSON, and all of it can be rebuilt from GitHub.
import type { CommitIds } from '../github/git.ts'
import type { IssueLink } from '../github/issues.ts'
import type { Stamp } from '../github/markers.ts'
import type { PullRefusal } from '../github/pulls.ts'
import type { RepositoryInfo } from '../github/repository.ts'
import type { Pair } from '../github/request.ts'
import type { Workflow } from '../github/workflows.ts'
import type { Manifest } from '../registry/manifest.ts'
import { InputError } from '../system/errors.ts'
import { VERSION } from '../system/version.ts'
import type { CheckRecord } from './checks.ts'

export const STATE_FORMAT = 2

export interface NpmVersion {
  version: string
  declarations: Manifest
  /** A dist-tag other than `latest` that points at it. */
  tag?: string
  /** The commit that it was published from, where the registry knows it. */
  commit?: string
}

export interface PluginInfo {
  name: string
  path: string
  version: string
  private: boolean
  /** Its newest development pin on the host, as `pinnedHosts` gives it. */
  pin?: string
  /** The fields of the published manifest that the gate reads. */
  declarations: Manifest
  author?: string
  /** An install from the repository would lack the build. */
  isUnbuilt?: true
  /** npm's copy, when it comes from this repository. By host, `alternatives` has another version that covers it. */
  npm?: NpmVersion & { alternatives?: Record<string, NpmVersion> }
  /** npm has someone else's package under this name. */
  namesake?: { repository?: string }
}

/** What the default branch holds. */
export interface Contents {
  plugins: PluginInfo[]
  channels: string[]
  hosts: string[]
  automerge: boolean
  repairs: boolean
  workflow?: Workflow
}

/** Hosts by plugin path, as `planBump` takes them. */
export interface BumpHosts {
  targets: Record<string, string[]>
  broken: Record<string, string[]>
  pinHosts: string[]
}

/** A bump's plan without the edited files. It holds until the default branch changes. */
export interface BumpSummary {
  hosts: BumpHosts
  /** The pairs that the edits cover, or move the pins to. */
  pairs: Pair[]
  /** The pairs that stay uncovered. */
  unfixed: Pair[]
  /** Of the edited files, lockfiles aside. */
  fingerprint?: string
  /** Markdown: the edits and their reasons. */
  edits?: string
  /** Markdown: what was left alone, and why. */
  left?: string
  /** Markdown: what only the author can change. */
  notes?: string
  /** Markdown: how the bump reaches users. */
  ending?: string
  /** The bump cannot read or edit a file. */
  error?: string
}

export interface BumpPull extends CommitIds {
  branch: string
  /** Absent while GitHub refuses to open the pull request. */
  number?: number
  refusal?: PullRefusal
  url?: string
  draft: boolean
  pairs: Pair[]
  /** Markdown: what the bump's commit did. */
  summary: string
  /** Markdown: how it reaches users. */
  ending?: string
  stamp?: Stamp
  /** Once a person has committed: each plugin's declarations on the branch, by path. */
  edited?: Record<string, Manifest>
  /** Short hashes, each of a bump's tree and a plugin whose repair did not hold on it. The marker has them too. */
  triedRepairs?: string[]
  /** The pull request's checks before its repair, to go back to. */
  beforeRepair?: CheckRecord[]
  /** What we last set `draft` for. A person's later choice holds until one of the two changes. */
  draftSetFor?: { tree: string; hasPassed: boolean }
}

/** A move or a deletion of our branch that GitHub refused, most often because of a ruleset. */
export interface RefusedMove {
  branch: string
  /** Where the branch was. */
  commit?: string
  /** What it should have held, as a hash. */
  wanted: string
  /** The hosts that it should have been for. None for a deletion. */
  hosts: string[]
  refusal: string
  at: number
}

export interface ReleaseNotice {
  host: string
  /** When the host first was the head of a followed dist-tag. */
  since: number
  /** The recipients that have had its digest. */
  sentTo: string[]
  /** The bot has begun to dispatch the digest on this commit. A later run than `lastRun` shows that it did. */
  dispatching?: { commit: string; lastRun: number }
}

export interface RepositoryState {
  format: typeof STATE_FORMAT
  /** The version of dsh-lockstep that worked out `contents` and `bumps`. */
  version: string
  info?: RepositoryInfo
  /** The tree that was last read. After an `error` in it, `contents` are from the last good one. */
  lastRead?: { tree: string; error?: string }
  contents?: Contents
  /** The bumps that were planned on that tree, in the order of `bumpOptions`. */
  bumps: BumpSummary[]
  checks: CheckRecord[]
  /** Uncovered pairs that were broken when they were last checked, and have no record in `checks`. */
  onceBroken: Pair[]
  pull?: BumpPull
  refusedMove?: RefusedMove
  /** The hosts of each pull request that a person closed, by its number. */
  declined: Record<string, string[]>
  /** Absent until we have looked for our issue. `hash` is of what it says. */
  issue?: { hash: string; open?: IssueLink }
  releases: ReleaseNotice[]
  seenRuns: { id: number; attempt: number }[]
  seenComments: number[]
}

const EMPTY = { bumps: [], checks: [], onceBroken: [], declined: {}, releases: [], seenRuns: [], seenComments: [] }

/** Takes stored JSON of any format so far, or nothing for a repository that is new to us. */
export function openState(stored?: { format: number } | null): RepositoryState {
  if (!stored) return { format: STATE_FORMAT, version: VERSION, ...EMPTY }
  if (stored.format === 1) return fromFormat1(stored as Format1)
  if (stored.format !== STATE_FORMAT) throw new InputError('The stored state is from a newer dsh-lockstep. Upgrade.')
  const state = stored as RepositoryState
  // Another version may read the same files differently.
  return state.version === VERSION ? state : { ...state, version: VERSION, lastRead: undefined }
}

interface Format1 extends Pick<RepositoryState, 'contents' | 'onceBroken' | 'declined' | 'issue'> {
  format: 1
  home?: RepositoryInfo & { repository: string }
  trials: (CheckRecord & Record<'asked' | 'verdict' | 'doubt', { subject: string } | undefined>)[]
  pull?: BumpPull & { settled?: string }
  releases: (ReleaseNotice & { told: string[] })[]
  /** `run <id>.<attempt>` or `comment <id>`. */
  seen: string[]
}

/** Format 1 is version 0.1.0's. Its leftover fields go when `info`, `contents` and `pull` are next read. */
function fromFormat1(old: Format1): RepositoryState {
  const { home, contents, trials, onceBroken, pull, declined, issue, releases, seen } = old
  const withRevision = <Run>({ subject, ...run }: { subject: string }): Run => ({ revision: subject, ...run }) as Run
  const idsAfter = (prefix: string): number[][] =>
    seen.filter((entry) => entry.startsWith(prefix)).map((entry) => entry.slice(prefix.length).split('.').map(Number))
  const [tree, hasPassed] = pull?.settled?.split(' ') ?? []
  return {
    ...openState(),
    info: home && { ...home, name: home.repository },
    contents,
    checks: trials.map(({ asked, verdict, doubt, ...check }) => ({
      ...check,
      pending: asked && withRevision(asked),
      conclusive: verdict && withRevision(verdict),
      inconclusive: doubt && withRevision(doubt),
    })),
    onceBroken,
    pull: pull && { ...pull, draftSetFor: tree ? { tree, hasPassed: hasPassed === 'true' } : undefined },
    declined,
    issue,
    releases: releases.map(({ host, since, told }) => ({ host, since, sentTo: told })),
    seenRuns: idsAfter('run ').map(([id = 0, attempt = 1]) => ({ id, attempt })),
    seenComments: idsAfter('comment ').flat(),
  }
}
