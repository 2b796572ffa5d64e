# Re-scans the approved servers, on the machine that holds the registry and its key. A service does that by itself.
# It fails if something was revoked or could not be done. If a person must look, it passes with a warning.
name: vet-rescan
on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:
permissions:
  contents: read
jobs:
  rescan:
    runs-on:
      group: vet-registry
    steps:
      # The checkout gives the policy, and is the upstream of the servers whose code is in it.
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Re-scan
        env:
          VET_USER: nightly
          VET_WEBHOOK: ${{ secrets.VET_WEBHOOK }}
        run: bash .vet/vet-ci rescan
