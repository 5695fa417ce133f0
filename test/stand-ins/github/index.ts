// A loopback GitHub for tests, benchmarks and the demo. Its refusals follow GitHub's documentation.
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { createRepo, installationActs } from './accounts.ts'
import { type Api, handle, type Request } from './api.ts'
import { createApp, Tokens } from './auth.ts'
import { loadSchema } from './graphql/execute.ts'
import { type Permissions, type Repo, type Run, World } from './model.ts'
import { type FileChanges, Repository } from './repository.ts'
import { sendWebhooks } from './webhooks.ts'
import { finishRun, type JobOutcome, rerun, startRun } from './workflows.ts'

export type { Fault, Request } from './api.ts'
export type { Annotation, Issue, Pull, Run } from './model.ts'
export type { Repository } from './repository.ts'
export type GitHubStandIn = Awaited<ReturnType<typeof startGitHub>>

/** `validate: false` skips the REST schema's checks, for benchmarks. GraphQL is always checked. */
export async function startGitHub({ validate = true } = {}) {
  const [world, app, tokens] = [new World(), createApp(), new Tokens()]
  const api: Api = { world, app, tokens, validate, requests: [], violations: [] }
  const installations = installationActs(world, tokens)
  const webhooks = sendWebhooks(world, app)
  const botLogin = `${app.slug}[bot]`
  const server = createServer({ keepAliveTimeout: 60_000 }, (request, response) =>
    handle(api, request, response).catch((error) => {
      if (request.complete) api.violations.push(`${request.method} ${request.url}: ${error.stack}`)
      response.writeHead(500).end()
    }),
  )
  await Promise.all([loadSchema(), new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve))])
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`
  const count = (kind: Request['kind']) => api.requests.filter((request) => request.kind === kind).length

  return {
    url,
    app,
    botLogin,
    webhooks,
    git: world.git,
    /** What `serve` needs in order to be this App. */
    env: {
      GITHUB_API_URL: url,
      APP_ID: String(app.id),
      PRIVATE_KEY: app.privateKey,
      WEBHOOK_SECRET: app.webhookSecret,
    },
    /** Every request so far. Empty it to count afresh. */
    requests: api.requests,
    get reads() {
      return count('read')
    },
    get writes() {
      return count('write')
    },
    /** Traffic that broke GitHub's schemas, or asked for something that the stand-in lacks. `close` throws on any. */
    violations: api.violations,

    /** Creates `owner/name` with one commit, and installs the App on it. */
    createRepository(
      name: string,
      files: FileChanges = {},
      { install = true, ...settings }: Partial<Repo> & { install?: boolean } = {},
    ) {
      const repository = new Repository(world, installations, createRepo(world, name, settings))
      if (Object.keys(files).length > 0) repository.push(files, { message: 'Start' })
      // The first push predates the test.
      repository.runs.length = 0
      return install ? repository.install() : repository
    },
    uninstall: installations.uninstall,
    suspend: installations.suspend,
    renameAccount: installations.renameAccount,

    installationToken: ({ state: { installation } }: Repository) =>
      tokens.issue({ account: world.account(botLogin), installation, permissions: app.permissions }),
    /** A job's GITHUB_TOKEN. It can never change workflows, and its pushes start none. */
    githubToken(
      repository: Repository,
      granted: Permissions = { contents: 'write', issues: 'write', pull_requests: 'write' },
    ) {
      const { workflows: _, ...permissions } = { metadata: 'read', ...granted } as Permissions
      return tokens.issue({
        account: world.account('github-actions[bot]'),
        isGithubToken: true,
        only: [repository.state],
        permissions,
      })
    },

    /** Is called with each run that is queued. It stays queued until `finishRun`. */
    onRun(listener: (run: Run, repository: Repository) => unknown) {
      world.onRun = (run) =>
        run.repo.runs.includes(run) && listener(run, new Repository(world, installations, run.repo))
    },
    finishRun: (run: Run, ...jobs: JobOutcome[]) => finishRun(world, run, jobs),
    rerun: (run: Run) => rerun(world, run),
    /** Starts a run that no event here would, such as a scheduled one. */
    startRun({ state: repo }: Repository, path: string, fields: Partial<Run> & { event: string }) {
      const trigger = { repo, branch: repo.defaultBranch, sha: world.resolve(repo)!, ...fields }
      return startRun(world, { account: repo.owner }, { path, name: path }, trigger)
    },

    /** Sees each request before it is answered. It may wait, act as a person, or return a fault. */
    intercept(hook?: Api['intercept']) {
      api.intercept = hook
    },
    async close() {
      webhooks.url = undefined
      world.onRun = () => {}
      server.closeAllConnections()
      await new Promise((resolve) => server.close(resolve))
      if (api.violations.length > 0) throw new Error(`Invalid GitHub traffic:\n${api.violations.join('\n')}`)
    },
  }
}
