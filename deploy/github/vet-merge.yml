# Submits what was merged to the service that .vet/ci.env names. The service vets, signs and re-scans.
# With no service, use vet-sign.yml and vet-rescan.yml in place of this.
name: vet-merge
on:
  push:
    branches: [main]
permissions:
  contents: read
  id-token: write # the service knows the job by its identity, and lets it submit
jobs:
  submit:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Submit
        env:
          VET_BASE: ${{ github.event.before }}
        run: bash .vet/vet-ci merge
