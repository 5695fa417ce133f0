// Checks healthy plugins again and again with every core busy. Options: --runs N (20).
import { spawn } from 'node:child_process'
import { availableParallelism } from 'node:os'
import { parseArgs } from 'node:util'
import { lockstep } from '../test/support/command.ts'
import { OLD_HOST } from '../test/support/hosts.ts'
import { outcome } from '../test/support/plugins.ts'

const SPIN = 'for (const end = Date.now() + 3600_000; Date.now() < end; );'

export async function run(args: string[]) {
  const { runs } = parseArgs({ args, options: { runs: { type: 'string', default: '20' } } }).values
  using spinners = new DisposableStack()
  for (let core = 0; core < availableParallelism(); core++) spinners.use(spawn(process.execPath, ['-e', SPIN]))
  const outcomes: Record<string, number> = {}
  for (let index = 0; index < Number(runs); index++) {
    for (const plugin of ['tool-ok', 'ui-ok']) {
      const [result] = (await lockstep(['check', `test/plugins/${plugin}`, '--dsh', OLD_HOST, '--json'])).json.results
      const key = `${plugin}: ${outcome(result)}`
      outcomes[key] = (outcomes[key] ?? 0) + 1
    }
  }
  return outcomes
}
