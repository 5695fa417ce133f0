// The state of the stand-in. The API and the people in a test change it through the same functions.
import { Git } from './git.ts'

export type Permissions = Record<string, 'read' | 'write'>
export type Role = 'admin' | 'maintain' | 'write' | 'triage' | 'read' | 'none'

export interface Account {
  id: number
  login: string
  type: 'User' | 'Bot'
}

export interface Installation {
  id: number
  account: Account
  suspended: boolean
  repositories: Set<Repo>
}

/** Who acts: a person, or a token. Only a token has `permissions`. */
export interface Actor {
  account: Account
  permissions?: Permissions
  /** What an App's token belongs to. */
  installation?: Installation
  /** The repositories that a token is narrowed to. */
  only?: Repo[]
  isGithubToken?: boolean
  expires?: number
}

export interface Repo {
  id: number
  owner: Account
  name: string
  private: boolean
  archived: boolean
  hasIssues: boolean
  defaultBranch: string
  /** The setting "Allow GitHub Actions to create and approve pull requests". */
  actionsMayOpenPulls: boolean
  /** False on a free plan's private repository. */
  allowsDrafts: boolean
  mergeMethods: string[]
  /** Branches that no token may write or merge to. */
  protectedBranches: string[]
  /** A ruleset on all branches. A new one has `deletion` and `non_fast_forward`. */
  rules: ('creation' | 'deletion' | 'non_fast_forward')[]
  /** The setting "Require branches to be up to date before merging". */
  requiresUpToDate: boolean
  hasPulls: boolean
  /** The combined commit status, by commit, as a service outside Actions sets it. */
  statuses: Record<string, 'SUCCESS' | 'PENDING' | 'FAILURE'>
  /** Workflow files that are switched off. */
  disabledWorkflows: string[]
  roles: Record<string, Role>
  parent?: Repo
  installation?: Installation
  pushedAt: Date
  /** Branch name to commit. */
  branches: Map<string, string>
  /** Pull requests too: an issue's number is its place in this list. */
  issues: Issue[]
  runs: Run[]
}

export interface Comment {
  id: number
  author: Account
  body: string
  createdAt: Date
  reactions: string[]
}

export interface Issue {
  id: number
  repo: Repo
  number: number
  author: Account
  title: string
  body: string
  state: 'open' | 'closed'
  stateReason?: string
  closedBy?: Account
  comments: Comment[]
  createdAt: Date
  updatedAt: Date
}

export interface Pull extends Issue {
  head: { repo: Repo; ref: string; sha: string }
  base: { ref: string; sha: string }
  draft: boolean
  merged: boolean
}

export interface Annotation {
  level: 'notice' | 'warning' | 'failure'
  message: string
  title?: string
  path?: string
  line?: number
}

export interface Job {
  id: number
  name: string
  conclusion: string
  attempt: number
  annotations: Annotation[]
}

export interface Run {
  id: number
  repo: Repo
  headRepo: Repo
  /** Of the workflow file. */
  path: string
  name: string
  title: string
  event: string
  branch: string
  sha: string
  inputs: Record<string, string>
  pull?: Pull
  actor: Account
  attempt: number
  status: 'queued' | 'completed'
  conclusion: string | null
  jobs: Job[]
  /** Of the latest attempt. */
  startedAt: Date
  createdAt: Date
  updatedAt: Date
}

/** GitHub's answer to something that it does not allow. */
export class Refusal extends Error {
  status: number
  errors?: object[]
  constructor(status: number, message: string, errors?: object[]) {
    super(message)
    this.status = status
    this.errors = errors
  }
}

export const invalid = (resource: string, message: string) =>
  new Refusal(422, 'Validation Failed', [{ resource, code: 'custom', message }])

export function found<Thing>(thing: Thing | undefined) {
  if (!thing) throw new Refusal(404, 'Not Found')
  return thing
}

export const isPull = (issue: Issue): issue is Pull => 'head' in issue
export const fullName = (repo: Repo) => `${repo.owner.login}/${repo.name}`

export class World {
  readonly git = new Git()
  readonly installations = new Map<number, Installation>()
  /** By lower-case `owner/name`. Former names stay, as GitHub redirects them. */
  readonly repositories = new Map<string, Repo>()
  /** Everything that has an id. */
  readonly byId = new Map<number, unknown>()
  readonly #accounts = new Map<string, Account>()
  /** Sends a webhook. The payload is built only if someone listens. */
  emit: (event: string, to: Installation | undefined, by: Actor, payload: () => object) => void = () => {}
  onRun: (run: Run) => void = () => {}

  /** Lower ids are left for what a test puts back from a record. */
  add<Thing extends { id: number }>(fields: Omit<Thing, 'id'> & { id?: number }) {
    const thing = { ...fields, id: fields.id ?? 10_000 + this.byId.size } as Thing
    this.byId.set(thing.id, thing)
    return thing
  }

  account(login: string) {
    const type = login.endsWith('[bot]') ? 'Bot' : 'User'
    if (!this.#accounts.has(login)) this.#accounts.set(login, this.add<Account>({ login, type }))
    return this.#accounts.get(login)!
  }

  repository(owner: string, name: string) {
    return this.repositories.get(`${owner}/${name}`.toLowerCase())
  }

  /** The commit that a branch, a full ref, `HEAD` or a commit id names. */
  resolve(repo: Repo, name = 'HEAD') {
    const branch = name === 'HEAD' ? repo.defaultBranch : name.replace(/^(refs\/)?heads\//, '')
    return repo.branches.get(branch) ?? (this.git.get('commit', name) && name)
  }
}
