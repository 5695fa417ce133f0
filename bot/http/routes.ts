// The routes for GitHub and for the operator. The public ones are in web/.
import type { Probot } from 'probot'
import { VERSION } from '../../src/system/version.ts'
import type { Metrics } from '../metrics.ts'
import type { Services } from '../services.ts'
import type { Sight } from '../watch/watcher.ts'
import { at, isSameSecret, type Route, reply } from './server.ts'
import { WEBHOOK_PATH } from './webhooks.ts'

/** GitHub sends none larger. */
const MOST_WEBHOOK_BYTES = 25 * 2 ** 20

export async function webhookRoute(probot: Probot, metrics: Metrics): Promise<Route> {
  const receive = await probot.getNodeMiddleware({ path: WEBHOOK_PATH })
  return at('POST', WEBHOOK_PATH, async (request, response) => {
    // Probot holds the whole body before it checks the signature.
    let bytes = 0
    request.on('data', (chunk: Buffer) => {
      bytes += chunk.length
      if (bytes > MOST_WEBHOOK_BYTES) request.destroy(new Error('The webhook is too large.'))
    })
    if (Number(request.headers['content-length']) > MOST_WEBHOOK_BYTES) reply(response, 413, 'Too large\n')
    else await receive(request, response)
    metrics.webhooks.inc({ status: response.statusCode })
  })
}

/** A restart does not cure a registry's outage, so only the database decides the status code. */
export function healthRoute({ database }: Services, sight: Sight): Route {
  return at('GET', '/healthz', async (_, response) => {
    const hasDatabase = await database.query('SELECT 1').then(
      () => true,
      () => false,
    )
    const health = {
      status: !hasDatabase ? 'down' : sight.isRegistryDown ? 'degraded' : 'ok',
      version: VERSION,
      registry: { up: !sight.isRegistryDown, answeredAt: sight.answeredAt ?? null },
      channels: sight.channels,
      waiting: Object.keys(sight.waiting),
    }
    reply(response, hasDatabase ? 200 : 503, JSON.stringify(health), 'application/json')
  })
}

export function metricsRoute(metrics: Metrics, token: string | undefined): Route {
  return at('GET', '/metrics', async ({ headers: { authorization = '' } }, response) => {
    const isOperator = !!token && isSameSecret(authorization, `Bearer ${token}`)
    if (token && !isOperator) reply(response, 401, 'Send METRICS_TOKEN as the bearer token.\n')
    else reply(response, 200, await metrics.render(isOperator), metrics.contentType)
  })
}
