// The ranges that tell users which hosts a plugin supports: peers, `engines.dsh` and the stores'. They move together.
import { admits, startsAbove } from '../plugin/gate.ts'
import { requiredPeers } from '../registry/manifest.ts'
import { isLockstepName, sortVersions } from '../registry/versions.ts'
import { valueAt } from '../system/values.ts'
import { isVendored } from './host-packages.ts'
import { hasLockfile } from './install-files.ts'
import { type Skip, skip } from './model.ts'
import { type Declaration, isUsedAs, usersOf, whyUneditable } from './project.ts'
import { bumpRange, makeInstallable } from './ranges.ts'
import { type ProjectContext, type SpecUpdate, sharedTargets, skipAsShared, skipAsThirdParty } from './targets.ts'

const STILL_GATED = " The gate still compares this range with the host's version, which a bump cannot fix."

export async function updateRange(declaration: Declaration, context: ProjectContext): Promise<(SpecUpdate | Skip)[]> {
  const { name, prefix, spec } = declaration
  const { packages, strategy } = context
  const { hosts, withheld, broken } = sharedTargets(usersOf(declaration), context)
  if (hosts.length + withheld.length === 0) return []
  // The gate reads an alias as it is written, and so never finds a range in it.
  const uneditable = whyUneditable(declaration, prefix + spec)
  if (uneditable) return [uneditable]
  if (isVendored(name)) return updateVendoredPeer(declaration, hosts, context)

  const missing = hosts.filter((host) => !admits(spec, host))
  const skips = withheld.filter((host) => !admits(spec, host)).map((host) => skipAsShared(declaration, host, context))
  if (missing.length === 0) return skips
  if (await packages.isThirdParty(name, spec)) return [skipAsThirdParty(declaration, STILL_GATED)]
  for (const host of missing.filter((host) => startsAbove(spec, host))) {
    skips.push(skip(declaration, 'below-floor', `"${spec}" starts above dsh ${host}.`))
  }
  const bumped = bumpRange(spec, hosts, strategy, broken)
  if (bumped === spec) return skips
  const added = missing.filter((host) => admits(bumped, host))
  // The gate only compares the range, so a peer is widened whether or not its package is still there.
  for (const host of isUsedAs(declaration, 'peer') ? added : []) {
    if ((await packages.availability(name, host)) !== 'removed') continue
    const message = `dsh ${host} no longer has ${name}. The range admits that host now, but an import of the package will fail.`
    skips.push(skip(declaration, 'removed', message))
  }
  return [{ declaration, spec: bumped, why: `It did not admit dsh ${added.join(' or ')}.` }, ...skips]
}

async function updateVendoredPeer(peer: Declaration, hosts: string[], context: ProjectContext): Promise<SpecUpdate[]> {
  const { packages, declarations, strategy } = context
  const found = await Promise.all(hosts.map((host) => packages.vendoredVersion(peer.name, host, declarations)))
  const versions = sortVersions(found.filter((version) => version !== undefined))
  const spec = bumpRange(peer.spec, versions, strategy)
  const added = versions.filter((version) => !admits(peer.spec, version) && admits(spec, version))
  const why = `It did not admit the host's copy, ${added.join(' or ')}.`
  return spec === peer.spec ? [] : [{ declaration: peer, spec, why }]
}

/**
 * Package managers install a project's own peers too, and by npm's rule a range admits only the prereleases that it
 * names. So a peer without a pin of its own gets a term for the pins' new host, or it would come from the old one.
 */
export async function followPins(
  pins: SpecUpdate[],
  ranges: SpecUpdate[],
  context: ProjectContext,
): Promise<SpecUpdate[]> {
  const { packages, declarations, files, root } = context
  const host = sortVersions(pins.flatMap((pin) => pin.host ?? []))[0]
  if (!host) return []
  const moved = new Set(pins.filter((pin) => pin.host).map(({ declaration }) => declaration))
  const specs = new Map(ranges.map(({ declaration, spec }) => [declaration, spec]))
  const overridden = new Set(declarations.filter((one) => isUsedAs(one, 'override')).map(({ name }) => name))
  const isLocked = await hasLockfile(files, root)
  const manifests = await Promise.all([...moved].map(({ name }) => packages.manifest(name, host)))
  const needed = new Set(manifests.flatMap(requiredPeers).map(([name]) => name))

  const updates = declarations.map(async (peer): Promise<SpecUpdate[]> => {
    const { name } = peer
    // A catalog entry can be both a peer and its pin.
    const decides = moved.has(peer) ? isUsedAs(peer, 'peer') : isUnpinned(peer) && !overridden.has(name)
    const before = specs.get(peer) ?? peer.spec
    // `*` takes anything that is installed.
    if (!decides || before === '*' || !admits(before, host) || !(isLocked || needed.has(name))) return []
    const spec = makeInstallable(before, host)
    const why = `It has no pin, and npm and pnpm would not install ${host} for it beside the pins.`
    return spec !== before && (await packages.manifest(name, host)) ? [{ declaration: peer, spec, why }] : []
  })
  return (await Promise.all(updates)).flat()
}

function isUnpinned(peer: Declaration): boolean {
  const { name, uses } = peer
  const isInstalled = uses.some(
    ({ member: { manifest }, depType }) =>
      depType === 'peer' &&
      !valueAt(manifest.devDependencies, name) &&
      !valueAt(manifest.peerDependenciesMeta, name, 'optional'),
  )
  return isInstalled && isLockstepName(name) && !whyUneditable(peer)
}
