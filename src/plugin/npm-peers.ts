// The gate admits every prerelease inside a range. npm admits only those of a version that the range names.
import satisfies from 'semver/functions/satisfies.js'
import { type Manifest, specsOf } from '../registry/manifest.ts'
import { isLockstepName } from '../registry/versions.ts'
import { admits } from './gate.ts'

/** A checkout with such a peer gets an older package of the host, or ERESOLVE. `*` takes whatever is installed. */
export function npmRefuses(range: string, host: string): boolean {
  return range.trim() !== '*' && admits(range, host) && !satisfies(host, range)
}

/** The dsh peers of a published manifest whose range admits this host for the gate, and not for npm. */
export function peersNpmRefuses(manifest: Manifest, host: string): [name: string, range: string][] {
  return specsOf(manifest.peerDependencies).filter(([name, range]) => isLockstepName(name) && npmRefuses(range, host))
}
