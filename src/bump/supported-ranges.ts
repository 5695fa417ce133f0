// The ranges that tell users which hosts a plugin supports: peers, `engines.dsh` and the stores'. They move together.

import { admits, startsAbove } from '../plugin/gate.ts'
import { npmRefuses } from '../plugin/npm-peers.ts'
import { isLockstepName, isPageModule, sortVersions } from '../registry/versions.ts'
import { isVendored } from './host-packages.ts'
import { hasLockfile } from './install-files.ts'
import { type Skip, skip } from './model.ts'
import { type Declaration, isUsedAs, PINS, usersOf, whyUneditable } from './project.ts'
import { bumpRange, withTermForNpm } from './ranges.ts'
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
  for (const host of isUsedAs(declaration, 'peer') && !isPageModule(name) ? added : []) {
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
 * names. So in a project that installs the host, such a peer gets one more term, or it would come from an old host.
 */
export async function updatePeersForNpm(ranges: SpecUpdate[], context: ProjectContext): Promise<SpecUpdate[]> {
  const { packages, declarations, rootFiles } = context
  const ofHost = declarations.filter((one) => isLockstepName(one.name) && !whyUneditable(one))
  if (!hasLockfile(rootFiles) && !ofHost.some((one) => isUsedAs(one, ...PINS))) return []
  const earlier = new Map(ranges.map((update) => [update.declaration, update]))
  const peers = ofHost.filter((one) => isUsedAs(one, 'peer') && !one.prefix)
  const updates = peers.map(async (peer): Promise<SpecUpdate[]> => {
    let update = earlier.get(peer)
    for (const host of sharedTargets(usersOf(peer), context, 'installed').hosts) {
      const spec = update?.spec ?? peer.spec
      if (!npmRefuses(spec, host) || (await packages.isThirdParty(peer.name, spec))) continue
      if ((await packages.availability(peer.name, host)) === 'removed') continue
      const why = earlier.get(peer)?.why ?? `The gate admits dsh ${host}, but npm and pnpm would not install it.`
      update = { declaration: peer, spec: withTermForNpm(spec, host), why }
    }
    return update ? [update] : []
  })
  return (await Promise.all(updates)).flat()
}
