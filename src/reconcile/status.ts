// What badges and pages are drawn from, and which digests of it the repository's own recipients should get.
import { evaluateGate, isBelowFloor } from '../plugin/gate.ts'
import type { Channels } from '../registry/channels.ts'
import type { Manifest } from '../registry/manifest.ts'
import { type Digest, digestOf, isDigestDue } from '../report/digest.ts'
import { summarize } from '../report/standing.ts'
import type { CopyStatus, HostStatus, RepositoryStatus } from '../report/status.ts'
import { among, type Check, HOUR } from './checks.ts'
import { type Facts, fileError, hostsOf, testedHosts } from './facts.ts'
import type { PluginInfo, ReleaseNotice } from './state.ts'

/** A digest waits this long for its results. */
export const DIGEST_DEADLINE = HOUR
const MAX_DIGEST_AGE = 72 * HOUR
const MAX_RELEASES = 30

export function statusOf(facts: Facts): RepositoryStatus {
  const { info, contents, pull, checks } = facts
  const isInPull = among(pull?.pairs)

  /** With no declarations, the copy is the bump, which covers the host. */
  function copyStatus(check: Check, declarations: Manifest = {}): CopyStatus {
    const run = checks.runOf(check)
    return {
      gate: evaluateGate(declarations, check.host),
      result: run?.result,
      runUrl: run?.runUrl,
      silent: run && !run.result ? true : undefined,
      skipped: !facts.testedBy || !!fileError(facts) || isBelowFloor(declarations, check.host) || undefined,
    }
  }

  function hostStatus({ path, declarations, npm }: PluginInfo, host: string): HostStatus {
    const pair = { path, host }
    const defaultBranch = copyStatus({ ...pair, copy: 'default', revision: info.tree }, declarations)
    return {
      installable: npm ? copyStatus({ ...pair, copy: 'npm', revision: npm.version }, npm.declarations) : defaultBranch,
      defaultBranch,
      pullRequest: pull && isInPull(pair) ? copyStatus({ ...pair, copy: 'pull', revision: pull.tree }) : undefined,
    }
  }

  const { number, url, draft = true, pairs = [] } = pull ?? {}
  return {
    repository: info.name,
    private: info.private,
    url: info.url,
    channels: contents.channels,
    plugins: contents.plugins.map((plugin) => ({
      name: plugin.name,
      path: plugin.path,
      published: plugin.npm?.version,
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
