name: dsh-lockstep
description: Check DeepSeek Harness (dsh) plugins on the real host, and keep them working as it releases
branding:
  icon: link
  color: blue

inputs:
  mode:
    description: >-
      `check` tests plugins on the real host. `plan` and `publish` are the writing steps of the serverless workflow.
      `notify` sends a digest that the bot has dispatched.
    default: check
  plugin:
    description: "`check`: a folder (every plugin below it), a tarball, or name@version."
    default: .
  dsh:
    description: >-
      `check`: versions, dist-tags or `declared`, separated by commas, spaces or lines.
      When empty, `declared` and the `hosts` setting.
  fail-on:
    description: "`check`: the verdicts that fail the step, or `none`."
    default: broken, needs-bump, inconclusive
  scripts:
    description: >-
      `check`: also run the plugin's own typecheck and test scripts against the host's packages.
      When empty, only in the check of our pull request.
  cache:
    description: "`check`: keep the host in the Actions cache."
    default: "true"
  request:
    description: "`check`: what the bot or the `plan` step asks for. It replaces `dsh`."
  token:
    description: "`plan`, `publish`: a token that may write contents, pull requests and issues. Never give it to `check`."
  notify:
    description: "`plan`, `publish`, `notify`: who gets the release digest. Keep it in a secret."
  retry:
    description: "`plan`: test everything again."
    default: "false"
  plan:
    description: "`publish`: the `plan` output."
  pull-request-report:
    description: "`publish`: the `sealed-report` of the pull request's check."
  default-branch-report:
    description: "`publish`: the `sealed-report` of the default branch's check."
  digest:
    description: "`notify`: the digest that the bot dispatched."

outputs:
  verdict:
    description: "`check`: the worst verdict, which is `broken`, `inconclusive`, `needs-bump` or `compatible`."
  hosts:
    description: "`check`: the versions that were tested, as a JSON array."
  report-file:
    description: "`check`: the path of the whole report, as `dsh-lockstep check --json` prints it."
  sealed-report:
    description: "`check`: the report, compressed for `publish`."
  plan:
    description: "`plan`: the commit and the request of each check that is due, as JSON. Empty when none is."
  pull-request-url:
    description: "`plan`, `publish`: the open pull request, if there is one."
  issue-url:
    description: "`plan`, `publish`: the open issue, if there is one."

runs:
  using: node24
  main: action/dist/main.js
