# Runs where the registry and its key are. Let no pull request use that runner.
name: vet-merge
on:
  push:
    branches: [main]
permissions:
  contents: read
jobs:
  submit:
    runs-on: [self-hosted, linux]
    env:
      VET_HOME: /var/lib/vet
      VET_USER: ${{ github.actor }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: your-org/vet@main
        with:
          mode: merge
