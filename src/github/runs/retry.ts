import { ignoring } from '../api/client.ts'
import type { Session } from '../session.ts'

export interface RetryComment {
  comment: number
  user: string
}

/** The command must be a line of its own, so that quoting or describing it does nothing. */
export function isRetryCommand(body: string): boolean {
  return body.split('\n').some((line) => /^\/lockstep\s+retry$/i.test(line.trim()))
}

/** Whether someone with write access has newly asked. Their comment gets a thumbs-up. */
export async function takeInRetries({ api, state, mayWrite }: Session, comments: RetryComment[]): Promise<boolean> {
  let isAsked = false
  for (const { comment, user } of comments) {
    if (state.seen.includes(`comment ${comment}`)) continue
    const access = await api
      .rest<{ permission: string }>('GET /collaborators/{username}/permission', { username: user })
      .catch(ignoring(404))
    if (access?.permission !== 'admin' && access?.permission !== 'write') continue
    isAsked = true
    state.seen.push(`comment ${comment}`)
    if (!mayWrite('acknowledge /lockstep retry')) continue
    await api
      .rest('POST /issues/comments/{comment_id}/reactions', { comment_id: comment, content: '+1' })
      .catch(ignoring(403, 404))
  }
  return isAsked
}
