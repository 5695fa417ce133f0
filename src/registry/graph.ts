// Which version of each package a host release is made of.

import pLimit from 'p-limit'
import maxSatisfying from 'semver/ranges/max-satisfying.js'
import minSatisfying from 'semver/ranges/min-satisfying.js'
import minVersion from 'semver/ranges/min-version.js'
import validRange from 'semver/ranges/valid.js'
import { requiredPeers, specsOf } from './manifest.ts'
import type { PublishedManifest, Registry } from './registry.ts'
import { HOST_PACKAGE, HOST_SCOPE, isLockstepName } from './versions.ts'

/** Few enough that stopping leaves little under way. */
const EARLY_REQUESTS = 8

export interface Dependency {
  /** The folder's name in node_modules, which an alias makes differ from the package's. */
  alias: string
  name: string
  range: string
  isOptional: boolean
}

export interface GraphNode {
  manifest: PublishedManifest
  edges: (Dependency & { node: GraphNode })[]
}

export interface Graph {
  root: GraphNode | undefined
  nodes: GraphNode[]
  /** `name@version` of each required package that the registry does not list. */
  missing: string[]
}

export interface GraphOptions {
  /** The packages to start from, in place of dsh itself. */
  roots?: string[]
  follows(dependency: Dependency): boolean
  /** Whether an optional package is of use here. */
  fits?(manifest: PublishedManifest): boolean
  /** Third-party choices made for an earlier host, by `name@range`. Null stands for an optional one of no use here. */
  choices?: Map<string, PublishedManifest | null>
  /** One missing package is all that the caller needs to know of. */
  stopsEarly?: boolean
  /** Called as soon as a package is known to be part of the release. */
  onPackage?(manifest: PublishedManifest): void
}

export async function resolveGraph(registry: Registry, host: string, options: GraphOptions): Promise<Graph> {
  const nodes = new Map<string, GraphNode>()
  const missing = new Set<string>()
  const inTurn = pLimit(options.stopsEarly ? EARLY_REQUESTS : Number.POSITIVE_INFINITY)

  async function choose({ name, range, isOptional }: Dependency, by: string): Promise<PublishedManifest | undefined> {
    const isHostOwn = name.startsWith(HOST_SCOPE)
    const earlier = options.choices?.get(`${name}@${range}`)
    if (!isHostOwn && (earlier || (earlier === null && isOptional))) return earlier ?? undefined
    const { versions = {}, 'dist-tags': tags = {} } = (await registry.listing(name)) ?? {}
    const wanted = !validRange(range)
      ? tags[range]
      : isHostOwn
        ? asReleased(range, by, versions)
        : newest(range, versions, tags)
    const manifest = versions[wanted ?? '']
    if (!manifest && !isOptional) missing.add(`${name}@${wanted ?? range}`)
    const chosen = manifest && (!isOptional || options.fits?.(manifest)) ? manifest : undefined
    if (!isHostOwn && manifest) options.choices?.set(`${name}@${range}`, chosen ?? null)
    return chosen
  }

  async function visit(dependency: Dependency, by: string): Promise<GraphNode | undefined> {
    const manifest = await inTurn(() => (options.stopsEarly && missing.size > 0 ? undefined : choose(dependency, by)))
    if (!manifest) return undefined
    const id = `${manifest.name}@${manifest.version}`
    if (nodes.has(id)) return nodes.get(id)
    const node: GraphNode = { manifest, edges: [] }
    nodes.set(id, node)
    if (missing.size === 0) options.onPackage?.(manifest)
    const edges = dependenciesOf(manifest)
      .filter(options.follows)
      // Once the release is known not to be whole, only what else the host lacks is of interest.
      .filter(({ name }) => missing.size === 0 || name.startsWith(HOST_SCOPE))
      .map(async (next) => {
        const target = await visit(next, manifest.name)
        return target ? [{ ...next, node: target }] : []
      })
    node.edges = (await Promise.all(edges)).flat()
    return node
  }

  const roots = (options.roots ?? [HOST_PACKAGE]).map((name) => ({ alias: name, name, range: host, isOptional: false }))
  const [root] = await Promise.all(roots.map((one) => visit(one, HOST_PACKAGE)))
  return { root, nodes: [...nodes.values()], missing: [...missing].sort() }
}

/**
 * The host publishes `^<current>` for its own packages, so the lowest version that a range names is the one it was
 * released with. A plain install floats to later ones, and may not even boot.
 */
function asReleased(range: string, by: string, versions: object): string | null | undefined {
  // Vendored packages, such as Cordis, keep ranges from before their first release.
  return isLockstepName(by) ? minVersion(range)?.version : minSatisfying(Object.keys(versions), range)
}

/** What npm would pick: `latest` when it fits, otherwise the highest that does. */
function newest(range: string, versions: object, { latest = '' }: Record<string, string>): string | null {
  return maxSatisfying([latest], range) ?? maxSatisfying(Object.keys(versions), range)
}

function dependenciesOf(manifest: PublishedManifest): Dependency[] {
  const optional = new Map(specsOf(manifest.optionalDependencies))
  const bundled = [manifest.bundleDependencies, manifest.bundledDependencies].find(Array.isArray) ?? []
  return [...new Map([...requiredPeers(manifest), ...specsOf(manifest.dependencies), ...optional])]
    .filter(([alias]) => !bundled.includes(alias))
    .map(([alias, spec]) => {
      const [, name = alias, range = spec] = /^npm:(@?[^@]+)@(.+)$/.exec(spec) ?? []
      return { alias, name, range, isOptional: optional.has(alias) }
    })
}
