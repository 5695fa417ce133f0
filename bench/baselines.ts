// What authors do without us.

import { execFile, spawn } from 'node:child_process'
import { mkdtempSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { createInterface } from 'node:readline'
import { promisify } from 'node:util'
import { chromium } from 'playwright-core'
import { loadNpmConfig } from '../src/registry/npm-config.ts'
import { packageManager, pnpmSettings, registryAccess } from '../src/registry/package-managers.ts'
import type { Registry } from '../src/registry/registry.ts'
import { findBrowser } from '../src/system/chrome.ts'
import { writeFiles } from '../test/support/folder.ts'
import { node, seconds } from './measure.ts'

export interface Bench {
  registry: Registry
  scratch: string
  tarball: string
  dsh: string
  /** Points npm and pnpm at the registry that has this host. */
  env: Record<string, string>
}

/** `dsh plugin add` with our own pnpm 12, then one boot up to the ready line. `whileUp` is not counted. */
export async function addAndBoot(
  { registry, scratch, tarball, env: access }: Bench,
  dsh: string,
  whileUp = async (_url: string) => {},
) {
  const { bin } = await packageManager('pnpm@12', registry)
  const cwd = mkdtempSync(join(scratch, 'home-'))
  const env = {
    ...access,
    DSH_HOME: join(cwd, '.dsh'),
    DSH_TELEMETRY_DISABLED: '1',
    PATH: bin + delimiter + process.env.PATH,
  }
  const start = performance.now()
  await node([dsh, 'plugin', '--profile', 'web', 'add', tarball], { env, cwd })
  const flags = ['--profile', 'web', '--host', '127.0.0.1', '--port', '0', '--no-open']
  const host = spawn(process.execPath, [dsh, ...flags], {
    cwd,
    env: { ...process.env, ...env },
    stdio: ['ignore', 'pipe', 'ignore'],
  })
  try {
    for await (const line of createInterface({ input: host.stdout, signal: AbortSignal.timeout(60_000) })) {
      if (!line.startsWith('dsh web: ')) continue
      const elapsed = (performance.now() - start) / 1000
      await whileUp(line.split(' ')[2]!)
      return elapsed
    }
    throw new Error('The baseline host never printed its ready line.')
  } finally {
    host.kill('SIGKILL')
  }
}

/** `npm install -g` with an empty cache and, as ours, with install scripts; `dsh plugin add`, boot. It is given its pnpm for free. */
export async function handRecipe(bench: Bench) {
  const npm = await packageManager('npm', bench.registry)
  const prefix = mkdtempSync(join(bench.scratch, 'global-'))
  const flags = ['--global', '--prefix', prefix, '--cache', join(prefix, 'cache')]
  const install = await seconds(() =>
    node([...npm.args, 'install', ...flags, `@deepseek-ai/dsh@${bench.dsh}`], { env: bench.env }),
  )
  const modules = join(prefix, process.platform === 'win32' ? '' : 'lib', 'node_modules')
  return install + (await addAndBoot(bench, join(modules, '@deepseek-ai/dsh/lib/bin.js')))
}

/**
 * The least that any check on pnpm can cost with empty caches: pnpm's install of the host, and then the floor. It is
 * given pnpm and the release's versions for free, and runs no install script.
 */
export async function pnpmRecipe(bench: Bench, overrides: Record<string, string>) {
  const pnpm = await packageManager('pnpm@12', bench.registry)
  const cwd = mkdtempSync(join(bench.scratch, 'pnpm-'))
  writeFiles(cwd, {
    'package.json': { dependencies: { '@deepseek-ai/dsh': bench.dsh } },
    'pnpm-workspace.yaml': JSON.stringify({ nodeLinker: 'hoisted', overrides }),
  })
  using access = registryAccess(cwd, loadNpmConfig('.', { ...process.env, ...bench.env }))
  const empty = { store_dir: join(cwd, 'store'), cache_dir: join(cwd, 'metadata'), package_import_method: 'auto' }
  const env = { ...process.env, ...access.env, ...pnpmSettings(empty) }
  const install = await seconds(() =>
    promisify(execFile)(pnpm.command, [...pnpm.args, 'install', '--ignore-scripts'], { cwd, env }),
  )
  return install + (await addAndBoot(bench, join(cwd, 'node_modules/@deepseek-ai/dsh/lib/bin.js')))
}

/** The floor, then launching Chromium and waiting for the app to show. */
export async function floorWithPage(bench: Bench, dsh: string) {
  let page = 0
  async function whileUp(url: string) {
    const start = performance.now()
    await using browser = await chromium.launch({ executablePath: findBrowser() })
    const tab = await browser.newPage()
    await tab.goto(url)
    await tab.waitForSelector('[data-slot]', { state: 'attached' })
    page = (performance.now() - start) / 1000
  }
  return (await addAndBoot(bench, dsh, whileUp)) + page
}
