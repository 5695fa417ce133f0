import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from '@prometheus-io/client'

export interface Metrics {
  /** Shown to everyone. */
  open: Registry
  /** Counts of repositories or their traffic would give away private ones, so only the operator gets these. */
  guarded: Registry
  requests: Counter<'kind' | 'status'>
  jobs: Histogram<'kind' | 'outcome'>
  webhooks: Counter<'status'>
  gauge(name: string, help: string, to?: Registry): Gauge
}

export function createMetrics(): Metrics {
  const [open, guarded] = [new Registry(), new Registry()]
  const named = (name: string, help: string, to = guarded) => ({ name: `lockstep_${name}`, help, registers: [to] })
  collectDefaultMetrics({ register: open })
  return {
    open,
    guarded,
    requests: new Counter({ ...named('github_requests_total', 'Requests to GitHub.'), labelNames: ['kind', 'status'] }),
    webhooks: new Counter({ ...named('webhooks_total', 'Webhook deliveries, by our answer.'), labelNames: ['status'] }),
    jobs: new Histogram({
      ...named('job_seconds', 'How long jobs took.'),
      labelNames: ['kind', 'outcome'],
      buckets: [0.1, 1, 5, 30, 300],
    }),
    gauge: (name, help, to) => new Gauge(named(name, help, to)),
  }
}
