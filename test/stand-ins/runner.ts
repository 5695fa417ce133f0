// Plays GitHub's runner for the stand-in: runs the built Action, and finishes a queued run with what it printed.
import { execFile } from 'node:child_process'
import { mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, posix } from 'node:path'
import { runInNewContext } from 'node:vm'
import { parse } from 'yaml'
import { markerIn } from '../../src/github/markers.ts'
import { type RunRequest, requestSchema } from '../../src/github/request.ts'
import { sealReport } from '../../src/github/sealed-report.ts'
import { WORKFLOW_FILE } from '../../src/github/workflows.ts'
import { evaluateGate } from '../../src/plugin/gate.ts'
import { writtenHosts } from '../../src/plugin/hosts.ts'
import type { Result, Verdict } from '../../src/report/schema.ts'
import type { GitHubStandIn, Repository, Run } from './github/index.ts'

type Variables = Record<string, string | undefined>

export interface StepOptions {
  /** The folder of the built Action. */
  action: string
  inputs?: Variables
  /** Such as the registry stand-in's. */
  env?: Variables
  /** The checkout. By default, an empty folder. */
  workspace?: string
  event?: { name: string; payload: object }
  /** Kills the step, as a cancelled job does. */
  signal?: AbortSignal
}

const declared: Record<string, { default?: string }> = parse(
  readFileSync(new URL('../../action.yml', import.meta.url), 'utf8'),
).inputs

async function inScratch<Value>(use: (folder: string) => Promise<Value>) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'lockstep-runner-')))
  return use(folder).finally(() => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }))
}

/** Runs one step, with the defaults of action.yml. */
export function runAction({ action, inputs = {}, env, workspace, event, signal }: StepOptions) {
  const unknown = Object.keys(inputs).find((name) => !(name in declared))
  if (unknown) throw new Error(`action.yml has no input "${unknown}".`)
  return inScratch(async (temp) => {
    const file = (name: string, text = '') => {
      writeFileSync(join(temp, name), text)
      return join(temp, name)
    }
    const given = Object.entries(declared).map(([name, input]) => [
      `INPUT_${name.toUpperCase()}`,
      inputs[name] ?? input.default ?? '',
    ])
    const variables = {
      // The tests may be running on a real runner themselves.
      ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(GITHUB|ACTIONS)_/.test(name))),
      ...Object.fromEntries(given),
      RUNNER_TEMP: temp,
      GITHUB_WORKSPACE: workspace ?? temp,
      GITHUB_OUTPUT: file('output'),
      GITHUB_STEP_SUMMARY: file('summary'),
      GITHUB_EVENT_NAME: event?.name ?? 'push',
      GITHUB_EVENT_PATH: file('event.json', JSON.stringify(event?.payload ?? {})),
      ...env,
    }
    const options = {
      cwd: variables.GITHUB_WORKSPACE,
      env: variables,
      maxBuffer: 2 ** 26,
      signal,
      killSignal: 'SIGKILL' as const,
    }
    const { code, log } = await new Promise<{ code: number; log: string }>((resolve) =>
      execFile(process.execPath, [join(action, 'main.js')], options, (error, stdout, stderr) =>
        resolve({ code: error ? Number(error.code) : 0, log: stdout + stderr }),
      ),
    )
    const written = readFileSync(variables.GITHUB_OUTPUT, 'utf8').matchAll(/^(.+?)<<(\S+)\r?\n(.*?)\r?\n\2$/gms)
    const outputs: Record<string, string> = Object.fromEntries(
      [...written].map(([, name, , value]) => [name!.trim(), value]),
    )
    const results: Result[] = outputs['report-file']
      ? JSON.parse(readFileSync(outputs['report-file'], 'utf8')).results
      : []
    return { code, log, outputs, results, summary: readFileSync(variables.GITHUB_STEP_SUMMARY, 'utf8') }
  })
}

/** Runs one step in a checkout of a commit. */
export function runActionOn(repository: Repository, commit: string, options: StepOptions) {
  return inScratch((folder) => runAction({ ...options, workspace: repository.checkout(folder, commit) }))
}

/** Enough of GitHub's expression language for our workflows: it is JavaScript with forgiving property access. */
function evaluate(expression: string, contexts: object) {
  const script = expression.replace(/^\$\{\{(.*)\}\}$/, '$1').replace(/\.([\w-]+)/g, '?.["$1"]')
  return runInNewContext(script, { ...contexts, fromJSON: JSON.parse, cancelled: () => false })
}

/**
 * Plays the jobs of a repository's workflow in order, and returns the Action's step in each job that ran.
 * With a `judge`, the jobs that check a request get made-up results.
 */
export async function playWorkflow(repository: Repository, options: StepOptions, contexts: object, judge?: Judge) {
  const needs: Record<string, { outputs: Variables }> = {}
  const played: Record<string, Awaited<ReturnType<typeof runAction>>> = {}
  const filled = (given: Variables = {}, steps = {}) => {
    const fill = (text = '') =>
      text.startsWith('${{') ? String(evaluate(text, { ...contexts, needs, steps }) ?? '') : text
    return Object.fromEntries(Object.entries(given).map(([name, text]) => [name, fill(String(text))]))
  }
  for (const [name, job] of Object.entries<any>(parse(repository.read(WORKFLOW_FILE)!).jobs)) {
    if (job.if && !evaluate(job.if, { ...contexts, needs })) continue
    const [first, ours] = [job.steps[0], job.steps.at(-1)]
    const step = { ...options, inputs: filled(ours.with) }
    const commit = first.uses.startsWith('actions/checkout') && (filled(first.with).ref || repository.head())
    if (judge && step.inputs.request) {
      const results = madeUpResults(JSON.parse(step.inputs.request), repository, commit || '', judge)
      const outputs = { 'sealed-report': sealReport({ schema: 1, results }).join(' ') }
      played[name] = { code: 0, log: '', summary: '', outputs, results }
    }
    played[name] ??= await (commit ? runActionOn(repository, commit, step) : runAction(step))
    if (played[name].code !== 0) throw new Error(`The job ${name} failed:\n${played[name].log}`)
    needs[name] = { outputs: filled(job.outputs, { [ours.id]: played[name] }) }
  }
  return played
}

/** Plays a queued run of the bot's workflow, on the real host. */
export async function playRun(github: GitHubStandIn, run: Run, repository: Repository, options: StepOptions) {
  const pull_request = run.pull && {
    body: run.pull.body,
    head: { ref: run.branch, sha: run.sha, repo: { id: run.headRepo.id } },
    base: { repo: { id: run.repo.id } },
  }
  const event = { name: run.event, payload: { pull_request } }
  const step = await runActionOn(repository, run.sha, { ...options, event, inputs: { request: run.inputs.request } })
  github.finishRun(run, { conclusion: step.code === 0 ? 'success' : 'failure', steps: [step.log] })
  return step
}

/** A verdict, or the fields of a result, for one check. It has no `path` when it is of npm's copy. `read` reads the plugin's folder at the tested commit. */
export type Judge = (
  asked: Pick<Result, 'plugin' | 'version' | 'dsh' | 'path'> & { read(file: string): string | undefined },
) => Verdict | Partial<Result>

/** The results that a request calls for, with no host and no checkout. */
export function madeUpResults(request: RunRequest, repository: Repository, commit: string, judge: Judge) {
  const everyPath = () =>
    Object.keys(repository.files(commit)).flatMap((file) => file.match(/^(.+)\/package\.json$/)?.[1] ?? [])
  const done = new Set<string>()
  return request.checks.flatMap(
    ({ hosts, except, paths = everyPath().filter((path) => !except?.includes(path)), npm = [] }) =>
      [...paths.map((path) => [path]), ...npm].flatMap(([path, published]) => {
        const text = repository.read(path === '.' ? 'package.json' : `${path}/package.json`, commit)
        const manifest = JSON.parse(text!.replace(/^\uFEFF/, ''))
        const { name: plugin, version } = manifest
        // As the Action does for our pull request, add the oldest and the newest declared host.
        const written = writtenHosts(manifest).filter((host) => evaluateGate(manifest, host).covered)
        const declared = request.bump && !published ? [...written.slice(0, 1), ...written.slice(-1)] : []
        const isNew = (dsh: string) => done.size < done.add(`${path} ${published} ${dsh}`).size
        return [...hosts, ...declared].filter(isNew).map((dsh): Result => {
          const asked = { plugin, dsh, version: published ?? version, path: published ? undefined : path }
          const judged = judge({ ...asked, read: (file) => repository.read(posix.join(path!, file), commit) })
          const fields = typeof judged === 'string' ? { verdict: judged } : judged
          const error = { stage: 'boot', severity: 'error', code: 'apply-failed', message: 'It threw.' } as const
          return {
            ...asked,
            verdict: 'compatible',
            stages: [],
            findings: fields.verdict === 'broken' ? [error] : [],
            gate: { covered: fields.verdict !== 'needs-bump', enforced: true, unmet: {} },
            ...fields,
          }
        })
      }),
  )
}

/** Finishes a queued run at once with made-up results. By default they pass. */
export function answerRun(github: GitHubStandIn, run: Run, repository: Repository, judge: Judge = () => 'compatible') {
  const request = run.inputs.request ? JSON.parse(run.inputs.request) : markerIn(requestSchema, run.pull?.body ?? '')
  const chunks = request ? sealReport({ schema: 1, results: madeUpResults(request, repository, run.sha, judge) }) : []
  github.finishRun(run, { steps: [chunks.map((message) => ({ level: 'notice', message }))] })
}
