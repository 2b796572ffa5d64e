name: vet
description: Vets the MCP servers that a pull request changes, or signs them once it is merged.
inputs:
  mode:
    description: check, in a pull request, or merge, on the default branch
    default: check
  targets:
    description: The folders to vet, as shell patterns separated by spaces
    default: servers/*/
  base:
    description: The commit to compare with, and in a pull request to take the policy from
    default: ${{ github.event.pull_request.base.sha || github.event.before }}
  policy:
    description: The policy file's path in the repository; the defaults hold if there is none
    default: vet-policy.yaml
  registry:
    description: The service's URL; or, for a check, a copy of the registry's state folder without its private key
    default: ""
  fail-on:
    description: The mildest verdict that fails, review or reject
    default: reject
outputs:
  reports:
    description: The folder that holds vet.sarif, vet.md, vet.html and vet.json
    value: ${{ runner.temp }}/vet-reports
runs:
  using: composite
  steps:
    - uses: actions/setup-go@v5
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        cache: false
    - name: Build vet
      shell: bash
      run: make -C "$GITHUB_ACTION_PATH" build
    - name: Vet
      shell: bash
      env:
        VET_MODE: ${{ inputs.mode }}
        VET_TARGETS: ${{ inputs.targets }}
        VET_BASE: ${{ inputs.base }}
        VET_POLICY_PATH: ${{ inputs.policy }}
        VET_REGISTRY: ${{ inputs.registry }}
        VET_FAIL_ON: ${{ inputs.fail-on }}
        VET_REPORTS: ${{ runner.temp }}/vet-reports
      run: PATH="$GITHUB_ACTION_PATH/bin:$PATH" "$GITHUB_ACTION_PATH/deploy/vet-ci" "$VET_MODE"
