# Runs where the registry and its key are, with vet installed.
name: vet-rescan
on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:
permissions: {}
jobs:
  rescan:
    runs-on: [self-hosted, linux]
    env:
      VET_HOME: /var/lib/vet
      VET_USER: nightly
      VET_WEBHOOK: ${{ secrets.VET_WEBHOOK }}
    steps:
      - run: vet rescan --format markdown >>"$GITHUB_STEP_SUMMARY"
