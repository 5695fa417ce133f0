// What the owner of an account does: creating repositories, and installing the App on them.
import type { Tokens } from './auth.ts'
import { fullName, type Installation, type Repo, type World } from './model.ts'
import { accountJson, briefRepositoryJson } from './shapes.ts'

export function createRepo(world: World, name: string, settings: Partial<Repo>) {
  const [owner, short] = name.split('/') as [string, string]
  const repo = world.add<Repo>({
    owner: world.account(owner),
    name: short,
    private: false,
    archived: false,
    hasIssues: true,
    defaultBranch: 'main',
    actionsMayOpenPulls: true,
    allowsDrafts: true,
    mergeMethods: ['merge', 'squash', 'rebase'],
    protectedBranches: [],
    rules: [],
    requiresUpToDate: false,
    hasPulls: true,
    statuses: {},
    disabledWorkflows: [],
    roles: {},
    pushedAt: new Date(),
    branches: new Map(),
    issues: [],
    runs: [],
    ...settings,
  })
  world.repositories.set(fullName(repo).toLowerCase(), repo)
  return repo
}

export function installationActs(world: World, tokens: Tokens) {
  const byAccount = new Map<number, Installation>()
  const of = (login: string) => byAccount.get(world.account(login).id)!
  const announce = (event: string, installation: Installation, payload: object) =>
    world.emit(event, installation, { account: installation.account }, () => payload)
  const listOf = ({ repositories }: Installation) => ({ repositories: [...repositories].map(briefRepositoryJson) })
  const selection = (action: string, repo: Repo) => ({
    action,
    repositories_added: [],
    repositories_removed: [],
    [`repositories_${action}`]: [briefRepositoryJson(repo)],
  })

  return {
    /** Grants the App a repository, installing it on the owner's account first if need be. */
    grant(repo: Repo, id?: number) {
      const existing = of(repo.owner.login)
      repo.installation =
        existing ?? world.add<Installation>({ id, account: repo.owner, suspended: false, repositories: new Set() })
      repo.installation.repositories.add(repo)
      byAccount.set(repo.owner.id, repo.installation)
      world.installations.set(repo.installation.id, repo.installation)
      if (existing) announce('installation_repositories', existing, selection('added', repo))
      else announce('installation', repo.installation, { action: 'created', ...listOf(repo.installation) })
    },
    revoke(repo: Repo) {
      if (!repo.installation?.repositories.delete(repo)) return
      announce('installation_repositories', repo.installation, selection('removed', repo))
      repo.installation = undefined
    },
    uninstall(login: string) {
      const installation = of(login)
      byAccount.delete(installation.account.id)
      world.installations.delete(installation.id)
      tokens.revoke((actor) => actor.installation === installation)
      for (const repo of installation.repositories) repo.installation = undefined
      announce('installation', installation, { action: 'deleted', ...listOf(installation) })
    },
    suspend(login: string, suspended = true) {
      of(login).suspended = suspended
      announce('installation', of(login), { action: suspended ? 'suspend' : 'unsuspend' })
    },
    renameAccount(login: string, to: string) {
      const installation = of(login)
      installation.account.login = to
      for (const repo of installation.repositories) world.repositories.set(fullName(repo).toLowerCase(), repo)
      announce('installation_target', installation, { action: 'renamed', account: accountJson(installation.account) })
    },
  }
}
export type InstallationActs = ReturnType<typeof installationActs>
