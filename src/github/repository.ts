// One query that shows the repository, its default branch, and our branches and pull requests.
import { versionsIn } from '../registry/versions.ts'
import type { RepositoryApi } from './client.ts'
import type { CommitIds } from './git.ts'
import { markerIn, type Stamp, stampOf } from './markers.ts'
import { BUMP_BRANCH, isBumpBranch, type PairGroup, pullMarkerSchema, requestSchema } from './request.ts'

/** `branch`, `commit` and `tree` are the default branch's. */
export interface RepositoryInfo extends CommitIds {
  /** `owner/name`. */
  name: string
  url: string
  private: boolean
  archived: boolean
  hasIssues: boolean
  branch: string
}

/** The branch that our pull request is on, or will be. */
export interface BumpBranch {
  name: string
  /** `stamp` is absent once a person has committed, or the pull request is no longer against the default branch. */
  head?: CommitIds & { stamp?: Stamp }
  pull?: OpenPull
  /** A person closed a pull request at this head, and may want to reopen it. */
  isDeclined?: boolean
}

export interface RemoteRepository {
  id: string
  info: RepositoryInfo
  mergeMethod: 'squash' | 'merge' | 'rebase'
  branch: BumpBranch
  /** The hosts of each pull request that a person closed, by its number. */
  declined: Record<string, string[]>
  /** What the markers of our recent pull requests list as broken. */
  broken: PairGroup[]
}

const NEWEST_FIRST = '{field: CREATED_AT, direction: DESC}'
const QUERY = `query Repository($owner: String!, $name: String!, $prefix: String!, $branch: String!) {
  repository(owner: $owner, name: $name) {
    id url nameWithOwner isPrivate isArchived hasIssuesEnabled squashMergeAllowed mergeCommitAllowed
    defaultBranchRef { name target { ...commit } }
    refs(refPrefix: "refs/heads/", query: $prefix, first: 30) {
      nodes {
        name
        target { ...commit }
        open: associatedPullRequests(states: [OPEN], first: 3) {
          nodes { ...pull id url baseRefName isDraft mergeable mergeStateStatus }
        }
        ended: associatedPullRequests(states: [CLOSED, MERGED], first: 3, orderBy: ${NEWEST_FIRST}) { nodes { ...pull } }
      }
    }
    ended: pullRequests(headRefName: $branch, states: [CLOSED, MERGED], first: 10, orderBy: ${NEWEST_FIRST}) {
      nodes { ...pull }
    }
  }
}
fragment commit on Commit { oid message tree { oid } parents(first: 2) { nodes { oid } } }
fragment pull on PullRequest { number state title body isCrossRepository headRefOid }`

interface CommitNode {
  oid: string
  message: string
  tree: { oid: string }
  parents: { nodes: { oid: string }[] }
}

interface PullNode {
  number: number
  state: 'OPEN' | 'CLOSED' | 'MERGED'
  title: string
  body: string
  isCrossRepository: boolean
  headRefOid: string
}

export interface OpenPull extends PullNode {
  id: string
  url: string
  baseRefName: string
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
  refs: { nodes: { name: string; target: CommitNode; open: { nodes: OpenPull[] }; ended: { nodes: PullNode[] } }[] }
  ended: { nodes: PullNode[] }
}

/** Undefined for a repository with no commit. */
export async function fetchRepository(
  api: RepositoryApi,
  lastBranch = BUMP_BRANCH,
): Promise<RemoteRepository | undefined> {
  const variables = { prefix: BUMP_BRANCH, branch: lastBranch }
  const { repository: node } = await api.query<{ repository: RepositoryNode }>(QUERY, variables)
  const { defaultBranchRef: base } = node
  if (!base) return undefined
  const refs = node.refs.nodes.filter(({ name }) => isBumpBranch(name))
  const ended = [node, ...refs].flatMap((holder) => holder.ended.nodes).filter(isOwn)
  const declined = ended.filter((pull) => declinedHosts(pull).length > 0)
  const branches = refs.map(({ name, target, open }): BumpBranch => {
    const pull = open.nodes.find(isOwn)
    const { oid: commit, message, tree, parents } = target
    const isRetargeted = pull && pull.baseRefName !== base.name
    const parentIds = parents.nodes.map(({ oid }) => oid)
    const head = { commit, tree: tree.oid, stamp: isRetargeted ? undefined : stampOf(message, tree.oid, parentIds) }
    return { name, head, pull, isDeclined: declined.some(({ headRefOid }) => headRefOid === commit) }
  })
  const merged = ended.filter(({ state }) => state === 'MERGED').map(({ headRefOid }) => headRefOid)
  const pulls = [...ended, ...branches.flatMap(({ pull }) => pull ?? [])]
  return {
    id: node.id,
    info: {
      name: node.nameWithOwner,
      url: node.url,
      private: node.isPrivate,
      archived: node.isArchived,
      hasIssues: node.hasIssuesEnabled,
      branch: base.name,
      commit: base.target.oid,
      tree: base.target.tree.oid,
    },
    mergeMethod: node.squashMergeAllowed ? 'squash' : node.mergeCommitAllowed ? 'merge' : 'rebase',
    branch: branches.find(({ pull }) => pull) ?? freeBranch(branches, merged),
    declined: Object.fromEntries(declined.map((pull) => [pull.number, declinedHosts(pull)])),
    broken: pulls.flatMap(({ body }) => markerIn(pullMarkerSchema, body)?.broken ?? []),
  }
}

/** A fork may give its branch our name. */
function isOwn({ isCrossRepository }: PullNode): boolean {
  return !isCrossRepository
}

/** Empty unless a person closed it. */
function declinedHosts({ state, title, body }: PullNode): string[] {
  if (state !== 'CLOSED') return []
  return markerIn(requestSchema, body)?.checks.flatMap(({ hosts }) => hosts) ?? versionsIn(title)
}

/** The first of our branch names that holds no unmerged work of a person. */
function freeBranch(branches: BumpBranch[], mergedCommits: string[]): BumpBranch {
  for (let count = 1; ; count++) {
    const name = count === 1 ? BUMP_BRANCH : `${BUMP_BRANCH}-${count}`
    const branch = branches.find((taken) => taken.name === name) ?? { name }
    if (!branch.head || branch.head.stamp || mergedCommits.includes(branch.head.commit)) return branch
  }
}

/** The `owner/name` that any repository has now. GitHub follows renames and transfers. */
export async function currentName(api: RepositoryApi, repository: string): Promise<string> {
  const [owner, name] = repository.split('/')
  const query =
    'query Name($owner: String!, $name: String!) { repository(owner: $owner, name: $name) { nameWithOwner } }'
  return (await api.query<{ repository: { nameWithOwner: string } }>(query, { owner, name })).repository.nameWithOwner
}
