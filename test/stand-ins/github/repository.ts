// A test's handle on a repository: what is in it, and what a person does to it.
import { createRepo, type InstallationActs } from './accounts.ts'
import { createCommit, mergePull, moveBranch } from './branches.ts'
import { writeCheckout } from './checkout.ts'
import * as issues from './issues.ts'
import { type Actor, found, fullName, type Issue, isPull, type Pull, type Repo, type World } from './model.ts'
import { repositoryJson } from './shapes.ts'

/** Path to content. Null removes the file, and a value other than text or bytes is written as JSON. */
export type FileChanges = Record<string, unknown>

const asContent = (value: unknown) =>
  value === null || typeof value === 'string' || Buffer.isBuffer(value) ? value : `${JSON.stringify(value, null, 2)}\n`

export class Repository {
  /** Settings such as `hasIssues` may be set here directly. */
  readonly state: Repo
  readonly #world: World
  readonly #installations: InstallationActs

  constructor(world: World, installations: InstallationActs, state: Repo) {
    this.state = state
    this.#world = world
    this.#installations = installations
  }

  get fullName() {
    return fullName(this.state)
  }
  get pulls() {
    return this.state.issues.filter(isPull)
  }
  get issues() {
    return this.state.issues.filter((issue) => !isPull(issue))
  }
  get runs() {
    return this.state.runs
  }

  /** The commit of a branch. Everywhere below, a ref is a branch or a commit, by default the default branch. */
  head(ref?: string) {
    return this.#world.resolve(this.state, ref)
  }
  read(path: string, ref?: string) {
    return this.#world.git.read(found(this.head(ref)), path)?.toString()
  }
  files(ref?: string) {
    return Object.fromEntries(
      [...this.#world.git.files(found(this.head(ref))).keys()].map((path) => [path, this.read(path, ref)!]),
    )
  }
  /** Newest first. */
  log(ref?: string) {
    return this.#world.git
      .history(found(this.head(ref)))
      .map((sha) => ({ sha, ...this.#world.git.get('commit', sha)! }))
  }
  checkout(folder: string, ref?: string) {
    return writeCheckout(this.#world.git, found(this.head(ref)), folder)
  }

  /** Commits on a branch. A new one starts from the default branch. With `onto`, it is a force-push. */
  push(files: FileChanges, { branch = this.state.defaultBranch, message = 'Change files', by = '', onto = '' } = {}) {
    const parent = onto || (this.head(branch) ?? this.head())
    const changes = Object.fromEntries(Object.entries(files).map(([path, value]) => [path, asContent(value)]))
    const tree = this.#world.git.withChanges(parent, changes)
    const sha = createCommit(this.#world, this.#person(by), { tree, parents: parent ? [parent] : [], message })
    moveBranch(this.#world, this.#person(by), this.state, branch, sha, !!onto)
    return sha
  }
  deleteBranch(branch: string) {
    moveBranch(this.#world, this.#person(), this.state, branch)
  }

  openPull(head: string, { title = 'A change', body = '', from = this as Repository, by = '' } = {}) {
    const given = { title, body, head, base: this.state.defaultBranch, from: from.state }
    return issues.openPull(this.#world, this.#person(by || from.state.owner.login), this.state, given)
  }
  openIssue(title: string, { body = '', by = '' } = {}) {
    return issues.openIssue(this.#world, this.#person(by), this.state, { title, body })
  }
  /** Marks a draft as ready first, as a person has to. */
  merge(pull: Pull, method = 'squash') {
    return mergePull(this.#world, this.#person(), this.setDraft(pull, false), method)
  }
  setDraft(pull: Pull, draft: boolean) {
    return issues.setDraft(this.#world, this.#person(), pull, draft)
  }
  close(issue: Issue) {
    this.edit(issue, { state: 'closed' })
  }
  edit(issue: Issue, change: Partial<Pick<Issue, 'title' | 'body' | 'state'>>, by = '') {
    issues.edit(this.#world, this.#person(by), issue, change)
  }
  /** `state.roles` says what others than the owner may do. */
  comment(issue: Issue, body: string, by = '') {
    return issues.addComment(this.#world, this.#person(by), issue, body)
  }

  fork(owner: string) {
    const { name, branches, defaultBranch } = this.state
    const settings = { parent: this.state, branches: new Map(branches), defaultBranch, hasIssues: false }
    return new Repository(this.#world, this.#installations, createRepo(this.#world, `${owner}/${name}`, settings))
  }
  install(installationId?: number) {
    this.#installations.grant(this.state, installationId)
    return this
  }
  uninstall() {
    this.#installations.revoke(this.state)
  }
  rename(name: string) {
    this.#change('renamed', { name })
  }
  /** The App stays behind: `install` it for the new owner. */
  transfer(owner: string) {
    this.uninstall()
    this.#change('transferred', { owner: this.#world.account(owner) })
  }
  archive(archived = true) {
    this.#change(archived ? 'archived' : 'unarchived', { archived })
  }
  makePrivate(isPrivate = true) {
    this.#change(isPrivate ? 'privatized' : 'publicized', { private: isPrivate })
  }
  delete() {
    this.#change('deleted', {})
    this.uninstall()
    for (const [name, repo] of this.#world.repositories) if (repo === this.state) this.#world.repositories.delete(name)
  }

  #change(action: string, settings: Partial<Repo>) {
    Object.assign(this.state, settings)
    this.#world.repositories.set(this.fullName.toLowerCase(), this.state)
    this.#world.emit('repository', this.state.installation, this.#person(), () => ({
      action,
      repository: repositoryJson(this.state),
    }))
  }

  #person(login = ''): Actor {
    return { account: login ? this.#world.account(login) : this.state.owner }
  }
}
