import { evaluateGate, isBelowFloor } from '../../plugin/gate.ts'
import type { Manifest } from '../../registry/manifest.ts'
import type { Evidence, HostStatus, RepositoryStatus } from '../../report/status.ts'
import { pairKey, type Want } from '../runs/ledger.ts'
import { hostsOf, type Situation, testedHosts } from './situation.ts'
import type { KnownPlugin, RepositoryState } from './state.ts'

export function statusOf(situation: Situation, issue: RepositoryState['issue']): RepositoryStatus {
  const { home, contents, pull, ledger } = situation
  const proposed = new Set(pull?.pairs.map(pairKey))

  /** With no declarations, the copy is the bump, which covers the host. */
  function evidence(want: Want, declarations: Manifest = {}): Evidence {
    const answer = ledger.answer(want)
    return {
      gate: evaluateGate(declarations, want.host),
      result: answer?.result,
      runUrl: answer?.runUrl,
      silent: answer && !answer.result ? true : undefined,
      skipped: !situation.testedBy || !!contents.error || isBelowFloor(declarations, want.host) || undefined,
    }
  }

  function hostStatus({ path, declarations, npm }: KnownPlugin, host: string): HostStatus {
    const pair = { path, host }
    const defaultBranch = evidence({ ...pair, copy: 'default', subject: home.tree }, declarations)
    return {
      installable: npm ? evidence({ ...pair, copy: 'npm', subject: npm.version }, npm.declarations) : defaultBranch,
      defaultBranch,
      pullRequest:
        pull && proposed.has(pairKey(pair)) ? evidence({ ...pair, copy: 'pull', subject: pull.tree }) : undefined,
    }
  }

  return {
    repository: home.repository,
    private: home.private,
    url: home.url,
    channels: contents.channels,
    plugins: contents.plugins.map((plugin) => ({
      name: plugin.name,
      path: plugin.path,
      published: plugin.npm?.version,
      hosts: Object.fromEntries(testedHosts(situation).map((host) => [host, hostStatus(plugin, host)])),
    })),
    pullRequest:
      pull?.number && pull.url
        ? { number: pull.number, url: pull.url, draft: pull.draft, hosts: hostsOf(pull.pairs) }
        : undefined,
    issue: issue?.open,
  }
}
