// The CPU that one lockfile costs a process that makes many, as the bot does on release day, children included.
// The baseline is the repository's own package manager, run for the same edit. It needs a POSIX shell.
import assert from 'node:assert/strict'
import { execFile } from 'node:child_process'
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { parseArgs, promisify } from 'node:util'
import { writeChanges } from '../src/bump/edit/write.ts'
import { updateLockfiles } from '../src/bump/lockfile/update.ts'
import { planBump } from '../src/bump/plan.ts'
import { openCheckout } from '../src/plugin/checkout.ts'
import type { PackageManagerName } from '../src/registry/package-managers.ts'
import { openRegistry } from '../src/registry/registry.ts'
import { scratchFolder } from '../src/system/cleanup.ts'
import { startRegistry } from '../test/stand-ins/registry.ts'
import { fetchManager, run as runManager, usageOf } from '../test/support/package-managers.ts'

const [OLD, NEW, TOOLS] = ['0.2.1-rc.2', '0.2.2-rc.1', '@deepseek-ai/dsh-tools']
const LONG_AGO = new Date(0)
const MAX_GROWTH = 12
const rounded = (value: number) => Math.round(value * 100) / 100

export async function run(args: string[]): Promise<Record<string, unknown>> {
  const options = {
    managers: { type: 'string', default: 'npm,pnpm@10,pnpm@12,yarn@1,yarn@4,bun' },
    packages: { type: 'string', default: '300' },
    runs: { type: 'string', default: '20' },
  } as const
  const { values } = parseArgs({ args, options })
  const [packages, runs] = [Number(values.packages), Number(values.runs)]
  const rows = []
  await fetchManager('pnpm@12')
  for (const manager of values.managers.split(',') as PackageManagerName[]) {
    const small = await measure(manager, packages, runs, true)
    const large = await measure(manager, packages * 10, runs, false)
    const growth = rounded(large.cpuSeconds / small.cpuSeconds)
    assert.ok(growth <= MAX_GROWTH, `${manager}: ten times the lockfile cost ${growth} times the CPU.`)
    rows.push({ manager, packages, ...small, cpuSecondsAtTenTimes: large.cpuSeconds, growth })
  }
  return { rows }
}

async function measure(manager: PackageManagerName, packages: number, runs: number, compares: boolean) {
  const registry = await startRegistry()
  await using _ = { [Symbol.asyncDispose]: registry.close }
  using scratch = scratchFolder()
  const { lockfile, lock, frozen } = usageOf(manager)
  // Each tenth package is a direct dependency, and each needs the next two.
  for (let index = 0; index < packages; index++) {
    const needs = [index + 1, index + 2].filter((next) => next % 10 > index % 10).map((next) => [`p${next}`, '^1.0.0'])
    registry.publish({ name: `p${index}`, version: '1.0.0', dependencies: Object.fromEntries(needs) }, {}, LONG_AGO)
  }
  registry.release(OLD, { time: LONG_AGO })
  const direct = Object.fromEntries(Array.from({ length: packages / 10 }, (_, index) => [`p${index * 10}`, '^1.0.0']))
  const manifest = { name: 'plugin', version: '1.0.0', dsh: { bundle: {} }, peerDependencies: { [TOOLS]: OLD } }
  mkdirSync(join(scratch.path, '.git'))
  writeFileSync(
    join(scratch.path, 'package.json'),
    JSON.stringify({ ...manifest, devDependencies: { ...direct, [TOOLS]: OLD } }),
  )
  await runManager(manager, lock, scratch.path, registry)
  const stale = readFileSync(join(scratch.path, lockfile))
  registry.release(NEW, { time: LONG_AGO })

  const { cpu, peakMb } = await costOfChild('bump', scratch.path, registry.url, runs)
  const cpuSeconds = cpu / runs
  const made = readFileSync(join(scratch.path, lockfile), 'utf8')
  assert.ok(
    made.includes(NEW) && !new RegExp(`tools[@-](npm:)?${OLD}['"(.]`).test(made),
    `${manager}: the host did not move.`,
  )
  assert.equal(new Set(made.match(/(?<=^|[\s"/])p\d+(?=[@"])/gm)).size, packages, `${manager}: packages were lost.`)
  await runManager(manager, frozen, scratch.path, registry)
  if (!compares) return { cpuSeconds: rounded(cpuSeconds) }
  using copy = scratchFolder()
  writeFileSync(join(copy.path, 'package.json'), readFileSync(join(scratch.path, 'package.json')))
  writeFileSync(join(copy.path, lockfile), stale)
  const baseline = (await costOfChild(manager, copy.path, registry.url, runs)).cpu / runs
  return { cpuSeconds: rounded(cpuSeconds), ratioToOwnManager: rounded(cpuSeconds / baseline), peakMb }
}

/** In a process of its own, so that the stand-in registry is not counted. */
async function costOfChild(...args: (string | number)[]) {
  const command = ['-ec', '"$@"; times', 'sh', process.execPath, import.meta.filename, ...args.map(String)]
  const { stdout } = await promisify(execFile)('sh', command)
  const times = [...stdout.matchAll(/(\d+)m([\d.]+)s/g)]
  const cpu = times.reduce((total, [, minutes, seconds]) => total + Number(minutes) * 60 + Number(seconds), 0)
  return { cpu, peakMb: Math.round(Number.parseInt(stdout, 10) / 1024) }
}

async function bumpRepeatedly(folder: string, url: string, runs: number): Promise<void> {
  const registry = openRegistry({ registry: url })
  for (let left = runs; left > 0; left--) {
    const repository = await openCheckout(folder)
    const plan = await planBump({ repository, targets: { '.': [NEW] }, registry })
    const { changes } = await updateLockfiles(plan, repository.files, registry)
    assert.equal(changes.length, 2, 'The manifest and the lockfile must change.')
    if (left === 1) writeChanges(folder, changes)
  }
}

async function lockRepeatedly(manager: PackageManagerName, folder: string, url: string, runs: number): Promise<void> {
  const { lockfile, lock } = usageOf(manager)
  const stale = readFileSync(join(folder, lockfile))
  for (let left = runs; left > 0; left--) {
    writeFileSync(join(folder, lockfile), stale)
    await runManager(manager, manager.startsWith('pnpm') ? [...lock, '--no-frozen-lockfile'] : lock, folder, { url })
    assert.ok(readFileSync(join(folder, lockfile), 'utf8').includes(NEW), `${manager} did not move the host.`)
  }
}

if (import.meta.main) {
  const [job, folder, url, runs] = process.argv.slice(2) as ['bump' | PackageManagerName, string, string, string]
  await (job === 'bump' ? bumpRepeatedly(folder, url, Number(runs)) : lockRepeatedly(job, folder, url, Number(runs)))
  console.log(String(process.resourceUsage().maxRSS))
}
