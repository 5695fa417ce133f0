import { createHmac, randomUUID } from 'node:crypto'
import { setTimeout } from 'node:timers/promises'
import type { App } from './auth.ts'
import type { World } from './model.ts'
import { accountJson, installationJson, nodeId } from './shapes.ts'

export interface Delivery {
  id: string
  event: string
  payload: any
  /** Of the last attempt. 0 when nobody answered. */
  status?: number
}

/** Sends the App's events, signed. As on GitHub, a failed delivery is not tried again. */
export function sendWebhooks(world: World, app: App) {
  const pending = new Set<Promise<void>>()
  const webhooks = {
    /** Where to send. Nothing is sent until it is set. A function spreads deliveries over several processes. */
    url: undefined as string | (() => string) | undefined,
    deliveries: [] as Delivery[],
    /** The delay in milliseconds of each copy to send: none loses the delivery, two repeat it. */
    schedule: (_delivery: Delivery) => [0],
    async send(delivery: Delivery, secret = app.webhookSecret) {
      const body = JSON.stringify(delivery.payload)
      const headers = {
        'content-type': 'application/json',
        'x-github-event': delivery.event,
        'x-github-delivery': delivery.id,
        'x-hub-signature-256': `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`,
      }
      const url = typeof webhooks.url === 'function' ? webhooks.url() : webhooks.url
      try {
        const response = await fetch(url!, { method: 'POST', headers, body, signal: AbortSignal.timeout(10_000) })
        await response.text()
        delivery.status = response.status
      } catch {
        delivery.status = 0
      }
    },
    /** Resolves once every delivery so far has been answered. */
    async settled() {
      while (pending.size > 0) await Promise.all(pending)
    },
  }

  world.emit = (event, to, by, payload) => {
    const isAboutInstallation = event.startsWith('installation')
    const isAlwaysSent = event === 'installation' || event === 'installation_repositories'
    if (!webhooks.url || !to || !(isAlwaysSent || (app.events.includes(event) && !to.suspended))) return
    const installation = isAboutInstallation ? installationJson(to) : { id: to.id, node_id: nodeId(to) }
    const delivery = {
      id: randomUUID(),
      event,
      payload: { ...payload(), installation, sender: accountJson(by.account) },
    }
    webhooks.deliveries.push(delivery)
    for (const delay of webhooks.schedule(delivery)) {
      const sending: Promise<void> = setTimeout(delay)
        .then(() => webhooks.send(delivery))
        .finally(() => pending.delete(sending))
      pending.add(sending)
    }
  }
  return webhooks
}
