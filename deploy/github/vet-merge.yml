# Submits to the service, which knows the job by its OIDC identity. With no service, run this where the registry
# and its key are, set VET_HOME in place of registry, and let no pull request use that runner.
name: vet-merge
on:
  push:
    branches: [main]
permissions:
  contents: read
  id-token: write
jobs:
  submit:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: your-org/vet@main
        with:
          mode: merge
          registry: https://vet.example.com
