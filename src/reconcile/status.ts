// What badges and pages are drawn from, and which digests of it the repository's own recipients should get.
import type { CommitIds } from '../github/git.ts'
import { evaluateGate, isBelowFloor } from '../plugin/gate.ts'
import type { Channels } from '../registry/channels.ts'
import type { Manifest } from '../registry/manifest.ts'
import { type Digest, digestOf, isDigestDue } from '../report/digest.ts'
import { summarize } from '../report/outcome.ts'
import type { CopyStatus, HostStatus, RepositoryStatus } from '../report/status.ts'
import { among, type Check, type Copy, HOUR } from './checks.ts'
import { alternativeOn, type Facts, fileError, hostsOf, testedHosts } from './facts.ts'
import type { NpmVersion, PluginInfo, ReleaseNotice } from './state.ts'

/** A digest waits this long for its results. */
export const DIGEST_DEADLINE = HOUR
const MAX_DIGEST_AGE = 72 * HOUR
const MAX_RELEASES = 30

/** Why no check of the repository can run. */
function obstacleOf(facts: Facts): string | undefined {
  const error = fileError(facts)
  if (error) return `dsh-lockstep cannot use a file. ${error}`
  if (!facts.testedBy) return 'The repository has no workflow that runs the check. `dsh-lockstep init` adds one.'
  if (testedHosts(facts).length > 0) return undefined
  return `No channel that the repository follows has a release: ${facts.contents.channels.join(', ')}.`
}

export function statusOf(facts: Facts): RepositoryStatus {
  const { info, contents, pull, checks } = facts
  const isInPull = among(pull?.pairs)
  const obstacle = obstacleOf(facts)

  function copyStatus(check: Check, { declarations, version, tag, commit }: NpmVersion): CopyStatus {
    const run = checks.runOf(check)
    return {
      version,
      tag,
      commit,
      gate: evaluateGate(declarations, check.host),
      result: run?.result,
      runUrl: run?.runUrl,
      silent: run && !run.result ? true : undefined,
      skipped: !!obstacle || isBelowFloor(declarations, check.host) || undefined,
    }
  }

  function hostStatus(plugin: PluginInfo, host: string): HostStatus {
    const { path, version, declarations, npm } = plugin
    const pair = { path, host }
    const onNpm = (copy: Copy, published?: NpmVersion): CopyStatus | undefined =>
      published && copyStatus({ ...pair, copy, revision: published.version }, published)
    const inGit = (copy: Copy, { tree, commit }: CommitIds, declarations: Manifest): CopyStatus =>
      copyStatus({ ...pair, copy, revision: tree }, { version, commit, declarations })
    const defaultBranch = inGit('default', info, declarations)
    return {
      installable: onNpm('npm', npm) ?? defaultBranch,
      alternative: onNpm('alternative', alternativeOn(facts, plugin, host)),
      defaultBranch,
      // The bump covers the host, as empty declarations do.
      pullRequest: pull && isInPull(pair) ? inGit('pull', pull, {}) : undefined,
    }
  }

  const { number, url, draft = true, pairs = [] } = pull ?? {}
  return {
    repository: info.name,
    private: info.private,
    url: info.url,
    channels: contents.channels,
    obstacle,
    plugins: contents.plugins.map((plugin) => ({
      name: plugin.name,
      path: plugin.path,
      published: plugin.npm?.version,
      namesake: plugin.namesake,
      unbuilt: plugin.npm ? undefined : plugin.isUnbuilt,
      hosts: Object.fromEntries(testedHosts(facts).map((host) => [host, hostStatus(plugin, host)])),
    })),
    pullRequest: number && url ? { number, url, draft, hosts: hostsOf(pairs) } : undefined,
    issue: facts.issue?.open,
  }
}

/** Adds the heads that are new. Of those that were there at the start, only the newest is announced. */
export function withNewReleases({ releases, heads, now }: Facts): ReleaseNotice[] {
  const unseen = heads.filter((head) => !releases.some(({ host }) => host === head))
  const isRecent = (host: string): boolean => releases.length > 0 || host === heads.at(-1)
  return [...releases, ...unseen.map((host) => ({ host, since: isRecent(host) ? now : 0, sentTo: [] }))].slice(
    -MAX_RELEASES,
  )
}

export function planDigests(facts: Facts, channels: Channels, recipient: string): Digest[] {
  return facts.releases
    .filter(({ since, sentTo }) => facts.now - since < MAX_DIGEST_AGE && !sentTo.includes(recipient))
    .flatMap(({ host, since }) => {
      const digest = digestOf(host, [summarize(statusOf(facts))], channels)
      return isDigestDue(digest, since + DIGEST_DEADLINE, facts.now) ? digest : []
    })
}
