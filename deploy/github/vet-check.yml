# Vets the servers that a pull request changes. It has no key and no secret, and stores nothing.
# .vet/ci.env names the registry to compare with, and the release of vet to use.
name: vet
on: pull_request
permissions:
  contents: read
  id-token: write # the service knows the job by its identity, and lets it only read
  security-events: write # these two are for code scanning
  actions: read
jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Vet
        shell: bash
        env:
          VET_BASE: ${{ github.event.pull_request.base.sha }}
          VET_FROM_FORK: ${{ github.event.pull_request.head.repo.full_name != github.repository }}
          VET_REPORTS: ${{ runner.temp }}/vet-reports
        # The script and its settings are the base's, so that a pull request cannot change how it is checked.
        run: |
          git archive "$VET_BASE" .vet | tar --extract --directory "$RUNNER_TEMP"
          bash "$RUNNER_TEMP/.vet/vet-ci" check
      - if: ${{ !cancelled() }}
        continue-on-error: true # not every repository has code scanning
        uses: github/codeql-action/upload-sarif@v3
        with:
          sarif_file: ${{ runner.temp }}/vet-reports/vet.sarif
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: vet-reports
          path: ${{ runner.temp }}/vet-reports
          if-no-files-found: ignore
