// What the author must hear of, and how the issue words it. Nothing here reads or writes.
import { evaluateGate, isBelowFloor } from '../../plugin/gate.ts'
import { SETTINGS_FILE } from '../../plugin/settings.ts'
import { code, fence, prose, renderResults } from '../../render/markdown.ts'
import type { Result } from '../../report/schema.ts'
import { unmetSentence } from '../../report/wording.ts'
import { clip } from '../../system/text.ts'
import { hasPassed } from '../pull/decision.ts'
import { firstLines, footer } from '../pull/text.ts'
import { hostsOf, type Situation, testedHosts, uncoveredPairs, wants } from '../repository/situation.ts'
import type { Answer, Copy, Pair, Proposal } from '../repository/state.ts'
import { isActionable, PATIENCE, pairKey, type Want, works } from '../runs/ledger.ts'
import { addWorkflowText } from '../workflows.ts'

export const PULLS_REFUSED =
  'GitHub Actions may not open pull requests here. Turn on "Allow GitHub Actions to create and approve pull requests" ' +
  'under Settings > Actions > General.'

const MOST_LIST_CHARACTERS = 6000
const COPY_NAMES: Record<Copy, string> = { default: 'the default branch', pull: 'the bump', npm: "npm's copy" }

export interface Problem {
  /** What it is about. An issue that a person closed is reopened only for a key that it did not have. */
  keys: string[]
  title: string
  text: string
}

/** One copy's answer for one pair. */
type Entry = Pair & { copy: Copy; answer: Answer }

export function findProblems(situation: Situation, proposals: Proposal[]): Problem[] {
  const others = [badFile, missingWorkflow, refusedPull, doubts].map((find) => find(situation))
  return [breakage(situation), uncovered(situation, proposals), ...others].filter((problem) => problem !== undefined)
}

export function issueText(situation: Situation, problems: Problem[]): string {
  const closing = 'This issue closes by itself once all of it is mended.'
  return [...problems.map(({ title, text }) => `## ${title}\n\n${text}`), closing, footer(situation)].join('\n\n')
}

function about(kind: string, pairs: Pair[]): { keys: string[]; hosts: string } {
  return { keys: pairs.map((pair) => `${kind} ${pairKey(pair)}`), hosts: clip(hostsOf(pairs).join(', '), 150) }
}

function listed({ contents }: Situation, entries: Entry[], remark: (entry: Entry) => string, most: number): string {
  const names = new Map(contents.plugins.map(({ path, name }) => [path, name]))
  const lines = entries.map((entry) => {
    const { path, host, copy, answer } = entry
    const run = answer.runUrl ? ` ([run](${answer.runUrl}))` : ''
    return `- ${code(names.get(path) ?? path)} on dsh ${code(host)}, in ${COPY_NAMES[copy]}${run}. ${remark(entry)}`.trim()
  })
  const results = entries.map(({ answer }) => answer.result).filter((result): result is Result => !!result)
  const details = results.length > 0 ? `\n\n${renderResults(results, most)}` : ''
  return firstLines(lines.join('\n'), MOST_LIST_CHARACTERS) + details
}

/** A failure counts until a later run passes, whatever was pushed in between. */
function breakage(situation: Situation): Problem | undefined {
  const { contents, ledger, pull } = situation
  const entries = contents.plugins.flatMap(({ path, declarations, npm }) =>
    testedHosts(situation).flatMap((host) => {
      // Dropping a host from the declarations is a way to mend it too.
      const copies: Copy[] = isBelowFloor(declarations, host) ? [] : ['default', 'pull']
      if (npm && !isBelowFloor(npm.declarations, host)) copies.push('npm')
      const failures = copies.flatMap((copy) => {
        const answer = ledger.trial(copy, { path, host }).verdict
        return answer?.result.verdict === 'broken' ? [{ path, host, copy, answer }] : []
      })
      return failures.slice(0, 1)
    }),
  )
  if (entries.length === 0) return undefined
  const proposed = new Set(pull?.pairs.map(pairKey))
  function remark(entry: Entry): string {
    const worksIn = (copy: Copy): boolean => works(ledger.trial(copy, entry).verdict?.result)
    if (entry.copy === 'npm') return worksIn('default') ? 'The default branch works, so publish it.' : ''
    if (!pull?.number || !proposed.has(pairKey(entry))) return ''
    return worksIn('pull')
      ? `It works in #${pull.number}.`
      : `Push the fix to #${pull.number} or to the default branch.`
  }
  const { keys, hosts } = about('broken', entries)
  return { keys, title: `Broken on dsh ${hosts}`, text: listed(situation, entries, remark, 20_000) }
}

/** Plugins that a host disables, with no pull request that would help. */
function uncovered(situation: Situation, [proposal]: Proposal[]): Problem | undefined {
  const { contents, heads, declined, pull, ledger } = situation
  const proposed = new Set(pull?.pairs.map(pairKey))
  const candidates = pull?.edited ? uncoveredPairs(contents, heads) : (proposal?.unfixed ?? [])
  const plugins = new Map(contents.plugins.map((plugin) => [plugin.path, plugin]))
  const stuck = candidates
    .filter((pair) => !proposed.has(pairKey(pair)) && !declined.includes(pair.host) && !ledger.isBroken(pair))
    .map((pair) => ({ ...pair, gate: evaluateGate(plugins.get(pair.path)?.declarations ?? {}, pair.host) }))
    .filter(({ gate }) => gate.enforced)
  if (stuck.length === 0) return undefined
  const lines = stuck.map(
    ({ path, host, gate }) =>
      `- ${code(plugins.get(path)?.name ?? path)} on dsh ${code(host)}: ${prose(clip(unmetSentence(gate), 500))}`,
  )
  const flags = hostsOf(stuck).map((host) => `--dsh ${host}`)
  const command = fence(`dsh-lockstep bump ${flags.join(' ')}`, 'sh')
  const advice = pull?.edited
    ? `#${pull.number} was changed by a person, so it is left as it is. Merge it, close it, or run this on it:\n\n${command}`
    : `A bump cannot fix this.\n\n${proposal?.left}`
  const { keys, hosts } = about('uncovered', stuck)
  return {
    keys,
    title: `Disabled by dsh ${hosts}`,
    text: `${firstLines(lines.join('\n'), MOST_LIST_CHARACTERS)}\n\n${advice}`,
  }
}

function badFile({ contents, pinnedHosts }: Situation): Problem | undefined {
  const unknown = contents.hosts.find((host) => !pinnedHosts.includes(host))
  const error =
    contents.error ?? (unknown && `${SETTINGS_FILE}: "hosts" names ${unknown}, which is not a published dsh.`)
  return error ? { keys: [error], title: 'dsh-lockstep cannot use a file', text: fence(clip(error, 2000)) } : undefined
}

/** A pull request says so itself. */
function missingWorkflow({ testedBy, contents, home, pull, uses }: Situation): Problem | undefined {
  if (testedBy || pull || contents.plugins.length === 0) return undefined
  return { keys: ['workflow'], title: 'dsh-lockstep needs its workflow', text: addWorkflowText(home, uses) }
}

function refusedPull(situation: Situation): Problem | undefined {
  const { home, pull } = situation
  if (!pull || pull.number) return undefined
  const link = `[open it yourself](${home.url}/compare/${pull.branch}?expand=1)`
  const { keys, hosts } = about('refused', pull.pairs)
  const verdict = hasPassed(situation, pull) ? 'passed' : 'has not passed'
  const text = `${PULLS_REFUSED} Or ${link}: it covers dsh ${hosts}, and ${verdict} the smoke-load.`
  return { keys, title: `A bump for dsh ${hosts} is waiting on a branch`, text }
}

function doubts(situation: Situation): Problem | undefined {
  const { ledger, now } = situation
  const isDue = (want: Want): boolean => {
    const { doubt } = ledger.trial(want.copy, want)
    return doubt !== undefined && (isActionable(doubt.result) || now - doubt.since >= PATIENCE)
  }
  const entries = [...Map.groupBy(wants(situation).filter(isDue), pairKey).values()].flatMap(([want]) => {
    const answer = want && ledger.trial(want.copy, want).doubt
    return answer ? [{ ...want, answer }] : []
  })
  if (entries.length === 0) return undefined
  const remark = ({ answer }: Entry): string =>
    answer.result ? '' : 'No run has reported. Check that the workflow is enabled, and that it reaches the Action.'
  const { keys, hosts } = about('untested', entries)
  return { keys, title: `Cannot be tested on dsh ${hosts}`, text: listed(situation, entries, remark, 8000) }
}
