// Package managers install a project's own peers too, and by npm's rule a range admits only the prereleases that it names.
import { posix } from 'node:path'
import type { Files } from '../plugin/files.ts'
import { admits } from '../plugin/gate.ts'
import { valueAt } from '../plugin/manifest.ts'
import { isLockstepName, sortVersions } from '../releases/versions.ts'
import { type Context, leftAsWritten, type Move } from './decisions.ts'
import { type Declaration, hasRole } from './declarations.ts'
import { LOCKFILES } from './lockfile/names.ts'
import { requiredPeers } from './pin-obstacles.ts'
import type { Due } from './pins.ts'
import { makeInstallable } from './ranges.ts'

/** Gives each peer without a pin of its own a term for the pins' new host, or it would be installed from the old one. */
export async function followPins(moved: Due[], claims: Move[], context: Context, files: Files): Promise<Move[]> {
  const { declarations, packages, project } = context
  const host = sortVersions(moved.map((due) => due.host))[0]
  if (!host) return []
  const specs = new Map(claims.map(({ declaration, spec }) => [declaration, spec]))
  const pinned = new Set(
    declarations.flatMap(({ name, uses }) =>
      uses.flatMap(({ member, role }) => (role === 'dev' ? `${member.path} ${name}` : role === 'override' ? name : [])),
    ),
  )
  const unpinned = declarations.filter((peer) => {
    const spec = specs.get(peer) ?? peer.spec
    const isPinned = pinned.has(peer.name) || peer.uses.every(({ member }) => pinned.has(`${member.path} ${peer.name}`))
    const isOpen = isLockstepName(peer.name) && isInstalledPeer(peer) && !isPinned && !leftAsWritten(peer, project)
    // `*` takes anything that is installed.
    return (
      (isOpen || (hasRole(peer, 'peer') && moved.some(({ pin }) => pin === peer))) && spec !== '*' && admits(spec, host)
    )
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

function isInstalledPeer({ name, uses }: Declaration): boolean {
  return uses.some(
    ({ member, role }) => role === 'peer' && !valueAt(member.manifest.peerDependenciesMeta, name, 'optional'),
  )
}
