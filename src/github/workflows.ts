// The two workflows that a repository can install: writing them, and recognising them.
import type { Files } from '../plugin/files.ts'
import { isRecord, valueAt } from '../system/values.ts'
import { parseYaml } from '../system/yaml.ts'

export const WORKFLOW_FILE = '.github/workflows/dsh-lockstep.yml'
export const BADGE_BRANCH = 'dsh-lockstep-badge'

export interface Workflow {
  path: string
  kind: 'bot' | 'serverless'
  /** It has a job that sends the author the digests that the bot dispatches. */
  notifies: boolean
}

interface WorkflowOptions {
  /** Where the Action lives, as `owner/name@ref`. */
  uses: string
  /** The default branch. */
  branch?: string
  /** For the bot's workflow: add the job that sends the author their own digests. */
  notify?: boolean
  /** For the serverless one: the minute of each hour at which it looks for a release. */
  minute?: number
}

const expression = (text: string): string => `\${{ ${text} }}`
const NOTIFY = `notify: ${expression('secrets.DSH_LOCKSTEP_NOTIFY')}`
const ON_RELEASE = "github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'"
const PULL_HEAD = 'github.event.pull_request.head.sha'

function triggers(branch: string): string {
  return `on:
  push:
    branches: [${JSON.stringify(branch)}]
  pull_request:`
}

function checkJob(uses: string, ref: string, request?: string): string {
  const inputs = request ? `\n        with:\n          request: ${expression(request)}` : ''
  return `    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          ref: ${expression(ref)}
          persist-credentials: false
      - uses: actions/setup-node@v5
        with: { node-version: 24, check-latest: true, package-manager-cache: false }
      - id: check
        uses: ${uses}${inputs}`
}

export function botWorkflow({ uses, branch = 'main', notify }: WorkflowOptions): string {
  const digestInput = `
      digest:
        description: What to announce. The bot fills this in.`
  const notifyJob = `
  notify:
    if: inputs.digest
    runs-on: ubuntu-latest
    permissions: {}
    steps:
      - uses: ${uses}
        with:
          mode: notify
          digest: ${expression('inputs.digest')}
          ${NOTIFY}
`
  return `name: dsh-lockstep

${triggers(branch)}
  workflow_dispatch:
    inputs:
      request:
        description: What to check. The bot fills this in.${notify ? digestInput : ''}

permissions:
  contents: read

jobs:
  # This job runs the plugin's code, so give it no secret and no write permission.
  check:${notify ? `\n    if: ${expression('!inputs.digest')}` : ''}
${checkJob(uses, PULL_HEAD, 'inputs.request')}
${notify ? notifyJob : ''}`
}

export function serverlessWorkflow({ uses, branch = 'main', minute = 17 }: WorkflowOptions): string {
  const plannedCheck = (of: string): string => {
    const job = `fromJSON(needs.plan.outputs.plan).${of}`
    return `    needs: plan
    if: needs.plan.outputs.plan && ${job}
    outputs:
      report: ${expression('steps.check.outputs.sealed-report')}
${checkJob(uses, `${job}.commit`, `${job}.request`)}`
  }
  const writingJob = (mode: string): string => `    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions: { contents: write, pull-requests: write, issues: write, actions: read, checks: read, statuses: read }
    steps:
      - id: ${mode}
        uses: ${uses}
        with:
          mode: ${mode}
          token: ${expression('github.token')}
          ${NOTIFY}`
  return `name: dsh-lockstep

${triggers(branch)}
  schedule:
    - cron: "${minute} * * * *"
  workflow_dispatch:
    inputs:
      retry:
        description: Test everything again
        type: boolean

# The check jobs run the plugin's code, so give them no secret and no write permission.
# The plan and publish jobs write, and run none of the repository's code.
permissions:
  contents: read

# Runs that write never overlap.
concurrency: dsh-lockstep-${expression(`(${ON_RELEASE}) && 'releases' || github.run_id`)}

jobs:
  # Pushes and pull requests: the hosts that the plugin declares.
  check:
    if: github.event_name == 'push' || github.event_name == 'pull_request'
${checkJob(uses, PULL_HEAD)}

  # Every hour: notice a release, open the pull request, and say what needs testing.
  plan:
    if: ${ON_RELEASE}
    outputs:
      plan: ${expression('steps.plan.outputs.plan')}
${writingJob('plan')}
          retry: ${expression('inputs.retry')}

  check-pull-request:
${plannedCheck('pull')}

  check-default-branch:
${plannedCheck('default')}

  # The verdicts go to the pull request or the issue, the badge and the digest.
  publish:
    needs: [plan, check-pull-request, check-default-branch]
    if: ${expression('!cancelled() && needs.plan.outputs.plan')}
${writingJob('publish')}
          plan: ${expression('needs.plan.outputs.plan')}
          pull-request-report: ${expression('needs.check-pull-request.outputs.report')}
          default-branch-report: ${expression('needs.check-default-branch.outputs.report')}
`
}

/** We may not write workflows, so the author gets GitHub's own editor, filled in. */
export function addWorkflowText({ url, branch }: { url: string; branch: string }, uses: string | undefined): string {
  const why = "The check runs in this repository's own Actions."
  if (!uses) return `${why} Add the workflow with \`dsh-lockstep init --bot --uses <owner/name@ref>\`.`
  const query = new URLSearchParams({ filename: WORKFLOW_FILE, value: botWorkflow({ uses, branch }) })
  const page = `${url}/new/${branch.split('/').map(encodeURIComponent).join('/')}?${query}`
  return `${why} [Add the workflow](<${page}>), which is filled in for you.`
}

/** Our workflow is known by what it does, since authors rename files and forks rename the Action. */
export async function findWorkflow(files: Files): Promise<Workflow | undefined> {
  const paths = (await files.list('.github/workflows')).filter((path) =>
    /^\.github\/workflows\/[^/]+\.ya?ml$/.test(path),
  )
  const found = await Promise.all(paths.map(async (path) => ourWorkflow(path, await files.read(path))))
  const ours = found.filter((workflow) => workflow !== undefined)
  return ours.find(({ kind }) => kind === 'serverless') ?? ours[0]
}

function ourWorkflow(path: string, text = ''): Workflow | undefined {
  if (!`${path}${text}`.includes('dsh-lockstep')) return undefined
  let workflow: unknown
  try {
    workflow = parseYaml(text, path).value
  } catch {
    return undefined
  }
  const jobs = valueAt(workflow, 'jobs')
  const steps = isRecord(jobs) ? Object.values(jobs).flatMap((job) => valueAt(job, 'steps')) : []
  const modes = steps.map((step) => valueAt(step, 'with', 'mode'))
  if (modes.includes('plan') && modes.includes('publish')) return { path, kind: 'serverless', notifies: false }
  const takes = (input: string): boolean => valueAt(workflow, 'on', 'workflow_dispatch', 'inputs', input) !== undefined
  return takes('request') ? { path, kind: 'bot', notifies: takes('digest') } : undefined
}
