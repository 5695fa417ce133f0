name: dsh-lockstep

on:
  push:
    branches: ["main"]
  pull_request:
  workflow_dispatch:
    inputs:
      request:
        description: What to check. The bot fills this in.
      digest:
        description: What to announce. The bot fills this in.

permissions:
  contents: read

jobs:
  # This job runs the plugin's code, so give it no secret and no write permission.
  check:
    if: ${{ !inputs.digest }}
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
        with:
          request: ${{ inputs.request }}

  notify:
    if: inputs.digest
    runs-on: ubuntu-latest
    permissions: {}
    steps:
      - uses: ./.github/dsh-lockstep
        with:
          mode: notify
          digest: ${{ inputs.digest }}
          notify: ${{ secrets.DSH_LOCKSTEP_NOTIFY }}
