import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest'
import {
  CHANGED,
  claimTasks,
  countTasks,
  PRIORITY,
  recoverTasks,
  releaseTask,
  removeTask,
  renewLeases,
  requestTasks,
  type TaskRequest,
} from '../../bot/queue/tasks.ts'
import { openStore, STORES, startTestWorker, type TestStore } from '../support/stores.ts'

const RUN = { run: { id: 7, path: 'ci.yml' } }
const task = (id: number, fields: Partial<TaskRequest> = {}): TaskRequest => ({
  kind: 'repository',
  id,
  installation: id,
  priority: PRIORITY.release,
  ...fields,
})
const inAnHour = () => new Date(Date.now() + 3_600_000)

describe.each(STORES)('on %s', (kind) => {
  let store: TestStore
  beforeAll(async () => {
    store = await openStore(kind)
  })
  beforeEach(async () => void (await store.database.query('DELETE FROM tasks')))
  afterAll(() => store.close())
  const request = (...requests: TaskRequest[]) => requestTasks(store.database, requests)
  const claim = (count = 100) => claimTasks(store.database, count)
  const ids = async (count?: number) => (await claim(count)).map(({ id }) => id).sort((a, b) => a - b)

  test('a task is queued or rolled back with its transaction', async () => {
    const send = (id: number, fails: boolean) =>
      store.database.transaction(async (sql) => {
        await requestTasks(sql, [task(id)])
        if (fails) throw new Error('changed my mind')
      })
    await expect(send(1, true)).rejects.toThrow('changed my mind')
    await send(2, false)
    expect(await ids()).toEqual([2])
  })

  test('requests merge into one job, with every event and the highest priority', async () => {
    await request(task(1, { event: RUN, priority: PRIORITY.disabled }))
    await request(task(1, { event: CHANGED, priority: PRIORITY.routine }))
    expect(await claim()).toMatchObject([{ events: [RUN, CHANGED], priority: PRIORITY.disabled }])
  })

  test('the most urgent goes first, and an installation gets five places', async () => {
    await request(...[1, 2, 3, 4, 5, 6, 7].map((id) => task(id, { installation: 1 })))
    await request(task(8, { priority: PRIORITY.routine }), task(9, { priority: PRIORITY.disabled }))
    expect(await ids(1)).toEqual([9])
    expect(await ids(6)).toHaveLength(5)
    expect(await ids()).toEqual([8])
  })

  test('a task that is asked for while it runs is run again afterwards, with the new events alone', async () => {
    await request(task(1, { event: CHANGED }))
    const [first] = await claim()
    await request(task(1, { event: RUN }))
    expect(await claim()).toEqual([])
    await removeTask(store.database, first)
    const [second] = await claim()
    expect(second.events).toEqual([RUN])
    await removeTask(store.database, second)
    expect(await store.database.query('SELECT * FROM tasks')).toEqual([])
  })

  test('a failed job keeps its events and priority, and a new request ends its wait', async () => {
    await request(task(1, { event: RUN, priority: PRIORITY.disabled }))
    await releaseTask(store.database, (await claim())[0], inAnHour(), 3)
    expect([await claim(), await countTasks(store.database)]).toEqual([[], { pending: 0, postponed: 1 }])
    await request(task(1))
    const [again] = await claim()
    expect(again).toMatchObject({ events: [RUN], priority: PRIORITY.disabled, failures: 3 })
    await releaseTask(store.database, again, new Date(0))
    expect(await claim()).toMatchObject([{ events: [], priority: PRIORITY.routine, failures: 0 }])
  })

  test('a job whose lease has run out goes to another process, and its late end changes nothing', async () => {
    await request(task(1, { event: RUN }), task(2))
    const [lost, alive] = (await claim()).toSorted((a, b) => a.id - b.id)
    await store.database.query("UPDATE tasks SET leased_until = now() - interval '1 s'")
    await renewLeases(store.database, [alive.lease])
    await recoverTasks(store.database)
    expect(await claim()).toMatchObject([{ id: 1, events: [RUN], priority: PRIORITY.release }])
    expect(await renewLeases(store.database, [lost.lease, alive.lease])).toEqual([alive.lease])
    await removeTask(store.database, lost)
    expect(await countTasks(store.database)).toEqual({ pending: 2, postponed: 0 })
  })

  test('workers that share the queue run each task once', async () => {
    const served: number[] = []
    const workers = [1, 2, 3].map(() => startTestWorker(store.database, async ({ id }) => void served.push(id)))
    onTestFinished(async () => void (await Promise.all(workers.map((worker) => worker.stop()))))
    const all = Array.from({ length: 300 }, (_, index) => index + 1)
    await request(...all.map((id) => task(id, { installation: id % 7 })))
    await vi.waitFor(async () => expect((await countTasks(store.database)).pending).toBe(0), { timeout: 60_000 })
    expect(served.toSorted((a, b) => a - b)).toEqual(all)
  })

  test('a digest does not wait behind writes to GitHub', async () => {
    await request(task(1, { priority: PRIORITY.disabled }), task(2, { kind: 'digest', priority: PRIORITY.digest }))
    const served: string[] = []
    const worker = startTestWorker(store.database, async (job) => void served.push(job.kind), {
      isCongested: () => true,
    })
    await vi.waitFor(() => expect(served).not.toEqual([]), { timeout: 60_000 })
    await worker.stop()
    expect(served).toEqual(['digest'])
  })
})
