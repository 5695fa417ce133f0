name: Checkout
description: Stands in for actions/checkout, since the stand-in GitHub does not speak git's protocol.
inputs:
  ref: { description: The commit }
  persist-credentials: { description: Ignored }
runs:
  using: composite
  steps:
    - shell: bash
      run: >-
        curl --silent --fail --unix-socket "$CHECKOUT_SOCKET" http://localhost/
        --data '{"folder": "${{ github.workspace }}", "ref": "${{ inputs.ref }}"}'
