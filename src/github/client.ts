/** The part of Octokit that we use. Probot's client and @actions/github's both fit. */
export interface GitHub {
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
}

export function repositoryApi(github: GitHub, repository: string): RepositoryApi {
  const [owner, name] = repository.split('/')
  return {
    async rest<Data>(route: string, parameters = {}) {
      const whole = route.replace(' ', ' /repos/{owner}/{repo}')
      return (await github.request(whole, { owner, repo: name, ...parameters })).data as Data
    },
    query: async <Data>(query: string, variables = {}) =>
      (await github.graphql(query, { owner, name, ...variables })) as Data,
    async mutate(mutation, input) {
      const type = `${mutation.charAt(0).toUpperCase()}${mutation.slice(1)}Input`
      await github.graphql(`mutation ($input: ${type}!) { ${mutation}(input: $input) { clientMutationId } }`, { input })
    },
  }
}

/** Whether GitHub refused a request with one of these statuses. A rate limit is not a refusal: it passes. */
export function isRefusal(error: unknown, ...statuses: number[]): boolean {
  const { status = 0, message = '' } = error as { status?: number; message?: string }
  return statuses.includes(status) && !/rate limit/i.test(message)
}

/** For `catch`: a refusal with one of these statuses becomes undefined. */
export function ignoring(...statuses: number[]): (error: unknown) => undefined {
  return (error) => {
    if (!isRefusal(error, ...statuses)) throw error
  }
}
