// Commits and branches, and all that follows from moving one.
import { NO_OID, type Signer } from './git.ts'
import { announce, setState } from './issues.ts'
import { type Account, type Actor, isPull, type Pull, Refusal, type Repo, type World } from './model.ts'
import { repositoryJson } from './shapes.ts'
import { triggerPullRequest, triggerPush } from './workflows.ts'

const GITHUB: Signer = { name: 'GitHub', email: 'noreply@github.com' }

function signer(account: Account): Signer {
  return { name: account.login, email: `${account.id}+${account.login}@users.noreply.github.com` }
}

interface NewCommit {
  tree: string
  parents: string[]
  message: string
  author?: Signer
  committer?: Signer
  signature?: string
}

/** GitHub signs a token's commit only when the author, the committer and the signature are all left out. */
export function createCommit({ git }: World, by: Actor, given: NewCommit) {
  const { tree, parents, message } = given
  if (!git.get('tree', tree)) throw new Refusal(422, 'Tree SHA does not exist')
  if (parents.some((oid) => !git.get('commit', oid)))
    throw new Refusal(422, 'Parent SHA does not exist or is not a commit object')
  const verified = !!by.permissions && !given.author && !given.committer && !given.signature
  const author = given.author ?? signer(by.account)
  const committer = verified ? GITHUB : (given.committer ?? author)
  return git.put({ type: 'commit', tree, parents, message, author, committer, verified, date: new Date() })
}

/** Throws if GitHub would refuse to point the branch at `to`. No `to` deletes it. */
export function checkMove({ git }: World, by: Actor, repo: Repo, branch: string, to?: string, force = false) {
  const from = repo.branches.get(branch)
  if (by.permissions && repo.protectedBranches.includes(branch))
    throw new Refusal(422, 'Protected branch update failed')
  if (!to && branch === repo.defaultBranch) throw new Refusal(422, 'Cannot delete the default branch')
  const obey = (rule: Repo['rules'][0], isBroken: unknown, message: string) => {
    if (isBroken && by.permissions && repo.rules.includes(rule))
      throw new Refusal(422, `Repository rule violations found\n\n${message}`)
  }
  obey('deletion', !to, 'Cannot delete this branch')
  obey('creation', !from, 'Cannot create ref due to creations being restricted.')
  if (!to) return
  if (!git.get('commit', to)) throw new Refusal(422, 'Object does not exist')
  const clashes = (other: string) => other.startsWith(`${branch}/`) || branch.startsWith(`${other}/`)
  if (/\.\.|[\s~^:?*[\\]|\.lock$|[./]$/.test(branch) || [...repo.branches.keys()].some(clashes))
    throw new Refusal(422, 'Reference update failed')
  if (from && !force && !git.history(to).includes(from)) throw new Refusal(422, 'Update is not a fast forward')
  obey('non_fast_forward', from && !git.history(to).includes(from), 'Cannot force-push to this branch')
  // A branch is refused too when its workflows merely differ from the default branch's, before the move or after it.
  const workflows = (oid?: string) => oid && git.entry(oid, '.github/workflows')?.oid
  const allowed = [undefined, workflows(repo.branches.get(repo.defaultBranch))]
  const changesWorkflows =
    !allowed.includes(workflows(to)) || (from && workflows(to) && workflows(from) !== workflows(to))
  if (by.permissions && by.permissions.workflows !== 'write' && changesWorkflows)
    throw new Refusal(403, 'Resource not accessible by integration')
}

export function moveBranch(world: World, by: Actor, repo: Repo, branch: string, to?: string, force = false) {
  checkMove(world, by, repo, branch, to, force)
  const from = repo.branches.get(branch)
  if (from === to) return
  if (to) repo.branches.set(branch, to)
  else repo.branches.delete(branch)
  repo.pushedAt = new Date()
  world.emit('push', repo.installation, by, () => ({
    ref: `refs/heads/${branch}`,
    before: from ?? NO_OID,
    after: to ?? NO_OID,
    created: !from,
    deleted: !to,
    forced: !!from && !!to && !world.git.history(to).includes(from),
    repository: { ...repositoryJson(repo), pushed_at: Math.floor(+repo.pushedAt / 1000) },
  }))
  if (to) triggerPush(world, by, repo, branch, to)
  for (const pull of [...repo.issues, ...(repo.parent?.issues ?? [])].filter(isPull))
    if (pull.state === 'open' && pull.head.repo === repo && pull.head.ref === branch) followHead(world, by, pull, to)
}

function followHead(world: World, by: Actor, pull: Pull, to?: string) {
  if (to) pull.head.sha = to
  pull.base.sha = pull.repo.branches.get(pull.base.ref)!
  // Resetting the branch to its base closes the pull request, as deleting it does.
  if (!to || world.git.history(pull.base.sha).includes(to)) return setState(world, by, pull, 'closed')
  announce(world, by, pull, 'synchronize')
  triggerPullRequest(world, by, pull, 'synchronize')
}

export function mergedTree({ git }: World, pull: Pull) {
  return git.merge(pull.repo.branches.get(pull.base.ref)!, pull.head.sha)
}

export function isBehind({ git }: World, { repo, head, base }: Pull) {
  return repo.requiresUpToDate && !git.history(head.sha).includes(repo.branches.get(base.ref)!)
}

export function mergePull(world: World, by: Actor, pull: Pull, method = 'merge', expectedHead?: string) {
  const { repo, base, head } = pull
  const tree = mergedTree(world, pull)
  if (!repo.mergeMethods.includes(method))
    throw new Refusal(405, `${method} merges are not allowed on this repository.`)
  if (pull.draft) throw new Refusal(405, 'Pull Request is still a draft')
  if (pull.state !== 'open' || !tree) throw new Refusal(405, 'Pull Request is not mergeable')
  if (isBehind(world, pull)) throw new Refusal(405, 'Head branch is not up to date with the base branch.')
  if (expectedHead && expectedHead !== head.sha)
    throw new Refusal(409, 'Head branch was modified. Review and try the merge again.')
  if (by.permissions && repo.protectedBranches.includes(base.ref))
    throw new Refusal(405, 'At least 1 approving review is required by reviewers with write access.')
  base.sha = repo.branches.get(base.ref)!
  const parents = method === 'merge' ? [base.sha, head.sha] : [base.sha]
  const commit = createCommit(world, by, { tree, parents, message: `${pull.title} (#${pull.number})` })
  moveBranch(world, by, repo, base.ref, commit)
  pull.merged = true
  setState(world, by, pull, 'closed')
  return commit
}
