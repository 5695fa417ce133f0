// Package managers install a project's own peers too, and by npm's rule a range admits only the prereleases that it names.

import { posix } from 'node:path'
import type { Files } from '../../plugin/files.ts'
import { admits } from '../../plugin/gate.ts'
import { requiredPeers } from '../../registry/manifest.ts'
import { isLockstepName, sortVersions } from '../../registry/versions.ts'
import { valueAt } from '../../system/values.ts'
import { LOCKFILES } from '../lockfile/names.ts'
import { type Declaration, hasRole } from '../project/declarations.ts'
import { makeInstallable } from '../ranges.ts'
import { type Context, leftAsWritten, type Move } from './decisions.ts'
import type { Due } from './pins.ts'

/** Gives each peer without a pin of its own a term for the pins' new host, or it would be installed from the old one. */
export async function followPins(moved: Due[], claims: Move[], context: Context, files: Files): Promise<Move[]> {
  const { packages, project } = context
  const host = sortVersions(moved.map((due) => due.host))[0]
  if (!host) return []
  const specs = new Map(claims.map(({ declaration, spec }) => [declaration, spec]))
  const unpinned = peersThatDecide(moved, context).filter((peer) => {
    const spec = specs.get(peer) ?? peer.spec
    // `*` takes anything that is installed.
    return spec !== '*' && admits(spec, host)
  })
  if (unpinned.length === 0) return []

  const present = await Promise.all(LOCKFILES.map((name) => files.read(posix.join(project.root, name))))
  const isLocked = present.some((text) => text !== undefined)
  const manifests = await Promise.all(moved.map(({ pin }) => packages.manifest(pin.name, host)))
  const needed = new Set(manifests.flatMap(requiredPeers).map(([name]) => name))
  const moves = unpinned.map(async (declaration): Promise<Move[]> => {
    const before = specs.get(declaration) ?? declaration.spec
    const spec = makeInstallable(before, host)
    if (spec === before || !(isLocked || needed.has(declaration.name))) return []
    const why = `It has no pin, and npm and pnpm would not install ${host} for it beside the pins.`
    return (await packages.manifest(declaration.name, host)) ? [{ declaration, spec, why }] : []
  })
  return (await Promise.all(moves)).flat()
}

/** The peers whose range decides what is installed: those without a pin, and catalog entries that are their own. */
function peersThatDecide(moved: Due[], { declarations, project }: Context): Declaration[] {
  const due = new Set(moved.map(({ pin }) => pin))
  const overridden = new Set(declarations.filter((one) => hasRole(one, 'override')).map(({ name }) => name))
  return declarations.filter((peer) => {
    if (!hasRole(peer, 'peer') || !isLockstepName(peer.name)) return false
    return due.has(peer) || (isInstalledAsPeer(peer) && !overridden.has(peer.name) && !leftAsWritten(peer, project))
  })
}

function isInstalledAsPeer({ name, uses }: Declaration): boolean {
  return uses.some(
    ({ member: { manifest }, role }) =>
      role === 'peer' &&
      !valueAt(manifest.devDependencies, name) &&
      !valueAt(manifest.peerDependenciesMeta, name, 'optional'),
  )
}
