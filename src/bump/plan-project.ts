// Brings the rules together for one project.

import gt from 'semver/functions/gt.js'
import type { Files } from '../plugin/files.ts'
import { ENGINES_KEY, evaluateGate } from '../plugin/gate.ts'
import type { Plugin } from '../plugin/repository.ts'
import type { Manifest } from '../registry/manifest.ts'
import { manifestFile } from '../registry/manifest.ts'
import { isLockstepName } from '../registry/versions.ts'
import type { FilePatch } from './edit/changes.ts'
import { type Left, leftAt, type Relock } from './model.ts'
import { type Declaration, hasRole } from './project/declarations.ts'
import { isMarkedBad, listEdit, listedHosts, storeFields } from './project/store-fields.ts'
import { decideClaims } from './rules/claims.ts'
import { type Context, type Decisions, leftAsWritten, type Move, merged } from './rules/decisions.ts'
import { namedHosts } from './rules/named-hosts.ts'
import { decidePins, type PinOptions } from './rules/pins.ts'
import { relocksOf } from './rules/relocks.ts'
import { followPins } from './rules/unpinned-peers.ts'

export interface PluginAfter {
  plugin: Plugin
  /** What the gate will judge once the bump is published. */
  published: Manifest
  /** The hosts that it named before, oldest first. */
  named: string[]
  /** The edits to its own claims. */
  claims: Move[]
}

export interface ProjectPlan extends Omit<Decisions, 'moves'> {
  patches: FilePatch[]
  plugins: PluginAfter[]
  relocks: Relock[]
}

export async function planProject(
  context: Context,
  files: Files,
  pinning: Pick<PinOptions, 'enabled' | 'resumes'>,
): Promise<ProjectPlan> {
  const { project, declarations } = context
  const [claims, named] = await Promise.all([decideClaims(context), namedHosts(context)])
  const pins = await decidePins(context, { ...pinning, named, files })
  const followers = await followPins(pins.moved, claims.moves, context, files)
  const { moves: all, left, waitingFor } = merged([claims, pins])
  const latest = new Map([...all, ...followers].map((move) => [move.declaration, move]))
  const moves = declarations.flatMap((declaration) => latest.get(declaration) ?? [])

  const uses = moves.flatMap((move) => move.declaration.uses.map((use) => ({ ...use, move })))
  const claimed = Map.groupBy(
    uses.filter(({ role }) => role === 'peer' || role === 'engines' || role === 'store'),
    ({ member }) => member.path,
  )
  const plugins = [...new Set(project.members.flatMap(({ users }) => users))].map((plugin): PluginAfter => {
    const own = claimed.get(plugin.path) ?? []
    const gated = own.filter(({ role }) => role !== 'store')
    const ranges = gated.map(({ role, move }) => [role === 'peer' ? move.declaration.name : ENGINES_KEY, move.spec])
    const published = withRanges(plugin.published, Object.fromEntries(ranges))
    return { plugin, published, named: named.get(plugin.path) ?? [], claims: own.map(({ move }) => move) }
  })
  const lists = plugins.map((after) => storeLists(after, context))
  return {
    plugins,
    waitingFor,
    patches: [...moves.map(patchOf), ...lists.flatMap(({ patches }) => patches)],
    left: [...left, ...lists.flatMap((list) => list.left), ...declarations.flatMap((one) => shadowing(one, context))],
    relocks: relocksOf(moves, pins.moved, context),
  }
}

function patchOf({ declaration, spec, why }: Move): FilePatch {
  const { file, path, prefix } = declaration
  const edit = { file, key: path.join('.'), from: prefix + declaration.spec, to: prefix + spec, why }
  return { edit, patch: { path, value: edit.to } }
}

function withRanges(manifest: Manifest, { [ENGINES_KEY]: dsh, ...peers }: Record<string, string>): Manifest {
  return {
    ...manifest,
    ...(dsh && { engines: { ...(manifest.engines as object), dsh } }),
    ...(Object.keys(peers).length > 0 && { peerDependencies: { ...(manifest.peerDependencies as object), ...peers } }),
  }
}

/** A store may list a plugin for a host only if the gate lets it in. */
function storeLists({ plugin, published }: PluginAfter, context: Context): { patches: FilePatch[]; left: Left[] } {
  const file = manifestFile(plugin.path)
  const isCovered = (host: string): boolean => evaluateGate(published, host).covered
  const fields = storeFields(plugin.manifest).filter(({ value }) => typeof value !== 'string')
  const hosts = fields.length > 0 ? context.aimOf(plugin).wanted.filter(isCovered) : []
  const isDropped = (version: string): boolean =>
    context.strategy === 'replace' && hosts.every((host) => gt(host, version)) && !isCovered(version)
  return {
    patches: fields.flatMap(({ path, value }) => listEdit({ file, path }, listedHosts(value), hosts, isDropped) ?? []),
    left: fields.flatMap(({ path, value }) =>
      listedHosts(value)
        .filter((entry) => isMarkedBad(entry) && hosts.includes(entry.version))
        .map(({ version }) =>
          leftAt({ file, path }, 'marked-incompatible', `It says that dsh ${version} does not work.`),
        ),
    ),
  }
}

function shadowing(declaration: Declaration, { project }: Context): Left[] {
  const { name } = declaration
  if (!hasRole(declaration, 'dependency') || !isLockstepName(name) || project.siblings.has(name)) return []
  const message = `As a dependency, ${name} is installed for users and shadows the host's copy. Make it a peer.`
  return [leftAsWritten(declaration, project) ?? leftAt(declaration, 'shadows-host', message)]
}
