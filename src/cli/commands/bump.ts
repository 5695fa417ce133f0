import { existsSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { JOURNAL_FILE, undoKilledRun, writeChanges } from '../../bump/edit/write.ts'
import { updateLockfiles } from '../../bump/lockfile/update.ts'
import type { BumpPlan, Strategy } from '../../bump/model.ts'
import { planBump } from '../../bump/plan.ts'
import type { ChangesResult } from '../../check/changes.ts'
import type { Checkout } from '../../plugin/checkout.ts'
import { findRoot, openCheckout } from '../../plugin/checkout.ts'
import { resolveHosts, unknownHost } from '../../plugin/hosts.ts'
import { folderSubject } from '../../plugin/subjects.ts'
import { loadNpmConfig } from '../../registry/npm-config.ts'
import { openRegistry, type Registry } from '../../registry/registry.ts'
import { HOST_PACKAGE } from '../../registry/versions.ts'
import { renderDiff, renderEdits, renderLeft, renderSummary } from '../../render/bump.ts'
import { renderChanges } from '../../render/terminal.ts'
import { lazyBrowser } from '../../system/chrome.ts'
import { messageOf } from '../../system/errors.ts'
import { EXIT } from '../exit-codes.ts'
import { showProgress } from '../progress.ts'

interface Options {
  dsh: string[]
  strategy?: Strategy
  dryRun?: boolean
  lockfile: boolean
  read: boolean
  json?: boolean
}

export async function run(dir: string, options: Options): Promise<number> {
  const { strategy, dryRun = false } = options
  const root = findRoot(resolve(dir))
  if (dryRun && existsSync(join(root, JOURNAL_FILE)))
    showProgress('An earlier bump was interrupted. A real run first undoes its edits.')
  if (!dryRun && (await undoKilledRun(root)))
    showProgress('An earlier bump was interrupted. Its edits are undone first.')
  const checkout = await openCheckout(dir)
  // Without the project's .npmrc: a repository must not choose where the host's packages come from.
  const registry = openRegistry(loadNpmConfig())
  const targets = await Promise.all(
    checkout.plugins.map(async ({ path, published }) => [path, await resolveHosts(options.dsh, registry, published)]),
  )
  let plan = await planBump({
    repository: checkout,
    targets: Object.fromEntries(targets),
    registry,
    strategy,
    resumes: true,
  })
  if (plan.registryError) showProgress(plan.registryError)
  else if (plan.edits.length > 0) await noteUnlisted(plan, registry)
  const warnings = options.read ? await unfitCode(plan, checkout, registry) : []
  if (options.lockfile) plan = await updateLockfiles(plan, checkout.files, registry)
  if (!dryRun) writeChanges(checkout.root, plan.changes)
  console.log(options.json ? asJson(plan, dryRun, warnings) : await asText(plan, dryRun, warnings))
  return EXIT.fine
}

/** A version may be bumped to before it is published, but more often it is a slip. */
async function noteUnlisted({ results }: BumpPlan, registry: Registry): Promise<void> {
  const listing = await registry.listing(HOST_PACKAGE).catch(() => undefined)
  for (const host of new Set(results.map(({ dsh }) => dsh))) {
    if (listing && !listing.versions[host]) showProgress(`${unknownHost(host, listing).message} The bump goes ahead.`)
  }
}

/** What the code uses and a newly admitted host lacks. The bump goes ahead, also when that host cannot be read. */
async function unfitCode(
  { results }: BumpPlan,
  { root, plugins }: Checkout,
  registry: Registry,
): Promise<ChangesResult[]> {
  const admitted = results.filter(({ outcome }) => outcome === 'bumped')
  if (admitted.length === 0) return []
  const [{ HostComparer }, { createRuntimes }] = await Promise.all([
    import('../../check/changes.ts'),
    import('../../check/runtimes.ts'),
  ])
  await using browser = lazyBrowser()
  const comparer = new HostComparer(createRuntimes({ registry, onProgress: showProgress }), browser.open)
  const found: ChangesResult[] = []
  for (const [dsh, own] of Map.groupBy(admitted, (result) => result.dsh)) {
    try {
      for (const plugin of plugins.filter(({ path }) => own.some((result) => result.path === path)))
        found.push(await comparer.changesFor(folderSubject(root, plugin), dsh))
    } catch (error) {
      showProgress(`The code was not compared with dsh ${dsh}: ${messageOf(error)}`)
    }
  }
  return found.filter(({ findings }) => findings.length > 0)
}

function asJson(plan: BumpPlan, dryRun: boolean, warnings: ChangesResult[]): string {
  const { results, edits, left, changes, waitingFor, publishCommands, registryError } = plan
  const files = changes.map(({ path }) => path)
  return JSON.stringify(
    { schema: 1, dryRun, results, files, edits, left, waitingFor, publishCommands, registryError, warnings },
    null,
    2,
  )
}

async function asText(plan: BumpPlan, dryRun: boolean, warnings: ChangesResult[]): Promise<string> {
  const made = dryRun ? await renderDiff(plan.changes) : renderEdits(plan)
  const advice =
    warnings.length > 0
      ? [
          'Change these lines before you publish, or users get a plugin that is admitted and broken. Try `dsh-lockstep repair`.',
        ]
      : []
  return [...made, ...renderLeft(plan), ...renderSummary(plan, dryRun), ...warnings.map(renderChanges), ...advice].join(
    '\n',
  )
}
