// One digest for each recipient and release, queued when the results are in or the deadline passes.
import { DeliveryError, deliver } from '../../src/notify/deliver.ts'
import { hearsOf, type Recipient } from '../../src/notify/recipients.ts'
import { type Digest, digestOf, isDigestDue } from '../../src/report/digest.ts'
import { APP, PRIORITY, requestTasks } from '../queue/tasks.ts'
import { type Job, type JobOutcome, MAX_RETRY_MS, Postponed, retryDelay } from '../queue/worker.ts'
import { withPast } from '../store/summary.ts'
import { releasePath, siteAt } from '../web/site.ts'
import type { BotContext } from './context.ts'

/** With the back-off, they go on for most of a day. */
const MAX_RETRIES = 30

async function digestFor({ statuses, config }: BotContext, recipient: Recipient, dsh: string): Promise<Digest> {
  const { summaries, channels } = await statuses.read()
  const heard = summaries.values().filter((summary) => hearsOf(recipient, summary))
  const url = config.PUBLIC_URL && siteAt(config.PUBLIC_URL).url(releasePath(dsh))
  return { ...digestOf(dsh, heard.map(withPast).toArray(), channels ?? {}), url }
}

export async function queueDueDigests(context: BotContext): Promise<void> {
  const { database, config, recipients, wake } = context
  const releases = await database.query<{ dsh: string; since: Date; queued: string[] }>(
    `SELECT dsh, announce_since AS since, ARRAY(SELECT recipient FROM digests WHERE dsh = releases.dsh) AS queued
     FROM seen_releases releases WHERE announce_since IS NOT NULL ORDER BY announce_since`,
  )
  for (const { dsh, since, queued } of releases) {
    const [deadline, now] = [+since + config.NOTIFY_DEADLINE_MINUTES * 60_000, Date.now()]
    for (const recipient of recipients.filter(({ id }) => !queued.includes(id))) {
      if (!isDigestDue(await digestFor(context, recipient, dsh), deadline, now)) continue
      // The row and the task are one transaction, so neither a crash nor a second process can lose or double a digest.
      await database.transaction(async (sql) => {
        const insert = 'INSERT INTO digests (dsh, recipient) VALUES ($1, $2) ON CONFLICT DO NOTHING RETURNING id'
        const [row] = await sql.query<{ id: number }>(insert, [dsh, recipient.id])
        if (row) await requestTasks(sql, [{ kind: 'digest', id: row.id, installation: APP, priority: PRIORITY.digest }])
      })
      wake()
    }
    const close = 'UPDATE seen_releases SET announce_since = NULL WHERE dsh = $1 AND announce_since = $2'
    if (now >= deadline) await database.query(close, [dsh, since])
  }
}

/** The digest is made when it is sent, so that it never names a repository that has left or turned private since. */
export async function sendDigest(context: BotContext, { id, log }: Job): Promise<JobOutcome> {
  const { database } = context
  const [row] = await database.query<{ dsh: string; recipient: string; attempts: number }>(
    'UPDATE digests SET attempts = attempts + 1 WHERE id = $1 RETURNING dsh, recipient, attempts',
    [id],
  )
  const recipient = context.recipients.find((one) => one.id === row?.recipient)
  if (!row || !recipient) {
    log.warn(row, 'A digest was dropped: its recipient is no longer listed.')
    return 'gone'
  }
  const digest = await digestFor(context, recipient, row.dsh)
  if (digest.entries.length === 0) return 'gone'
  // No chat service can tell us later whether it got a message. So it counts as sent until we hear that it was not.
  const claimed = await database.query('UPDATE digests SET is_sent = true WHERE id = $1 AND NOT is_sent RETURNING id', [
    id,
  ])
  if (claimed.length === 0) {
    log.warn(row, 'The bot stopped while it was sending this digest, which is not sent again.')
    return 'gone'
  }
  try {
    await deliver(recipient, digest)
    log.info(row, `Sent the digest to ${recipient.service}.`)
  } catch (error) {
    if (!(error instanceof DeliveryError)) throw error
    const isFinal = !error.retryable || row.attempts > MAX_RETRIES
    log[isFinal ? 'error' : 'warn'](row, error.message)
    const wait = Math.min((error.retryAfterSeconds ?? 0) * 1000 || retryDelay(row.attempts + 1), MAX_RETRY_MS)
    if (isFinal) return 'gone'
    await database.query('UPDATE digests SET is_sent = false WHERE id = $1', [id])
    throw new Postponed('The digest will be sent again.', new Date(Date.now() + wait))
  }
  return 'gone'
}
