// A plugin's declarations, beside the packages that an installed host has.

import { admits, ENGINES_KEY, meets, requirementsOf } from '../plugin/gate.ts'
import { peersNpmRefuses } from '../plugin/npm-peers.ts'
import type { Manifest } from '../registry/manifest.ts'
import { specsOf } from '../registry/manifest.ts'
import { HOST_SCOPE, isLockstepName, isPageModule } from '../registry/versions.ts'
import { finding, quoted } from '../report/findings.ts'
import type { Finding, Requirement } from '../report/schema.ts'
import type { Host } from './host.ts'
import { versionOnHost } from './host.ts'

export function requirementsOn(manifest: Manifest, host: Host): Requirement[] {
  const vendored = specsOf(manifest.peerDependencies).filter(
    ([name]) => name.startsWith(HOST_SCOPE) && !isLockstepName(name),
  )
  return [...Object.entries(requirementsOf(manifest)), ...vendored].map(([name, range]) => {
    const has = name === ENGINES_KEY || isPageModule(name) ? host.version : (versionOnHost(host, name) ?? null)
    const isGated = name === ENGINES_KEY || isLockstepName(name)
    const met = isGated ? meets(name, range, host.version) : has !== null && admits(range, has)
    return { name: quoted(name, 214), range: quoted(range, 1000), host: has, met }
  })
}

export function declarationWarnings(manifest: Manifest, host: Host, baseline?: Host): Finding[] {
  const names = (field: unknown, isWanted: (name: string) => boolean): string =>
    specsOf(field)
      .map(([name]) => name)
      .filter((name) => isLockstepName(name) && isWanted(name))
      .join(', ')
  const shadowing = names(manifest.dependencies, (name) => versionOnHost(host, name) !== undefined)
  const gone = names(
    manifest.peerDependencies,
    (name) => versionOnHost(host, name) === undefined && !isPageModule(name),
  )
  const wasGone = baseline && gone.split(', ').every((name) => !versionOnHost(baseline, name))
  // No range would get a package that this host lacks.
  const refused = peersNpmRefuses(manifest, host.version)
    .filter(([name]) => versionOnHost(host, name))
    .map(([name, range]) => `${name}@"${range}"`)
    .join(', ')
  return [
    ...(refused
      ? [
          {
            ...finding(
              'declarations',
              'peer-npm-rejects',
              `The gate admits dsh ${host.version}, but npm does not, for ${refused}.`,
            ),
            alsoOnBaseline: true,
          },
        ]
      : []),
    ...(shadowing
      ? [{ ...finding('declarations', 'host-dependency', `"dependencies" lists ${shadowing}.`), alsoOnBaseline: true }]
      : []),
    ...(gone
      ? [
          {
            ...finding('declarations', 'peer-gone', `dsh ${host.version} does not install ${gone}.`),
            alsoOnBaseline: wasGone,
          },
        ]
      : []),
  ]
}
