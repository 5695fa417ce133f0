import type { Channels } from '../registry/channels.ts'
import type { Registry } from '../registry/registry.ts'
import { hostPackument } from '../registry/release.ts'
import { sortVersions } from '../registry/versions.ts'
import { type GitHub, type RepositoryApi, repositoryApi } from './api/client.ts'
import type { Survey } from './api/survey.ts'
import { type TreeFiles, treeFiles } from './api/tree-files.ts'
import { readContents } from './repository/contents.ts'
import type { Situation } from './repository/situation.ts'
import type { RepositoryState } from './repository/state.ts'
import { Ledger } from './runs/ledger.ts'
import { type Runner, workflowRunner } from './runs/runner.ts'

export interface SessionOptions {
  github: GitHub
  /** `owner/name`. */
  repository: string
  channels: Channels
  registry: Registry
  now?: Date
  /** The Action's address, for a repository that has yet to add the workflow. */
  uses?: string
  /** Given by the serverless workflow. The bot dispatches the repository's workflow instead. */
  runner?: Runner
  /** Only tell `log` what would be written. */
  dryRun?: boolean
  /** Hears of each write. */
  log?: (message: string) => void
}

/** One pass of reconcile: the situation, and the means to change it. */
export interface Session extends Situation {
  api: RepositoryApi
  registry: Registry
  channels: Channels
  state: RepositoryState
  /** Absent when the repository has no workflow of ours. */
  runner?: Runner
  /** The repository is archived, or we are the bot and its serverless workflow does the work. */
  standsDown: boolean
  /** The default branch. */
  files(): Promise<TreeFiles>
  /** Announces a write. False on a dry run, when it must not be made. */
  mayWrite(description: string): boolean
}

/** Undefined when we know nothing of the repository, and have not looked. */
export async function openSession(
  input: SessionOptions,
  state: RepositoryState,
  found?: Survey,
): Promise<Session | undefined> {
  const { registry, channels, dryRun, log } = input
  const home = found?.home ?? state.home
  if (!home) return undefined
  const api = repositoryApi(input.github, input.repository)
  let opened: Promise<TreeFiles> | undefined
  const files = (): Promise<TreeFiles> => (opened ??= treeFiles(api, home.tree))
  const contents =
    state.contents?.tree === home.tree ? state.contents : await readContents(files(), home.tree, state.contents)
  const published = contents.hosts.length > 0 ? (await hostPackument(registry)).versions : {}
  Object.assign(state, { home, contents, declined: { ...state.declined, ...found?.declined } })
  if (found?.branch.pull) delete state.declined[found.branch.pull.number]
  return {
    api,
    registry,
    channels,
    state,
    home,
    contents,
    files,
    uses: input.uses,
    heads: sortVersions(
      Object.entries(channels).flatMap(([tag, host]) => (contents.channels.includes(tag) ? host : [])),
    ),
    pinnedHosts: contents.hosts.filter((host) => Object.hasOwn(published, host)),
    declined: Object.values(state.declined).flat(),
    onceBroken: state.onceBroken,
    ledger: new Ledger(state.trials),
    pull: state.pull,
    now: (input.now ?? new Date()).getTime(),
    runner: input.runner ?? (contents.workflow && workflowRunner(api, contents.workflow.path)),
    testedBy: input.runner ? 'serverless' : contents.workflow?.kind,
    standsDown: home.archived || (!input.runner && contents.workflow?.kind === 'serverless'),
    mayWrite(description) {
      log?.(description)
      return !dryRun
    },
  }
}
