// What reconcile knows of a repository. Badges, pages, feeds and notices are all drawn from this.
import type { Gate, Result } from './schema.ts'

/** One copy of a plugin against one host. */
export interface CopyStatus {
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
  defaultBranch: CopyStatus
  /** The head of our open pull request, when it names this host. */
  pullRequest?: CopyStatus
}

export interface PluginStatus {
  name: string
  path: string
  /** The version of npm's copy, when that is what users install. */
  published?: string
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
