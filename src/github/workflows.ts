// The two workflows that a repository can install.
// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are GitHub's expressions.
import { SLUG, VERSION } from '../project.ts'

export const WORKFLOW_FILE = '.github/workflows/dsh-lockstep.yml'
export const DEFAULT_USES = `${SLUG}@v${VERSION}`

export interface WorkflowOptions {
  /** Where the Action lives, as `owner/name@ref`. */
  uses?: string
  /** The default branch. */
  branch?: string
}

const expression = (text: string): string => `\${{ ${text} }}`

function checkSteps(uses: string, ref: string, request: string): string {
  return `    runs-on: ubuntu-latest
    timeout-minutes: 45
    outputs:
      report: ${expression('steps.check.outputs.sealed-report')}
    steps:
      - uses: actions/checkout@v5
        with:
          ref: ${expression(ref)}
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          check-latest: true
          package-manager-cache: false
      - id: check
        uses: ${uses}
        with:
          request: ${expression(request)}`
}

export function botWorkflow({ uses = DEFAULT_USES, branch = 'main' }: WorkflowOptions = {}): string {
  return `name: dsh-lockstep

on:
  push:
    branches: [${JSON.stringify(branch)}]
  pull_request:
  workflow_dispatch:
    inputs:
      request:
        description: What to check. The bot fills this in.
        required: false

permissions:
  contents: read

jobs:
  # This job runs the plugin's code, so give it no secret and no write permission.
  check:
${checkSteps(uses, 'github.event.pull_request.head.sha', 'inputs.request')}
`
}
