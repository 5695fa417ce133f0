import { found, type Job, type Run } from '../model.ts'
import { runJson, webUrl } from '../shapes.ts'
import { dispatch, workflowsAt } from '../workflows.ts'
import type { Call, Routes } from './route.ts'

const runOf = ({ repo, params }: Call) => found(repo.runs.find(({ id }) => id === Number(params.run_id)))

const workflowOf = ({ world, repo, params }: Call) =>
  found(workflowsAt(world, world.resolve(repo)).find(({ path }) => path === `.github/workflows/${params.workflow_id}`))

function listRuns({ params, page }: Call, runs: Run[]) {
  const allows = (filter: string, ...values: unknown[]) => !params[filter] || values.includes(params[filter])
  const matching = runs.filter(
    ({ event, branch, sha, status, conclusion }) =>
      allows('event', event) &&
      allows('branch', branch) &&
      allows('head_sha', sha) &&
      allows('status', status, conclusion),
  )
  return { total_count: matching.length, workflow_runs: page(matching.reverse()).map(runJson) }
}

function listJobs(call: Call) {
  const run = runOf(call)
  const jobs = run.jobs.filter((job) => call.params.filter === 'all' || job.attempt === run.attempt)
  const jobJson = ({ id, name, conclusion, attempt }: Job) => ({
    id,
    name,
    status: 'completed',
    conclusion,
    run_id: run.id,
    run_attempt: attempt,
    head_sha: run.sha,
    html_url: webUrl(run.repo, `/actions/runs/${run.id}/job/${id}`),
    check_run_url: `https://api.github.com/repos/${call.params.owner}/${call.params.repo}/check-runs/${id}`,
  })
  return { total_count: jobs.length, jobs: call.page(jobs).map(jobJson) }
}

export const actionRoutes: Routes = {
  'POST /repos/{owner}/{repo}/actions/workflows/{workflow_id}/dispatches': [
    'actions:write',
    ({ world, by, repo, params, body }) => {
      const { id, html_url } = runJson(dispatch(world, by, repo, params.workflow_id!, body.ref, body.inputs))
      return body.return_run_details ? { workflow_run_id: id, html_url } : undefined
    },
  ],
  'GET /repos/{owner}/{repo}/actions/workflows/{workflow_id}/runs': [
    'actions',
    (call) => {
      const runs = call.repo.runs.filter(({ path }) => path === `.github/workflows/${call.params.workflow_id}`)
      if (runs.length === 0) workflowOf(call)
      return listRuns(call, runs)
    },
  ],
  'GET /repos/{owner}/{repo}/actions/runs/{run_id}': ['actions', (call) => runJson(runOf(call))],
  'GET /repos/{owner}/{repo}/actions/runs/{run_id}/jobs': ['actions', listJobs],
  'GET /repos/{owner}/{repo}/check-runs/{check_run_id}/annotations': [
    'checks',
    ({ repo, params, page }) => {
      const job = found(repo.runs.flatMap(({ jobs }) => jobs).find(({ id }) => id === Number(params.check_run_id)))
      // GitHub promises no order.
      return page(job.annotations.toReversed()).map(({ level, message, title = '', path = '.github', line = 1 }) => ({
        annotation_level: level,
        message,
        title,
        path,
        start_line: line,
        end_line: line,
      }))
    },
  ],
}
