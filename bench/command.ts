// The command and the Action, each beside its baseline, on both real hosts.
// Options: --runs N (5; half of that for the long ones), --only cold,warm,quick, --dsh V,
// and --tool, --ui, --broken for other plugin folders.
import { cpSync, globSync, mkdtempDisposableSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { parseArgs } from 'node:util'
import { packFolder } from '../src/check/pack/pack.ts'
import { openCheckout } from '../src/plugin/checkout.ts'
import { loadNpmConfig } from '../src/registry/npm-config.ts'
import { openRegistry } from '../src/registry/registry.ts'
import { readRelease } from '../src/registry/release.ts'
import { startRegistry } from '../test/stand-ins/registry.ts'
import { writeFiles } from '../test/support/folder.ts'
import { NEW_HOST, OLD_HOST, REAL_HOSTS } from '../test/support/hosts.ts'
import { pluginFiles, toolSource } from '../test/support/plugins.ts'
import { addAndBoot, type Bench, floorWithPage, handRecipe, pnpmRecipe } from './baselines.ts'
import { BIN, type Env, medians, node, row, seconds } from './measure.ts'

const ACTION = resolve('dist/main.js')
const OPTIONS = {
  runs: { type: 'string', default: '5' },
  only: { type: 'string', default: 'cold,warm,quick' },
  dsh: { type: 'string', default: REAL_HOSTS.join() },
  tool: { type: 'string', default: 'test/plugins/tool-ok' },
  ui: { type: 'string', default: 'test/plugins/ui-ok' },
  broken: { type: 'string', default: 'test/plugins/apply-throws' },
} as const

interface Setup extends Bench {
  runs: number
  plugins: { tool: string; ui: string; broken: string }
}

/** Times one `check`, through the command and through the Action. Each of its `count` results must have the verdict. */
function checkers({ scratch, dsh }: Setup, plugin: string, env: () => Promise<Env>, verdict = 'compatible', count = 1) {
  const expected = {
    exitCode: Number(verdict === 'broken'),
    prints: new RegExp(`(on dsh ${dsh}: ${verdict}\n.*?){${count}}`, 's'),
  }
  const timed = (args: string[], inputs: Env) => async () => {
    const prepared = { ...(await env()), ...inputs, NO_COLOR: '1' }
    return seconds(() => node(args, { env: prepared, ...expected }))
  }
  return {
    ours: timed([BIN, 'check', plugin, '--dsh', dsh], {}),
    action: timed([ACTION], { INPUT_PLUGIN: plugin, INPUT_DSH: dsh, RUNNER_TEMP: scratch }),
  }
}

async function cold(setup: Setup) {
  const { plugins, scratch, dsh } = setup
  const runs = Math.ceil(setup.runs / 2)
  const empty = async () => {
    const cache = mkdtempSync(join(scratch, 'cache-'))
    return { ...setup.env, DSH_LOCKSTEP_CACHE: cache, NODE_COMPILE_CACHE: join(cache, 'node') }
  }
  const afterOldHost = async () => {
    const env = await empty()
    await node([BIN, 'check', plugins.tool, '--dsh', OLD_HOST], { env })
    return env
  }
  const { overrides } = await readRelease(openRegistry(loadNpmConfig('.', { ...process.env, ...setup.env })), dsh)
  const first = await medians(runs, {
    hand: () => handRecipe(setup),
    pnpm: () => pnpmRecipe(setup, overrides),
    ...checkers(setup, plugins.tool, empty),
  })
  const next = dsh === NEW_HOST && (await medians(runs, checkers(setup, plugins.tool, afterOldHost)))
  return [
    row('check, caches empty', first, 'hand recipe', first.hand, 1 / 6),
    // Where this misses the target, so must any check that installs with pnpm.
    row('pnpm recipe', { ours: first.pnpm }, 'hand recipe', first.hand, 1 / 6),
    ...(next ? [row(`check, only ${OLD_HOST} cached`, next, 'hand recipe', first.hand, 1 / 6)] : []),
  ]
}

async function warm(setup: Setup) {
  const { plugins, scratch, runs, dsh } = setup
  const cache = mkdtempSync(join(scratch, 'warm-'))
  const env = async () => ({ ...setup.env, DSH_LOCKSTEP_CACHE: cache })
  const monorepo = mkdtempSync(join(scratch, 'monorepo-'))
  for (let index = 0; index < 20; index++)
    writeFiles(monorepo, pluginFiles(`tool-${index}`, { index: toolSource() }, `tool-${index}/`))
  const [tool, ui] = [checkers(setup, plugins.tool, env), checkers(setup, plugins.ui, env)]
  const broken = checkers(setup, plugins.broken, env, 'broken')
  for (const { ours } of [tool, ui, broken]) await ours()
  const bin = globSync(
    join(cache, `hosts-*/*/${dsh}/node_modules/@deepseek-ai/dsh/lib/bin.js`).replaceAll('\\', '/'),
  )[0]!

  const floor = () => addAndBoot(setup, bin)
  const a = await medians(runs, { floor, ...tool })
  const b = await medians(runs, { floor, withPage: () => floorWithPage(setup, bin), ...ui })
  const c = await medians(runs, { floor, ...broken })
  const one = checkers(setup, join(monorepo, 'tool-0'), env).ours
  const d = await medians(Math.ceil(runs / 2), { one, ...checkers(setup, monorepo, env, 'compatible', 20) })
  const tools = mkdtempSync(join(scratch, 'tools-'))
  const loop = toolSource("name: 'greet' + index").replace(
    'ctx.tools',
    'for (let index = 0; index < 200; index++) ctx.tools',
  )
  writeFiles(tools, pluginFiles('many-tools', { index: loop }))
  let peakMb = 0
  const options = { env: await env(), prints: /: compatible\n.*used: 200 tools/s }
  const many = () => seconds(async () => (peakMb = await node([BIN, 'check', tools, '--dsh', dsh], options)))
  const e = await medians(runs, { one, ours: many })
  return [
    row('check, host cached', a, 'floor', a.floor, 1.4),
    row('check, browser half', b, 'floor', b.floor, 2.5),
    row('check, browser half', b, 'floor + page', b.withPage, 1.25),
    row('check, broken', c, 'floor', c.floor, 2.5),
    row('check, 20 plugins', d, 'one plugin', d.one, 11),
    row('check, 200 tools', { ours: e.ours, peakMb, limitMb: 300 }, 'one tool', e.one, 1 + 2 / e.one),
  ]
}

async function quick({ plugins, scratch, runs, env }: Setup) {
  const timed =
    (args: string[], prints = /^/) =>
    () =>
      seconds(() => node(args, { env, prints }))
  const pins = { '@deepseek-ai/dsh-tools': OLD_HOST, '@deepseek-ai/dsh-settings': OLD_HOST }
  const bump = (count: number) => () => {
    const root = mkdtempSync(join(scratch, 'bump-'))
    const manifest = { peerDependencies: pins, devDependencies: pins }
    for (let index = 0; index < count; index++)
      writeFiles(root, pluginFiles(`p${index}`, { manifest }, `packages/p${index}/`))
    writeFileSync(join(root, 'pnpm-workspace.yaml'), 'packages: [packages/*]\n')
    return timed(
      [BIN, 'bump', root, '--dsh', NEW_HOST, '--no-lockfile', '--no-read', '--json'],
      new RegExp(`("outcome": "bumped".*?){${count}}`, 's'),
    )()
  }
  const time = await medians(runs * 4 + 1, {
    node: timed(['-e', '0']),
    gate: timed([BIN, 'gate', plugins.tool, '--dsh', NEW_HOST], /: covered/),
    help: timed([BIN, '--help'], /Exit codes/),
  })
  const bumps = await medians(runs, { one: bump(1), many: bump(200) })
  return [
    row('gate', { ours: time.gate }, 'node -e 0', time.node, 3),
    row('--help', { ours: time.help }, 'node -e 0', time.node, 3),
    row('bump, one plugin', { ours: bumps.one }, 'node -e 0', time.node, 15),
    row('bump, 200 plugins', { ours: bumps.many }, 'one plugin', bumps.one, 4),
  ]
}

/** A copy that both hosts admit, as after a bump. The baselines could not install any other. */
function admitted(folder: string, scratch: string) {
  const copy = mkdtempSync(join(scratch, 'plugin-'))
  cpSync(folder, copy, { recursive: true })
  const manifest = JSON.parse(readFileSync(join(copy, 'package.json'), 'utf8'))
  writeFiles(copy, { 'package.json': { ...manifest, engines: { dsh: REAL_HOSTS.join(' || ') } } })
  return copy
}

export async function run(args: string[]) {
  const { runs, only, dsh: hosts, tool, ui, broken } = parseArgs({ args, options: OPTIONS }).values
  using folder = mkdtempDisposableSync(join(tmpdir(), 'lockstep-bench-'))
  const scratch = folder.path
  const plugins = { tool: admitted(tool, scratch), ui: admitted(ui, scratch), broken: admitted(broken, scratch) }
  const { root, plugins: found } = await openCheckout(plugins.tool)
  const { file: tarball } = await packFolder(root, found[0]!, undefined, scratch)
  const standIn = await startRegistry({ upstream: true })
  const rows = []
  for (const dsh of hosts.split(',')) {
    // Third parties' packages come from the real registry for both hosts, since the stand-in answers from memory.
    const env: Bench['env'] = dsh === OLD_HOST ? {} : { 'npm_config_@deepseek-ai:registry': standIn.url }
    const setup = { registry: openRegistry(loadNpmConfig()), scratch, tarball, runs: Number(runs), plugins, dsh, env }
    for (const [name, measure] of Object.entries({ cold, warm, ...(dsh === NEW_HOST && { quick }) })) {
      if (!only.split(',').includes(name)) continue
      console.error(`Measuring on dsh ${dsh}: ${name}`)
      rows.push(...(await measure(setup)).map((figures) => ({ dsh, ...figures })))
    }
  }
  await standIn.close()
  return { rows }
}
