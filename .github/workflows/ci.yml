name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          check-latest: true
      # Ubuntu denies bubblewrap its namespaces by default.
      - if: runner.os == 'Linux'
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      # The tests start PostgreSQL themselves. The other two images come with it.
      - if: runner.os == 'macOS'
        run: |
          brew install postgresql@17
          echo "$(brew --prefix postgresql@17)/bin" >> "$GITHUB_PATH"
      - if: runner.os == 'Windows'
        shell: bash
        run: echo "$PGBIN" >> "$GITHUB_PATH"
      - run: .ci/run
        shell: bash

  # The committed bundle, as users get it: with no npm install.
  action:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          check-latest: true
          package-manager-cache: false
      - name: A plugin that works
        uses: ./
        with:
          plugin: test/plugins/ui-ok
          dsh: 0.1.0-rc.8
      - name: A plugin that does not
        id: broken
        uses: ./
        with:
          plugin: test/plugins/ui-render-crash
          dsh: 0.1.0-rc.8
          fail-on: none
      - if: steps.broken.outputs.verdict != 'broken'
        run: exit 1
