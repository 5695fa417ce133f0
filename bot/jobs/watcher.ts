// Follows the host's dist-tags, and makes every repository due when a channel moves.
import { isDeepStrictEqual } from 'node:util'
import npmFetch from 'npm-registry-fetch'
import * as v from 'valibot'
import { evaluateGate } from '../../src/plugin/gate.ts'
import type { Contents } from '../../src/reconcile/state.ts'
import { openState } from '../../src/reconcile/state.ts'
import type { ChannelUpdate } from '../../src/registry/channels.ts'
import { type Channels, updateChannels } from '../../src/registry/channels.ts'
import type { NpmConfig } from '../../src/registry/npm-config.ts'
import { fetchOptions, openRegistry } from '../../src/registry/registry.ts'
import { exactVersion, HOST_PACKAGE } from '../../src/registry/versions.ts'
import { messageOf, RegistryError } from '../../src/system/errors.ts'
import { startLoop } from '../process/loop.ts'
import { PRIORITY, requestTasks, type TaskRequest } from '../queue/tasks.ts'
import type { Sql } from '../store/database.ts'
import { allSubscriptions } from '../store/subscriptions.ts'
import type { BotContext } from './context.ts'

export interface RegistryHealth extends Omit<ChannelUpdate, 'error'> {
  /** When the registry last answered a whole poll. */
  answeredAt?: Date
  isUp: boolean
}

const listingSchema = v.object({ 'dist-tags': v.record(v.string(), v.string()), modified: v.optional(v.string()) })

interface DistTags {
  tags: Record<string, string>
  /** The registry's own time of its last change, where it gives one. */
  modified?: Date
}

/** Asks the registry every time, conditionally. An outage throws RegistryError: it is never taken for "no news". */
export function distTagPoller(config: NpmConfig): () => Promise<DistTags> {
  let last: (DistTags & { etag: string | null }) | undefined
  return async () => {
    try {
      const response = await npmFetch(HOST_PACKAGE.replace('/', '%2f'), {
        ...fetchOptions(config),
        spec: HOST_PACKAGE,
        timeout: 15_000,
        retry: { retries: 0 },
        headers: {
          accept: 'application/vnd.npm.install-v1+json, */*; q=0.8',
          ...(last?.etag && { 'if-none-match': last.etag }),
        },
      })
      const body = await response.text()
      if (last && response.status === 304) return last
      const listing = v.parse(listingSchema, JSON.parse(body))
      const tags = Object.entries(listing['dist-tags']).filter(([, version]) => exactVersion(version) === version)
      if (tags.length === 0) throw new Error('it lists no dist-tag')
      const modified = Date.parse(listing.modified ?? '')
      last = {
        tags: Object.fromEntries(tags),
        modified: modified ? new Date(modified) : undefined,
        etag: response.headers.get('etag'),
      }
      return last
    } catch (error) {
      throw new RegistryError(`The registry did not answer for ${HOST_PACKAGE}: ${messageOf(error)}`)
    }
  }
}

export function priorityOf(contents: Contents | undefined, moved: Channels): number {
  // One that holds no plugin costs no request, and may be gaining its first at this moment.
  if (contents?.plugins.length === 0) return PRIORITY.routine
  const hosts = Object.entries(moved).flatMap(([tag, host]) => (contents?.channels.includes(tag) ? host : []))
  const gates = contents?.plugins.flatMap((one) =>
    hosts.map((host) => evaluateGate((one.npm ?? one).declarations, host)),
  )
  return gates?.some(({ enforced, covered }) => enforced && !covered) ? PRIORITY.disabled : PRIORITY.release
}

async function requestEveryRepository(sql: Sql, moved: Channels): Promise<void> {
  const requests: TaskRequest[] = []
  for await (const { id, installation, state } of allSubscriptions(sql)) {
    requests.push({ kind: 'repository', id, installation, priority: priorityOf(openState(state).contents, moved) })
  }
  await requestTasks(sql, requests)
}

export function startWatcher(context: BotContext, npm: NpmConfig): { health: RegistryHealth; stop(): Promise<void> } {
  const { config, statuses, log, wake } = context
  const health: RegistryHealth = { isUp: true, channels: {}, waiting: {} }
  const pollTags = distTagPoller(npm)

  async function poll(): Promise<void> {
    const polledAt = new Date()
    const { tags, modified = polledAt } = await pollTags()
    const { channels: before } = await statuses.read()
    const known = { channels: before ?? {}, waiting: health.waiting }
    const { channels, waiting, error } = await updateChannels(openRegistry(npm), known, tags)
    for (const [host, missing] of Object.entries(waiting)) {
      const isNew = missing.length > 0 && !health.waiting[host]
      if (isNew) log.info({ host, missing: missing.slice(0, 10) }, 'A release is not whole yet.')
    }
    // On a first start, the tag of a release that could not be looked into has no old head to keep.
    if (error && !before) throw error
    // One transaction, so that no release is lost to a crash. An older listing, from a registry's cache, is ignored.
    const hasMoved =
      !isDeepStrictEqual(channels, before) && (await statuses.setChannels(channels, modified, requestEveryRepository))
    if (hasMoved) {
      log.info({ channels, polledAt }, 'The channels have moved.')
      wake()
    }
    Object.assign(health, { channels: hasMoved ? channels : known.channels, waiting })
    if (error) throw error
    if (!health.isUp) log.info('The registry answers again.')
    Object.assign(health, { answeredAt: polledAt, isUp: true })
  }

  const { stop } = startLoop(config.POLL_SECONDS * 1000, poll, (err) => {
    log.warn({ err }, 'The poll failed.')
    health.isUp = false
  })
  return { health, stop }
}
