// The digest as JSON, signed as Standard Webhooks prescribes, so that its libraries can verify it.
import { hmac, type Service, unixSeconds } from '../service.ts'

const MOST_ENTRIES = 500
const BASE64_PREFIX = 'whsec_'

export function signWebhook(secret: string, id: string, timestamp: string, body: string): string {
  const key = secret.startsWith(BASE64_PREFIX) ? Buffer.from(secret.slice(BASE64_PREFIX.length), 'base64') : secret
  return `v1,${hmac(key, `${id}.${timestamp}.${body}`)}`
}

export const webhook: Service = {
  signing: 'required',
  post(digest, { id: recipient, url, secret = '' }, now) {
    // The same on every attempt, so that a receiver can drop a repeat. A full stop would be a separator.
    const id = `msg_${recipient}_${digest.dsh.replace(/[.+]/g, '_')}`
    const timestamp = unixSeconds(now)
    const entries = digest.entries.slice(0, MOST_ENTRIES)
    const data = { ...digest, entries, omitted: digest.entries.length - entries.length }
    const body = JSON.stringify({ type: 'release.digest', timestamp: now.toISOString(), data })
    const signature = signWebhook(secret, id, timestamp, body)
    return { url, body, headers: { 'webhook-id': id, 'webhook-timestamp': timestamp, 'webhook-signature': signature } }
  },
}
