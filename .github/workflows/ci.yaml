name: CI

on:
  push:
    branches: [main]
  pull_request:
  # The release runs this first.
  workflow_call:

permissions:
  contents: read

jobs:
  check:
    name: ${{ matrix.command }}
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        # The snapshot compiles for every platform, so that a release does not find a broken one halfway through.
        command: [.ci/run, make snapshot]
    steps:
    - uses: actions/checkout@v5
      with:
        persist-credentials: false
    - uses: actions/setup-go@v6
      with:
        go-version: 1.26.x
    - run: ${{ matrix.command }}
