import { basename } from 'node:path'
import { check } from '../check/check.ts'
import { packFolder } from '../check/pack/pack.ts'
import type { CheckOptions } from '../check/runtimes.ts'
import type { Subject } from '../plugin/subjects.ts'
import type { Manifest } from '../registry/manifest.ts'
import type { Result } from '../report/schema.ts'
import { scratchFolder } from '../system/cleanup.ts'
import { valueAt } from '../system/values.ts'
import { isConfigured, withoutConfiguration } from './configuration.ts'
import type { Profile } from './home.ts'
import type { Installed } from './installed.ts'

/** Runs `check` on a packed copy of each installed bundle, so that nothing runs in the profile or writes to it. */
export async function smokeLoad(
  profile: Profile,
  plugins: Installed[],
  hosts: string[],
  options: CheckOptions,
  warn: (message: string) => void,
): Promise<Map<Installed, Result[]>> {
  const bundles = plugins.filter(({ isBundle }) => isBundle)
  for (const { name } of plugins.filter(({ isBundle }) => !isBundle))
    warn(`${name} is not a bundle, so it was not smoke-loaded.`)
  if (bundles.length === 0) return new Map()
  using scratch = scratchFolder()
  const packed = await Promise.all(
    bundles.map(({ folder, published }) =>
      packFolder(folder, { path: '.', manifest: published }, undefined, scratch.path),
    ),
  )
  const requests = packed.map(({ name, version, manifest, file }) => {
    const companions = packed.filter((other) => other.name !== name && isNamedBy(manifest, other.name))
    const subject: Subject = {
      name,
      version,
      published: manifest,
      source: { kind: 'tarball', file },
      settings: { path: '.', with: companions.map((other) => `./${basename(other.file)}`) },
      settingsFolder: scratch.path,
    }
    return { subject, hosts }
  })
  const { results } = await check(requests, options)
  return new Map(
    bundles.map((bundle) => {
      const own = results.filter(({ plugin }) => plugin === bundle.name)
      return [bundle, isConfigured(bundle, profile) ? own.map(withoutConfiguration) : own]
    }),
  )
}

/** Another bundle that a plugin names may supply a service that it needs. */
function isNamedBy(manifest: Manifest, name: string): boolean {
  const injected = [valueAt(manifest, 'dsh', 'client', 'inject')].flat()
  return injected.includes(name) || ['dependencies', 'peerDependencies'].some((field) => valueAt(manifest, field, name))
}
