import npmFetch from 'npm-registry-fetch'
import minVersion from 'semver/ranges/min-version.js'
import { messageOf, RegistryError } from '../errors.ts'
import { specsOf, valueAt } from '../plugin/manifest.ts'
import { fetchOptions, isNotFound, type PublishedManifest, type Registry } from './registry.ts'
import { HOST_PACKAGE, HOST_SCOPE } from './versions.ts'

/**
 * The host publishes `^<current>` for its own packages, so the lowest version that a range names is
 * the one it was released with. A plain install floats to later releases, and may not even boot.
 */
export function versionAsReleased(range: string): string | undefined {
  try {
    return minVersion(range)?.version
  } catch {
    return undefined
  }
}

/** What a package needs in order to load: its dependencies, and the peers that are not optional. */
export function neededBy(manifest: PublishedManifest): [name: string, range: string][] {
  const peers = specsOf(manifest.peerDependencies).filter(
    ([name]) => !valueAt(manifest.peerDependenciesMeta, name, 'optional') && !valueAt(manifest.dependencies, name),
  )
  return [...specsOf(manifest.dependencies), ...peers].filter(([name]) => !valueAt(manifest.optionalDependencies, name))
}

export interface Release {
  /** The `@deepseek-ai/*` packages that the host installs, by name, at the versions it was released with. */
  packages: Map<string, PublishedManifest>
  /** `name@version` of each one that the registry does not list. Empty when the release is whole. */
  missing: string[]
}

export async function readRelease(registry: Registry, host: string): Promise<Release> {
  const release: Release = { packages: new Map(), missing: [] }
  const seen = new Set<string>()
  async function visit(name: string, version: string): Promise<void> {
    if (seen.has(`${name}@${version}`)) return
    seen.add(`${name}@${version}`)
    const manifest = (await registry.packument(name))?.versions[version]
    if (!manifest) return void release.missing.push(`${name}@${version}`)
    if (!release.packages.has(name)) release.packages.set(name, manifest)
    const own = neededBy(manifest).filter(([needed]) => needed.startsWith(HOST_SCOPE))
    await Promise.all(own.map(([needed, range]) => visit(needed, versionAsReleased(range) ?? range)))
  }
  await visit(HOST_PACKAGE, host)
  release.missing.sort()
  return release
}

/** What keeps a release from being installed right now. Tarballs can lag behind the listing, so they are asked for too. */
export async function missingPackages(registry: Registry, host: string): Promise<string[]> {
  const { packages, missing } = await readRelease(registry, host)
  if (missing.length > 0) return missing
  const options = { ...fetchOptions(registry.config), method: 'HEAD' }
  const lagging = [...packages.values()].map(async ({ name, version, dist }) => {
    try {
      ;(await npmFetch(dist.tarball, options)).body.resume()
      return []
    } catch (error) {
      if (isNotFound(error)) return [`${name}@${version}`]
      // A mirror that refuses HEAD says nothing against the tarball.
      if ((error as { statusCode?: number }).statusCode === 405) return []
      throw new RegistryError(`The registry did not answer for ${name}@${version}: ${messageOf(error)}`)
    }
  })
  return (await Promise.all(lagging)).flat().sort()
}
