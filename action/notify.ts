import { setTimeout as sleep } from 'node:timers/promises'
import { getInput, setSecret, warning } from '@actions/core'
import * as v from 'valibot'
import { DeliveryError, deliver } from '../src/notify/deliver.ts'
import { parseRecipients, type Recipient } from '../src/notify/recipients.ts'
import type { Digest } from '../src/report/digest.ts'
import { InputError } from '../src/system/errors.ts'
import { json } from './inputs.ts'
import { log } from './log.ts'

const RETRY_SECONDS = [1, 2]
/** No later run sends a dispatched digest again, so it waits out a service's limit for one minute. */
const DISPATCHED_RETRY_SECONDS = [...RETRY_SECONDS, 15, 60]
const MAX_WAIT_SECONDS = 60
const digestSchema = v.looseObject({ schema: v.literal(1), dsh: v.string(), entries: v.array(v.unknown()) })

export function readRecipients(): Recipient[] {
  const recipients = parseRecipients(getInput('notify'), 'The input "notify"')
  for (const secret of recipients.flatMap(({ url, secret }) => [url, secret])) if (secret) setSecret(secret)
  return recipients
}

/** Undefined once it has arrived, and otherwise the last refusal. */
export async function send(
  recipient: Recipient,
  digest: Digest,
  waits = RETRY_SECONDS,
): Promise<DeliveryError | undefined> {
  for (let tries = 0; ; tries++) {
    try {
      await deliver(recipient, digest)
      return void log(`Sent the digest of dsh ${digest.dsh} to ${recipient.service}.`)
    } catch (error) {
      if (!(error instanceof DeliveryError)) throw error
      const seconds = error.retryAfterSeconds ?? waits[tries] ?? 0
      if (!error.retryable || tries === waits.length || seconds > MAX_WAIT_SECONDS) {
        warning(error.message)
        return error
      }
      await sleep(seconds * 1000)
    }
  }
}

export async function runNotify(): Promise<void> {
  const recipients = readRecipients()
  const digest = json('digest', digestSchema) as Digest | undefined
  if (!digest || recipients.length === 0)
    throw new InputError('The mode "notify" needs the inputs "digest" and "notify".')
  const refusals = await Promise.all(recipients.map((recipient) => send(recipient, digest, DISPATCHED_RETRY_SECONDS)))
  if (refusals.some(Boolean)) process.exitCode = 1
}
