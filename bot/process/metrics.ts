import { Counter, Gauge, Histogram, Registry } from '@prometheus-io/client'

export const publicMetrics = new Registry()
/** Counts of repositories or their traffic would give away private ones, so only the operator gets these. */
export const privateMetrics = new Registry()

const named = (name: string, help: string, to = privateMetrics) => ({ name: `lockstep_${name}`, help, registers: [to] })

export const metrics = {
  registryUp: new Gauge(named('registry_up', 'Whether the last poll of the registry succeeded.', publicMetrics)),
  answeredAt: new Gauge(named('registry_answered_timestamp_seconds', 'When a poll last succeeded.', publicMetrics)),
  waiting: new Gauge(named('releases_waiting', 'Tagged releases that are not whole yet.', publicMetrics)),
  peakMemory: new Gauge(named('peak_memory_bytes', 'The most memory that this process has held.', publicMetrics)),
  pending: new Gauge(named('tasks_pending', 'Tasks that are due or running, in all processes.')),
  postponed: new Gauge(named('tasks_postponed', 'Tasks that wait after a failure or a rate limit.')),
  requests: new Counter({ ...named('github_requests_total', 'Requests to GitHub.'), labelNames: ['kind', 'status'] }),
  webhooks: new Counter({ ...named('webhooks_total', 'Webhook deliveries, by our answer.'), labelNames: ['status'] }),
  jobs: new Histogram({
    ...named('job_seconds', 'How long jobs took.'),
    labelNames: ['kind', 'outcome'],
    buckets: [0.1, 1, 5, 30, 300],
  }),
}
