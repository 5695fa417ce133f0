// Starting runs of our workflow, finding them, and reading their reports.
import { posix } from 'node:path'
import type { Result } from '../report/schema.ts'
import { valueAt } from '../system/values.ts'
import { ignoring, type RepositoryApi } from './client.ts'
import { openReports } from './sealed-report.ts'

const PAGE_SIZE = 100
const MAX_PAGES = 5

export interface WorkflowRun {
  id: number
  attempt: number
  commit: string
  url: string
  startedAt: number
  isFinished: boolean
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

/** A run's path may end in `@ref`. */
export function isRunOf(workflow: string | undefined, run: { path: string }): boolean {
  return run.path.split('@')[0] === workflow
}

/** Identity comes from GitHub's run object alone. A fork's run is listed too, under any branch name that it likes. */
function isTrusted(run: RunNode): boolean {
  return run.head_repository?.id === run.repository.id && ['pull_request', 'workflow_dispatch'].includes(run.event)
}

/** The workflow's trusted runs, among those of these commits and those with these ids. */
export async function findRuns(
  api: RepositoryApi,
  workflow: string,
  commits: string[],
  ids: number[],
): Promise<WorkflowRun[]> {
  const nodes: RunNode[] = []
  for (const head_sha of new Set(commits)) {
    const query = { workflow_id: posix.basename(workflow), head_sha }
    const listed = await api
      .rest<{ workflow_runs: RunNode[] }>('GET /actions/workflows/{workflow_id}/runs', query)
      .catch(ignoring(404))
    nodes.push(...(listed?.workflow_runs ?? []))
  }
  for (const run_id of new Set(ids).difference(new Set(nodes.map(({ id }) => id)))) {
    const run = await api.rest<RunNode>('GET /actions/runs/{run_id}', { run_id }).catch(ignoring(404))
    if (run) nodes.push(run)
  }
  return nodes
    .filter((run) => isRunOf(workflow, run) && isTrusted(run))
    .map((run) => ({
      id: run.id,
      attempt: run.run_attempt ?? 1,
      commit: run.head_sha,
      url: run.html_url,
      startedAt: Date.parse(run.run_started_at ?? run.created_at),
      isFinished: run.status === 'completed',
    }))
}

/** `field` holds the list, where a page is not the list itself. */
async function paginate<Item>(api: RepositoryApi, route: string, id: object, field?: string): Promise<Item[]> {
  const items: Item[] = []
  for (let page = 1; page <= MAX_PAGES && items.length === (page - 1) * PAGE_SIZE; page++) {
    const data = await api.rest(route, { ...id, per_page: PAGE_SIZE, page }).catch(ignoring(404))
    items.push(...(((field ? valueAt(data, field) : data) ?? []) as Item[]))
  }
  return items
}

/** Undefined when the run's annotations hold no whole report. */
export async function readResults(api: RepositoryApi, run_id: number): Promise<Result[] | undefined> {
  const annotations: { message: string | null }[][] = []
  for (const { id } of await paginate<{ id: number }>(api, 'GET /actions/runs/{run_id}/jobs', { run_id }, 'jobs')) {
    annotations.push(await paginate(api, 'GET /check-runs/{check_run_id}/annotations', { check_run_id: id }))
  }
  return openReports(annotations.flat().map(({ message }) => message ?? ''))
}

/** A disabled workflow refuses. That ends as a run that never reported, which the author is told of later. */
export async function dispatch(api: RepositoryApi, workflow: string, ref: string, inputs: object): Promise<void> {
  const route = 'POST /actions/workflows/{workflow_id}/dispatches'
  await api.rest(route, { workflow_id: posix.basename(workflow), ref, inputs }).catch(ignoring(404, 422))
}
