// Plans a bump: for each project its supported ranges and its pins, then the stores' lists and the mentions.
import { admits, ENGINES_KEY, evaluateGate, namesHostRelease, requirementsOf } from '../plugin/gate.ts'
import type { Plugin, Repository } from '../plugin/repository.ts'
import { type Manifest, manifestFile } from '../registry/manifest.ts'
import type { Registry } from '../registry/registry.ts'
import { isLockstepName, sortVersions, versionsNamedBy } from '../registry/versions.ts'
import { valueAt } from '../system/values.ts'
import { applyPatches, type FilePatch, valuePatch } from './edit/patches.ts'
import { HostPackages } from './host-packages.ts'
import { fileNamesIn } from './install-files.ts'
import { type BumpedPlugin, updateMentions } from './mentions.ts'
import { type BumpPlan, type BumpResult, type LockedSpec, type Skip, type Strategy, skip } from './model.ts'
import type { PinOptions } from './pins.ts'
import { namedHosts, updatePins } from './pins.ts'
import { type Declaration, findProjects, isUsedAs, PINS, SUPPORTED_RANGES, usersOf, whyUneditable } from './project.ts'
import { planRelease } from './release.ts'
import { updateStoreLists } from './store-fields.ts'
import { updatePeersForNpm, updateRange } from './supported-ranges.ts'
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
  /**
   * The targets that pins move to even where the gate covers them already, such as the heads of `latest` and `next`.
   * By default, all. Pins always follow a host that the bump newly covers.
   */
  pinHosts?: string[]
  /** An earlier bump may have edited the ranges and not the pins, so judge the pins as it would have. */
  resumes?: boolean
  now?: Date
}

interface ProjectPlan {
  plugins: BumpedPlugin[]
  steps: (FilePatch | Skip)[]
  lockedSpecs: LockedSpec[]
  publishCommands: string[]
}

/** Works out every edit but the lockfiles'. It only reads, and the same input gives the same plan. */
export async function planBump(request: BumpRequest): Promise<BumpPlan> {
  const { repository, strategy = repository.settings.strategy } = request
  const { files, settings } = repository
  const packages = new HostPackages(request.registry, request.now ?? new Date())
  const targets = new Map<Plugin, Targets>()
  for (const plugin of repository.plugins) {
    const hostsIn = (byPath: unknown): string[] => (valueAt(byPath, plugin.path) as string[] | undefined) ?? []
    const hosts = { requested: hostsIn(request.targets), failed: hostsIn(request.broken), pinHosts: request.pinHosts }
    targets.set(plugin, await findTargets(plugin, hosts, packages))
  }
  const context: BumpContext = { targetsOf: (plugin) => targets.get(plugin) as Targets, strategy, packages, files }
  const projects = await Promise.all(
    findProjects(repository.plugins).map(async (project) => {
      const rootFiles = await fileNamesIn(files, project.root)
      return planProject(
        { ...context, ...project, rootFiles },
        { enabled: settings['dev-pins'], resumes: request.resumes },
      )
    }),
  )
  const plugins = projects.flatMap((project) => project.plugins)
  const declared = projects.flatMap((project) => project.steps)
  const hasEdits = declared.some((step) => 'edit' in step)
  const steps = [
    ...plugins.flatMap((one) => whyUnbumpable(one, context)),
    ...declared,
    ...(hasEdits ? plugins.flatMap(whyUnlisted) : []),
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
    publishCommands: projects.flatMap((project) => project.publishCommands),
    lockedSpecs: projects.flatMap((project) => project.lockedSpecs),
  }
}

async function planProject(context: ProjectContext, pinOptions: PinOptions): Promise<ProjectPlan> {
  const { declarations, targetsOf, strategy } = context
  const supported = declarations.filter((one) => isUsedAs(one, ...SUPPORTED_RANGES))
  const ranges = (await Promise.all(supported.map((one) => updateRange(one, context)))).flat()
  const pins = await updatePins(context, pinOptions)
  const [rangeUpdates, pinUpdates] = [ranges.filter((one) => 'spec' in one), pins.filter((one) => 'spec' in one)]
  const all = [...rangeUpdates, ...pinUpdates, ...(await updatePeersForNpm(rangeUpdates, context))]
  const last = new Map(all.filter((one) => one.spec !== one.declaration.spec).map((one) => [one.declaration, one]))
  const updates = declarations.flatMap((declaration) => last.get(declaration) ?? [])

  const plugins = await bumpedPlugins(
    updates,
    pinUpdates.filter(({ declaration }) => last.has(declaration)),
    context,
  )
  const lists = plugins.flatMap(({ plugin, published }) =>
    updateStoreLists(plugin, published, targetsOf(plugin).wanted, strategy),
  )
  const listed = new Set(lists.flatMap((step) => ('edit' in step ? step.edit.file : [])))
  const publishedUses = updates
    .flatMap(({ declaration }) => declaration.uses)
    .filter(({ depType }) => !PINS.includes(depType))
  const changedFiles = listed.union(new Set(publishedUses.map(({ member }) => manifestFile(member.path))))
  const changed = context.members.filter(({ path }) => changedFiles.has(manifestFile(path)))
  const release =
    updates.length + listed.size > 0 ? await planRelease(changed, newHosts(plugins, context), context) : undefined
  const steps = [
    ...updates.map(({ declaration: one, spec, why }) => valuePatch(one, one.prefix + one.spec, one.prefix + spec, why)),
    ...[...ranges, ...pins].filter((one) => 'reason' in one),
    ...lists,
    ...declarations.flatMap(whyShadowing),
    ...(release?.changesets ?? []),
  ]
  return {
    plugins,
    steps,
    lockedSpecs: lockedSpecs(last, pinUpdates, context),
    publishCommands: release?.commands ?? [],
  }
}

async function bumpedPlugins(
  updates: SpecUpdate[],
  pins: SpecUpdate[],
  context: ProjectContext,
): Promise<BumpedPlugin[]> {
  const named = await namedHosts(context)
  const uses = updates.flatMap((update) => update.declaration.uses.map((use) => ({ ...use, update })))
  const byFolder = Map.groupBy(uses, ({ member }) => member.path)
  const moved = pins.flatMap(({ declaration, host }) =>
    host ? usersOf(declaration).map((plugin) => ({ plugin, host })) : [],
  )
  const movedByPlugin = Map.groupBy(moved, ({ plugin }) => plugin)
  return context.plugins.map((plugin): BumpedPlugin => {
    const own = byFolder.get(plugin.path)?.filter(({ depType }) => SUPPORTED_RANGES.includes(depType)) ?? []
    const gated = own.filter(({ depType }) => depType !== 'store')
    const specs = gated.map(({ depType, update }) => [
      depType === 'peer' ? update.declaration.name : ENGINES_KEY,
      update.spec,
    ])
    const published = withRanges(plugin.published, Object.fromEntries(specs))
    const pinnedTo = movedByPlugin.get(plugin)?.map(({ host }) => host) ?? []
    return { plugin, published, pinnedTo, named: named.get(plugin.path) ?? [], ranges: own.map(({ update }) => update) }
  })
}

/** The hosts that the edits are about: those newly covered or pinned, or else all the targets. */
function newHosts(plugins: BumpedPlugin[], context: BumpContext): string[] {
  const results = plugins.flatMap((one) => resultsOf(one, context)).filter(({ outcome }) => outcome !== 'below-floor')
  const bumped = results.filter(({ outcome, pinsMoved }) => outcome === 'bumped' || pinsMoved)
  return sortVersions((bumped.length > 0 ? bumped : results).map(({ dsh }) => dsh))
}

function withRanges(manifest: Manifest, { [ENGINES_KEY]: dsh, ...peers }: Record<string, string>): Manifest {
  return {
    ...manifest,
    ...(dsh && { engines: { ...(manifest.engines as object), dsh } }),
    ...(Object.keys(peers).length > 0 && { peerDependencies: { ...(manifest.peerDependencies as object), ...peers } }),
  }
}

/** What one project's declarations ask of its lockfiles. */
function lockedSpecs(updates: Map<Declaration, SpecUpdate>, pins: SpecUpdate[], context: ProjectContext): LockedSpec[] {
  const { root, declarations, strategy, targetsOf } = context
  const moved = new Map(pins.map(({ declaration, host }) => [declaration, host]))
  const pinned = new Set(
    pins.flatMap(({ declaration, host }) => (host ? declaration.uses.map(({ member }) => member.path) : [])),
  )
  return declarations.flatMap((declaration) => {
    const { name, prefix, uses } = declaration
    const isEdited = updates.has(declaration) || moved.get(declaration) !== undefined
    const spec = prefix + (updates.get(declaration) ?? declaration).spec
    if (whyUneditable(declaration)) return []
    return uses.flatMap(({ member: { path: folder, manifest, users }, depType }): LockedSpec[] => {
      const locked = { folder, root, name, spec, isEdited, host: moved.get(declaration) }
      const target = isLockstepName(name) ? users.map(targetsOf)[0]?.installed.at(-1) : undefined
      if (depType === 'store' || (depType === 'dependency' && !isEdited)) return []
      if (depType === 'engines') return [{ ...locked, kind: 'engines' }]
      if (depType !== 'peer') {
        const host = locked.host ?? (versionsNamedBy(spec).at(-1) === target ? target : undefined)
        return [{ ...locked, kind: depType === 'override' ? 'override' : 'installed', host }]
      }
      if (valueAt(manifest.devDependencies, name)) return [{ ...locked, kind: 'pinned-peer' }]
      // A replaced peer no longer admits the locked host, so the lockfile cannot stay on it.
      const isForced = strategy === 'replace' && !pinned.has(folder) && admits(spec, target ?? '')
      return [{ ...locked, kind: 'installed', host: isForced ? target : locked.host }]
    })
  })
}

function resultsOf({ plugin, published, pinnedTo }: BumpedPlugin, { targetsOf }: BumpContext): BumpResult[] {
  const { allowed, wanted } = targetsOf(plugin)
  function outcomeOn(host: string): BumpResult['outcome'] {
    if (!wanted.includes(host)) return 'below-floor'
    if (!evaluateGate(published, host).covered) return 'cannot-fix'
    return evaluateGate(plugin.published, host).covered ? 'covered' : 'bumped'
  }
  return allowed.map((dsh) => ({
    plugin: plugin.name,
    path: plugin.path,
    dsh,
    outcome: outcomeOn(dsh),
    ...(pinnedTo.includes(dsh) && { pinsMoved: true }),
  }))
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

function whyUnlisted({ plugin, published }: BumpedPlugin): Skip[] {
  if (valueAt(published, 'engines', 'dsh') !== undefined) return []
  const [range = '<the hosts that it supports>'] = Object.values(requirementsOf(published)).filter(namesHostRelease)
  const message = `Without "engines.dsh", the host's own plugin index cannot list a plugin. Add: "engines": { "dsh": "${range}" }`
  return [skip({ file: manifestFile(plugin.path), path: ['engines', 'dsh'] }, 'no-engines', message)]
}
