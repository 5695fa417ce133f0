// The job of one repository: run reconcile, and store what it found.
import { isRefusal } from '../../src/github/api/client.ts'
import { type Hints, reconcile } from '../../src/github/reconcile.ts'
import { isOurRun, type RepositoryState } from '../../src/github/repository/state.ts'
import type { Channels } from '../../src/registry/channels.ts'
import type { Registry } from '../../src/registry/registry.ts'
import { type Config, isAllowed } from '../config.ts'
import type { Connect } from '../github/clients.ts'
import type { Services } from '../services.ts'
import { loadSubscription, saveState } from '../store/subscriptions.ts'
import { type Hint, PRIORITY, requestTasks } from '../store/tasks.ts'
import { type Handler, Postponed } from './job.ts'
import { lookAtInstallation } from './sweep.ts'

function merge(hints: Hint[], state: RepositoryState | undefined, { SWEEP_MINUTES }: Config): Hints {
  // Whatever a lost webhook would have told, we find out within a sweep interval.
  const isRunUnheard = state?.trials.some(({ asked }) => asked && Date.now() - asked.at >= SWEEP_MINUTES * 60_000)
  const changed = isRunUnheard || hints.some((hint) => hint.changed)
  return {
    changed,
    runs: [...new Set(hints.flatMap(({ run }) => (run && (changed || isOurRun(state, run.path)) ? [run.id] : [])))],
    retries: hints.flatMap(({ retry }) => retry ?? []),
  }
}

/**
 * When to look at the registry's copy of the plugins again. No event tells of a publish, but one mostly follows a
 * push, so we look often after a push and less as it ages.
 */
export function nextLook(
  pushedAt: Date,
  now: number,
  { POLL_SECONDS, SWEEP_MINUTES }: Pick<Config, 'POLL_SECONDS' | 'SWEEP_MINUTES'>,
): number {
  return now + Math.min(SWEEP_MINUTES * 60_000, Math.max(2 * POLL_SECONDS * 1000, (now - +pushedAt) / 4))
}

export function reconcileRepository(
  { config, database, statuses }: Services,
  connect: Connect,
  registryFor: (channels: Channels) => Registry,
  dryRun: boolean,
): Handler {
  return async (job) => {
    const subscription = await loadSubscription(database, job.id)
    if (!subscription) return statuses.forget(job.id).then(() => 'gone' as const)
    const { name: repository, installation, channels, pushedAt } = subscription
    // The sweep that runs at every start is about to remove it.
    if (!isAllowed(config, repository.split('/')[0])) return undefined
    if (!channels) throw new Postponed('The registry has not answered yet.', new Date(Date.now() + 3_600_000))
    const before = subscription.state ?? undefined
    const { state, status, wakeAt } = await reconcile({
      github: await connect(job, installation),
      repository,
      channels,
      registry: registryFor(channels),
      state: before,
      hints: merge(job.hints, before, config),
      uses: config.ACTION_USES,
      dryRun,
      log: (message) => job.log.info({ name: repository, dryRun: dryRun || undefined }, message),
    }).catch(async (error) => {
      // The webhook that told of a removal or a suspension may have been lost.
      const isShutOut = isRefusal(error, 401, 403, 404) || error.errors?.[0]?.type === 'NOT_FOUND'
      if (isShutOut && job.failures < 2)
        await requestTasks(database, [lookAtInstallation(installation, PRIORITY.event)])
      throw error
    })
    job.checkLease()
    const saved = JSON.stringify(state)
    if (saved !== JSON.stringify(before)) await saveState(database, job.id, saved)
    if (!status) return statuses.forget(job.id).then(() => wakeAt)
    await statuses.save(job.id, status, job.startedAt)
    return new Date(Math.min(+(wakeAt ?? Infinity), nextLook(pushedAt, Date.now(), config)))
  }
}
