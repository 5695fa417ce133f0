// One digest for each recipient and release, queued when the results are in or the deadline passes.
import type { PgBoss } from 'pg-boss'
import type { Logger } from 'pino'
import { DeliveryError, deliver } from '../../src/notify/deliver.ts'
import { hearsOf, type Recipient } from '../../src/notify/recipients.ts'
import { type Digest, digestOf } from '../../src/report/digest.ts'
import { startLoop } from '../loop.ts'
import { asBossDb, type Database } from '../store/database.ts'
import { withPast } from '../store/listing.ts'
import { migrate, type Schema } from '../store/migrate.ts'
import type { Statuses } from '../store/statuses.ts'
import { releasePath, siteAt } from '../web/site.ts'

const QUEUE = 'notice'
/** With the back-off, attempts go on for about a day. */
const RETRIES = { retryLimit: 30, retryBackoff: true, retryDelayMax: 3600, expireInSeconds: 60 }

const SCHEMA: Schema = {
  name: 'notices',
  migrations: ['CREATE TABLE queued_notices (dsh text, recipient text, PRIMARY KEY (dsh, recipient))'],
}

/** The digest is made when it is sent, so that it never names a repository that has left or turned private since. */
interface Notice {
  dsh: string
  recipient: string
  /** How many times the service has named a time to come back. */
  postponed?: number
}

export interface NoticeOptions {
  database: Database
  boss: PgBoss
  statuses: Statuses
  recipients: Recipient[]
  log: Pick<Logger, 'info' | 'warn' | 'error'>
  deadlineMinutes?: number
  publicUrl?: string
  /** How often to look whether the results are in. It is also the first delay before a retry. */
  intervalSeconds?: number
}

async function digestFor(recipient: Recipient, dsh: string, { statuses, publicUrl }: NoticeOptions): Promise<Digest> {
  const { listings, channels } = await statuses.board()
  const heard = listings.values().filter((listing) => hearsOf(recipient, listing))
  const url = publicUrl && siteAt(publicUrl).url(releasePath(dsh))
  return { ...digestOf(dsh, heard.map(withPast).toArray(), channels), url }
}

/** The row and the job are one transaction, so neither a crash nor a second process can lose or double a notice. */
async function queueOnce(notice: Notice, { database, boss }: NoticeOptions): Promise<void> {
  await database.transaction(async (sql) => {
    const inserted = await sql.query(
      'INSERT INTO queued_notices VALUES ($1, $2) ON CONFLICT DO NOTHING RETURNING dsh',
      [notice.dsh, notice.recipient],
    )
    if (inserted.length > 0) await boss.send(QUEUE, notice, { db: asBossDb(sql) })
  })
}

async function queueDueNotices(options: NoticeOptions): Promise<void> {
  const { database, recipients, deadlineMinutes = 60 } = options
  const releases = await database.query<{ dsh: string; since: Date; told: string[] }>(
    `SELECT dsh, announce_since AS since, ARRAY(SELECT recipient FROM queued_notices WHERE dsh = releases.dsh) AS told
     FROM seen_releases releases WHERE announce_since IS NOT NULL ORDER BY announce_since`,
  )
  for (const { dsh, since, told } of releases) {
    const isOverdue = Date.now() >= since.getTime() + deadlineMinutes * 60_000
    for (const recipient of recipients.filter(({ id }) => !told.includes(id))) {
      const { entries, complete } = await digestFor(recipient, dsh, options)
      if (entries.length > 0 && (complete || isOverdue)) await queueOnce({ dsh, recipient: recipient.id }, options)
    }
    if (!isOverdue) continue
    await database.query('UPDATE seen_releases SET announce_since = NULL WHERE dsh = $1 AND announce_since = $2', [
      dsh,
      since,
    ])
  }
}

/** Throws for the queue to try again. */
async function send(notice: Notice, options: NoticeOptions): Promise<void> {
  const { recipients, boss, log } = options
  const recipient = recipients.find(({ id }) => id === notice.recipient)
  if (!recipient) return log.warn(notice, 'A digest was dropped: its recipient is no longer listed.')
  const digest = await digestFor(recipient, notice.dsh, options)
  if (digest.entries.length === 0) return
  try {
    await deliver(recipient, digest)
    log.info(notice, `Sent the digest to ${recipient.service}.`)
  } catch (error) {
    if (!(error instanceof DeliveryError)) throw error
    if (!error.retryable) return log.error(notice, error.message)
    log.warn(notice, error.message)
    const postponed = (notice.postponed ?? 0) + 1
    if (!error.retryAfterSeconds || postponed > RETRIES.retryLimit) throw error
    const seconds = Math.ceil(Math.min(error.retryAfterSeconds, RETRIES.retryDelayMax))
    await boss.sendAfter(QUEUE, { ...notice, postponed }, null, seconds)
  }
}

export async function startNotices(options: NoticeOptions): Promise<{ stop(): Promise<void> }> {
  const { database, boss, log, intervalSeconds = 2 } = options
  await migrate(database, [SCHEMA])
  await boss.createQueue(QUEUE, { ...RETRIES, retryDelay: Math.ceil(intervalSeconds) })
  const polling = { pollingIntervalSeconds: Math.max(0.5, intervalSeconds), localConcurrency: 2 }
  await boss.work<Notice>(QUEUE, polling, async ([job]) => job && send(job.data, options))

  const loop = startLoop(
    intervalSeconds * 1000,
    () => queueDueNotices(options),
    (err) => log.warn({ err }, 'Could not look for digests that are due.'),
  )
  return { stop: () => loop.stop().then(() => boss.offWork(QUEUE, { wait: true })) }
}
