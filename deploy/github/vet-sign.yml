# Vets what was merged, and signs it or holds it for an admin, on the machine that holds the registry and its key.
# The runner group must admit only this workflow and vet-rescan.yml, and only from main: a label would keep nobody out.
name: vet-sign
on:
  push:
    branches: [main]
permissions:
  contents: read
jobs:
  submit:
    runs-on:
      group: vet-registry
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Submit
        env:
          VET_BASE: ${{ github.event.before }}
          VET_USER: ${{ github.actor }}
        run: bash .vet/vet-ci merge
