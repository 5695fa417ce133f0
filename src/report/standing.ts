// How the copy of a plugin that users can install stands on a host. Badges, pages, feeds and digests all say this.
import type { Gate } from './schema.ts'
import type { CopyStatus, HostStatus, PluginStatus } from './status.ts'

/** Worst first. `review` works, but uses something that the host lacks. `needs-bump` works, on a host with no gate. */
export const STANDINGS = [
  'broken',
  'disabled',
  'unpublished',
  'other-version',
  'review',
  'needs-bump',
  'untested',
  'compatible',
] as const
export type Standing = (typeof STANDINGS)[number]
export type Counts = Record<Standing, number>

export const STANDING_LABELS: Record<Standing, string> = {
  broken: 'broken',
  disabled: 'disabled by the gate',
  unpublished: 'fixed, not yet published',
  'other-version': 'works in another version',
  review: 'works, to review',
  'needs-bump': 'works, needs a bump',
  untested: 'not tested yet',
  compatible: 'compatible',
}

/** The answer of the host's own gate wins over our model of it. */
export function gateOf({ gate, result }: CopyStatus): Gate {
  return result?.gate ?? gate
}

/** Its code passed the check, whatever the gate says. */
export function hasPassed({ result }: CopyStatus): boolean {
  return result?.verdict === 'compatible' || result?.verdict === 'needs-bump'
}

/** One copy, judged by itself. */
export function standingOfCopy(copy: CopyStatus): Standing {
  const { covered, enforced } = gateOf(copy)
  if (copy.result?.verdict === 'broken') return 'broken'
  if (!covered && enforced) return 'disabled'
  if (!hasPassed(copy)) return 'untested'
  if (copy.result?.findings.some(({ symbol }) => symbol)) return 'review'
  return copy.result?.verdict === 'compatible' ? 'compatible' : 'needs-bump'
}

/** The host loads it, and it passed. */
export function isUsable(copy: CopyStatus): boolean {
  return hasPassed(copy) && standingOfCopy(copy) !== 'disabled'
}

export function standingOf({ published, unbuilt }: PluginStatus, host: HostStatus): Standing {
  const { installable, alternative, defaultBranch } = host
  const standing = standingOfCopy(installable)
  if (!published) return unbuilt && isUsable(installable) ? 'unpublished' : standing
  if (alternative && !isUsable(installable)) {
    if (isUsable(alternative)) return 'other-version'
    // The fix may be published already.
    if (standingOfCopy(alternative) === 'untested') return standing
  }
  // A crash is fixed once a run says so. Declarations can be read.
  const isFixed =
    standing === 'broken'
      ? defaultBranch.result?.verdict === 'compatible'
      : !gateOf(installable).covered && gateOf(defaultBranch).covered && standingOfCopy(defaultBranch) !== 'broken'
  return isFixed ? 'unpublished' : standing
}

export function worstOf(standings: Standing[]): Standing {
  return STANDINGS.find((standing) => standings.includes(standing)) ?? 'untested'
}

export function countStandings(outcomes: Iterable<{ standing: Standing }>): Counts {
  const counts = Object.fromEntries(STANDINGS.map((standing) => [standing, 0])) as Counts
  for (const { standing } of outcomes) counts[standing]++
  return counts
}
