name: Set up Node
description: Stands in for actions/setup-node. The Node on the PATH is used.
runs:
  using: composite
  steps:
    - shell: bash
      run: node --version
