// Our issue, and the comment that asks for a retry.
import * as v from 'valibot'
import { ignoring, type RepositoryApi } from './client.ts'
import { markerIn } from './markers.ts'
import { brokenSchema } from './request.ts'

const MAX_PAGES = 10
const QUERY = `query Issues($owner: String!, $name: String!, $author: String!, $after: String) {
  repository(owner: $owner, name: $name) {
    issues(filterBy: {createdBy: $author}, first: 100, after: $after, orderBy: {field: CREATED_AT, direction: DESC}) {
      nodes { number url state body }
      pageInfo { hasNextPage endCursor }
    }
  }
}`

export const issueMarkerSchema = v.object({ format: v.literal(1), problems: v.array(v.string()), broken: brokenSchema })

export interface IssueLink {
  number: number
  url: string
}

export interface Issue extends IssueLink {
  state: 'OPEN' | 'CLOSED'
  body: string
}

export interface IssueContent {
  title?: string
  body: string
  state: 'open' | 'closed'
}

export interface RetryComment {
  comment: number
  user: string
}

/** Anyone can paste a marker into an issue, so only our own issues are searched. */
export async function findIssue(api: RepositoryApi): Promise<Issue | undefined> {
  type Page = { repository: { issues: { nodes: Issue[]; pageInfo: { hasNextPage: boolean; endCursor: string } } } }
  const author = (await api.query<{ viewer: { login: string } }>('{ viewer { login } }')).viewer.login
  let after: string | undefined
  for (let page = 0; page < MAX_PAGES; page++) {
    const { nodes, pageInfo } = (await api.query<Page>(QUERY, { author, after })).repository.issues
    const found = nodes.find(({ body }) => markerIn(issueMarkerSchema, body))
    if (found || !pageInfo.hasNextPage) return found
    after = pageInfo.endCursor
  }
  return undefined
}

/** Creates the issue when it has no `number`. Undefined where issues are turned off. */
export function saveIssue(api: RepositoryApi, content: IssueContent, number?: number): Promise<IssueLink | undefined> {
  const { title, body } = content
  type Saved = { number: number; html_url: string }
  const saved = number
    ? api.rest<Saved>('PATCH /issues/{issue_number}', { issue_number: number, ...content })
    : api.rest<Saved>('POST /issues', { title, body })
  return saved.then((issue) => ({ number: issue.number, url: issue.html_url }), ignoring(410))
}

/** The command must be a line of its own, so that quoting or describing it does nothing. */
export function isRetryCommand(body: string): boolean {
  return body.split('\n').some((line) => /^\/lockstep\s+retry$/i.test(line.trim()))
}

export async function hasWriteAccess(api: RepositoryApi, username: string): Promise<boolean> {
  const route = 'GET /collaborators/{username}/permission'
  const access = await api.rest<{ permission: string }>(route, { username }).catch(ignoring(404))
  return access?.permission === 'admin' || access?.permission === 'write'
}

export async function thumbsUp(api: RepositoryApi, comment_id: number): Promise<void> {
  const route = 'POST /issues/comments/{comment_id}/reactions'
  await api.rest(route, { comment_id, content: '+1' }).catch(ignoring(403, 404))
}
