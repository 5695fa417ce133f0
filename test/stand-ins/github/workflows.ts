// Which events start a run, and what is kept of its annotations. Nothing is executed: a test finishes each run.
import picomatch from 'picomatch'
import { parse } from 'yaml'
import {
  type Actor,
  type Annotation,
  found,
  type Job,
  type Pull,
  Refusal,
  type Repo,
  type Run,
  type World,
} from './model.ts'
import { repositoryJson, runJson } from './shapes.ts'

interface Workflow {
  path: string
  name: string
  runName?: string
  on: Record<string, any>
}

/** By blob, so that thousands of repositories share one parse. */
const parsed = new Map<string, any>()

export function workflowsAt({ git }: World, commit: string | undefined): Workflow[] {
  const folder = git.get('tree', commit && git.entry(commit, '.github/workflows')?.oid)
  return [...(folder?.entries ?? [])].map(([file, { oid }]) => {
    if (!parsed.has(oid)) parsed.set(oid, parse(String(git.get('blob', oid)?.bytes), { logLevel: 'silent' }) ?? {})
    const { name, on = [], 'run-name': runName } = parsed.get(oid)
    const events = on.length === undefined ? on : Object.fromEntries([on].flat().map((event) => [event, null]))
    return { path: `.github/workflows/${file}`, name: name ?? file, runName, on: events }
  })
}

/** Enough of the expression language for a `run-name`: inputs, quoted text and `||`. */
function expand(text: string, inputs: Record<string, string>) {
  const value = (term: string) => term.match(/^'(.*)'$/)?.[1] ?? inputs[term.replace(/^(github\.event\.)?inputs\./, '')]
  return text.replace(
    /\$\{\{(.*?)\}\}/g,
    (_, terms: string) =>
      terms
        .split('||')
        .map((term) => value(term.trim()))
        .find(Boolean) ?? '',
  )
}

type Trigger = Pick<Run, 'repo' | 'event' | 'branch' | 'sha'> & Partial<Run>

export function startRun(world: World, by: Actor, { path, name, runName }: Omit<Workflow, 'on'>, trigger: Trigger) {
  const { repo, inputs = {}, pull } = trigger
  const run = world.add<Run>({
    path,
    name,
    title: expand(runName ?? '', inputs).trim() || (pull?.title ?? name),
    headRepo: repo,
    inputs,
    actor: by.account,
    attempt: 1,
    status: 'queued',
    conclusion: null,
    jobs: [],
    startedAt: new Date(),
    createdAt: new Date(),
    updatedAt: new Date(),
    ...trigger,
  })
  repo.runs.push(run)
  if (run.status === 'queued') queue(world, run)
  return run
}

function announce(world: World, run: Run, action: string) {
  run.updatedAt = new Date()
  world.emit('workflow_run', run.repo.installation, { account: run.actor }, () => ({
    action,
    repository: repositoryJson(run.repo),
    workflow_run: runJson(run),
  }))
}

function queue(world: World, run: Run) {
  announce(world, run, 'requested')
  setImmediate(() => world.onRun(run))
}

function listening(world: World, repo: Repo, commit: string, event: string, branch: string) {
  return workflowsAt(world, commit).filter(({ path, on }) => {
    const { branches = ['**'], 'branches-ignore': ignore } = on[event] ?? {}
    return event in on && !repo.disabledWorkflows.includes(path) && picomatch.isMatch(branch, branches, { ignore })
  })
}

export function triggerPush(world: World, by: Actor, repo: Repo, branch: string, sha: string) {
  if (by.isGithubToken) return
  for (const workflow of listening(world, repo, sha, 'push', branch))
    startRun(world, by, workflow, { repo, event: 'push', branch, sha })
}

export function triggerPullRequest(world: World, by: Actor, pull: Pull, action: string) {
  const { repo, head, base } = pull
  // The workflow comes from the merge commit, so nothing runs on a conflict.
  const tree = world.git.merge(repo.branches.get(base.ref)!, head.sha)
  const held = by.isGithubToken && ({ status: 'completed', conclusion: 'action_required' } as const)
  const trigger = { repo, headRepo: head.repo, event: 'pull_request', branch: head.ref, sha: head.sha, pull, ...held }
  for (const workflow of tree ? listening(world, repo, tree, 'pull_request', base.ref) : [])
    if (workflow.on.pull_request?.types?.includes(action) !== false) startRun(world, by, workflow, trigger)
}

export function dispatch(
  world: World,
  by: Actor,
  repo: Repo,
  file: string,
  ref: string,
  given: Record<string, string> = {},
) {
  const fileAt = (commit?: string) =>
    workflowsAt(world, commit).find(({ path }) => path === `.github/workflows/${file}`)
  const { path } = found(fileAt(world.resolve(repo)))
  const branch = ref.replace(/^refs\/heads\//, '')
  const sha = repo.branches.get(branch)
  const workflow = fileAt(sha)
  if (!sha) throw new Refusal(422, `No ref found for: ${ref}`)
  if (repo.disabledWorkflows.includes(path))
    throw new Refusal(422, "Cannot trigger a 'workflow_dispatch' on a disabled workflow")
  if (!workflow || !('workflow_dispatch' in workflow.on))
    throw new Refusal(422, "Workflow does not have 'workflow_dispatch' trigger")
  const declared: Record<string, any> = workflow.on.workflow_dispatch?.inputs ?? {}
  const unexpected = Object.keys(given).filter((name) => !(name in declared))
  if (unexpected.length > 0) throw new Refusal(422, `Unexpected inputs provided: ${JSON.stringify(unexpected)}`)
  if (JSON.stringify(given).length > 65_535) throw new Refusal(422, 'inputs are too large.')
  const inputs = Object.entries(declared).map(([name, input]) => {
    const value = given[name] ?? input?.default
    if (value === undefined && input?.required) throw new Refusal(422, `Required input '${name}' not provided`)
    return [name, String(value ?? '')]
  })
  return startRun(world, by, workflow, {
    repo,
    event: 'workflow_dispatch',
    branch,
    sha,
    inputs: Object.fromEntries(inputs),
  })
}

export function rerun(world: World, run: Run) {
  if (run.status !== 'completed') throw new Refusal(403, 'This workflow is already running')
  Object.assign(run, { attempt: run.attempt + 1, status: 'queued', conclusion: null, startedAt: new Date() })
  queue(world, run)
}

/** The annotations that the runner makes of a step's output. */
export function annotationsIn(stdout: string): Annotation[] {
  const decode = (text = '') => text.replace(/%(25|0D|0A|3A|2C)/g, (code) => decodeURIComponent(code))
  return [...stdout.matchAll(/^\s*::(notice|warning|error)(?: (.*?))?::(.*)$/gm)].map(
    ([, level, list = '', message]) => {
      const { title, file, line } = Object.fromEntries(list.split(',').map((pair) => pair.split(/=(.*)/).map(decode)))
      const kind = (level === 'error' ? 'failure' : level) as Annotation['level']
      return { level: kind, message: decode(message), title, path: file, line: line && Number(line) }
    },
  )
}

export interface JobOutcome {
  name?: string
  conclusion?: string
  /** Each step's output, or its annotations. */
  steps?: (string | Annotation[])[]
}

/** The runner keeps 4,096 characters of a message and ten of each level in a step. GitHub keeps fifty of a job. */
function keptOf(steps: (string | Annotation[])[]) {
  const kept = steps.flatMap((step) => {
    const counts = { notice: 0, warning: 0, failure: 0 }
    return (typeof step === 'string' ? annotationsIn(step) : step).filter(({ level }) => ++counts[level] <= 10)
  })
  return kept.slice(0, 50).map((annotation) => ({ ...annotation, message: annotation.message.slice(0, 4096) }))
}

export function finishRun(world: World, run: Run, outcomes: JobOutcome[]) {
  const jobs = outcomes.map(({ name = 'check', conclusion = 'success', steps = [] }) =>
    world.add<Job>({ name, conclusion, attempt: run.attempt, annotations: keptOf(steps) }),
  )
  run.jobs.push(...jobs)
  run.status = 'completed'
  run.conclusion = jobs.find(({ conclusion }) => !['success', 'skipped'].includes(conclusion))?.conclusion ?? 'success'
  announce(world, run, 'completed')
}
