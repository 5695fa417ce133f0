# The GitHub App that `dsh-lockstep serve` registers. See docs/deploying.md.
name: dsh-lockstep
description: Keeps DeepSeek Harness (dsh) plugins working as the host releases.
# Only the account that owns the App can install it. To serve others, make it public in the App's settings.
public: false

default_permissions:
  actions: write # start the check's workflow, and read its runs
  checks: read # read the report in a run's annotations
  contents: write # read manifests, and push the bump branch
  issues: write # the breakage issue, and /lockstep comments
  metadata: read
  pull_requests: write

default_events:
  - installation_target
  - issue_comment
  - pull_request
  - push
  - repository
  - workflow_run
