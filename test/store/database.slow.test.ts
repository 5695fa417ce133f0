import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { migrate, openDatabase } from '../../bot/store/database.ts'
import { lockFolder } from '../../bot/store/lock.ts'
import { InputError } from '../../src/system/errors.ts'
import { folder } from '../support/folder.ts'
import { freePort, startPostgres } from '../support/postgres.ts'
import { openStore, STORES, type TestStore } from '../support/stores.ts'

describe.each(STORES)('on %s', (kind) => {
  let store: TestStore
  beforeAll(async () => {
    store = await openStore(kind)
  })
  afterAll(() => store.close())

  test('values come back alike', async () => {
    const rows = await store.database.query(
      'SELECT $1::bigint AS id, $2::jsonb AS list, $3::text[] AS names, $4::timestamptz AS at',
      [2 ** 40, JSON.stringify([{ a: '中' }]), ['a,b', '"'], new Date(1e12)],
    )
    expect(rows).toEqual([{ id: 2 ** 40, list: [{ a: '中' }], names: ['a,b', '"'], at: new Date(1e12) }])
  })

  test('migrations run once, keep the data, and refuse a newer database', async () => {
    const first = { name: 'notes', migrations: ['CREATE TABLE notes (a int); INSERT INTO notes VALUES (1)'] }
    const second = { ...first, migrations: [...first.migrations, 'ALTER TABLE notes ADD b int DEFAULT 2'] }
    await migrate(store.database, [first])
    await store.reopen()
    await migrate(store.database, [second])
    await migrate(store.database, [second])
    expect(await store.database.query('SELECT * FROM notes')).toEqual([{ a: 1, b: 2 }])
    await expect(migrate(store.database, [first])).rejects.toThrow(/newer dsh-lockstep.*version 2/)
  })

  test('a failed migration leaves nothing behind', async () => {
    const migrations = ['CREATE TABLE half (a int)', 'not sql']
    await expect(migrate(store.database, [{ name: 'half', migrations }])).rejects.toThrow('syntax')
    await migrate(store.database, [{ name: 'half', migrations: migrations.slice(0, 1) }])
    expect(await store.database.query('SELECT * FROM half')).toEqual([])
  })
})

test('processes that start together on PostgreSQL migrate once', async ({ onTestFinished }) => {
  const postgres = await startPostgres()
  onTestFinished(() => postgres.close())
  const url = await postgres.createDatabase()
  const databases = await Promise.all([1, 2, 3, 4].map(() => openDatabase({ url, folder: '' })))
  const schema = { name: 'once', migrations: ['CREATE TABLE once (a int); INSERT INTO once VALUES (1)'] }
  await Promise.all(databases.map((database) => migrate(database, [schema])))
  expect(await databases[0].query('SELECT * FROM once')).toEqual([{ a: 1 }])
  await Promise.all(databases.map((database) => database.close()))
})

test('a folder that another process holds is refused, until that process is killed', async () => {
  const data = folder()
  const lock = new URL('../../bot/store/lock.ts', import.meta.url)
  const script = `globalThis.unlock = (await import('${lock}')).lockFolder(process.argv[1]); console.log(); process.stdin.resume()`
  const holder = spawn(process.execPath, ['--input-type=module', '-e', script, data])
  await once(holder.stdout, 'data')
  await expect(openDatabase({ folder: data })).rejects.toThrow(`${data} is in use by another dsh-lockstep process`)
  holder.kill('SIGKILL')
  await once(holder, 'exit')
  expect(() => lockFolder(data)()).not.toThrow()
})

test('a first start that was cut short is made again', async () => {
  const database = await openDatabase({ folder: folder({ unfinished: '', 'pglite/PG_VERSION': '19' }) })
  expect(await database.query('SELECT 1 AS one')).toEqual([{ one: 1 }])
  await database.close()
})

test('a store that cannot be reached is named, and its password is not', async () => {
  const url = `postgres://bot:hunter2@127.0.0.1:${await freePort()}/bot`
  const error = await openDatabase({ url, folder: '' }).catch((error) => error)
  expect(error).toBeInstanceOf(InputError)
  expect(error.message).toMatch(/DATABASE_URL.*ECONNREFUSED/)
  expect(error.message).not.toContain('hunter2')
  const file = join(folder({ data: 'a file' }), 'data')
  await expect(openDatabase({ folder: file })).rejects.toThrow(`Cannot open the data in ${file}`)
})
