import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { cpSync, existsSync, readdirSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { BIN, lockstep } from '../support/command.ts'
import { folder, writeFiles } from '../support/folder.ts'
import { hostRegistry, NEW, OLD, plugin, read, TOOLS } from './fixtures.ts'
import { lockedRepository, typical } from './locked-repository.ts'

const BUMP = ['bump', '--dsh', NEW]
const JOURNAL = '.dsh-lockstep-journal'
const interrupted = (step: number, signal = '') => ({
  NODE_OPTIONS: `--import=${new URL('interrupt.mjs', import.meta.url)}`,
  STEP: String(step),
  SIGNAL: signal,
})

function contentsOf(root: string) {
  const paths = readdirSync(root, { recursive: true, encoding: 'utf8' })
  return Object.fromEntries(paths.map((path) => [path, statSync(join(root, path)).isFile() && read(root, path)]))
}

function copyOf(root: string) {
  const copy = folder()
  cpSync(root, copy, { recursive: true })
  return copy
}

/** Each kind of file that a bump writes: manifests, a lockfile, a README, and two that are new. */
async function repositoryOfEachKind() {
  const { root, env } = await lockedRepository('pnpm@12', {
    'package.json': typical,
    'README.md': `Needs \`^${OLD}\`. Tested with dsh ${OLD}.`,
    '.github/dsh-lockstep.yml': 'files: [README.md]',
    '.changeset/config.json': {},
  })
  const clean = copyOf(root)
  const started = performance.now()
  expect((await lockstep([...BUMP, '--json'], { cwd: clean, env })).json.files).toHaveLength(5)
  return { root, env, clean: contentsOf(clean), cleanMs: performance.now() - started }
}

test('kill -9 at each write, and again while that is undone, is made good by a rerun', async () => {
  const { root, env, clean } = await repositoryOfEachKind()
  const secondKills = fc.sample(fc.integer({ min: 1, max: 16 }), { seed: 4, numRuns: 40 })
  let kills = 0
  for (let step = 1; step === kills + 1; step++) {
    const cwd = copyOf(root)
    await lockstep(BUMP, { cwd, env: { ...env, ...interrupted(step, 'SIGKILL') } })
    if (existsSync(join(cwd, JOURNAL))) kills++
    if (step % 2 === 0) await lockstep(BUMP, { cwd, env: { ...env, ...interrupted(secondKills[step]!, 'SIGKILL') } })
    await lockstep(BUMP, { cwd, env })
    expect(contentsOf(cwd), `step ${step}`).toEqual(clean)
  }
  expect(kills).toBeGreaterThan(15)
})

test('kill -9 at a seeded moment is made good by a rerun', async () => {
  const { root, env, clean, cleanMs } = await repositoryOfEachKind()
  for (const percent of fc.sample(fc.noBias(fc.integer({ min: 20, max: 100 })), { seed: 4, numRuns: 6 })) {
    const cwd = copyOf(root)
    const child = spawn(process.execPath, [BIN, ...BUMP], {
      cwd,
      env: { ...process.env, ...env, TMPDIR: folder() },
      stdio: 'ignore',
    })
    await Promise.all([once(child, 'exit'), setTimeout((cleanMs * percent) / 100).then(() => child.kill('SIGKILL'))])
    await lockstep(BUMP, { cwd, env })
    expect(contentsOf(cwd), `${percent}%`).toEqual(clean)
  }
})

const manyPlugins = (count: number) =>
  folder(
    Object.fromEntries(
      Array.from({ length: count }, (_, index) => [
        `${index}/package.json`,
        plugin({ peerDependencies: { [TOOLS]: OLD } }),
      ]),
    ),
  )

test.each([300, 610])('Ctrl-C at write %i of 200 plugins waits until all are written', async (step) => {
  const [cwd, { env }] = [manyPlugins(200), await hostRegistry()]
  await lockstep(BUMP, { cwd, env: { ...env, ...interrupted(step, 'SIGINT') } })
  expect(Object.values(contentsOf(cwd)).filter(Boolean)).toEqual(Array(200).fill(expect.stringContaining(NEW)))
})

test('an edit that was made after the kill is kept', async () => {
  const [cwd, { env }] = [manyPlugins(2), await hostRegistry()]
  await lockstep(BUMP, { cwd, env: { ...env, ...interrupted(9, 'SIGKILL') } })
  expect([0, 1].map((index) => read(cwd, `${index}/package.json`).includes(NEW))).toEqual([true, false])
  writeFiles(cwd, { '0/package.json': read(cwd, '0/package.json').replace('1.0.0', '2.0.0') })
  await lockstep(BUMP, { cwd, env })
  expect([read(cwd, '0/package.json'), read(cwd, '1/package.json')]).toEqual([
    expect.stringContaining('2.0.0'),
    expect.stringContaining(NEW),
  ])
})

test.each(['../other', '.git/config'])('a journal that names %s is refused', async (path) => {
  const cwd = folder({ 'package.json': typical, '.git/config': '', [JOURNAL]: { entries: [{ path, before: 'x' }] } })
  const { code, stderr } = await lockstep(BUMP, { cwd })
  expect([code, stderr]).toEqual([2, expect.stringContaining('outside the repository')])
})

test.each([
  [BUMP, 10],
  [['init', '--uses', 'owner/name@v1'], 5],
])('%j leaves nothing behind when the disk is full', async (args, steps) => {
  const [cwd, { env }] = [manyPlugins(2), await hostRegistry()]
  const before = contentsOf(cwd)
  for (let step = 1; step <= steps; step++) {
    const { code, stderr } = await lockstep(args, { cwd, env: { ...env, ...interrupted(step) } })
    expect([code, stderr, contentsOf(cwd)]).toEqual([2, expect.stringContaining('no space left'), before])
  }
})

test('init writes over an empty workflow', async () => {
  const workflow = '.github/workflows/dsh-lockstep.yml'
  const cwd = folder({ 'package.json': typical, [workflow]: '' })
  await lockstep(['init', '--uses', 'owner/name@v1'], { cwd })
  expect(read(cwd, workflow)).toContain('jobs:')
})
