// Makes one repository match what the dist-tags and the known results call for. Every step can be repeated.
import type { Registry } from '../releases/registry.ts'
import type { Channels, RepositoryStatus } from '../report/status.ts'
import type { GitHub } from './client.ts'
import type { RetryComment } from './retry.ts'
import { openState, type RepositoryState } from './state.ts'

export interface Hints {
  /** The repository, its default branch or our pull request may have changed. */
  changed?: boolean
  /** Workflow runs that have finished. */
  runs?: number[]
  retries?: RetryComment[]
}

export interface ReconcileInput {
  github: GitHub
  /** `owner/name`. */
  repository: string
  channels: Channels
  registry: Registry
  state?: RepositoryState
  hints?: Hints
  now?: Date
  /** Only tell `log` what would be written. */
  dryRun?: boolean
  /** Hears of each write. */
  log?: (message: string) => void
}

export interface Reconciled {
  state: RepositoryState
  /** Absent when the repository is not ours to speak of. */
  status?: RepositoryStatus
  /** When to reconcile again, even if nothing is heard. */
  wakeAt?: Date
}

export async function reconcile(input: ReconcileInput): Promise<Reconciled> {
  return { state: openState(input.state) }
}
