// Starting smoke-loads and hearing back from them, through GitHub Actions.
import { posix } from 'node:path'
import type { Result } from '../../report/schema.ts'
import { ignoring, type RepositoryApi } from '../api/client.ts'
import type { Request } from './request.ts'
import { openReports } from './sealed-report.ts'

const PAGE = 100
const MOST_PAGES = 5

export interface Order {
  /** The default branch's run also tests npm's copies. */
  of: 'default' | 'pull'
  branch: string
  commit: string
  request: Request
}

export interface Run {
  id: string
  commit: string
  url: string
  startedAt: number
  finished: boolean
  /** Undefined when the run holds no whole report. */
  results(): Promise<Result[] | undefined>
}

/** Whatever runs the Action for reconcile: a dispatched workflow, or the next jobs of the serverless one. */
export interface Runner {
  /** Whether a push to our pull request starts its run with no order. */
  followsPushes: boolean
  /** Runs of the repository itself, among those named and those of these commits. */
  find(ids: number[], commits: string[]): Promise<Run[]>
  /** False when no run can be started at this point, so that none is waited for. */
  start(order: Order): Promise<boolean>
}

interface RunNode {
  id: number
  run_attempt?: number
  event: string
  status: string
  path: string
  head_sha: string
  html_url: string
  created_at: string
  run_started_at?: string
  repository: { id: number }
  head_repository: { id: number } | null
}

export function workflowRunner(api: RepositoryApi, path: string): Runner {
  const workflow_id = posix.basename(path)

  /** Identity comes from GitHub's run object alone. A fork's run appears here too, under any branch name it likes. */
  function isTrusted(run: RunNode): boolean {
    const isOwn = run.head_repository?.id === run.repository.id
    return isOwn && run.path.split('@')[0] === path && ['pull_request', 'workflow_dispatch'].includes(run.event)
  }

  async function pages<Page, Item>(route: string, id: object, itemsOf: (page: Page) => Item[]): Promise<Item[]> {
    const items: Item[] = []
    for (let page = 1; page <= MOST_PAGES && items.length === (page - 1) * PAGE; page++) {
      const data = await api.rest<Page>(route, { ...id, per_page: PAGE, page }).catch(ignoring(404))
      if (data) items.push(...itemsOf(data))
    }
    return items
  }

  async function resultsOf(run_id: number): Promise<Result[] | undefined> {
    const messages: string[] = []
    const jobs = await pages(
      'GET /actions/runs/{run_id}/jobs',
      { run_id },
      (page: { jobs: { id: number }[] }) => page.jobs,
    )
    for (const { id } of jobs) {
      const texts = (page: { message: string | null }[]): string[] => page.map(({ message }) => message ?? '')
      messages.push(...(await pages('GET /check-runs/{check_run_id}/annotations', { check_run_id: id }, texts)))
    }
    return openReports(messages)
  }

  return {
    followsPushes: true,
    async find(ids, commits) {
      const nodes: RunNode[] = []
      for (const head_sha of new Set(commits)) {
        const listed = await api
          .rest<{ workflow_runs: RunNode[] }>('GET /actions/workflows/{workflow_id}/runs', { workflow_id, head_sha })
          .catch(ignoring(404))
        nodes.push(...(listed?.workflow_runs ?? []))
      }
      for (const run_id of new Set(ids).difference(new Set(nodes.map(({ id }) => id)))) {
        const run = await api.rest<RunNode>('GET /actions/runs/{run_id}', { run_id }).catch(ignoring(404))
        if (run) nodes.push(run)
      }
      return nodes.filter(isTrusted).map((run) => ({
        id: `run ${run.id}.${run.run_attempt}`,
        commit: run.head_sha,
        url: run.html_url,
        startedAt: Date.parse(run.run_started_at ?? run.created_at),
        finished: run.status === 'completed',
        results: () => resultsOf(run.id),
      }))
    },
    start: ({ branch, request }) => dispatch(api, path, branch, { request: JSON.stringify(request) }).then(() => true),
  }
}

/** A disabled workflow refuses. That ends as a run that never reported, which the author hears of in time. */
export async function dispatch(
  api: RepositoryApi,
  path: string,
  ref: string,
  inputs: Record<string, string>,
): Promise<void> {
  await api
    .rest('POST /actions/workflows/{workflow_id}/dispatches', { workflow_id: posix.basename(path), ref, inputs })
    .catch(ignoring(404, 422))
}
