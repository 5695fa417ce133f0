import { createCommit, moveBranch } from '../branches.ts'
import { type Entry, FOLDER, type Git, type Signer } from '../git.ts'
import { found, Refusal } from '../model.ts'
import { timestamp } from '../shapes.ts'
import type { Call, Routes } from './route.ts'

const MAX_TREE_ENTRIES = 100_000

const refJson = (branch: string, sha: string) => ({ ref: `refs/heads/${branch}`, object: { type: 'commit', sha } })
const base64Lines = (bytes: Buffer) => bytes.toString('base64').replace(/.{1,60}/g, '$&\n')

function commitJson(git: Git, sha: string) {
  const { tree, parents, message, author, committer, date, verified } = found(git.get('commit', sha))
  const signerJson = ({ name, email }: Signer) => ({ name, email, date: timestamp(date) })
  return {
    sha,
    message,
    tree: { sha: tree },
    parents: parents.map((sha) => ({ sha })),
    author: signerJson(author),
    committer: signerJson(committer),
    verification: { verified, reason: verified ? 'valid' : 'unsigned' },
  }
}

function treeJson(git: Git, sha: string, recursive: boolean) {
  const { entries } = found(git.get('tree', sha))
  const all = recursive ? git.walk(sha) : [...entries]
  const tree = all.slice(0, MAX_TREE_ENTRIES).map(([path, { mode, oid }]) => ({
    path,
    mode: mode.padStart(6, '0'),
    type: mode === FOLDER ? 'tree' : 'blob',
    sha: oid,
    size: git.get('blob', oid)?.bytes.length,
  }))
  return { sha, tree, truncated: all.length > tree.length }
}

function createTree({ world: { git }, body }: Call) {
  if (body.base_tree && !git.get('tree', git.treeOf(body.base_tree)))
    throw new Refusal(422, 'base_tree is not a valid tree oid')
  if (body.tree.length === 0) throw new Refusal(422, 'Invalid tree info')
  const edits = body.tree.map(({ path, mode, sha, content }: any): [string, Entry | null] => {
    if (!mode || (sha === undefined) === (content === undefined))
      throw new Refusal(422, 'Must supply a mode, and either tree.sha or tree.content.')
    if (/(^|\/)(\.{0,2}|\.git)(\/|$)/.test(path))
      throw new Refusal(422, 'tree.path contains a malformed path component')
    if (sha === null ? !git.entry(body.base_tree, path) : sha && !git.objects.has(sha))
      throw new Refusal(422, 'GitRPC::BadObjectState')
    return [path, sha === null ? null : { mode: mode.replace(/^0/, ''), oid: sha ?? git.blob(content) }]
  })
  return treeJson(git, git.withEntries(body.base_tree, edits), false)
}

function commitNamed({ world, repo }: Call, name?: string) {
  if (repo.branches.size === 0) throw new Refusal(409, 'Git Repository is empty.')
  return found(world.resolve(repo, name))
}

function existingBranch({ repo, params }: Call) {
  const branch = params.ref!.match(/^heads\/(.+)/)?.[1]
  if (!branch || !repo.branches.has(branch)) throw new Refusal(422, 'Reference does not exist')
  return branch
}

export const gitRoutes: Routes = {
  'GET /repos/{owner}/{repo}/git/blobs/{file_sha}': [
    'contents',
    ({ world, params }) => {
      const { bytes } = found(world.git.get('blob', params.file_sha))
      return { sha: params.file_sha, size: bytes.length, encoding: 'base64', content: base64Lines(bytes) }
    },
  ],
  'GET /repos/{owner}/{repo}/git/trees/{tree_sha}': [
    'contents',
    (call) => {
      const { git } = call.world
      const { tree_sha: name, recursive } = call.params
      return treeJson(git, git.get('tree', name) ? name! : git.treeOf(commitNamed(call, name)), recursive !== undefined)
    },
  ],
  'POST /repos/{owner}/{repo}/git/trees': ['contents:write', createTree],
  'POST /repos/{owner}/{repo}/git/commits': [
    'contents:write',
    ({ world, by, body }) => commitJson(world.git, createCommit(world, by, { parents: [], ...body })),
  ],
  'POST /repos/{owner}/{repo}/git/refs': [
    'contents:write',
    ({ world, by, repo, body }) => {
      const branch = body.ref.match(/^refs\/heads\/(.+)/)?.[1]
      if (!branch) throw new Refusal(422, 'Reference name must start with "refs/" and have at least two slashes.')
      if (repo.branches.has(branch)) throw new Refusal(422, 'Reference already exists')
      moveBranch(world, by, repo, branch, body.sha)
      return refJson(branch, body.sha)
    },
  ],
  'PATCH /repos/{owner}/{repo}/git/refs/{ref}': [
    'contents:write',
    (call) => {
      const branch = existingBranch(call)
      moveBranch(call.world, call.by, call.repo, branch, call.body.sha, call.body.force)
      return refJson(branch, call.body.sha)
    },
  ],
}
