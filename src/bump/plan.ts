// Plans a bump: for each project its supported ranges and its pins, then the stores' lists and the mentions.
import { ENGINES_KEY, evaluateGate } from '../plugin/gate.ts'
import type { Plugin, Repository } from '../plugin/repository.ts'
import { type Manifest, manifestFile } from '../registry/manifest.ts'
import type { Registry } from '../registry/registry.ts'
import { isLockstepName } from '../registry/versions.ts'
import { valueAt } from '../system/values.ts'
import { applyPatches, type FilePatch, valuePatch } from './edit/patches.ts'
import { HostPackages } from './host-packages.ts'
import { type BumpedPlugin, updateMentions } from './mentions.ts'
import { type BumpPlan, type BumpResult, type ChangedSpec, type Skip, type Strategy, skip } from './model.ts'
import { namedHosts, updatePins } from './pins.ts'
import { type Declaration, findProjects, isUsedAs, SUPPORTED_RANGES, whyUneditable } from './project.ts'
import { updateStoreLists } from './store-fields.ts'
import { followPins, updateRange } from './supported-ranges.ts'
import { type BumpContext, findTargets, type ProjectContext, type SpecUpdate, type Targets } from './targets.ts'

export interface BumpRequest {
  repository: Repository
  /** Each plugin's path, to every host that it may declare, whether or not it covers that host already. */
  targets: Record<string, string[]>
  /** Each plugin's path, to the hosts that it is known not to work on. No edit newly admits one. */
  broken?: Record<string, string[]>
  registry: Registry
  /** By default, the one in the repository's settings. */
  strategy?: Strategy
  /** An earlier bump edited the ranges but could not move the pins, so judge the pins as it would have. */
  resumes?: boolean
  now?: Date
}

interface ProjectPlan {
  plugins: BumpedPlugin[]
  steps: (FilePatch | Skip)[]
  changedSpecs: ChangedSpec[]
}

/** Works out every edit but the lockfiles'. It only reads, and the same input gives the same plan. */
export async function planBump(request: BumpRequest): Promise<BumpPlan> {
  const { repository, strategy = repository.settings.strategy } = request
  const { files, settings } = repository
  const packages = new HostPackages(request.registry, request.now ?? new Date())
  const targets = new Map<Plugin, Targets>()
  for (const plugin of repository.plugins) {
    const hostsIn = (byPath: unknown): string[] => (valueAt(byPath, plugin.path) as string[] | undefined) ?? []
    targets.set(plugin, await findTargets(plugin, hostsIn(request.targets), hostsIn(request.broken), packages))
  }
  const context: BumpContext = { targetsOf: (plugin) => targets.get(plugin) as Targets, strategy, packages, files }
  const projects = await Promise.all(
    findProjects(repository.plugins).map((one) =>
      planProject({ ...context, ...one }, settings['dev-pins'], request.resumes),
    ),
  )
  const plugins = projects.flatMap((project) => project.plugins)
  const declared = projects.flatMap((project) => project.steps)
  const hasEdits = declared.some((step) => 'edit' in step)
  const steps = [
    ...plugins.flatMap((one) => whyUnbumpable(one, context)),
    ...declared,
    ...(await updateMentions(settings.files, plugins, context, hasEdits)),
  ]
  const patches = steps.filter((step) => 'edit' in step)
  return {
    results: plugins.flatMap((one) => resultsOf(one, context)),
    edits: patches.map(({ edit }) => edit),
    left: steps.filter((step) => 'reason' in step),
    changes: await applyPatches(files, patches),
    waitingFor: [...packages.awaited].sort(),
    registryError: packages.outage,
    changedSpecs: projects.flatMap((project) => project.changedSpecs),
  }
}

async function planProject(context: ProjectContext, enabled: boolean, resumes?: boolean): Promise<ProjectPlan> {
  const { declarations, targetsOf, strategy } = context
  const supported = declarations.filter((one) => isUsedAs(one, ...SUPPORTED_RANGES))
  const ranges = (await Promise.all(supported.map((one) => updateRange(one, context)))).flat()
  const named = await namedHosts(context)
  const pins = await updatePins(context, { enabled, resumes, named })
  const [rangeUpdates, pinUpdates] = [ranges.filter((one) => 'spec' in one), pins.filter((one) => 'spec' in one)]
  const all = [...rangeUpdates, ...pinUpdates, ...(await followPins(pinUpdates, rangeUpdates, context))]
  const last = new Map(all.filter((one) => one.spec !== one.declaration.spec).map((one) => [one.declaration, one]))
  const updates = declarations.flatMap((declaration) => last.get(declaration) ?? [])

  const uses = updates.flatMap((update) => update.declaration.uses.map((use) => ({ ...use, update })))
  const byFolder = Map.groupBy(uses, ({ member }) => member.path)
  const plugins = context.plugins.map((plugin): BumpedPlugin => {
    const own = byFolder.get(plugin.path)?.filter(({ depType }) => SUPPORTED_RANGES.includes(depType)) ?? []
    const gated = own.filter(({ depType }) => depType !== 'store')
    const specs = gated.map(({ depType, update }) => [
      depType === 'peer' ? update.declaration.name : ENGINES_KEY,
      update.spec,
    ])
    const published = withRanges(plugin.published, Object.fromEntries(specs))
    return { plugin, published, named: named.get(plugin.path) ?? [], ranges: own.map(({ update }) => update) }
  })
  const steps = [
    ...updates.map(({ declaration: one, spec, why }) => valuePatch(one, one.prefix + one.spec, one.prefix + spec, why)),
    ...[...ranges, ...pins].filter((one) => 'reason' in one),
    ...plugins.flatMap(({ plugin, published }) =>
      updateStoreLists(plugin, published, targetsOf(plugin).wanted, strategy),
    ),
    ...declarations.flatMap(whyShadowing),
  ]
  return { plugins, steps, changedSpecs: changedSpecs(updates, pinUpdates, context) }
}

function withRanges(manifest: Manifest, { [ENGINES_KEY]: dsh, ...peers }: Record<string, string>): Manifest {
  return {
    ...manifest,
    ...(dsh && { engines: { ...(manifest.engines as object), dsh } }),
    ...(Object.keys(peers).length > 0 && { peerDependencies: { ...(manifest.peerDependencies as object), ...peers } }),
  }
}

/** What the edits of one project ask of its lockfiles. */
function changedSpecs(updates: SpecUpdate[], pins: SpecUpdate[], context: ProjectContext): ChangedSpec[] {
  const { root, strategy, targetsOf } = context
  const ofPins = pins.flatMap(({ declaration: { name, uses }, host }) =>
    host ? uses.map(({ member }): ChangedSpec => ({ folder: member.path, root, name, kind: 'installed', host })) : [],
  )
  const pinned = new Set(ofPins.map(({ folder }) => folder))
  const ofEdits = updates.flatMap(({ declaration: { name, uses } }) =>
    uses.flatMap(({ member: { path: folder, manifest, users }, depType }): ChangedSpec[] => {
      const spec = { folder, root, name }
      if (depType === 'store') return []
      if (depType === 'engines') return [{ ...spec, kind: 'engines' }]
      if (depType === 'peer' && valueAt(manifest.devDependencies, name)) return [{ ...spec, kind: 'pinned-peer' }]
      // A replaced peer no longer admits the locked host, so the lockfile cannot stay on it.
      const isForced = strategy === 'replace' && depType === 'peer' && isLockstepName(name) && !pinned.has(folder)
      return [{ ...spec, kind: 'installed', host: isForced ? users.map(targetsOf)[0]?.wanted.at(-1) : undefined }]
    }),
  )
  return [...ofPins, ...ofEdits]
}

function resultsOf({ plugin, published }: BumpedPlugin, { targetsOf }: BumpContext): BumpResult[] {
  const { allowed, wanted } = targetsOf(plugin)
  function outcomeOn(host: string): BumpResult['outcome'] {
    if (!wanted.includes(host)) return 'below-floor'
    if (!evaluateGate(published, host).covered) return 'cannot-fix'
    return evaluateGate(plugin.published, host).covered ? 'covered' : 'bumped'
  }
  return allowed.map((dsh) => ({ plugin: plugin.name, path: plugin.path, dsh, outcome: outcomeOn(dsh) }))
}

/** What is wrong with a plugin as a whole, and not with one of its declarations. */
function whyUnbumpable({ plugin, published }: BumpedPlugin, { targetsOf }: BumpContext): Skip[] {
  const { allowed, wanted } = targetsOf(plugin)
  const file = manifestFile(plugin.path)
  const older = allowed.filter((host) => !wanted.includes(host))
  const faults = new Set(wanted.flatMap((host) => evaluateGate(published, host).invalid ?? []))
  return [
    ...older.map((host) => skip({ file }, 'below-floor', `dsh ${host} is older than what ${plugin.name} declares.`)),
    ...[...faults].map((fault) => skip({ file }, 'not-a-range', `The gate cannot read it: ${fault}.`)),
  ]
}

function whyShadowing(declaration: Declaration): Skip[] {
  const { name, isSibling } = declaration
  if (!isUsedAs(declaration, 'dependency') || !isLockstepName(name) || isSibling) return []
  const message = `As a dependency, ${name} is installed for users and shadows the host's copy. Make it a peer.`
  return [whyUneditable(declaration) ?? skip(declaration, 'shadows-host', message)]
}
