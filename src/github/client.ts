import { messageOf } from '../system/errors.ts'

/** The part of Octokit that we use. Probot's client and @actions/github's both fit. */
export interface GitHubClient {
  request(route: string, parameters?: Record<string, unknown>): Promise<{ data: unknown }>
  graphql(query: string, variables?: Record<string, unknown>): Promise<unknown>
}

/** GitHub, seen from one repository. */
export interface RepositoryApi {
  /** `route` is a method and a path below the repository, such as `POST /pulls`. */
  rest<Data>(route: string, parameters?: Record<string, unknown>): Promise<Data>
  /** The query is given `$owner` and `$name`. */
  query<Data>(query: string, variables?: Record<string, unknown>): Promise<Data>
  mutate(mutation: string, input: Record<string, unknown>): Promise<void>
  /** Who we write as. */
  login(): Promise<string>
}

export function repositoryApi(github: GitHubClient, repository: string): RepositoryApi {
  const [owner, name] = repository.split('/')
  return {
    async rest<Data>(route: string, parameters = {}) {
      const whole = route.replace(' ', ' /repos/{owner}/{repo}')
      return (await github.request(whole, { owner, repo: name, ...parameters })).data as Data
    },
    query: async <Data>(query: string, variables = {}) =>
      (await github.graphql(query, { owner, name, ...variables })) as Data,
    login: async () => ((await github.graphql('{ viewer { login } }')) as { viewer: { login: string } }).viewer.login,
    async mutate(mutation, input) {
      const type = `${mutation.charAt(0).toUpperCase()}${mutation.slice(1)}Input`
      await github.graphql(`mutation ($input: ${type}!) { ${mutation}(input: $input) { clientMutationId } }`, { input })
    },
  }
}

/** GraphQL refuses inside HTTP 200. These are its names for REST's statuses. */
const GRAPHQL_STATUS: Record<string, number> = { FORBIDDEN: 403, STALE_DATA: 409, UNPROCESSABLE: 422 }

/** Whether GitHub refused a request with one of these statuses. A rate limit is not a refusal: it passes. */
export function isRefusal(error: unknown, ...statuses: number[]): boolean {
  const { status, errors } = error as { status?: number; errors?: { type?: string }[] }
  const refusal = status ?? GRAPHQL_STATUS[errors?.[0]?.type ?? ''] ?? 0
  return statuses.includes(refusal) && !/rate limit|too quickly/i.test(messageOf(error))
}

/** For `catch`: a refusal with one of these statuses becomes undefined. */
export function ignoring(...statuses: number[]): (error: unknown) => undefined {
  return (error) => {
    if (!isRefusal(error, ...statuses)) throw error
  }
}
