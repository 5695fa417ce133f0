// The one issue of a repository: opened, updated in place, closed on recovery, and reopened for what is new.
import * as v from 'valibot'
import { ignoring, type RepositoryApi } from '../api/client.ts'
import { hashOf, markerIn, withSection } from '../api/markers.ts'
import type { Session } from '../session.ts'
import { issueText, type Problem } from './problems.ts'

const MOST_PAGES = 10
const MOST_KEYS = 500
const QUERY = `query Issues($owner: String!, $name: String!, $author: String!, $after: String) {
  repository(owner: $owner, name: $name) {
    issues(filterBy: {createdBy: $author}, first: 100, after: $after, orderBy: {field: CREATED_AT, direction: DESC}) {
      nodes { number url state body }
      pageInfo { hasNextPage endCursor }
    }
  }
}`

const markerSchema = v.object({ format: v.literal(1), problems: v.array(v.string()) })

interface Issue {
  number: number
  url: string
  state: 'OPEN' | 'CLOSED'
  body: string
}

interface IssuePage {
  repository: { issues: { nodes: Issue[]; pageInfo: { hasNextPage: boolean; endCursor: string } } }
}

/** Anyone can paste a marker into an issue, so only our own issues are searched. */
async function findIssue(api: RepositoryApi): Promise<Issue | undefined> {
  const author = await api.login()
  let after: string | undefined
  for (let page = 0; page < MOST_PAGES; page++) {
    const { nodes, pageInfo } = (await api.query<IssuePage>(QUERY, { author, after })).repository.issues
    const found = nodes.find(({ body }) => markerIn(markerSchema, body))
    if (found || !pageInfo.hasNextPage) return found
    after = pageInfo.endCursor
  }
  return undefined
}

export async function syncIssue(session: Session, problems: Problem[]): Promise<void> {
  const { api, state, home, mayWrite } = session
  const [first] = problems
  const text = first ? issueText(session, problems) : 'Nothing is left to report.'
  const hash = hashOf(text)
  if (!home.hasIssues || state.issue?.hash === hash) return

  const issue = await findIssue(api)
  const keys = problems.flatMap((problem) => problem.keys.map((key) => hashOf(key).slice(0, 8))).slice(0, MOST_KEYS)
  const before = issue?.body.replaceAll('\r\n', '\n') ?? ''
  const body = withSection(before, { format: 1, problems: keys }, text)
  const known = markerIn(markerSchema, before)?.problems ?? []
  const isDismissed = first && issue?.state === 'CLOSED' && keys.every((key) => known.includes(key))
  let open = first && issue && !isDismissed ? { number: issue.number, url: issue.url } : undefined

  if (!issue && first) {
    if (!mayWrite(`open an issue: ${first.title}`)) return
    const created = await api
      .rest<{ number: number; html_url: string }>('POST /issues', { title: first.title, body })
      .catch(ignoring(410))
    open = created && { number: created.number, url: created.html_url }
  } else if (issue && !isDismissed && body !== before) {
    if (!mayWrite(`${first ? 'update' : 'close'} #${issue.number}`)) return
    const change = first ? { state: 'open', title: first.title } : { state: 'closed' }
    await api.rest('PATCH /issues/{issue_number}', { issue_number: issue.number, body, ...change })
  }
  state.issue = { hash, open }
}
