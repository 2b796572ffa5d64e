# Copy to .github/workflows, and name your own copy of vet, by commit, in place of your-org/vet.
name: vet
on: pull_request
permissions:
  contents: read
  security-events: write
jobs:
  check:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - id: vet
        uses: your-org/vet@main
      - if: ${{ !cancelled() && !github.event.pull_request.head.repo.fork }}
        uses: github/codeql-action/upload-sarif@v3
        with:
          sarif_file: ${{ steps.vet.outputs.reports }}/vet.sarif
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: vet-reports
          path: ${{ steps.vet.outputs.reports }}
