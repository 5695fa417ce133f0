// A full disk is never the plugin's fault. bubblewrap mounts the small disks.
import { spawn } from 'node:child_process'
import { text } from 'node:stream/consumers'
import { expect, inject, test } from 'vitest'
import { BIN, lockstep } from '../support/command.ts'
import { folder } from '../support/folder.ts'
import { OLD_HOST } from '../support/hosts.ts'
import { outcome } from '../support/plugins.ts'

const onLinux = test.runIf(process.platform === 'linux')
const checkArgs = (plugin: string) => ['check', plugin, '--dsh', OLD_HOST, '--json']

onLinux.each([
  ['TMPDIR', 50_000],
  ['DSH_LOCKSTEP_CACHE', 60_000_000],
])('a disk for %s with %i bytes is named, though the bare host passed before', async (variable, size) => {
  expect((await lockstep(checkArgs('test/plugins/apply-throws'))).code).toBe(1)
  const disk = folder()
  const mount = ['--dev-bind', '/', '/', '--size', String(size), '--tmpfs', disk]
  const child = spawn('bwrap', [...mount, process.execPath, BIN, ...checkArgs('test/plugins/tool-ok')], {
    env: { ...process.env, ...inject('realHosts'), [variable]: disk },
  })
  const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr)])
  expect(stderr).not.toMatch(/^ +at /m)
  const [result] = JSON.parse(stdout).results
  expect(outcome(result)).toBe('inconclusive install/disk-full')
  expect(result.findings[0].message).toContain(disk)
})
