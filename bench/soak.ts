// Checks healthy plugins again and again with every core busy. Options: --runs N (20).
import assert from 'node:assert/strict'
import { execFile, spawn } from 'node:child_process'
import { cpSync, mkdtempDisposableSync } from 'node:fs'
import { availableParallelism, tmpdir } from 'node:os'
import { join } from 'node:path'
import { parseArgs } from 'node:util'
import { startRegistry } from '../test/stand-ins/registry.ts'
import { writeFiles } from '../test/support/folder.ts'
import { NEW_HOST, OLD_HOST } from '../test/support/hosts.ts'
import { outcome } from '../test/support/plugins.ts'
import { BIN } from './measure.ts'

const SPIN = 'for (const end = Date.now() + 7200_000; Date.now() < end; );'
/** Three that support both hosts, and one whose tools throw or hang on invented input. */
const PLUGINS = ['both-events', 'both-icon', 'both-start', 'needs-the-world']
const ON_ONE_CORE = ['taskset', '--cpu-list', '0']

function busyLoops(count: number, wrapper: string[] = []) {
  const [command, ...args] = [...wrapper, process.execPath, '-e', SPIN]
  const loops = new DisposableStack()
  for (let index = 0; index < count; index++) loops.use(spawn(command!, args))
  return loops
}

export async function run(args: string[]) {
  const { runs } = parseArgs({ args, options: { runs: { type: 'string', default: '20' } } }).values
  using folder = mkdtempDisposableSync(join(tmpdir(), 'lockstep-bench-'))
  const registry = await startRegistry({ upstream: true })
  const env = { ...process.env, ...registry.env, DSH_LOCKSTEP_CACHE: join(folder.path, 'cache') }
  const root = join(folder.path, 'plugins')
  for (const name of PLUGINS) cpSync(join('test/field', name), join(root, name), { recursive: true })
  writeFiles(root, { '.github/dsh-lockstep.yml': { plugins: PLUGINS.map((path) => ({ path })) } })

  const outcomes: Record<string, number> = {}
  async function check(plugin: string, dsh: string, expected: RegExp, wrapper: string[] = []) {
    const [command, ...rest] = [...wrapper, process.execPath, BIN, 'check', plugin, '--dsh', dsh, '--json']
    const stdout = await new Promise<string>((done) => execFile(command!, rest, { env }, (_, text) => done(text)))
    for (const result of JSON.parse(stdout).results) {
      assert.match(outcome(result), expected, JSON.stringify(result, null, 2))
      const key = `${result.plugin} on ${dsh}: ${outcome(result)}`
      outcomes[key] = (outcomes[key] ?? 0) + 1
    }
  }
  {
    using _ = busyLoops(availableParallelism())
    for (let index = 0; index < Number(runs); index++) {
      console.error(`Run ${index + 1} of ${runs}`)
      for (const dsh of [OLD_HOST, NEW_HOST])
        await check(root, dsh, /^(compatible|needs-bump declarations\/not-covered)$/)
    }
  }
  if (process.platform === 'linux') {
    // Four seconds of work at its start, with a fifth of one core, is no hang.
    using _ = busyLoops(4, ON_ONE_CORE)
    await check('test/field/busy-start', OLD_HOST, /^(compatible|inconclusive \w+\/machine-too-slow)$/, ON_ONE_CORE)
  }
  await registry.close()
  return outcomes
}
