# Runs our own samples on the hosts that users are on, so that we learn of a moved API before they do.
name: Newest hosts

on:
  schedule:
    - cron: "23 */6 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  samples:
    strategy:
      fail-fast: false
      matrix:
        dsh: [latest, next, alpha]
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          check-latest: true
      # Ubuntu denies bubblewrap its namespaces by default.
      - run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: npm ci
      # Not through npm, which would put the project's pinned Node first.
      - run: rm -rf node_modules/.bin/node && node node_modules/vitest/vitest.mjs run test/check/samples
        env:
          SAMPLE_HOSTS: ${{ matrix.dsh }}
