// The one value that every decision about a repository is made from.
import type { BumpPlan } from '../bump/model.ts'
import { pinLags } from '../bump/pinned-hosts.ts'
import type { RemoteRepository, RepositoryInfo } from '../github/repository.ts'
import { folderChecks, type Pair, type PairGroup } from '../github/request.ts'
import type { Workflow } from '../github/workflows.ts'
import { evaluateGate, isBelowFloor } from '../plugin/gate.ts'
import { writtenHosts } from '../plugin/hosts.ts'
import { sortVersions } from '../registry/versions.ts'
import type { Result } from '../report/schema.ts'
import { among, type Check, type CheckHistory } from './checks.ts'
import type { BumpPull, Contents, NpmVersion, PluginInfo, RepositoryState } from './state.ts'

const MAX_BROKEN_CHARACTERS = 6000

/** The stored state, brought up to date, and what else was read in this pass. Nothing changes it in place. */
export interface Facts extends Readonly<Omit<RepositoryState, 'checks'>> {
  readonly info: RepositoryInfo
  readonly contents: Contents
  readonly checks: CheckHistory
  readonly now: number
  /** Absent when the stored state was enough. It never is while there is a pull request, or could be one. */
  readonly remote?: RemoteRepository
  /** `serverless`: we are the bot, and the repository's own workflow does the work. */
  readonly skipReason?: 'archived' | 'serverless'
  /** Absent when the repository has no workflow that could run the Action. */
  readonly testedBy?: Workflow['kind']
  /** The Action's address, for a repository that has yet to add the workflow. */
  readonly uses?: string
  /** The heads of the dist-tags that the repository follows. Only these are bumped to. */
  readonly heads: string[]
  /** Of these, the ones that development pins move to even where the gate covers them. */
  readonly pinHosts: string[]
  /** The published versions among the `hosts` setting. They are only tested. */
  readonly extraHosts: string[]
  /** Someone with write access has asked to test everything again, perhaps in these comments. */
  readonly retry?: { comments: number[] }
  /** The plan of the last of `bumps`, when it was made in this pass. */
  readonly plan?: BumpPlan
  /** The bump needs a package that is not published yet, or a registry that does not answer. */
  readonly isBumpWaiting?: boolean
  /** Read only for a merge by the serverless workflow. See `otherChecksPass`. */
  readonly haveOtherChecksPassed?: boolean
  /** `now`: what we wrote calls for another pass. `soon`: something that we wait for sends no webhook. */
  readonly nextPass?: 'now' | 'soon'
}

export function stateOf(facts: Facts): RepositoryState {
  const { now, remote, skipReason, testedBy, uses, heads, pinHosts, extraHosts, retry, plan, ...rest } = facts
  const { isBumpWaiting, haveOtherChecksPassed, nextPass, ...state } = rest
  return { ...state, checks: facts.checks.records }
}

/** Why the settings, a manifest or a file of the bump cannot be used. */
export function fileError({ lastRead, bumps }: Pick<Facts, 'lastRead' | 'bumps'>): string | undefined {
  return lastRead?.error ?? bumps.at(-1)?.error
}

export function hostsOf(pairs: Pair[]): string[] {
  return sortVersions(pairs.map(({ host }) => host))
}

export function testedHosts({ heads, extraHosts }: Facts): string[] {
  return sortVersions([...heads, ...extraHosts])
}

/** Whether a person has closed a pull request for this host. */
export function isDeclined({ declined }: Facts, host: string): boolean {
  return Object.values(declined).some((hosts) => hosts.includes(host))
}

/** The pairs among `hosts` that the default branch does not cover. */
export function uncoveredPairs({ contents }: Facts, hosts: string[]): Pair[] {
  return contents.plugins.flatMap(({ path, declarations }) =>
    hosts
      .filter((host) => !evaluateGate(declarations, host).covered && !isBelowFloor(declarations, host))
      .map((host) => ({ path, host })),
  )
}

/** The covered pairs among `hosts` whose development pins on the default branch are on an earlier host. */
export function laggingPairs({ contents }: Facts, hosts: string[]): Pair[] {
  return contents.plugins.flatMap(({ path, declarations, pin }) =>
    hosts
      .filter((host) => pinLags(pin, host) && evaluateGate(declarations, host).covered)
      .map((host) => ({ path, host })),
  )
}

/** The pairs on which the plugin's code is known to fail. */
export function brokenPairs({ checks, onceBroken }: Facts): Pair[] {
  return [...checks.records.filter((record) => checks.isBroken(record)), ...onceBroken]
}

/** The broken pairs that a bump could take in, for a marker. If they do not all fit, the newest hosts stay. */
export function brokenMarker(facts: Facts): PairGroup[] | undefined {
  const broken = brokenPairs(facts)
  for (let hosts = hostsOf(broken); hosts.length > 0; hosts = hosts.slice(1)) {
    const groups = folderChecks(uncoveredPairs(facts, hosts).filter(among(broken)), facts.contents.plugins)
    if (JSON.stringify(groups).length <= MAX_BROKEN_CHARACTERS) return groups.length > 0 ? groups : undefined
  }
  return undefined
}

/**
 * The declared hosts on which a plugin has failed, in the pull request or on the default branch. They are checked on
 * the default branch even if no dist-tag points at them, to tell whose fault it is, and when it is fixed.
 */
export function failedDeclaredPairs({ contents, checks }: Facts): Pair[] {
  return contents.plugins.flatMap(({ path, declarations }) =>
    writtenHosts(declarations)
      .map((host) => ({ path, host }))
      .filter((pair) => [checks.verdict('pull', pair), checks.verdict('default', pair)].includes('broken'))
      .filter(({ host }) => evaluateGate(declarations, host).covered),
  )
}

export function pullChecks(pull: BumpPull | undefined): Check[] {
  return pull?.pairs.map((pair) => ({ ...pair, copy: 'pull', revision: pull.tree })) ?? []
}

/** The head commit's checks of all that it declares: its pairs, and the hosts that were declared before it. */
export function headChecks(facts: Facts, pull: BumpPull): Check[] {
  const records = facts.checks.records.filter(({ copy }) => copy === 'pull')
  const [isInPull, isUncovered] = [among(pull.pairs), among(uncoveredPairs(facts, hostsOf(records)))]
  const declared = records
    .filter((record) => !isInPull(record) && !isUncovered(record))
    .map(({ copy, path, host }) => ({ copy, path, host, revision: pull.tree }))
  return [...pullChecks(pull), ...declared.filter((check) => facts.checks.runOf(check))]
}

export function headResults(facts: Facts, pull: BumpPull): Result[] {
  return headChecks(facts, pull).flatMap((check) => facts.checks.runOf(check)?.result ?? [])
}

/** A repair is judged on the declared hosts too, so one of them that could not tell must be tried again. */
function wantedPullChecks(facts: Facts): Check[] {
  const { pull, contents } = facts
  if (!pull?.stamp || !contents.repairs) return pullChecks(pull)
  const hasSuccessor = headResults(facts, pull).some(({ findings }) => findings.some(({ successor }) => successor))
  return pull.stamp.repair || hasSuccessor ? headChecks(facts, pull) : pullChecks(pull)
}

/** Another published version, where the host disables npm's copy or breaks it. */
export function alternativeOn({ checks }: Facts, { path, npm }: PluginInfo, host: string): NpmVersion | undefined {
  const alternative = npm?.alternatives?.[host]
  if (!alternative) return undefined
  const { enforced, covered } = evaluateGate(npm.declarations, host)
  return (enforced && !covered) ||
    isBelowFloor(npm.declarations, host) ||
    checks.verdict('npm', { path, host }) === 'broken'
    ? alternative
    : undefined
}

/** Every check that should have a result. */
export function wantedChecks(facts: Facts): Check[] {
  const { contents, info, pull, checks } = facts
  const isInPull = among(pull?.pairs.filter(among(uncoveredPairs(facts, hostsOf(pull.pairs)))))
  const wanted = wantedPullChecks(facts)
  const hosts = testedHosts(facts)
  for (const plugin of contents.plugins) {
    const { path, declarations, npm } = plugin
    for (const pair of hosts.map((host) => ({ path, host }))) {
      // The pull request's run is enough, unless users install the default branch or it has to be seen to recover.
      const isEnough = npm && isInPull(pair) && !checks.isBroken(pair)
      if (!isEnough && !isBelowFloor(declarations, pair.host))
        wanted.push({ ...pair, copy: 'default', revision: info.tree })
      if (npm && !isBelowFloor(npm.declarations, pair.host))
        wanted.push({ ...pair, copy: 'npm', revision: npm.version })
      const alternative = alternativeOn(facts, plugin, pair.host)
      if (alternative) wanted.push({ ...pair, copy: 'alternative', revision: alternative.version })
    }
  }
  const declared = failedDeclaredPairs(facts).filter(({ host }) => !hosts.includes(host))
  return [...wanted, ...declared.map((pair): Check => ({ ...pair, copy: 'default', revision: info.tree }))]
}
