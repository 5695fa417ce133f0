// Due tasks become pg-boss jobs. Its `stately` policy runs one job at a time for each subject, in all processes together.
import { randomUUID } from 'node:crypto'
import type { Job as BossJob, PgBoss } from 'pg-boss'
import { asBossDb, type Database } from '../store/database.ts'
import { type Request, recoverTasks, takeDueTasks } from '../store/tasks.ts'

const QUEUE = 'tasks'
/** A job whose process has been silent for this long goes to another. */
export const HEARTBEAT_SECONDS = 15
/** Writes to one installation take turns anyway, and more would let a large one fill every place. */
const JOBS_FOR_ONE_INSTALLATION = 5
const MOST_QUEUED_AT_ONCE = 100

export type Claim = BossJob<Request>

export interface Queue {
  /** Queues some of the tasks that are due. True if there may be more. */
  fill(): Promise<boolean>
  claim(most: number): Promise<Claim[]>
  renew(claims: Claim[]): Promise<unknown>
  finish(claim: Claim): Promise<unknown>
}

export async function openQueue(database: Database, boss: PgBoss): Promise<Queue> {
  await boss.createQueue(QUEUE, {
    policy: 'stately',
    heartbeatSeconds: HEARTBEAT_SECONDS,
    expireInSeconds: 4 * 3600,
    retryLimit: 1_000_000,
  })
  // Alone with the database, we need not wait for a heartbeat to know that the last process is gone.
  if (!database.shared) await boss.deleteAllJobs(QUEUE)
  await recoverTasks(database)

  return {
    fill: () =>
      database.transaction(async (sql) => {
        const db = asBossDb(sql)
        const jobs = (await takeDueTasks(sql, MOST_QUEUED_AT_ONCE)).map((task) => ({
          id: randomUUID() as string,
          data: task,
          singletonKey: `${task.kind} ${task.id}`,
          priority: task.priority,
          group: { id: String(task.installation) },
        }))
        if (jobs.length === 0) return false
        const inserted = new Set(await boss.insert(QUEUE, jobs, { db, returnId: true }))
        for (const { id, data, singletonKey, priority } of jobs) {
          if (inserted.has(id)) continue
          const [queued] = await boss.findJobs(QUEUE, { key: singletonKey, queued: true, db })
          if (queued && queued.priority < priority) await boss.update(QUEUE, data, { id: queued.id, priority, db })
        }
        return jobs.length === MOST_QUEUED_AT_ONCE
      }),
    claim: (batchSize) => boss.fetch<Request>(QUEUE, { batchSize, groupConcurrency: JOBS_FOR_ONE_INSTALLATION }),
    renew: (claims) => boss.touch(QUEUE, claims),
    finish: (claim) => boss.deleteJob(QUEUE, claim),
  }
}
