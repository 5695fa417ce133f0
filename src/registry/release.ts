import compare from 'semver/functions/compare.js'
import { RegistryError } from '../system/errors.ts'
import { resolveGraph } from './graph.ts'
import type { Packument, PublishedManifest, Registry } from './registry.ts'
import { HOST_PACKAGE, HOST_SCOPE } from './versions.ts'

export interface Release {
  /** The `@deepseek-ai/*` packages that the host installs, by name, at the versions it was released with. */
  packages: Map<string, PublishedManifest>
  /** `name@version` of each one that the registry does not list. Empty when the release is whole. */
  missing: string[]
}

/** With `roots`, it is the part that those packages install, on any platform. */
export async function readRelease(
  registry: Registry,
  host: string,
  { stopsEarly, roots }: { stopsEarly?: boolean; roots?: string[] } = {},
): Promise<Release> {
  const { nodes, missing } = await resolveGraph(registry, host, {
    stopsEarly,
    roots,
    fits: () => true,
    follows: ({ name, isOptional }) => name.startsWith(HOST_SCOPE) && (!isOptional || roots !== undefined),
  })
  const ascending = nodes.map(({ manifest }) => manifest).sort((a, b) => compare(a.version, b.version))
  return { packages: new Map(ascending.map((manifest) => [manifest.name, manifest])), missing }
}

/** What keeps a release from being installed right now. Tarballs can lag behind the listing, so they are asked for too. */
export async function missingPackages(registry: Registry, host: string): Promise<string[]> {
  const { packages, missing } = await readRelease(registry, host)
  if (missing.length > 0) return missing
  const lagging = [...packages.values()].map(async (manifest) =>
    (await registry.hasTarball(manifest)) ? [] : [`${manifest.name}@${manifest.version}`],
  )
  return (await Promise.all(lagging)).flat().sort()
}

export async function hostPackument(registry: Registry): Promise<Packument> {
  const packument = await registry.listing(HOST_PACKAGE)
  if (!packument) throw new RegistryError(`The registry has no package ${HOST_PACKAGE}.`)
  return packument
}
