import { resolve } from 'node:path'
import { undoKilledRun, writeChanges } from '../../bump/edit/write.ts'
import { findRoot, openCheckout } from '../../plugin/checkout.ts'
import { resolveHosts } from '../../plugin/hosts.ts'
import { loadNpmConfig } from '../../registry/npm-config.ts'
import { openRegistry } from '../../registry/registry.ts'
import { renderDiff } from '../../render/bump.ts'
import { renderRepaired } from '../../render/terminal.ts'
import { type Repaired, repairPlugin } from '../../repair/repair.ts'
import { InputError } from '../../system/errors.ts'
import { EXIT } from '../exit-codes.ts'
import { showProgress } from '../progress.ts'

export async function run(
  dir: string,
  { dsh: typed, dryRun = false, json }: { dsh: string[]; dryRun?: boolean; json?: boolean },
): Promise<number> {
  if (!dryRun && (await undoKilledRun(findRoot(resolve(dir)))))
    showProgress('An earlier run was interrupted. Its edits are undone first.')
  const { root, plugins } = await openCheckout(dir)
  const registry = openRegistry(loadNpmConfig('.'))
  const [dsh = '', second] = await resolveHosts(typed, registry)
  if (second) throw new InputError('`repair` takes one host. Give --dsh once.')
  const all: Repaired[] = []
  for (const plugin of plugins)
    all.push(await repairPlugin(root, plugin, dsh, { registry, onProgress: showProgress, scripts: true }))
  const changes = all.flatMap((one) => one.changes)
  if (!dryRun) writeChanges(root, changes)

  const results = all.map(({ result, repairs, refused }) => ({ ...result, repairs, refused }))
  const report = { schema: 1, dryRun, files: changes.map(({ path }) => path), results }
  const diff = dryRun && !json ? await renderDiff(changes) : []
  console.log(
    json ? JSON.stringify(report, null, 2) : [...diff, ...all.map((one) => renderRepaired(one, dryRun))].join('\n'),
  )
  if (results.some(({ verdict, refused }) => verdict === 'broken' || refused.length > 0)) return EXIT.failing
  return results.some(({ verdict }) => verdict === 'inconclusive') ? EXIT.inconclusive : EXIT.fine
}
