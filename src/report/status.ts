// What reconcile knows of a repository. Badges, pages, feeds and notices are all drawn from this.
import type { Gate, Result } from './schema.ts'

/** One copy of a plugin against one host. */
export interface CopyStatus {
  /** The plugin's version. A status that 0.1.0 stored has none. */
  version?: string
  /** The npm dist-tag of that version, other than `latest`. */
  tag?: string
  /** The commit that holds this copy's files, where it is known. */
  commit?: string
  gate: Gate
  /** The check of this very copy, once it has reported. */
  result?: Result
  runUrl?: string
  /** A run was asked for and never reported. */
  silent?: boolean
  /** No run will be made for this copy: the host is below its floor, or the repository cannot run one. */
  skipped?: true
}

export interface HostStatus {
  /** What users can install: npm's copy when it comes from this repository, otherwise the default branch. */
  installable: CopyStatus
  /** Another version on npm that covers the host, when the host disables `installable` or breaks it. */
  alternative?: CopyStatus
  defaultBranch: CopyStatus
  /** The head of our open pull request, when it names this host. */
  pullRequest?: CopyStatus
}

export interface PluginStatus {
  name: string
  path: string
  /** The version of npm's copy, when that is what users install. */
  published?: string
  /** npm has someone else's package under this name. */
  namesake?: { repository?: string }
  /** It is not on npm, and an install from the repository would lack its build. */
  unbuilt?: true
  /** By host version. */
  hosts: Record<string, HostStatus>
}

export interface RepositoryStatus {
  /** `owner/name`. */
  repository: string
  private: boolean
  url: string
  /** The dist-tags that the repository follows. */
  channels: string[]
  /** Why no check can run. Untrusted text. */
  obstacle?: string
  plugins: PluginStatus[]
  pullRequest?: { number: number; url: string; draft: boolean; hosts: string[] }
  issue?: { number: number; url: string }
}

/** An inconclusive result that only the author can help. They are told at once, and it is seldom tried again. */
export function isActionable(result: Result | undefined): boolean {
  return result?.findings.some(({ actionable }) => actionable) ?? false
}

/** A result that could change the copy's standing is still to come. */
export function isAwaited({ result, silent, skipped }: CopyStatus): boolean {
  return result ? result.verdict === 'inconclusive' && !isActionable(result) : !silent && !skipped
}
