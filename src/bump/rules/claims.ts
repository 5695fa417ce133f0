// Claims are what a plugin tells its users: peers, `engines.dsh` and the stores' ranges. They move together.
import { admits, startsAbove } from '../../plugin/gate.ts'
import { isLockstepName, sortVersions } from '../../registry/versions.ts'
import { isCompanionName } from '../host-packages.ts'
import { leftAt } from '../model.ts'
import { type Declaration, hasRole, usersOf } from '../project/declarations.ts'
import { bumpRange } from '../ranges.ts'
import {
  type Context,
  type Decisions,
  decided,
  leftAsShared,
  leftAsThirdParty,
  leftAsWritten,
  merged,
  sharedAim,
} from './decisions.ts'

const STILL_GATED = " The gate still compares this range with the host's version, which a bump cannot fix."

export function isClaim(declaration: Declaration): boolean {
  return hasRole(declaration, 'peer', 'engines', 'store')
}

export async function decideClaims(context: Context): Promise<Decisions> {
  const claims = context.declarations.filter(isClaim)
  return merged(await Promise.all(claims.map((claim) => decideClaim(claim, context))))
}

async function decideClaim(claim: Declaration, context: Context): Promise<Decisions> {
  const { name, spec } = claim
  const { hosts, withheld, broken } = sharedAim(usersOf(claim), context)
  if (hosts.length + withheld.length === 0) return decided()
  // The gate reads an alias as it is written, and so never finds a range in it.
  const fixed = leftAsWritten({ ...claim, spec: claim.prefix + spec }, context.project)
  if (fixed) return decided({ left: [fixed] })
  if (isCompanionName(name)) return decideCompanion(claim, hosts, context)

  const lacks = (host: string): boolean => !admits(spec, host)
  const left = withheld.filter(lacks).map((host) => leftAsShared(claim, host, context))
  if (!hosts.some(lacks)) return decided({ left })
  if (await context.packages.isThirdParty(name, spec)) return decided({ left: [leftAsThirdParty(claim, STILL_GATED)] })
  for (const host of hosts.filter((host) => startsAbove(spec, host))) {
    left.push(leftAt(claim, 'below-floor', `"${spec}" starts above dsh ${host}.`))
  }
  const bumped = bumpRange(spec, hosts, context.strategy, broken)
  if (bumped === spec) return decided({ left })
  const added = hosts.filter((host) => lacks(host) && admits(bumped, host))
  const moves = [{ declaration: claim, spec: bumped, why: `It did not admit dsh ${added.join(' or ')}.` }]
  const notes = hasRole(claim, 'peer') ? await Promise.all(added.map((host) => peerNotes(claim, host, context))) : []
  return merged([decided({ moves, left }), ...notes])
}

/** The gate only compares the range, so a peer is widened whether or not its package is still there. */
async function peerNotes(peer: Declaration, host: string, { packages }: Context): Promise<Decisions> {
  const availability = await packages.availability(peer.name, host)
  if (availability === 'awaited') return decided({ waitingFor: [`${peer.name}@${host}`] })
  if (availability !== 'removed' || packages.outage) return decided()
  const message = `dsh ${host} no longer has ${peer.name}. The range admits that host now, but an import of the package will fail.`
  return decided({ left: [leftAt(peer, 'removed', message)] })
}

async function decideCompanion(peer: Declaration, hosts: string[], context: Context): Promise<Decisions> {
  const found = await Promise.all(hosts.map((host) => hostCopy(peer.name, host, context)))
  const copies = sortVersions(found.filter((copy) => copy !== undefined))
  const spec = bumpRange(peer.spec, copies, context.strategy)
  if (spec === peer.spec) return decided()
  const added = copies.filter((copy) => !admits(peer.spec, copy) && admits(spec, copy))
  return decided({
    moves: [{ declaration: peer, spec, why: `It did not admit the host's copy, ${added.join(' or ')}.` }],
  })
}

export function hostCopy(
  companion: string,
  host: string,
  { packages, declarations }: Context,
): Promise<string | undefined> {
  return packages.copyOf(companion, host, () =>
    [...new Set(declarations.map(({ name }) => name))].filter(isLockstepName),
  )
}
