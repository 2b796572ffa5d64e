name: vet
description: Vets the MCP servers that a pull request changes, or signs them once it is merged.
inputs:
  mode:
    description: check, in a pull request; merge, on the default branch; or rescan, every night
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
  release:
    description: The URL of a release archive of vet; without one, vet is built once and then taken from the cache
    default: ""
  release-sha256:
    description: That archive's digest, from the release's SHA256SUMS
    default: ""
outputs:
  reports:
    description: The folder that holds vet.sarif, vet.md, vet.html and vet.json
    value: ${{ runner.temp }}/vet-reports
runs:
  using: composite
  steps:
    - id: source
      name: Name the build
      if: ${{ !inputs.release }}
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        digest=$(find . -type f -not -path './bin/*' -not -path './.git/*' -print0 | sort -z | xargs -0 sha256sum | sha256sum)
        echo "key=vet-$RUNNER_OS-$RUNNER_ARCH-${digest%% *}" >>"$GITHUB_OUTPUT"
    # What a pull request's job saves is given to no other branch.
    - id: cache
      if: ${{ !inputs.release }}
      uses: actions/cache/restore@v4
      with:
        path: ${{ github.action_path }}/bin
        key: ${{ steps.source.outputs.key }}
    - if: ${{ !inputs.release && steps.cache.outputs.cache-hit != 'true' }}
      uses: actions/setup-go@v5
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        cache: false
    - name: Build vet
      if: ${{ !inputs.release && steps.cache.outputs.cache-hit != 'true' }}
      shell: bash
      run: make -C "$GITHUB_ACTION_PATH" build
    # It is saved at once, since a job that goes on to reject a server would save nothing at its end.
    - if: ${{ !inputs.release && steps.cache.outputs.cache-hit != 'true' }}
      uses: actions/cache/save@v4
      with:
        path: ${{ github.action_path }}/bin
        key: ${{ steps.source.outputs.key }}
    - name: Vet
      shell: bash
      env:
        VET_MODE: ${{ inputs.mode }}
        VET_TARGETS: ${{ inputs.targets }}
        VET_BASE: ${{ inputs.base }}
        VET_POLICY_PATH: ${{ inputs.policy }}
        VET_REGISTRY: ${{ inputs.registry }}
        VET_FAIL_ON: ${{ inputs.fail-on }}
        VET_RELEASE: ${{ inputs.release }}
        VET_RELEASE_SHA256: ${{ inputs.release-sha256 }}
        VET_REPORTS: ${{ runner.temp }}/vet-reports
      run: PATH="$GITHUB_ACTION_PATH/bin:$PATH" "$GITHUB_ACTION_PATH/deploy/vet-ci" "$VET_MODE"
