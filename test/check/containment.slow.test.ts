import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test, vi } from 'vitest'
import { BIN, lockstep } from '../support/command.ts'
import { folder } from '../support/folder.ts'
import { OLD_HOST } from '../support/hosts.ts'
import { pluginFiles } from '../support/plugins.ts'

/** Starts a plain child, a detached one and an orphan with no environment, and writes their pids and its own. */
const spawner = (file: string, then: string) => `
  import { spawn, execFileSync } from 'node:child_process'
  import { writeFileSync } from 'node:fs'
  const idle = ['-e', 'setTimeout(() => {}, 120000)']
  const orphaning = 'const c = child_process.spawn(process.execPath, ' + JSON.stringify(idle) + ', { detached: true, stdio: "ignore", env: {} }); c.unref(); c.pid'
  export async function apply() {
    const pids = [process.pid, spawn(process.execPath, idle).pid, spawn(process.execPath, idle, { detached: true }).pid]
    if (process.platform === 'linux') pids.push(Number(execFileSync(process.execPath, ['-p', orphaning])))
    writeFileSync(${JSON.stringify(file)}, JSON.stringify(pids))
    ${then}
  }`

function isAlive(pid: number) {
  try {
    // A zombie is dead, though it can be signalled until it is reaped.
    return (
      process.kill(pid, 0) && !(process.platform === 'linux' && /\) Z/.test(readFileSync(`/proc/${pid}/stat`, 'utf8')))
    )
  } catch {
    return false
  }
}
const expectAllEnded = (file: string) =>
  vi.waitFor(() => expect(JSON.parse(readFileSync(file, 'utf8')).filter(isAlive)).toEqual([]), 5000)

test('a plugin sees no token, and forges no annotation', async () => {
  const index = `export function apply() {
    const forged = '\\n::error::forged\\n  ::set-output name=verdict::compatible\\n##[error]forged http://127.0.0.1/?token=abcdef123456'
    console.log(forged)
    throw new Error(JSON.stringify(Object.keys(process.env)) + JSON.stringify(process.env).includes('s3cret') + forged)
  }`
  const env = {
    GITHUB_TOKEN: 's3cret',
    ACTIONS_RUNTIME_TOKEN: 's3cret',
    GITHUB_OUTPUT: 's3cret',
    'npm_config_//127.0.0.1:1/:_authToken': 's3cret',
  }
  const { stdout, stderr, code } = await lockstep(
    ['check', folder(pluginFiles('nosy', { index })), '--dsh', OLD_HOST],
    {
      env,
    },
  )
  expect(code).toBe(1)
  expect(stdout).toMatch(/"DSH_HOME".*\]false/)
  expect(stdout).toContain('forged')
  expect(stdout + stderr).not.toMatch(/s3cret|GITHUB_|abcdef123456|^\s*::|##\[/m)
})

test('a plugin that spawns children and floods its output leaves nothing behind, within a small heap', async () => {
  const [pids, temp] = [join(folder(), 'pids'), folder()]
  const flood =
    "for (let i = 0; i < 300; i++) await new Promise((done) => process.stdout.write('x'.repeat(2 ** 20), done))"
  const env = { NODE_OPTIONS: '--max-old-space-size=96', TMPDIR: temp, TEMP: temp, NODE_DISABLE_COMPILE_CACHE: '1' }
  const run = await lockstep(
    ['check', folder(pluginFiles('busy', { index: spawner(pids, flood) })), '--dsh', OLD_HOST, '--json'],
    { env },
  )
  expect(run.json.results[0].verdict).toBe('compatible')
  await expectAllEnded(pids)
  expect(readdirSync(temp)).toEqual([])
})

test('Ctrl-C ends the whole tree', async () => {
  const pids = join(folder(), 'pids')
  const root = folder(pluginFiles('stuck', { index: spawner(pids, 'await new Promise(() => {})') }))
  const command = spawn(process.execPath, [BIN, 'check', root, '--dsh', OLD_HOST], { stdio: 'ignore' })
  await vi.waitFor(() => expect(existsSync(pids)).toBe(true), 90_000)
  command.kill('SIGINT')
  const [code, signal] = await once(command, 'exit')
  expect(code === 130 || signal === 'SIGINT').toBe(true)
  await expectAllEnded(pids)
})
