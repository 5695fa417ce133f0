import { ignoring, type RepositoryApi } from './client.ts'

export interface RetryComment {
  comment: number
  user: string
}

/** The command must be a line of its own, so that quoting or describing it does nothing. */
export function isRetryCommand(body: string): boolean {
  return body.split('\n').some((line) => /^\/lockstep\s+retry$/i.test(line.trim()))
}

export async function mayRetry(api: RepositoryApi, { user }: RetryComment): Promise<boolean> {
  const access = await api
    .rest<{ permission: string }>('GET /collaborators/{username}/permission', { username: user })
    .catch(ignoring(404))
  return access?.permission === 'admin' || access?.permission === 'write'
}

export async function acknowledge(api: RepositoryApi, { comment }: RetryComment): Promise<void> {
  await api
    .rest('POST /issues/comments/{comment_id}/reactions', { comment_id: comment, content: '+1' })
    .catch(ignoring(403, 404))
}
