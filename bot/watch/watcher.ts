// Follows the host's dist-tags. A tag's head moves only once the release that it points at is whole.
import { isDeepStrictEqual } from 'node:util'
import { disables, type RepositoryState } from '../../src/github/repository/state.ts'
import type { Channels } from '../../src/registry/channels.ts'
import { nextChannels } from '../../src/registry/channels.ts'
import type { NpmConfig } from '../../src/registry/npm-config.ts'
import { openRegistry, type Registry } from '../../src/registry/registry.ts'
import { missingPackages } from '../../src/registry/release.ts'
import { startLoop } from '../loop.ts'
import type { Services } from '../services.ts'
import { type Heads, loadHeads, saveHeads } from '../store/heads.ts'
import { allSubscriptions } from '../store/subscriptions.ts'
import { PRIORITY, type Request, requestTasks } from '../store/tasks.ts'
import { distTagPoller } from './dist-tags.ts'

export interface Sight {
  /** When the registry last answered a whole poll. */
  answeredAt?: Date
  isRegistryDown: boolean
  channels: Channels
  /** Tagged releases that are not whole yet, with what each one lacks. */
  waiting: Record<string, string[]>
}

/** A release can stay half-published for good, so ask for one package that it lacked before hundreds of others. */
async function stillMissing(registry: Registry, host: string, lacked: string[] = []): Promise<string[]> {
  const [, name, version = ''] = lacked[0]?.match(/^(.+)@(\d[\w.+-]*)$/) ?? []
  if (name && !(await registry.listing(name))?.versions[version]) return lacked
  return missingPackages(registry, host)
}

function priorityOf(state: RepositoryState | null, moved: [tag: string, host: string][]): number {
  // One that holds no plugin costs no request, and may be gaining its first at this moment.
  if (state?.contents?.plugins.length === 0) return PRIORITY.routine
  const isDisabled = moved.some(([tag, host]) => state?.contents?.channels.includes(tag) && disables(state, host))
  return isDisabled ? PRIORITY.disabled : PRIORITY.release
}

/** Stores the heads and asks for every repository in one transaction, so that no release is lost to a crash. */
async function announce({ database, wake }: Services, heads: Heads, before: Channels): Promise<void> {
  const moved = Object.entries(heads.channels).filter(([tag, host]) => before[tag] !== host)
  await database.transaction(async (sql) => {
    if (!(await saveHeads(sql, heads))) return
    const requests: Request[] = []
    for await (const page of allSubscriptions(sql)) {
      for (const { id, installation, state } of page)
        requests.push({ kind: 'repository', id, installation, priority: priorityOf(state, moved) })
    }
    await requestTasks(sql, requests)
  })
  wake()
}

export function startWatcher(services: Services, npm: NpmConfig): { sight: Sight; stop(): Promise<void> } {
  const { config, database, statuses, log } = services
  const sight: Sight = { isRegistryDown: false, channels: {}, waiting: {} }
  const pollTags = distTagPoller(npm)

  async function poll(): Promise<void> {
    const polledAt = new Date()
    const { tags, modified: asOf = polledAt } = await pollTags()
    const stored = await loadHeads(database)
    const before = stored?.channels ?? {}
    const registry = openRegistry(npm)
    const waiting: Sight['waiting'] = {}
    let failure: unknown
    for (const host of new Set(Object.values(tags)).difference(new Set(Object.values(before)))) {
      const missing = await stillMissing(registry, host, sight.waiting[host]).catch((error) => {
        failure = error
      })
      if (missing?.length === 0) continue
      if (missing && !sight.waiting[host])
        log.info({ host, missing: missing.slice(0, 10) }, 'A release is not whole yet.')
      waiting[host] = missing ?? []
    }
    // One release that cannot be judged holds up no other. But on a first start its tag has no old head to keep.
    if (failure && !stored) throw failure
    // One of the registry's caches may still hold an older listing than another has shown us.
    const isStale = stored && stored.asOf > asOf
    const channels = isStale ? before : nextChannels(before, tags, (host) => !waiting[host])
    await statuses.setChannels(channels)
    if (!isDeepStrictEqual(channels, stored?.channels)) {
      log.info({ channels, polledAt }, 'The channels have moved.')
      await announce(services, { channels, asOf }, before)
    }
    Object.assign(sight, { channels, waiting })
    if (failure) throw failure
    if (sight.isRegistryDown) log.info('The registry answers again.')
    Object.assign(sight, { answeredAt: polledAt, isRegistryDown: false })
  }

  const { stop } = startLoop(config.POLL_SECONDS * 1000, poll, (err) => {
    log.warn({ err }, 'The poll failed.')
    sight.isRegistryDown = true
  })
  return { sight, stop }
}
