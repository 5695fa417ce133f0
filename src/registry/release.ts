// Which of its own packages a host release is made of, and whether all of them are published.
import pLimit from 'p-limit'
import compare from 'semver/functions/compare.js'
import satisfies from 'semver/functions/satisfies.js'
import minSatisfying from 'semver/ranges/min-satisfying.js'
import minVersion from 'semver/ranges/min-version.js'
import validRange from 'semver/ranges/valid.js'
import { RegistryError } from '../system/errors.ts'
import { requiredPeers, specsOf } from './manifest.ts'
import type { Packument, PublishedManifest, Registry } from './registry.ts'
import { HOST_PACKAGE, HOST_SCOPE, isLockstepName } from './versions.ts'

/** More is slower on the mirrors that we measured, and leaves more under way when we stop early. */
export const MAX_REQUESTS_AT_ONCE = 16

export interface Release {
  /** The `@deepseek-ai/*` packages that the host installs, by name, at the versions it was released with. */
  packages: Map<string, PublishedManifest>
  /** pnpm `overrides` that install exactly those versions. */
  overrides: Record<string, string>
  /** `name@version` of each one that the registry does not list. Empty when the release is whole. */
  missing: string[]
}

export async function hostPackument(registry: Registry): Promise<Packument> {
  const packument = await registry.listing(HOST_PACKAGE)
  if (!packument) throw new RegistryError(`The registry has no package ${HOST_PACKAGE}.`)
  return packument
}

export interface ReleaseOptions {
  /** `missing` may then name only one package. */
  stopsEarly?: boolean
  /** Read only the part that these packages install, on any platform. */
  roots?: string[]
}

export async function readRelease(
  registry: Registry,
  host: string,
  { stopsEarly, roots }: ReleaseOptions = {},
): Promise<Release> {
  const asked = new Set<string>()
  const found: { range: string; manifest: PublishedManifest }[] = []
  const missing = new Set<string>()
  const inTurn = pLimit(MAX_REQUESTS_AT_ONCE)

  async function visit([name, range]: [string, string], isOptional = false): Promise<void> {
    if (asked.has(`${name}@${range}`)) return
    asked.add(`${name}@${range}`)
    const listing = await inTurn(() => (stopsEarly && missing.size > 0 ? null : registry.listing(name)))
    if (listing === null) return
    const version = asReleased(name, range, host, listing)
    const manifest = listing?.versions[version ?? '']
    if (!manifest) return void (isOptional || missing.add(`${name}@${version ?? range}`))
    found.push({ range, manifest })
    const optional = new Map(specsOf(manifest.optionalDependencies))
    const specs = [...requiredPeers(manifest), ...specsOf(manifest.dependencies), ...optional]
    // Aliases and git addresses are left to pnpm, like every third party.
    const own = specs.filter(
      ([next, spec]) => next.startsWith(HOST_SCOPE) && validRange(spec) && (roots || !optional.has(next)),
    )
    await Promise.all(own.map((spec) => visit(spec, isOptional || optional.has(spec[0]))))
  }
  await Promise.all((roots ?? [HOST_PACKAGE]).map((name) => visit([name, host])))

  // The host's packages must exist once. The highest version that any of them was released with suits the others.
  const ascending = found.toSorted((a, b) => compare(a.manifest.version, b.manifest.version))
  const pinned = ascending.filter(({ range }) => hasFloor(range))
  const chosen = [...ascending.filter(({ range }) => !hasFloor(range)), ...pinned]
  const packages = new Map(chosen.map(({ manifest }) => [manifest.name, manifest]))
  const otherMajors = pinned.filter(
    ({ range, manifest }) => !satisfies(packages.get(manifest.name)?.version ?? '', range),
  )
  const overrides = Object.fromEntries([
    ...[...packages.values()].map(({ name, version }) => [name, version]),
    ...otherMajors.map(({ range, manifest }) => [`${manifest.name}@${range}`, manifest.version]),
  ])
  return { packages, overrides, missing: [...missing].sort() }
}

function hasFloor(range: string): boolean {
  return minVersion(range)?.version !== '0.0.0'
}

/**
 * The host publishes `^<current>` for its own packages, so the lowest version that a range admits is the one it was
 * released with. A plain install floats to later ones, and may not even boot.
 */
function asReleased(name: string, range: string, host: string, listing: Packument | undefined): string | undefined {
  const { versions = {}, 'dist-tags': tags = {} } = listing ?? {}
  const isOfRelease = isLockstepName(name) && satisfies(host, range, { includePrerelease: true })
  if (isOfRelease && (Object.hasOwn(versions, host) || minVersion(range)?.version === host)) return host
  return (hasFloor(range) ? minSatisfying(Object.keys(versions), range) : tags.latest) ?? undefined
}

/** What keeps a release from being installed right now. Tarballs can lag behind the listing, so they are asked for too. */
export async function missingPackages(registry: Registry, host: string): Promise<string[]> {
  const { packages, missing } = await readRelease(registry, host)
  if (missing.length > 0) return missing
  const lagging = await pLimit(MAX_REQUESTS_AT_ONCE).map(packages.values(), async (manifest) =>
    (await registry.hasTarball(manifest)) ? [] : [`${manifest.name}@${manifest.version}`],
  )
  return lagging.flat().sort()
}
