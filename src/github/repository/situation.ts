// All that a decision about one repository may look at, and the smoke-loads that it calls for.
import { evaluateGate, isBelowFloor } from '../../plugin/gate.ts'
import { sortVersions } from '../../registry/versions.ts'
import { type Ledger, pairKey, type Want } from '../runs/ledger.ts'
import type { Contents, Home, KnownPlugin, KnownPull, Pair, Workflow } from './state.ts'

export interface Situation {
  home: Home
  contents: Contents
  /** Absent when the repository has no workflow that could run the Action. */
  testedBy?: Workflow['kind']
  /** The Action's address, for a repository that has yet to add the workflow. */
  uses?: string
  /** The heads of the dist-tags that the repository follows. Only these are bumped to. */
  heads: string[]
  /** The published versions among the `hosts` setting. They are only tested. */
  pinnedHosts: string[]
  /** Hosts whose pull request a person closed. */
  declined: string[]
  onceBroken: Pair[]
  ledger: Ledger
  pull?: KnownPull
  now: number
}

export function testedHosts({ heads, pinnedHosts }: Situation): string[] {
  return sortVersions([...heads, ...pinnedHosts])
}

export function hostsOf(pairs: Pair[]): string[] {
  return sortVersions(pairs.map(({ host }) => host))
}

function needsBump({ declarations }: KnownPlugin, host: string): boolean {
  return !evaluateGate(declarations, host).covered && !isBelowFloor(declarations, host)
}

/** The pairs among `hosts` that the default branch does not cover. */
export function uncoveredPairs({ plugins }: Contents, hosts: string[]): Pair[] {
  return plugins.flatMap((plugin) =>
    hosts.filter((host) => needsBump(plugin, host)).map((host) => ({ path: plugin.path, host })),
  )
}

export function pullWants(pull: KnownPull | undefined): Want[] {
  return pull?.pairs.map((pair) => ({ ...pair, copy: 'pull', subject: pull.tree })) ?? []
}

export function wants(situation: Situation): Want[] {
  const { contents, home, pull, ledger } = situation
  const proposed = new Set(pull?.pairs.map(pairKey))
  const own = contents.plugins.flatMap(({ path, declarations, npm }) =>
    testedHosts(situation).flatMap((host) => {
      const pair = { path, host }
      // The pull request's run speaks for the code, unless users install that code or it has to be seen to recover.
      const isSpokenFor = npm && proposed.has(pairKey(pair)) && !ledger.isBroken(pair)
      const copies: Want[] = []
      if (!isSpokenFor && !isBelowFloor(declarations, host))
        copies.push({ ...pair, copy: 'default', subject: home.tree })
      if (npm && !isBelowFloor(npm.declarations, host)) copies.push({ ...pair, copy: 'npm', subject: npm.version })
      return copies
    }),
  )
  return [...pullWants(pull), ...own]
}
