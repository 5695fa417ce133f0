// The command and the Action, each beside its baseline.
// Options: --runs N (5; half of that for the long ones), --only cold,warm,quick, and --tool, --ui, --broken for other plugin folders.
import { cpSync, globSync, mkdtempDisposableSync, mkdtempSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { parseArgs } from 'node:util'
import { packFolder } from '../src/check/pack/pack.ts'
import { openCheckout } from '../src/plugin/checkout.ts'
import { loadNpmConfig } from '../src/registry/npm-config.ts'
import { openRegistry } from '../src/registry/registry.ts'
import { startRegistry } from '../test/stand-ins/registry.ts'
import { writeFiles } from '../test/support/folder.ts'
import { HOST, pluginFiles, toolSource } from '../test/support/plugins.ts'
import { addAndBoot, type Bench, floorWithPage, handRecipe } from './baselines.ts'
import { type Env, medians, node, seconds } from './measure.ts'

const BIN = resolve('dist/dsh-lockstep.js')
const ACTION = resolve('dist/main.js')
const NEXT_HOST = '0.1.0-rc.9'
const OPTIONS = {
  runs: { type: 'string', default: '5' },
  only: { type: 'string', default: 'cold,warm,quick' },
  tool: { type: 'string', default: 'test/plugins/tool-ok' },
  ui: { type: 'string', default: 'test/plugins/ui-ok' },
  broken: { type: 'string', default: 'test/plugins/missing-export' },
} as const

interface Setup extends Bench {
  runs: number
  plugins: { tool: string; ui: string; broken: string }
}

const round = (value: number) => Number(value.toPrecision(3))

function row(work: string, ours: number, baseline: string, theirs: number, mostRatio: number, action?: number) {
  const isMet = ours / theirs <= mostRatio && (action ?? ours) - ours <= 0.3
  const viaAction = action === undefined ? {} : { actionSeconds: round(action) }
  return {
    work,
    seconds: round(ours),
    ...viaAction,
    baseline,
    baselineSeconds: round(theirs),
    ratio: round(ours / theirs),
    target: round(mostRatio),
    isMet,
  }
}

/** Times one `check`, through the command or through the Action. */
function checkers({ scratch }: Setup, plugin: string, env: () => Promise<Env>, { dsh = HOST, exitCode = 0 } = {}) {
  const timed = (args: string[], inputs: Env) => async () => {
    const prepared = { ...(await env()), ...inputs }
    return seconds(() => node(args, { env: prepared, exitCode }))
  }
  return {
    ours: timed([BIN, 'check', plugin, '--dsh', dsh], {}),
    action: timed([ACTION], { INPUT_PLUGIN: plugin, INPUT_DSH: dsh, RUNNER_TEMP: scratch }),
  }
}

async function cold(setup: Setup) {
  const { plugins, scratch } = setup
  const runs = Math.ceil(setup.runs / 2)
  const empty = async () => {
    const cache = mkdtempSync(join(scratch, 'cache-'))
    return { DSH_LOCKSTEP_CACHE: cache, NODE_COMPILE_CACHE: join(cache, 'node') }
  }
  const first = await medians(runs, { hand: () => handRecipe(setup), ...checkers(setup, plugins.tool, empty) })

  const registry = await startRegistry({ upstream: true })
  await registry.republish(HOST, NEXT_HOST)
  const withPrevious = async () => {
    const env = { ...(await empty()), ...registry.env }
    await node([BIN, 'check', plugins.tool, '--dsh', HOST], { env })
    return env
  }
  // A plugin that pins the previous host needs a bump on the next, which is release day's usual verdict.
  const isPinned = await node([BIN, 'gate', plugins.tool, '--dsh', NEXT_HOST]).then(
    () => false,
    () => true,
  )
  const next = await medians(
    runs,
    checkers(setup, plugins.tool, withPrevious, { dsh: NEXT_HOST, exitCode: Number(isPinned) }),
  )
  await registry.close()
  return [
    row('check, caches empty', first.ours, 'hand recipe', first.hand, 1 / 4, first.action),
    row('check, new host', next.ours, 'hand recipe', first.hand, 1 / 7, next.action),
  ]
}

async function warm(setup: Setup) {
  const { plugins, scratch, runs } = setup
  const cache = join(scratch, 'warm')
  const env = async () => ({ DSH_LOCKSTEP_CACHE: cache })
  const monorepo = join(scratch, 'monorepo')
  for (let index = 0; index < 20; index++)
    writeFiles(monorepo, pluginFiles(`tool-${index}`, { index: toolSource() }, `tool-${index}/`))
  const [tool, ui, many] = [plugins.tool, plugins.ui, monorepo].map((plugin) => checkers(setup, plugin, env))
  const broken = checkers(setup, plugins.broken, env, { exitCode: 1 })
  await broken.ours()
  await tool!.ours()
  const dsh = globSync(
    join(cache, `hosts-*/*/${HOST}/node_modules/@deepseek-ai/dsh/lib/bin.js`).replaceAll('\\', '/'),
  )[0]!

  const a = await medians(runs, {
    floor: () => addAndBoot(setup, dsh),
    fast: () => addAndBoot(setup, dsh, { pnpm: 'pnpm@12' }),
    ...tool!,
  })
  const b = await medians(runs, { floor: () => floorWithPage(setup, dsh), ...ui! })
  const c = await medians(runs, broken)
  const d = await medians(Math.ceil(runs / 2), { one: checkers(setup, join(monorepo, 'tool-0'), env).ours, ...many! })
  return [
    row('check, host cached', a.ours, 'floor', a.floor, 1.5, a.action),
    { work: 'the floor, given our pnpm 12', seconds: round(a.fast) },
    row('check, browser half', b.ours, 'floor + page', b.floor, 1.25, b.action),
    row('check, broken', c.ours, 'floor', a.floor, 3, c.action),
    row('check, 20 plugins', d.ours, 'one plugin', d.one, 11, d.action),
  ]
}

async function quick({ plugins, scratch, runs }: Setup) {
  const timed =
    (...args: string[]) =>
    () =>
      seconds(() => node(args))
  const bump = (prepare: (root: string) => void) => () => {
    const root = mkdtempSync(join(scratch, 'bump-'))
    prepare(root)
    return timed(BIN, 'bump', root, '--dsh', '0.1.5-rc.2', '--no-lockfile')()
  }
  const pins = { '@deepseek-ai/dsh-tools': HOST, '@deepseek-ai/dsh-settings': HOST }
  function workspace(root: string) {
    const manifest = { peerDependencies: pins, devDependencies: pins }
    for (let index = 0; index < 200; index++)
      writeFiles(root, pluginFiles(`p${index}`, { manifest }, `packages/p${index}/`))
    writeFileSync(join(root, 'pnpm-workspace.yaml'), 'packages: [packages/*]\n')
  }
  const time = await medians(runs * 4 + 1, {
    node: timed('-e', '0'),
    gate: timed(BIN, 'gate', plugins.tool, '--dsh', HOST),
    help: timed(BIN, '--help'),
  })
  const bumps = await medians(runs, {
    one: bump((root) => cpSync(plugins.tool, root, { recursive: true })),
    many: bump(workspace),
  })
  return [
    row('gate', time.gate, 'node -e 0', time.node, 3),
    row('--help', time.help, 'node -e 0', time.node, 3),
    row('bump, one plugin', bumps.one, 'the limit', 0.5, 1),
    row('bump, 200 plugins', bumps.many, 'the limit', 2, 1),
  ]
}

export async function run(args: string[]) {
  const { runs, only, ...plugins } = parseArgs({ args, options: OPTIONS }).values
  using folder = mkdtempDisposableSync(join(tmpdir(), 'lockstep-bench-'))
  const scratch = folder.path
  const {
    root,
    plugins: [plugin],
  } = await openCheckout(plugins.tool)
  const { file: tarball } = await packFolder(root, plugin!, plugin!.workspace, scratch)
  const setup = {
    registry: openRegistry(loadNpmConfig()),
    scratch,
    tarball,
    runs: Number(runs),
    plugins,
  }
  const rows = []
  for (const [name, measure] of Object.entries({ cold, warm, quick })) {
    if (!only.split(',').includes(name)) continue
    console.error(`Measuring: ${name}`)
    rows.push(...(await measure(setup)))
  }
  return { rows }
}
