import { messageOf } from '../system/errors.ts'
import { remembered } from '../system/values.ts'
import { type TreeFiles, treeFiles } from './git.ts'

/** The part of Octokit that we use. Probot's client and @actions/github's both fit. */
interface GitHubClient {
  request(route: string, parameters?: Record<string, unknown>): Promise<{ data: unknown }>
  graphql(query: string, variables?: Record<string, unknown>): Promise<unknown>
}

/** GitHub, seen from one repository. It remembers the trees that it reads, so make one for each job. */
export class RepositoryApi {
  readonly #github: GitHubClient
  readonly #names: string[]
  readonly #trees = new Map<string | undefined, TreeFiles>()

  /** `repository` is `owner/name`. */
  constructor(github: GitHubClient, repository: string) {
    this.#github = github
    this.#names = repository.split('/')
  }

  /** `route` is a method and a path below the repository, such as `POST /pulls`. */
  async rest<Data>(route: string, parameters: object = {}): Promise<Data> {
    const [owner, repo] = this.#names
    const whole = route.replace(' ', ' /repos/{owner}/{repo}')
    return (await this.#github.request(whole, { owner, repo, ...parameters })).data as Data
  }

  /** The query is given `$owner` and `$name`. */
  query<Data>(query: string, variables: object = {}): Promise<Data> {
    const [owner, name] = this.#names
    return this.#github.graphql(query, { owner, name, ...variables }) as Promise<Data>
  }

  async mutate(name: string, input: object): Promise<void> {
    const type = `${name.charAt(0).toUpperCase()}${name.slice(1)}Input`
    await this.#github.graphql(`mutation ($input: ${type}!) { ${name}(input: $input) { clientMutationId } }`, { input })
  }

  /** With no `tree`, the files are those of an empty one. */
  files(tree?: string): TreeFiles {
    return remembered(this.#trees, tree, () => treeFiles(this, tree))
  }
}

/** GraphQL refuses inside HTTP 200. These are its names for REST's statuses. */
const GRAPHQL_STATUS: Record<string, number> = { FORBIDDEN: 403, NOT_FOUND: 404, STALE_DATA: 409, UNPROCESSABLE: 422 }

/** Whether GitHub refused a request with one of these statuses. A rate limit is not a refusal: it passes. */
export function isRefusal(error: unknown, ...statuses: number[]): boolean {
  const { status, errors } = error as { status?: number; errors?: { type?: string }[] }
  const refusal = status ?? GRAPHQL_STATUS[errors?.[0]?.type ?? ''] ?? 0
  return statuses.includes(refusal) && !/rate limit|too quickly/i.test(messageOf(error))
}

/** Whether the same request may work later: an outage, a broken connection or a rate limit. */
export function isTemporary(error: unknown): boolean {
  const { status = 0, errors } = error as { status?: number; errors?: unknown }
  const isFromGitHub = status > 0 || errors !== undefined
  return status >= 500 || (isFromGitHub && /rate limit|too quickly|something went wrong/i.test(messageOf(error)))
}

/** For `catch`: a refusal with one of these statuses becomes undefined. */
export function ignoring(...statuses: number[]): (error: unknown) => undefined {
  return (error) => {
    if (!isRefusal(error, ...statuses)) throw error
  }
}
