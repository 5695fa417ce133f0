import type { Digest } from '../report/digest.ts'
import { clip, oneLine } from '../system/text.ts'
import { VERSION } from '../system/version.ts'
import type { Recipient } from './recipients.ts'
import { SERVICES } from './services.ts'

const TIMEOUT_MS = 15_000
const MAX_RESPONSE_BYTES = 65_536

/** Its message never holds the address or the secret. */
export class DeliveryError extends Error {
  override name = 'DeliveryError'
  /** False when the same message would be refused again. */
  readonly retryable: boolean
  readonly retryAfterSeconds?: number

  constructor(recipient: Recipient, cause: string, retryable: boolean, retryAfterSeconds?: number) {
    super(`The digest did not reach ${recipient.service} recipient ${recipient.id}: ${cause}`)
    this.retryable = retryable
    this.retryAfterSeconds = retryAfterSeconds
  }
}

async function send(recipient: Recipient, digest: Digest): Promise<{ response: Response; text: string }> {
  const { url, body, headers } = SERVICES[recipient.service].post(digest, recipient, new Date())
  try {
    const response = await fetch(url, {
      method: 'POST',
      body,
      headers: {
        'content-type': 'application/json; charset=utf-8',
        'user-agent': `dsh-lockstep/${VERSION}`,
        ...headers,
      },
      redirect: 'manual',
      signal: AbortSignal.timeout(TIMEOUT_MS),
    })
    let bytes = Buffer.alloc(0)
    for await (const chunk of response.body ?? []) {
      bytes = Buffer.concat([bytes, chunk])
      if (bytes.length > MAX_RESPONSE_BYTES) break
    }
    return { response, text: bytes.toString() }
  } catch (error) {
    const { name, cause } = error as Error & { cause?: { code?: string } }
    throw new DeliveryError(recipient, cause?.code ?? name, true)
  }
}

function errorCodeIn(text: string, field: string): unknown {
  try {
    return JSON.parse(text)[field]
  } catch {
    return undefined
  }
}

/** An error page may repeat the request that it refuses. */
function withoutSecrets(text: string, { url, secret }: Recipient): string {
  const { pathname, searchParams } = new URL(url)
  const tokens = [...pathname.split('/'), ...searchParams.values()].filter((part) => part.length >= 8)
  return [...tokens, ...(secret ? [secret] : [])].reduce((rest, token) => rest.replaceAll(token, '***'), text)
}

/** One attempt. It throws a DeliveryError unless the service accepted the digest. */
export async function deliver(recipient: Recipient, digest: Digest): Promise<void> {
  const { response, text } = await send(recipient, digest)
  const { status, ok, headers } = response
  const { errors } = SERVICES[recipient.service]
  const code = errors ? errorCodeIn(text, errors.field) : 0
  if (ok && code === 0) return
  // Without a code, it was not the service that answered.
  const isTemporary = errors?.temporary.includes(Number(code)) || (ok && code === undefined)
  // Feishu gives a rate limit the same code as a bad request, so only its words tell.
  const isBusy = errors !== undefined && /too many request/i.test(text)
  const retryable = isTemporary || isBusy || status >= 500 || status === 429 || status === 408
  const cause = `HTTP ${status} ${clip(oneLine(withoutSecrets(text, recipient)), 200)}`.trim()
  throw new DeliveryError(recipient, cause, retryable, Number(headers.get('retry-after')) || undefined)
}
