name: dsh-lockstep

on:
  push:
    branches: ["main"]
  pull_request:
  schedule:
    - cron: "44 * * * *"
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
concurrency: dsh-lockstep-${{ (github.event_name == 'schedule' || github.event_name == 'workflow_dispatch') && 'releases' || github.run_id }}

jobs:
  # Pushes and pull requests: the hosts that the plugin declares.
  check:
    if: github.event_name == 'push' || github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          persist-credentials: false
      - uses: actions/setup-node@v5
        with: { node-version: 24, check-latest: true, package-manager-cache: false }
      - id: check
        uses: ./.github/dsh-lockstep

  # Every hour: notice a release, open the pull request, and say what needs testing.
  plan:
    if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
    outputs:
      plan: ${{ steps.plan.outputs.plan }}
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions: { contents: write, pull-requests: write, issues: write }
    steps:
      - id: plan
        uses: ./.github/dsh-lockstep
        with:
          mode: plan
          token: ${{ github.token }}
          notify: ${{ secrets.DSH_LOCKSTEP_NOTIFY }}
          retry: ${{ inputs.retry }}

  check-pull-request:
    needs: plan
    if: needs.plan.outputs.plan && fromJSON(needs.plan.outputs.plan).pull
    outputs:
      report: ${{ steps.check.outputs.sealed-report }}
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          ref: ${{ fromJSON(needs.plan.outputs.plan).pull.commit }}
          persist-credentials: false
      - uses: actions/setup-node@v5
        with: { node-version: 24, check-latest: true, package-manager-cache: false }
      - id: check
        uses: ./.github/dsh-lockstep
        with:
          request: ${{ fromJSON(needs.plan.outputs.plan).pull.request }}

  check-default-branch:
    needs: plan
    if: needs.plan.outputs.plan && fromJSON(needs.plan.outputs.plan).default
    outputs:
      report: ${{ steps.check.outputs.sealed-report }}
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          ref: ${{ fromJSON(needs.plan.outputs.plan).default.commit }}
          persist-credentials: false
      - uses: actions/setup-node@v5
        with: { node-version: 24, check-latest: true, package-manager-cache: false }
      - id: check
        uses: ./.github/dsh-lockstep
        with:
          request: ${{ fromJSON(needs.plan.outputs.plan).default.request }}

  # The verdicts go to the pull request or the issue, the badge and the digest.
  publish:
    needs: [plan, check-pull-request, check-default-branch]
    if: ${{ !cancelled() && needs.plan.outputs.plan }}
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions: { contents: write, pull-requests: write, issues: write }
    steps:
      - id: publish
        uses: ./.github/dsh-lockstep
        with:
          mode: publish
          token: ${{ github.token }}
          notify: ${{ secrets.DSH_LOCKSTEP_NOTIFY }}
          plan: ${{ needs.plan.outputs.plan }}
          pull-request-report: ${{ needs.check-pull-request.outputs.report }}
          default-branch-report: ${{ needs.check-default-branch.outputs.report }}
