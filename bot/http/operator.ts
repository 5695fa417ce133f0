// The routes for the operator: /healthz and /metrics.
import { collectDefaultMetrics } from '@prometheus-io/client'
import { VERSION } from '../../src/system/version.ts'
import type { BotContext } from '../jobs/context.ts'
import type { RegistryHealth } from '../jobs/watcher.ts'
import { metrics, privateMetrics, publicMetrics } from '../process/metrics.ts'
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

export function metricsRoute({ config, database }: BotContext, registry: RegistryHealth): Route {
  collectDefaultMetrics({ register: publicMetrics })
  const token = config.METRICS_TOKEN
  return at('GET', '/metrics', async ({ headers: { authorization = '' } }, response) => {
    const isRefused = token && !isSameSecret(authorization, `Bearer ${token}`)
    if (isRefused) return reply(response, 401, 'Send METRICS_TOKEN as the bearer token.\n')
    metrics.registryUp.set(Number(registry.isUp))
    metrics.answeredAt.set(+(registry.answeredAt ?? 0) / 1000)
    metrics.waiting.set(Object.keys(registry.waiting).length)
    metrics.peakMemory.set(process.resourceUsage().maxRSS * 1024)
    if (token) {
      const { pending, postponed } = await countTasks(database)
      metrics.pending.set(pending)
      metrics.postponed.set(postponed)
    }
    const more = token ? await privateMetrics.metrics() : '# More is shown with METRICS_TOKEN as the bearer token.\n'
    reply(response, 200, `${await publicMetrics.metrics()}\n${more}`, publicMetrics.contentType)
  })
}
