// The routes for the operator: /healthz and /metrics.
import { VERSION } from '../../src/system/version.ts'
import type { BotContext } from '../jobs/context.ts'
import type { RegistryHealth } from '../jobs/watcher.ts'
import type { Metrics } from '../process/metrics.ts'
import { countTasks } from '../queue/tasks.ts'
import { at, isSameSecret, type Route, reply } from './server.ts'

/** A restart does not cure a registry's outage, so only the database decides the status code. */
export function healthRoute({ database }: BotContext, registry: RegistryHealth): Route {
  return at('GET', '/healthz', async (_, response) => {
    const hasDatabase = await database.query('SELECT 1').then(Boolean, () => false)
    const health = {
      status: !hasDatabase ? 'down' : registry.isUp ? 'ok' : 'degraded',
      version: VERSION,
      registry: { up: registry.isUp, answeredAt: registry.answeredAt ?? null },
      channels: registry.channels,
      waiting: Object.keys(registry.waiting),
    }
    reply(response, hasDatabase ? 200 : 503, JSON.stringify(health), 'application/json')
  })
}

export function metricsRoute({ config, database }: BotContext, registry: RegistryHealth, metrics: Metrics): Route {
  const { open, guarded, gauge } = metrics
  const up = gauge('registry_up', 'Whether the last poll of the registry succeeded.', open)
  const answered = gauge('registry_answered_timestamp_seconds', 'When a poll last succeeded.', open)
  const waiting = gauge('releases_waiting', 'Tagged releases that are not whole yet.', open)
  const peak = gauge('peak_memory_bytes', 'The most memory that this process has held.', open)
  const pending = gauge('tasks_pending', 'Tasks that are due or running, in all processes.')
  const postponed = gauge('tasks_postponed', 'Tasks that wait after a failure or a rate limit.')

  async function guardedMetrics(): Promise<string> {
    const tasks = await countTasks(database)
    pending.set(tasks.pending)
    postponed.set(tasks.postponed)
    return guarded.metrics()
  }

  return at('GET', '/metrics', async ({ headers: { authorization = '' } }, response) => {
    const token = config.METRICS_TOKEN
    if (token && !isSameSecret(authorization, `Bearer ${token}`)) {
      return reply(response, 401, 'Send METRICS_TOKEN as the bearer token.\n')
    }
    up.set(Number(registry.isUp))
    answered.set(+(registry.answeredAt ?? 0) / 1000)
    waiting.set(Object.keys(registry.waiting).length)
    peak.set(process.resourceUsage().maxRSS * 1024)
    const more = token ? await guardedMetrics() : '# More is shown with METRICS_TOKEN as the bearer token.\n'
    reply(response, 200, `${await open.metrics()}\n${more}`, open.contentType)
  })
}
