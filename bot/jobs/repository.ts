// The job of one repository: run reconcile, and store what it found.
import { LRUCache } from 'lru-cache'
import { isRefusal, RepositoryApi } from '../../src/github/client.ts'
import { isRunOf } from '../../src/github/runs.ts'
import type { ReconcileOutput, RepositoryEvents } from '../../src/reconcile/read.ts'
import { reconcile } from '../../src/reconcile/reconcile.ts'
import { openState, type RepositoryState } from '../../src/reconcile/state.ts'
import type { Channels } from '../../src/registry/channels.ts'
import type { NpmConfig } from '../../src/registry/npm-config.ts'
import { openRegistry, type Registry } from '../../src/registry/registry.ts'
import { HOST_SCOPE } from '../../src/registry/versions.ts'
import { type Config, isAllowed } from '../process/config.ts'
import { PRIORITY, requestTasks, type TaskEvent } from '../queue/tasks.ts'
import { type Job, type JobOutcome, Postponed } from '../queue/worker.ts'
import { loadSubscription, saveState } from '../store/subscriptions.ts'
import type { BotContext } from './context.ts'
import { installationTask } from './sweep.ts'

function mergeEvents(events: TaskEvent[], { checks, contents }: RepositoryState, config: Config): RepositoryEvents {
  // Whatever a lost webhook would have told, we find out within a sweep interval.
  const isRunLate = checks.some(({ pending }) => pending && Date.now() - pending.at >= config.SWEEP_MINUTES * 60_000)
  const changed = isRunLate || events.some((event) => event.changed)
  const mayBeOurs = (run: { path: string }): boolean => changed || !contents || isRunOf(contents.workflow?.path, run)
  return {
    changed,
    runs: events.flatMap(({ run }) => (run && mayBeOurs(run) ? run.id : [])),
    retries: events.flatMap(({ retry }) => retry ?? []),
  }
}

/**
 * When to look at npm's copy of the plugins again. No event tells of a publish, but one mostly follows a push,
 * so we look often after a push and less as it ages.
 */
export function nextNpmPoll(pushedAt: Date, now: number, { POLL_SECONDS, SWEEP_MINUTES }: Config): number {
  return now + Math.min(SWEEP_MINUTES * 60_000, Math.max(2 * POLL_SECONDS * 1000, (now - +pushedAt) / 4))
}

/**
 * Jobs share what they learn of the host's packages, for `ttl` milliseconds and never across a release.
 * A plugin's own package is asked for afresh, which is how a publish is noticed.
 */
export function sharedRegistry(npm: NpmConfig, ttl: number): (channels: Channels) => Registry {
  const shared = new LRUCache<string, Registry>({
    max: 2,
    ttl,
    ttlAutopurge: true,
    memoMethod: () => openRegistry(npm),
  })
  return (channels) => {
    const [host, own] = [shared.memo(JSON.stringify(channels)), openRegistry(npm)]
    const viewOf = (name: string): Registry => (name.startsWith(HOST_SCOPE) ? host : own)
    return { ...host, packument: (name) => viewOf(name).packument(name), listing: (name) => viewOf(name).listing(name) }
  }
}

export async function reconcileRepository(context: BotContext, job: Job): Promise<JobOutcome> {
  const { config, database, statuses, github } = context
  const subscription = await loadSubscription(database, job.id)
  if (!subscription) return statuses.forget(job.id).then(() => 'gone' as const)
  const { name: repository, installation, channels, pushedAt } = subscription
  // The sweep that runs at every start is about to remove it.
  if (!isAllowed(config, repository.split('/')[0])) return undefined
  if (!channels) throw new Postponed('The registry has not answered yet.', new Date(Date.now() + 3_600_000))
  const before = openState(subscription.state)
  let stored = JSON.stringify(subscription.state)
  async function save({ state }: ReconcileOutput): Promise<void> {
    job.checkLease()
    const text = JSON.stringify(state)
    if (text !== stored) await saveState(database, job.id, text)
    stored = text
  }
  const { state, status, wakeAt } = await reconcile({
    api: new RepositoryApi(await github.client(job, installation), repository),
    channels,
    registry: context.registryFor(channels),
    state: before,
    events: mergeEvents(job.events, before, config),
    uses: config.ACTION_USES,
    now: Date.now(),
    save,
    mayWrite(write) {
      job.log.info({ name: repository, dryRun: config.dryRun || undefined }, write)
      return !config.dryRun
    },
  }).catch(async (error) => {
    // The webhook that told of a removal or a suspension may have been lost.
    const isShutOut = isRefusal(error, 401, 403, 404) || error.errors?.[0]?.type === 'NOT_FOUND'
    if (isShutOut && job.failures < 2) await requestTasks(database, [installationTask(installation, PRIORITY.event)])
    throw error
  })
  await save({ state })
  if (!status) return statuses.forget(job.id).then(() => wakeAt)
  await statuses.save(job.id, status, job.startedAt)
  return new Date(Math.min(+(wakeAt ?? Infinity), nextNpmPoll(pushedAt, Date.now(), config)))
}
