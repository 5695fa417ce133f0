// Due tasks become pg-boss jobs. Its `stately` policy runs one job at a time for each subject, across processes.
import type { Job as BossJob, PgBoss } from 'pg-boss'
import { asBossDb, type Database, type Sql } from '../store/database.ts'
import { type Request, recoverTasks, takeDueTasks } from '../store/tasks.ts'

const QUEUE = 'tasks'
/** A job whose process has been silent for this long goes to another. */
export const HEARTBEAT_SECONDS = 15

export type Claim = BossJob<Request>

export interface Queue {
  claim(most: number): Promise<Claim[]>
  renew(claims: Claim[]): Promise<unknown>
  finish(claims: Claim[]): Promise<unknown>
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

  /** Only as many as are about to be claimed. The rest wait in our table, where their priority can still rise. */
  async function fill(sql: Sql, most: number): Promise<void> {
    const tasks = await takeDueTasks(sql, most)
    const jobs = tasks.map((task) => ({ data: task, singletonKey: `${task.kind} ${task.id}`, priority: task.priority }))
    if (jobs.length > 0) await boss.insert(QUEUE, jobs, { db: asBossDb(sql) })
  }

  return {
    async claim(most) {
      await database.transaction((sql) => fill(sql, most))
      return boss.fetch<Request>(QUEUE, { batchSize: most })
    },
    renew: (claims) => boss.touch(QUEUE, claims),
    finish: (claims) => boss.deleteJob(QUEUE, claims),
  }
}
