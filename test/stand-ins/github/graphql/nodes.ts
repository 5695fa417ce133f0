// Our state as GraphQL objects. A field is a value, or a function of its arguments.
import { authorize } from '../auth.ts'
import { isBehind, mergedTree } from '../branches.ts'
import {
  type Account,
  type Actor,
  fullName,
  type Issue,
  isPull,
  type Pull,
  Refusal,
  type Repo,
  type Run,
  type World,
} from '../model.ts'
import { issueUrl, nodeId, webUrl } from '../shapes.ts'

export interface Viewer {
  world: World
  by: Actor
}

const MAX_TEXT_BYTES = 512_000

function connection<Item>(items: Item[], toNode: (item: Item) => object, { first, last, after, orderBy }: any) {
  if (!((first ?? last) <= 100)) throw new Refusal(400, 'You must provide a `first` or `last` value of at most 100.')
  const ordered = orderBy?.direction === 'DESC' ? items.toReversed() : items
  const start = last ? Math.max(0, items.length - last) : Number(after ?? 0)
  const end = start + (first ?? last)
  return {
    totalCount: items.length,
    nodes: () => ordered.slice(start, end).map(toNode),
    pageInfo: { hasNextPage: end < items.length, hasPreviousPage: start > 0, endCursor: String(end) },
  }
}

/** GraphQL names a bot without the `[bot]` that REST adds. */
const actorNode = (account?: Account) =>
  account ? { __typename: account.type, login: account.login.replace('[bot]', '') } : null

export function objectNode(viewer: Viewer, repo: Repo, oid = ''): object | null {
  const { git } = viewer.world
  const object = git.objects.get(oid)
  if (!object) return null
  const node = (other: string) => objectNode(viewer, repo, other)!
  if (object.type === 'blob') {
    const { bytes } = object
    const isBinary = bytes.subarray(0, 8000).includes(0)
    const text = () => (isBinary ? null : bytes.toString('utf8', 0, MAX_TEXT_BYTES))
    return {
      __typename: 'Blob',
      oid,
      text,
      isBinary,
      byteSize: bytes.length,
      isTruncated: bytes.length > MAX_TEXT_BYTES,
    }
  }
  if (object.type === 'tree') return { __typename: 'Tree', oid }
  return {
    __typename: 'Commit',
    oid,
    message: object.message.trimEnd(),
    tree: () => node(object.tree),
    parents: (args: object) => connection(object.parents, node, args),
    status() {
      authorize(viewer.by, repo, 'statuses')
      return repo.statuses[oid] ? { state: repo.statuses[oid] } : null
    },
    checkSuites(args: object) {
      authorize(viewer.by, repo, 'checks')
      // The first is another App's, which never uses it.
      const runs = [undefined, ...repo.runs.filter(({ sha }) => sha === oid)]
      return connection(runs, (run) => suiteNode(viewer, run), args)
    },
  }
}

function suiteNode({ by }: Viewer, run?: Run) {
  return {
    conclusion: run?.conclusion?.toUpperCase() ?? null,
    checkRuns: { totalCount: run?.jobs.length ?? 0 },
    workflowRun() {
      if (!run) return null
      authorize(by, run.repo, 'actions')
      return { workflow: { resourcePath: `/${fullName(run.repo)}/actions/${run.path.replace('.github/', '')}` } }
    },
  }
}

export function refNode(viewer: Viewer, repo: Repo, name: string): object | null {
  const oid = repo.branches.get(name)
  if (!oid) return null
  authorize(viewer.by, repo, 'contents')
  const node = (commit: string) => objectNode(viewer, repo, commit)!
  const pulls = repo.issues.filter(isPull).filter(({ head }) => head.repo === repo && head.ref === name)
  const associatedPullRequests = (args: object) => issueConnection(viewer, pulls, args)
  return { id: `${nodeId(repo)}:${name}`, name, target: () => node(oid), associatedPullRequests }
}

const stateOf = (issue: Issue) => (isPull(issue) && issue.merged ? 'MERGED' : issue.state.toUpperCase())

function issueConnection(viewer: Viewer, issues: Issue[], args: any) {
  const states = args.states ?? args.filterBy?.states
  const matching = issues.filter((issue) => !states || states.includes(stateOf(issue)))
  if (args.orderBy?.field === 'UPDATED_AT') matching.sort((a, b) => +a.updatedAt - +b.updatedAt)
  return connection(matching, (issue) => issueNode(viewer, issue), args)
}

export function issueNode(viewer: Viewer, issue: Issue): object {
  authorize(viewer.by, issue.repo, isPull(issue) ? 'pull_requests' : 'issues')
  return {
    __typename: isPull(issue) ? 'PullRequest' : 'Issue',
    author: actorNode(issue.author),
    id: nodeId(issue),
    number: issue.number,
    url: issueUrl(issue),
    title: issue.title,
    body: issue.body,
    state: stateOf(issue),
    ...(isPull(issue) && pullFields(viewer, issue)),
  }
}

function pullFields(viewer: Viewer, pull: Pull) {
  const { repo, head, base } = pull
  function mergeStateStatus() {
    if (!mergedTree(viewer.world, pull)) return 'DIRTY'
    if (isBehind(viewer.world, pull)) return 'BEHIND'
    if (repo.protectedBranches.includes(base.ref)) return 'BLOCKED'
    const hasOpenRun = repo.runs.some(({ sha, conclusion }) => sha === head.sha && conclusion !== 'success')
    return hasOpenRun || (repo.statuses[head.sha] ?? 'SUCCESS') !== 'SUCCESS' ? 'UNSTABLE' : 'CLEAN'
  }
  return {
    isDraft: pull.draft,
    merged: pull.merged,
    isCrossRepository: head.repo !== repo,
    headRefName: head.ref,
    headRefOid: head.sha,
    baseRefName: base.ref,
    baseRefOid: base.sha,
    mergeable: () => (pull.state !== 'open' ? 'UNKNOWN' : mergedTree(viewer.world, pull) ? 'MERGEABLE' : 'CONFLICTING'),
    mergeStateStatus,
  }
}

export function repositoryNode(viewer: Viewer, repo: Repo): object {
  const { world, by } = viewer
  function object({ oid, expression = oid }: any) {
    authorize(by, repo, 'contents')
    const [name, path] = expression.split(/:(.*)/)
    const start = world.git.objects.has(name) ? name : world.resolve(repo, name)
    return objectNode(viewer, repo, start && path !== undefined ? world.git.entry(start, path)?.oid : start)
  }
  const pulls = repo.issues.filter(isPull)
  const issues = repo.issues.filter((issue) => !isPull(issue))
  return {
    __typename: 'Repository',
    id: nodeId(repo),
    databaseId: repo.id,
    name: repo.name,
    nameWithOwner: fullName(repo),
    owner: actorNode(repo.owner),
    url: webUrl(repo),
    isPrivate: repo.private,
    visibility: repo.private ? 'PRIVATE' : 'PUBLIC',
    isArchived: repo.archived,
    isDisabled: false,
    isFork: !!repo.parent,
    isEmpty: repo.branches.size === 0,
    hasIssuesEnabled: repo.hasIssues,
    hasPullRequestsEnabled: repo.hasPulls,
    mergeCommitAllowed: repo.mergeMethods.includes('merge'),
    squashMergeAllowed: repo.mergeMethods.includes('squash'),
    rebaseMergeAllowed: repo.mergeMethods.includes('rebase'),
    defaultBranchRef: () => refNode(viewer, repo, repo.defaultBranch),
    ref: ({ qualifiedName }: any) => refNode(viewer, repo, qualifiedName.replace(/^refs\/heads\//, '')),
    refs(args: any) {
      const names = [...repo.branches.keys()].filter((name) => name.includes(args.query ?? '')).sort()
      return connection(args.refPrefix === 'refs/heads/' ? names : [], (name) => refNode(viewer, repo, name)!, args)
    },
    object,
    // As on GitHub, a fork's branch of the same name matches too.
    pullRequests: (args: any) =>
      issueConnection(
        viewer,
        pulls.filter(({ head }) => head.ref === (args.headRefName ?? head.ref)),
        args,
      ),
    issues: (args: any) =>
      issueConnection(
        viewer,
        issues.filter(({ author }) => author.login === (args.filterBy?.createdBy ?? author.login)),
        args,
      ),
  }
}
