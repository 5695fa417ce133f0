// Turns what `--dsh` takes into host versions.
import { InputError, RegistryError } from '../errors.ts'
import { requirementsOf } from '../plugin/gate.ts'
import { type Manifest, valueAt } from '../plugin/manifest.ts'
import { didYouMean } from '../suggest.ts'
import type { Packument, Registry } from './registry.ts'
import { exactVersion, HOST_PACKAGE, sortVersions, versionsNamedBy } from './versions.ts'

export const DECLARED = 'declared'

export async function hostPackument(registry: Registry): Promise<Packument> {
  const packument = await registry.listing(HOST_PACKAGE)
  if (!packument) throw new RegistryError(`The registry has no package ${HOST_PACKAGE}.`)
  return packument
}

/** The versions written literally in a manifest's requirements, oldest first. They may not all be published. */
export function writtenHosts(manifest: Manifest): string[] {
  const hint = valueAt(manifest, 'dsh', 'engines', 'dsh')
  const ranges = [...Object.values(requirementsOf(manifest)), ...(typeof hint === 'string' ? [hint] : [])]
  return sortVersions(ranges.flatMap(versionsNamedBy))
}

/** The oldest and newest published hosts that a manifest names. Empty when it names none. */
function declaredHosts(manifest: Manifest, { versions }: Pick<Packument, 'versions'>): string[] {
  const published = writtenHosts(manifest).filter((version) => Object.hasOwn(versions, version))
  return sortVersions([...published.slice(0, 1), ...published.slice(-1)])
}

/** The versions that one `--dsh` value stands for. An exact version is taken at its word, with no request. */
async function resolveHost(typed: string, registry: Registry, manifest: Manifest = {}): Promise<string[]> {
  const exact = exactVersion(typed)
  if (exact) return [exact]
  const packument = await hostPackument(registry)
  const declared = typed === DECLARED ? declaredHosts(manifest, packument) : []
  if (declared.length > 0) return declared
  const tagged = valueAt(packument['dist-tags'], typed === DECLARED ? 'latest' : typed)
  const version = typeof tagged === 'string' ? exactVersion(tagged) : undefined
  if (!version) throw unknownHost(typed, packument)
  return [version]
}

export async function resolveHosts(typed: string[], registry: Registry, manifest?: Manifest): Promise<string[]> {
  return sortVersions((await Promise.all(typed.map((one) => resolveHost(one, registry, manifest)))).flat())
}

export function unknownHost(typed: string, packument: Packument): InputError {
  const tags = Object.entries(packument['dist-tags'])
  const known = [...Object.keys(packument.versions).reverse(), ...tags.map(([tag]) => tag), DECLARED]
  const hint = didYouMean(typed, known) || ` The dist-tags are: ${tags.map((tag) => tag.join(' = ')).join(', ')}.`
  return new InputError(`dsh "${typed}" is not a published version or a dist-tag.${hint}`)
}
