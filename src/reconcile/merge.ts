// Decisions about `automerge`.

import lt from 'semver/functions/lt.js'
import { bumpStamp } from '../github/markers.ts'
import { isCut } from '../github/sealed-report.ts'
import { sortVersions } from '../registry/versions.ts'
import type { Finding, Result } from '../report/schema.ts'
import { among } from './checks.ts'
import type { Facts } from './facts.ts'
import { headResults } from './facts.ts'
import { hasPassed } from './pull.ts'
import type { BumpPull } from './state.ts'

/** What a finding has in common with the same one on another host. Undefined when that cannot be told. */
function identityOf({ code, symbol, message }: Finding, host: string): string | undefined {
  if (code === 'flaky' || isCut(symbol ?? message)) return undefined
  return symbol ?? `${code} ${message.replaceAll(host, '')}`
}

/** The warnings on the pull request's own hosts that neither the baseline has, nor the last host declared before. */
export function newWarnings(facts: Facts, pull: BumpPull): Finding[] {
  const isInPull = among(pull.pairs)
  const isTarget = ({ path = '.', dsh }: Result): boolean => isInPull({ path, host: dsh })
  return [...Map.groupBy(headResults(facts, pull), ({ path }) => path).values()].flatMap((results) =>
    results.filter(isTarget).flatMap(({ dsh, findings }) => {
      const older = results.filter((other) => !isTarget(other) && lt(other.dsh, dsh))
      const last = sortVersions(older.map((other) => other.dsh)).at(-1) ?? ''
      const known = new Set(older.find((other) => other.dsh === last)?.findings.map((one) => identityOf(one, last)))
      known.delete(undefined)
      return findings.filter(
        (one) => one.severity === 'warning' && !one.alsoOnBaseline && !known.has(identityOf(one, dsh)),
      )
    }),
  )
}

/** Why a person must look at a pull request of ours that has passed. */
export function whyNoAutomerge(facts: Facts, pull: BumpPull): string | undefined {
  if (pull.stamp?.repair) return 'it has a repair'
  if (pull.stamp?.chores.length) return 'you have a step to run first'
  return newWarnings(facts, pull).length > 0 ? 'the check has a warning that is new with this release' : undefined
}

export function mayAutomerge(facts: Facts, pull: BumpPull): boolean {
  if (!facts.contents.automerge || pull.draft || pull.edited) return false
  return hasPassed(facts, pull) && !whyNoAutomerge(facts, pull)
}

/** Whether to merge the open pull request, or else when to look at it again. */
export function planMerge(facts: Facts): 'merge' | Facts['nextPass'] {
  const { pull, remote, info, haveOtherChecksPassed } = facts
  const open = remote?.branch.pull
  if (!pull || !open) return undefined
  if (!mayAutomerge(facts, pull)) {
    // GitHub looks for conflicts only after it is first asked.
    return open.mergeable === 'UNKNOWN' && pull.stamp && bumpStamp(pull.stamp).parent !== info.commit
      ? 'soon'
      : undefined
  }
  // We have just marked it as ready, so what we read of its state is out of date.
  if (open.isDraft) return 'now'
  // Any other state means a failing or unfinished check, or a review that the repository requires.
  const mergeable = ['CLEAN', 'HAS_HOOKS', ...(haveOtherChecksPassed ? ['UNSTABLE'] : [])]
  return haveOtherChecksPassed !== false && mergeable.includes(open.mergeStateStatus) ? 'merge' : 'soon'
}
