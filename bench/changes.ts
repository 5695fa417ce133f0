// `changes` and `preflight`, with the snapshots cached. Options: --runs N (5).
import { mkdtempDisposableSync, readFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { parseArgs } from 'node:util'
import { build } from 'rolldown'
import { profileOf } from '../test/preflight/profiles.ts'
import { startRegistry } from '../test/stand-ins/registry.ts'
import { writeFiles } from '../test/support/folder.ts'
import { NEW_HOST, OLD_HOST } from '../test/support/hosts.ts'
import { inSlot, pluginFiles } from '../test/support/plugins.ts'
import { BIN, medians, node, row, seconds } from './measure.ts'

const PLUGINS = 50
const HOSTS = ['--dsh', NEW_HOST, '--from', OLD_HOST]

/** Real libraries, bundled as a plugin's build bundles them: about 250 KB. */
async function libraries() {
  const input = ['yaml', 'semver'].map((name) => new URL(import.meta.resolve(name)).pathname)
  const bundles = input.map((one) => build({ input: one, platform: 'node', write: false, output: { format: 'cjs' } }))
  return (await Promise.all(bundles)).map(({ output }) => `(function (module) {\n${output[0].code}\n});\n`).join('')
}

/** Each copy of the libraries comes with a listener of its own, and the last line uses what the new host has removed. */
function plugin(name: string, code: string, copies: number, under: string) {
  const parts = Array.from(
    { length: copies },
    (_, index) =>
      `${code}ctx.on('session/event', (session, event) => void seen.set(session.id + ${index}, event.type));`,
  )
  const index = `export function apply(ctx) {\nconst seen = new Map();\n${parts.join('\n')}
    ctx.on('agent/turn-stopping', ({ agent }) => void seen.set('${name}', agent.session.events.length))\n}\n`
  return pluginFiles(
    name,
    { index, client: `${code.slice(code.lastIndexOf('(function (module)'))}${inSlot('settings.section')}` },
    under,
  )
}

export async function run(args: string[]) {
  const runs = Number(parseArgs({ args, options: { runs: { type: 'string', default: '5' } } }).values.runs)
  using folder = mkdtempDisposableSync(join(tmpdir(), 'lockstep-bench-'))
  const at = (...path: string[]) => join(folder.path, ...path)
  const [registry, code] = await Promise.all([startRegistry({ upstream: true }), libraries()])
  const sizes = { typical: 1, medium: Math.ceil(1e6 / code.length), large: Math.ceil(1e7 / code.length) }
  for (const [name, copies] of Object.entries(sizes)) writeFiles(folder.path, plugin(name, code, copies, `${name}/`))
  for (const count of [1, PLUGINS]) {
    const names = Array.from({ length: count }, (_, index) => `@sample/plugin-${index}`)
    const dependencies = Object.fromEntries(names.map((name) => [name, `github:${name.slice(1)}`]))
    writeFiles(at(`home-${count}`), profileOf(names, dependencies))
    for (const name of names)
      writeFiles(at(`home-${count}`), plugin(name, code, 1, `profiles/web/node_modules/${name}/`))
  }

  const peaks = new Map<string, number>()
  const timed =
    (name: string, command: string[], count: number, env = {}) =>
    () =>
      seconds(async () => {
        const prints = new RegExp(`("symbol": "Session.events".*?){${count}}`, 's')
        const all = { ...registry.env, DSH_LOCKSTEP_CACHE: at('cache'), ...env }
        peaks.set(name, await node([BIN, ...command, ...HOSTS, '--json'], { env: all, exitCode: 1, prints }))
      })
  const changes = (name: string) => timed(name, ['changes', at(name)], 1)
  const preflight = (count: number) => timed(`${count}`, ['preflight'], count, { DSH_HOME: at(`home-${count}`) })
  await changes('typical')()
  const time = await medians(runs, {
    node: () => seconds(() => node(['-e', '0'])),
    typical: changes('typical'),
    medium: changes('medium'),
    large: changes('large'),
    one: preflight(1),
    many: preflight(PLUGINS),
  })
  await registry.close()

  const megabytes = (name: string) =>
    (['index.js', 'client.js'].reduce((sum, file) => sum + readFileSync(at(name, file)).length, 0) / 1e6).toFixed(1)
  const line = (work: string, name: string, ours: number, baseline: string, theirs: number, limit: number) =>
    row(work, { ours, peakMb: peaks.get(name), limitMb: 500 }, baseline, theirs, limit / theirs)
  return {
    rows: [
      line(`changes, ${megabytes('typical')} MB`, 'typical', time.typical, 'node -e 0', time.node, 0.5),
      line(`changes, ${megabytes('large')} MB`, 'large', time.large, `${megabytes('medium')} MB`, time.medium, 2),
      line(
        `preflight, ${PLUGINS} plugins of ${megabytes('typical')} MB`,
        `${PLUGINS}`,
        time.many,
        'one plugin',
        time.one,
        5,
      ),
    ],
  }
}
