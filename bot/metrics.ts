import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from '@prometheus-io/client'
import type { Sql } from './store/database.ts'
import { countTasks } from './store/tasks.ts'
import type { Sight } from './watch/watcher.ts'

export interface Metrics {
  requests: Counter<'kind' | 'status'>
  jobs: Histogram<'kind' | 'outcome'>
  webhooks: Counter<'status'>
  contentType: string
  /** Counts of repositories or their traffic would give away private ones, so only the operator gets those. */
  render(isOperator: boolean): Promise<string>
}

export function createMetrics(sql: Sql, sight: Sight): Metrics {
  const [open, guarded] = [new Registry(), new Registry()]
  const named = (name: string, help: string, registry = guarded) => ({
    name: `lockstep_${name}`,
    help,
    registers: [registry],
  })
  collectDefaultMetrics({ register: open })
  const up = new Gauge(named('registry_up', 'Whether the last poll of the registry succeeded.', open))
  const answered = new Gauge(named('registry_answered_timestamp_seconds', 'When a poll last succeeded.', open))
  const waiting = new Gauge(named('releases_waiting', 'Tagged releases that are not whole yet.', open))
  const peak = new Gauge(named('peak_memory_bytes', 'The most memory that this process has held.', open))
  const pending = new Gauge(named('tasks_pending', 'Tasks that are due, queued or running, in all processes.'))
  const postponed = new Gauge(named('tasks_postponed', 'Tasks that wait after a failure or a rate limit.'))
  return {
    requests: new Counter({ ...named('github_requests_total', 'Requests to GitHub.'), labelNames: ['kind', 'status'] }),
    webhooks: new Counter({ ...named('webhooks_total', 'Webhook deliveries, by our answer.'), labelNames: ['status'] }),
    jobs: new Histogram({
      ...named('job_seconds', 'How long jobs took.'),
      labelNames: ['kind', 'outcome'],
      buckets: [0.1, 1, 5, 30, 300],
    }),
    contentType: open.contentType,
    async render(isOperator) {
      up.set(Number(!sight.isRegistryDown))
      answered.set(+(sight.answeredAt ?? 0) / 1000)
      waiting.set(Object.keys(sight.waiting).length)
      peak.set(process.resourceUsage().maxRSS * 1024)
      if (!isOperator) return `${await open.metrics()}\n# More is shown with METRICS_TOKEN as the bearer token.\n`
      const backlog = await countTasks(sql)
      pending.set(backlog.pending)
      postponed.set(backlog.postponed)
      return `${await open.metrics()}\n${await guarded.metrics()}`
    },
  }
}
