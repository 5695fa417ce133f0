import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { onTestFinished } from 'vitest'
import { type BumpRequest, planBump } from '../../src/bump/plan.ts'
import { loadRepository } from '../../src/plugin/repository.ts'
import { openRegistry } from '../../src/registry/registry.ts'
import { type RegistryStandIn, startRegistry } from '../stand-ins/registry.ts'
import { memoryFiles } from '../support/memory-files.ts'

export const OLDEST = '0.2.0-rc.2'
export const OLD = '0.2.1-rc.2'
export const NEW = '0.2.2-alpha.2'
export const TOOLS = '@deepseek-ai/dsh-tools'
export const SETTINGS = '@deepseek-ai/dsh-settings'
/** In every host before NEW. */
export const GONE = '@deepseek-ai/dsh-invariants'
export const CORDIS = '@deepseek-ai/cordis'

export const minutesAgo = (minutes: number) => new Date(Date.now() - minutes * 60_000)
export const LONG_AGO = minutesAgo(30 * 24 * 60)

export function plugin(fields: Record<string, unknown> = {}) {
  return { name: 'dsh-greeter', version: '1.0.0', dsh: { bundle: { patch: './cordis.patch.yml' } }, ...fields }
}

/** A registry with the two older hosts and, unless `ageMinutes` is null, the new one. */
export async function hostRegistry(ageMinutes: number | null = 120) {
  const registry = await startRegistry()
  onTestFinished(registry.close)
  for (const version of [OLDEST, OLD])
    registry.release(version, { packages: ['tools', 'settings', 'invariants'], time: LONG_AGO })
  if (ageMinutes !== null) registry.release(NEW, { cordis: '4.1.0', time: minutesAgo(ageMinutes) })
  return registry
}

/** Plans a bump of files in memory, by default of every plugin to NEW. */
export async function bump(
  given: Record<string, unknown>,
  options: Partial<Omit<BumpRequest, 'registry'>> & { hosts?: string[]; registry?: RegistryStandIn } = {},
) {
  const asText = (content: unknown) => (typeof content === 'string' ? content : `${JSON.stringify(content, null, 2)}\n`)
  const before = Object.fromEntries(Object.entries(given).map(([path, content]) => [path, asText(content)]))
  const repository = await loadRepository(memoryFiles(before))
  const targets = Object.fromEntries(repository.plugins.map(({ path }) => [path, options.hosts ?? [NEW]]))
  const registry = openRegistry((options.registry ?? (await hostRegistry())).config)
  const plan = await planBump({ repository, targets, ...options, registry })
  // Few of these plugins have `engines.dsh`.
  const left = plan.left.filter(({ reason }) => reason !== 'no-engines')
  const after = { ...before, ...Object.fromEntries(plan.changes.map((change) => [change.path, change.after])) }
  return {
    ...plan,
    after,
    left,
    allLeft: plan.left,
    json: (path = 'package.json') => JSON.parse(after[path]!.replace(/^\uFEFF/, '')),
    reasons: left.map(({ reason }) => reason),
    outcomes: plan.results.map(({ outcome }) => outcome),
  }
}

export const read = (root: string, path: string) => readFileSync(join(root, path), 'utf8')
