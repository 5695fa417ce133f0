// Our state as GraphQL objects. A field is a value, or a function of its arguments.
import { authorize } from '../auth.ts'
import { mergedTree } from '../branches.ts'
import { FOLDER, type Signer } from '../git.ts'
import {
  type Account,
  type Actor,
  fullName,
  type Issue,
  isPull,
  type Pull,
  Refusal,
  type Repo,
  type World,
} from '../model.ts'
import { issueUrl, nodeId, timestamp, webUrl } from '../shapes.ts'

export interface Viewer {
  world: World
  by: Actor
}

const MOST_TEXT_BYTES = 512_000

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
    const text = () => (isBinary ? null : bytes.toString('utf8', 0, MOST_TEXT_BYTES))
    return {
      __typename: 'Blob',
      oid,
      text,
      isBinary,
      byteSize: bytes.length,
      isTruncated: bytes.length > MOST_TEXT_BYTES,
    }
  }
  const entryNode = (name: string, entry: { mode: string; oid: string }) => ({
    name,
    oid: entry.oid,
    mode: Number.parseInt(entry.mode, 8),
    type: entry.mode === FOLDER ? 'tree' : 'blob',
    object: () => node(entry.oid),
  })
  if (object.type === 'tree')
    return {
      __typename: 'Tree',
      oid,
      entries: () => [...object.entries].map(([name, entry]) => entryNode(name, entry)),
    }
  const signerNode = ({ name, email, account }: Signer) => ({
    name,
    email,
    user: account ? { login: account.login } : null,
  })
  return {
    __typename: 'Commit',
    oid,
    message: object.message.trimEnd(),
    messageHeadline: object.message.split('\n')[0],
    committedDate: timestamp(object.date),
    author: signerNode(object.author),
    committer: signerNode(object.committer),
    signature: object.verified ? { __typename: 'GpgSignature', isValid: true, wasSignedByGitHub: true } : null,
    tree: () => node(object.tree),
    parents: (args: object) => connection(object.parents, node, args),
    history: (args: object) => connection(git.history(oid), node, args),
  }
}

export function refNode(viewer: Viewer, repo: Repo, name: string): object | null {
  const { git } = viewer.world
  const oid = repo.branches.get(name)
  if (!oid) return null
  authorize(viewer.by, repo, 'contents')
  const node = (commit: string) => objectNode(viewer, repo, commit)!
  function compare({ headRef }: any) {
    const head = viewer.world.resolve(repo, headRef)
    if (!head) throw new Refusal(404, `Could not resolve head ref '${headRef}'.`)
    const ahead = git.commitsBetween(oid!, head)
    return {
      aheadBy: ahead.length,
      behindBy: git.commitsBetween(head, oid!).length,
      commits: (args: object) => connection(ahead, node, args),
    }
  }
  const pulls = repo.issues.filter(isPull).filter(({ head }) => head.repo === repo && head.ref === name)
  const associatedPullRequests = (args: object) => issueConnection(viewer, pulls, args)
  return { id: `${nodeId(repo)}:${name}`, name, target: () => node(oid), compare, associatedPullRequests }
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
  const authored = ({ author }: { author: Account }) => ({
    author: actorNode(author),
    viewerDidAuthor: author === viewer.by.account,
  })
  const closings = issue.closedBy ? [{ __typename: 'ClosedEvent', actor: actorNode(issue.closedBy) }] : []
  return {
    __typename: isPull(issue) ? 'PullRequest' : 'Issue',
    ...authored(issue),
    id: nodeId(issue),
    number: issue.number,
    url: issueUrl(issue),
    title: issue.title,
    body: issue.body,
    editor: actorNode(issue.editor),
    state: stateOf(issue),
    stateReason: issue.stateReason?.toUpperCase() ?? null,
    closed: issue.state === 'closed',
    createdAt: timestamp(issue.createdAt),
    updatedAt: timestamp(issue.updatedAt),
    closedAt: issue.closedBy ? timestamp(issue.updatedAt) : null,
    timelineItems: (args: object) => connection(closings, (event) => event, args),
    comments: (args: object) =>
      connection(
        issue.comments,
        (comment) => ({ ...authored(comment), id: nodeId(comment), body: comment.body }),
        args,
      ),
    ...(isPull(issue) && pullFields(viewer, issue)),
  }
}

function pullFields(viewer: Viewer, pull: Pull) {
  const { repo, head, base } = pull
  const isUnstable = repo.runs.some(({ sha, conclusion }) => sha === head.sha && conclusion !== 'success')
  const commitNode = (oid: string) => ({ commit: objectNode(viewer, repo, oid) })
  return {
    isDraft: pull.draft,
    merged: pull.merged,
    isCrossRepository: head.repo !== repo,
    headRefName: head.ref,
    headRefOid: head.sha,
    headRef: () => refNode(viewer, head.repo, head.ref),
    headRepository: () => repositoryNode(viewer, head.repo),
    baseRefName: base.ref,
    baseRefOid: base.sha,
    mergeable: () => (pull.state !== 'open' ? 'UNKNOWN' : mergedTree(viewer.world, pull) ? 'MERGEABLE' : 'CONFLICTING'),
    mergeStateStatus: () =>
      !mergedTree(viewer.world, pull)
        ? 'DIRTY'
        : repo.protectedBranches.includes(base.ref)
          ? 'BLOCKED'
          : isUnstable
            ? 'UNSTABLE'
            : 'CLEAN',
    commits: (args: object) => connection(viewer.world.git.commitsBetween(base.sha, head.sha), commitNode, args),
  }
}

export function repositoryNode(viewer: Viewer, repo: Repo): object {
  const { world, by } = viewer
  function numbered(issues: Issue[], number: number) {
    const issue = issues.find((one) => one.number === number)
    if (!issue) throw new Refusal(404, `Could not resolve to an issue or pull request with the number of ${number}.`)
    return issueNode(viewer, issue)
  }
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
    pullRequest: ({ number }: any) => numbered(pulls, number),
    issue: ({ number }: any) => numbered(issues, number),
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
