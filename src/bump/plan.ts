import { evaluateGate, isBelowFloor, namesHostRelease, requirementsOf, startsAbove } from '../plugin/gate.ts'
import type { Plugin, Repository } from '../plugin/repository.ts'
import { type Manifest, manifestFile } from '../registry/manifest.ts'
import type { Registry } from '../registry/registry.ts'
import { isLockstepName, sortVersions } from '../registry/versions.ts'
import { valueAt } from '../system/values.ts'
import { applyPatches } from './edit/changes.ts'
import { HostPackages } from './host-packages.ts'
import { planMentions } from './mentions/plan.ts'
import type { BumpPlan, BumpResult, Left, Strategy } from './model.ts'
import { type PluginAfter, planProject } from './plan-project.ts'
import { findDeclarations } from './project/declarations.ts'
import { findProjects } from './project/projects.ts'
import { isMarkedBad, listedHosts, storeFields } from './project/store-fields.ts'
import type { Aim } from './rules/decisions.ts'

export interface BumpRequest {
  repository: Repository
  /** Each plugin's path, to every host that it may claim, whether or not it covers that host already. */
  targets: Record<string, string[]>
  /** Each plugin's path, to the hosts that it is known not to work on. No edit newly admits one. */
  broken?: Record<string, string[]>
  registry: Registry
  /** By default, the one in the repository's settings. */
  strategy?: Strategy
  /** An earlier bump made these claims but could not move the pins, so judge the pins as it would have. */
  resumes?: boolean
  now?: Date
}

/** Works out every edit but the lockfiles'. It only reads, and the same input gives the same plan. */
export async function planBump(request: BumpRequest): Promise<BumpPlan> {
  const { repository, strategy = repository.settings.strategy } = request
  const { files, settings, plugins } = repository
  const packages = new HostPackages(request.registry, request.now ?? new Date())
  const aims = new Map(
    await Promise.all(plugins.map(async (one) => [one, await aimFor(one, request, packages)] as const)),
  )
  const aimOf = (plugin: Plugin): Aim => aims.get(plugin) as Aim
  const planned = await Promise.all(
    (await findProjects(repository)).map((project) =>
      planProject({ project, declarations: findDeclarations(project), aimOf, strategy, packages }, files, {
        enabled: settings['dev-pins'],
        resumes: request.resumes,
      }),
    ),
  )
  const after = planned.flatMap((project) => project.plugins)
  const patches = planned.flatMap((project) => project.patches)
  const mentions = await planMentions(repository, after, { aimOf, strategy, listsOutdated: patches.length > 0 })
  const results = after.flatMap((one) => resultsOf(one, aimOf(one.plugin)))
  return {
    results,
    edits: [...patches.map(({ edit }) => edit), ...mentions.edits],
    left: [
      ...after.flatMap((one) => unbumpable(one, aimOf(one.plugin))),
      ...planned.flatMap(({ left }) => left),
      ...mentions.left,
    ],
    changes: [...(await applyPatches(files, patches)), ...mentions.changes],
    waitingFor: [...new Set(planned.flatMap(({ waitingFor }) => waitingFor))].sort(),
    registryError: packages.outage,
    relocks: planned.flatMap(({ relocks }) => relocks),
  }
}

async function aimFor(plugin: Plugin, request: BumpRequest, packages: HostPackages): Promise<Aim> {
  const hostsIn = (byPath: unknown): string[] => (valueAt(byPath, plugin.path) as string[] | undefined) ?? []
  const failed = hostsIn(request.broken)
  const allowed = sortVersions(hostsIn(request.targets)).filter((host) => !failed.includes(host))
  const floors = await withoutOtherPeople(plugin, allowed, packages)
  const marked = storeFields(plugin.manifest).flatMap(({ value }) => listedHosts(value).filter(isMarkedBad))
  return {
    allowed,
    wanted: allowed.filter((host) => !isBelowFloor(floors, host)),
    broken: [...failed, ...marked.map(({ version }) => version).filter((version) => !allowed.includes(version))],
  }
}

/** The manifest without the peers whose numbers only look like a floor, since they are not the host's. */
async function withoutOtherPeople(plugin: Plugin, hosts: string[], packages: HostPackages): Promise<Manifest> {
  const { published, workspace } = plugin
  const high = Object.entries(requirementsOf(published)).filter(
    ([name, range]) => isLockstepName(name) && hosts.some((host) => startsAbove(range, host)),
  )
  if (high.length === 0) return published
  const peerDependencies = { ...(published.peerDependencies as Record<string, unknown>) }
  for (const [name, range] of high) {
    const isSibling = workspace?.members.some(({ manifest }) => manifest.name === name)
    if (isSibling || (!namesHostRelease(range) && (await packages.isThirdParty(name, range))))
      delete peerDependencies[name]
  }
  return { ...published, peerDependencies }
}

function resultsOf({ plugin, published }: PluginAfter, { allowed, wanted }: Aim): BumpResult[] {
  function outcomeOn(host: string): BumpResult['outcome'] {
    if (!wanted.includes(host)) return 'below-floor'
    if (!evaluateGate(published, host).covered) return 'cannot-fix'
    return evaluateGate(plugin.published, host).covered ? 'covered' : 'bumped'
  }
  return allowed.map((dsh) => ({ plugin: plugin.name, path: plugin.path, dsh, outcome: outcomeOn(dsh) }))
}

/** What is wrong with a plugin as a whole, and not with one of its declarations. */
function unbumpable({ plugin, published }: PluginAfter, { allowed, wanted }: Aim): Left[] {
  const place = { file: manifestFile(plugin.path), key: '' }
  const skipped = allowed.filter((host) => !wanted.includes(host))
  const invalid = new Set(wanted.flatMap((host) => evaluateGate(published, host).invalid ?? []))
  return [
    ...skipped.map(
      (host): Left => ({
        ...place,
        reason: 'below-floor',
        message: `dsh ${host} is older than what ${plugin.name} declares.`,
      }),
    ),
    ...[...invalid].map(
      (fault): Left => ({ ...place, reason: 'not-a-range', message: `The gate cannot read it: ${fault}.` }),
    ),
  ]
}
