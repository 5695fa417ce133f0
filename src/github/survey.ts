// One read that shows the repository, its default branch, and our branches and pull requests.
import type { RepositoryApi } from './client.ts'
import { markerIn, type Stamp, stampOf } from './markers.ts'
import { BUMP_BRANCH, isBumpBranch, pullMarkerSchema } from './request.ts'
import type { Home, Revision } from './state.ts'

const QUERY = `query Survey($owner: String!, $name: String!, $prefix: String!, $branch: String!) {
  repository(owner: $owner, name: $name) {
    id url nameWithOwner isPrivate isArchived hasIssuesEnabled squashMergeAllowed mergeCommitAllowed
    defaultBranchRef { name target { ...revision } }
    refs(refPrefix: "refs/heads/", query: $prefix, first: 30) {
      nodes {
        name
        target { ...revision }
        associatedPullRequests(states: [OPEN], first: 3) {
          nodes { id number url title body isDraft isCrossRepository headRefOid mergeable mergeStateStatus }
        }
      }
    }
    pullRequests(headRefName: $branch, states: [CLOSED, MERGED], first: 20, orderBy: {field: CREATED_AT, direction: DESC}) {
      nodes { number state body isCrossRepository headRefOid }
    }
  }
}
fragment revision on Commit { oid message tree { oid } parents(first: 2) { nodes { oid } } }`

interface CommitNode {
  oid: string
  message: string
  tree: { oid: string }
  parents: { nodes: { oid: string }[] }
}

interface PullNode {
  number: number
  body: string
  isCrossRepository: boolean
  headRefOid: string
}

export interface OpenPull extends PullNode {
  id: string
  url: string
  title: string
  isDraft: boolean
  mergeable: 'MERGEABLE' | 'CONFLICTING' | 'UNKNOWN'
  mergeStateStatus: string
}

interface RepositoryNode {
  id: string
  url: string
  nameWithOwner: string
  isPrivate: boolean
  isArchived: boolean
  hasIssuesEnabled: boolean
  squashMergeAllowed: boolean
  mergeCommitAllowed: boolean
  defaultBranchRef: { name: string; target: CommitNode } | null
  refs: { nodes: { name: string; target: CommitNode; associatedPullRequests: { nodes: OpenPull[] } }[] }
  pullRequests: { nodes: (PullNode & { state: 'CLOSED' | 'MERGED' })[] }
}

/** The branch that our pull request is on, or will be. */
export interface Branch {
  name: string
  /** `stamp` is absent once a person has committed. */
  head?: Revision & { stamp?: Stamp }
  pull?: OpenPull
  /** A person closed a pull request at this head, and may want to reopen it. */
  declined?: boolean
}

export interface Survey {
  id: string
  home: Home
  mergeMethod: 'squash' | 'merge' | 'rebase'
  branch: Branch
  /** The hosts of each pull request that a person closed, by its number. */
  declined: Record<string, string[]>
}

/** Undefined for a repository with no commit. */
export async function survey(api: RepositoryApi, lastBranch = BUMP_BRANCH): Promise<Survey | undefined> {
  const variables = { prefix: BUMP_BRANCH, branch: lastBranch }
  const { repository: node } = await api.query<{ repository: RepositoryNode }>(QUERY, variables)
  if (!node.defaultBranchRef) return undefined
  const ended = node.pullRequests.nodes.filter(({ isCrossRepository }) => !isCrossRepository)
  const declined = ended.flatMap((pull) => {
    const marker = pull.state === 'CLOSED' ? markerIn(pullMarkerSchema, pull.body) : undefined
    return marker && !marker.withdrawn ? [{ ...pull, hosts: marker.checks.flatMap(({ hosts }) => hosts) }] : []
  })
  const branches = node.refs.nodes
    .filter(({ name }) => isBumpBranch(name))
    .map(({ name, target, associatedPullRequests }) => ({
      name,
      head: headOf(target),
      pull: associatedPullRequests.nodes.find(({ isCrossRepository }) => !isCrossRepository),
      declined: declined.some(({ headRefOid }) => headRefOid === target.oid),
    }))
  const merged = ended.filter(({ state }) => state === 'MERGED').map(({ headRefOid }) => headRefOid)
  return {
    id: node.id,
    home: {
      repository: node.nameWithOwner,
      url: node.url,
      private: node.isPrivate,
      archived: node.isArchived,
      hasIssues: node.hasIssuesEnabled,
      branch: node.defaultBranchRef.name,
      commit: node.defaultBranchRef.target.oid,
      tree: node.defaultBranchRef.target.tree.oid,
    },
    mergeMethod: node.squashMergeAllowed ? 'squash' : node.mergeCommitAllowed ? 'merge' : 'rebase',
    branch: branches.find(({ pull }) => pull) ?? freeBranch(branches, merged),
    declined: Object.fromEntries(declined.map(({ number, hosts }) => [number, hosts])),
  }
}

function headOf({ oid, message, tree, parents }: CommitNode): NonNullable<Branch['head']> {
  const parentIds = parents.nodes.map((parent) => parent.oid)
  return { commit: oid, tree: tree.oid, stamp: stampOf(message, tree.oid, parentIds) }
}

/** The first of our branch names that holds no unmerged work of a person. */
function freeBranch(branches: Branch[], mergedCommits: string[]): Branch {
  for (let count = 1; ; count++) {
    const name = count === 1 ? BUMP_BRANCH : `${BUMP_BRANCH}-${count}`
    const branch = branches.find((taken) => taken.name === name) ?? { name }
    if (!branch.head || branch.head.stamp || mergedCommits.includes(branch.head.commit)) return branch
  }
}
