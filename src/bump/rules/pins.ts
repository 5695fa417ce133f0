// Pins say which host a plugin is built against: development dependencies and overrides.
import gt from 'semver/functions/gt.js'
import satisfies from 'semver/functions/satisfies.js'
import type { Files } from '../../plugin/files.ts'
import { startsAbove } from '../../plugin/gate.ts'
import { isLockstepName, sortVersions, versionsNamedBy } from '../../registry/versions.ts'
import { isCompanionName } from '../host-packages.ts'
import { type Left, leftAt } from '../model.ts'
import { type Declaration, hasRole, usersOf } from '../project/declarations.ts'
import { isSingleVersion, movePin } from '../ranges.ts'
import { hostCopy, isClaim } from './claims.ts'
import {
  type Context,
  type Decisions,
  decided,
  leftAsShared,
  leftAsThirdParty,
  leftAsWritten,
  type Move,
  merged,
  sharedAim,
} from './decisions.ts'
import { findObstacle } from './pin-obstacles.ts'

/** A pin that is due to move, and where to. */
export interface Due {
  pin: Declaration
  host: string
}

export interface PinOptions {
  enabled: boolean
  /** The claims name the targets already, which then say nothing of where a pin is meant to be. */
  resumes?: boolean
  /** From `namedHosts`. */
  named: Map<string, string[]>
  files: Files
}

export async function decidePins(context: Context, options: PinOptions): Promise<Decisions & { moved: Due[] }> {
  const pins = context.declarations.filter((declaration) => hasRole(declaration, 'dev', 'override'))
  const judged = await Promise.all(pins.map((pin) => judge(pin, context, options)))
  const left = judged.flatMap((verdict) => (verdict && 'reason' in verdict ? [verdict] : []))
  const due = judged.flatMap((verdict) => (verdict && 'pin' in verdict ? [verdict] : []))
  const { obstacle, waitingFor } = await findObstacle(due, context, options.files)
  if (obstacle) {
    // Moving only some would install two hosts' packages side by side.
    const held = due.map(({ pin }) => leftAt(pin, obstacle.reason, obstacle.message))
    return { ...decided({ left: [...left, ...held], waitingFor }), moved: [] }
  }
  // A catalog entry that is also a peer is a claim first, and is never narrowed to a pin.
  const moves = due
    .filter(({ pin }) => !isClaim(pin))
    .map(({ pin, host }) => ({
      declaration: pin,
      spec: movePin(pin.spec, host),
      why: `It builds against dsh ${host} now.`,
    }))
  const newest = sortVersions(due.map(({ host }) => host)).at(-1)
  const companions = await Promise.all(pins.map((pin) => newest && moveCompanion(pin, newest, context)))
  return { ...merged([decided({ moves, left }), decided({ moves: companions.filter((move) => !!move) })]), moved: due }
}

async function judge(pin: Declaration, context: Context, options: PinOptions): Promise<Due | Left | undefined> {
  const { name, spec } = pin
  const { hosts, withheld } = sharedAim(usersOf(pin), context)
  const goal = sortVersions([...hosts, ...withheld]).at(-1)
  if (!goal || (hasRole(pin, 'dependency') && !isClaim(pin))) return undefined
  const fixed = leftAsWritten(pin, context.project)
  if (fixed) return isClaim(pin) ? undefined : fixed
  const current = versionsNamedBy(spec).at(-1)
  if (!isLockstepName(name) || !current || !gt(goal, current)) return undefined
  if (!options.enabled) return leftAt(pin, 'dev-pins-off', 'The settings say "dev-pins: false".')
  const newest = newestNamed(pin, options.named, options.resumes ? hosts : [])
  // A list of ranges installs the newest version that it admits, whichever it spells out.
  if (newest && gt(newest, current) && (isSingleVersion(spec) || !satisfies(newest, spec))) {
    return leftAt(pin, 'lower-pin', `It is below ${newest}, the newest host named, so it may be meant to stay behind.`)
  }
  const host = hosts.at(-1)
  if (!host || !gt(host, current)) return leftAsShared(pin, goal, context)
  if (await context.packages.isThirdParty(name, spec)) return leftAsThirdParty(pin)
  if ((await context.packages.availability(name, host)) !== 'removed' || context.packages.outage) return { pin, host }
  return leftAt(pin, 'removed', `dsh ${host} no longer has ${name}, so its pin stays.`)
}

/** The version that a pin must be at in order to move. One that is shared moves if it is current for any of its users. */
function newestNamed({ uses }: Declaration, named: Map<string, string[]>, ignored: string[]): string | undefined {
  const newestOf = (folder: string): string[] =>
    named
      .get(folder)
      ?.filter((host) => !ignored.includes(host))
      .slice(-1) ?? []
  const bars = uses.flatMap(({ member }) => {
    const ofUsers = sortVersions(member.users.flatMap(({ path }) => newestOf(path))).slice(0, 1)
    return sortVersions([...newestOf(member.path), ...ofUsers]).slice(-1)
  })
  return sortVersions(bars)[0]
}

/** The new host's packages need its copy of cordis as a peer, so a pin that excludes that copy would not install. */
async function moveCompanion(pin: Declaration, host: string, context: Context): Promise<Move | undefined> {
  if (!isCompanionName(pin.name) || isClaim(pin) || leftAsWritten(pin, context.project)) return undefined
  const copy = await hostCopy(pin.name, host, context)
  if (!copy || satisfies(copy, pin.spec) || startsAbove(pin.spec, copy)) return undefined
  return { declaration: pin, spec: movePin(pin.spec, copy), why: `dsh ${host} comes with ${copy}.` }
}
