// Turns what `--dsh` takes into host versions.

import { requirementsOf } from '../plugin/gate.ts'
import type { Manifest } from '../registry/manifest.ts'
import type { Packument, Registry } from '../registry/registry.ts'
import { hostPackument } from '../registry/release.ts'
import { exactVersion, sortVersions, versionsNamedBy } from '../registry/versions.ts'
import { InputError } from '../system/errors.ts'
import { didYouMean } from '../system/text.ts'
import { valueAt } from '../system/values.ts'

export const DECLARED = 'declared'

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
