import { execFileSync, spawnSync } from 'node:child_process'
import { cpSync, existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, it } from 'vitest'
import { parse } from 'yaml'
import { WORKFLOW_FILE } from '../../src/github/workflows.ts'
import { lockstep } from '../support/command.ts'
import { folder } from '../support/folder.ts'
import { USES } from '../support/plugin-repository.ts'

const manifest = { name: 'greeter', version: '1.0.0', dsh: { bundle: { patch: './cordis.patch.yml' } } }
const workflowIn = (root: string) => parse(readFileSync(join(root, WORKFLOW_FILE), 'utf8'))

it("writes the serverless workflow at the repository's root, and prints its badge line", async () => {
  const root = folder({ 'packages/greeter/package.json': manifest })
  execFileSync('git', ['init', '--quiet', '--initial-branch=trunk'], { cwd: root })
  execFileSync('git', ['remote', 'add', 'origin', 'git@github.com:ada/greeter.git'], { cwd: root })
  const { code, stdout } = await lockstep(['init', '--uses', USES], { cwd: join(root, 'packages/greeter') })
  expect(code).toBe(0)
  expect(stdout).toContain('Found 1 plugin: greeter')
  expect(stdout).toContain('https://github.com/ada/greeter/raw/dsh-lockstep-badge/badge.svg')
  expect(stdout).toContain('Allow GitHub Actions to create and approve pull requests')
  expect(workflowIn(root).on).toMatchObject({ push: { branches: ['trunk'] }, schedule: [{}] })
})

it('gives no job both plugin code and a secret or a write token', async () => {
  for (const args of [[], ['--bot', '--notify']]) {
    const root = folder({ 'package.json': manifest })
    await lockstep(['init', root, '--uses', USES, ...args])
    const { permissions, jobs } = workflowIn(root)
    expect(permissions).toEqual({ contents: 'read' })
    for (const job of Object.values<any>(jobs)) {
      const checksOut = job.steps[0].uses.startsWith('actions/checkout')
      expect(/secrets\.|github\.token|write/.test(JSON.stringify(job))).toBe(!checksOut)
      if (checksOut) expect(job.steps[0].with['persist-credentials']).toBe(false)
    }
  }
})

it("writes the bot's workflow, with the Action and the address that it is given", async () => {
  const root = folder({ 'package.json': { ...manifest, repository: 'github:ada/greeter' } })
  const { stdout } = await lockstep([
    'init',
    root,
    '--bot',
    '--bot-url',
    'https://bot.example/',
    '--uses',
    'ada/fork@v2',
  ])
  expect(stdout).toContain('https://bot.example/badge/ada/greeter.svg')
  expect(workflowIn(root).on.schedule).toBeUndefined()
  expect(workflowIn(root).jobs.check.steps.at(-1).uses).toBe('ada/fork@v2')
})

it('overwrites nothing', async () => {
  const root = folder({ 'package.json': manifest, [WORKFLOW_FILE]: 'name: mine\n' })
  expect(await lockstep(['init', root])).toMatchObject({ code: 0, stdout: expect.stringContaining('left as it is') })
  expect(workflowIn(root)).toEqual({ name: 'mine' })
})

it.each([
  [{ name: 'website' }, [], 'no dsh plugin here'],
  [manifest, ['--uses', 'ada/fork'], 'must be owner/name@ref'],
  [manifest, ['--bot-url', 'bot.example'], 'must be an https:// address'],
])('refuses bad input and writes nothing: %#', async (content, args, message) => {
  const root = folder({ 'package.json': content })
  expect(await lockstep(['init', root, ...args])).toMatchObject({ code: 2, stderr: expect.stringContaining(message) })
  expect(existsSync(join(root, '.github'))).toBe(false)
})

const COMMIT = 'c0ffee'.padEnd(40, '0')
const git = (cwd: string, ...args: string[]) => execFileSync('git', args, { cwd, encoding: 'utf8' }).trim()

/** Runs `init` from a copy of the command at `path` below `around`. */
function initFromCopy(around: string, path: string) {
  cpSync('dist', join(around, path, 'action/dist'), { recursive: true })
  cpSync('package.json', join(around, path, 'package.json'))
  const root = folder({ 'package.json': manifest })
  const bin = join(around, path, 'action/dist/dsh-lockstep.js')
  const { status, stderr } = spawnSync(process.execPath, [bin, 'init', root], { encoding: 'utf8' })
  return { status, stderr, uses: existsSync(join(root, '.github')) && workflowIn(root).jobs.plan.steps[0].uses }
}

function cloneOf(remote: string) {
  const root = folder()
  git(root, 'init', '--quiet')
  git(root, 'remote', 'add', 'origin', remote)
  git(root, '-c', 'user.name=Test', '-c', 'user.email=test@example.com', 'commit', '--allow-empty', '-qm', 'Start')
  return root
}

it.each(['https://github.com/ada/fork', 'git@github.com:ada/fork.git'])('pins the clone of %s', (remote) => {
  const clone = cloneOf(remote)
  expect(initFromCopy(clone, '.').uses).toBe(`ada/fork@${git(clone, 'rev-parse', 'HEAD')}`)
})

it('pins what npm or pnpm installed from GitHub', () => {
  const packages = { 'node_modules/dsh-lockstep': { resolved: `git+ssh://git@github.com/ada/fork.git#${COMMIT}` } }
  const npm = folder({ 'node_modules/.package-lock.json': { packages } })
  expect(initFromCopy(npm, 'node_modules/dsh-lockstep').uses).toBe(`ada/fork@${COMMIT}`)
  const lock = `packages:\n\n  dsh-lockstep@https://codeload.github.com/ada/fork/tar.gz/${COMMIT}:\n`
  const pnpm = folder({ 'node_modules/.pnpm/lock.yaml': lock })
  expect(initFromCopy(pnpm, 'node_modules/.pnpm/copy/node_modules/dsh-lockstep').uses).toBe(`ada/fork@${COMMIT}`)
})

it.each([
  ["a packed copy inside the user's own repository", 'https://github.com/ada/greeter', 'node_modules/dsh-lockstep'],
  ['a clone of a folder', 'mirrors/lockstep', '.'],
  ['a clone from another site', 'https://github.com.example/ada/fork', '.'],
])('asks for --uses in %s, and writes nothing', (_, remote, path) => {
  expect(initFromCopy(cloneOf(remote), path)).toEqual({
    status: 2,
    stderr: expect.stringContaining('--uses'),
    uses: false,
  })
})
