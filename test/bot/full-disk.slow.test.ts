// The embedded database on a real disk of 150 MB, which bubblewrap mounts for one process.
import { spawnSync } from 'node:child_process'
import { rmSync, statfsSync, writeFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { until } from '../support/bot.ts'
import { folder } from '../support/folder.ts'
import { NEW, scene } from './scene.ts'

const onLinux = test.runIf(process.platform === 'linux')
const withSmallDisk = (at: string) => [
  '--dev-bind',
  '/',
  '/',
  '--size',
  '150000000',
  '--tmpfs',
  at,
  '--die-with-parent',
]

onLinux('a full disk gives 503, and the bot goes on when there is room again', async () => {
  const { registry, plugin, start } = await scene('pglite')
  const [repository, disk] = [plugin('ada/pinned'), folder()]
  const bot = await start({ wrapper: ['bwrap', ...withSmallDisk(disk)], env: { DATA_DIR: disk } })
  await bot.idle()
  const health = async () => (await fetch(`${bot.url}/healthz`)).status
  const inside = `/proc/${bot.logs[0].pid}/root${disk}`
  const { bavail, bsize } = statfsSync(inside)
  writeFileSync(`${inside}/filler`, Buffer.alloc(bavail * bsize - 8 * 2 ** 20))
  registry.release(NEW)
  expect(await health()).toBe(503)
  await until(() => JSON.stringify(bot.logs).includes(`the disk that holds ${disk}`))

  rmSync(`${inside}/filler`)
  expect(await health()).toBe(200)
  await until(() => repository.pulls[0]?.draft === false)
})

onLinux('a disk that fills in the middle of a statement ends the process, and is named', () => {
  const disk = folder()
  const script = `
    const { openDatabase } = await import('${new URL('../../bot/store/database.ts', import.meta.url)}')
    const fs = await import('node:fs')
    const database = await openDatabase({ folder: process.argv[1] })
    await database.transaction(async (sql) => {
      const { bavail, bsize } = fs.statfsSync(process.argv[1])
      fs.writeFileSync(process.argv[1] + '/filler', Buffer.alloc(bavail * bsize - 8 * 2 ** 20))
      await sql.query("SELECT pg_logical_emit_message(true, '', repeat('x', 40000000))")
    })`
  const args = [...withSmallDisk(disk), process.execPath, '--input-type=module', '-e', script, disk]
  const { status, stderr } = spawnSync('bwrap', args, { encoding: 'utf8', timeout: 120_000, killSignal: 'SIGKILL' })
  expect({ status, stderr }).toEqual({ status: 1, stderr: expect.stringMatching(`${disk}.*No space left`) })
})
