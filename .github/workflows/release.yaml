name: Release

on:
  push:
    tags: ["v[0-9]*"]

permissions:
  contents: read

jobs:
  ci:
    uses: ./.github/workflows/ci.yaml

  publish:
    needs: ci
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: write # for the release's page and its assets
      packages: write # for the image and the chart
    steps:
    - uses: actions/checkout@v5
      with:
        # The release notes list the commits since the tag before.
        fetch-depth: 0
        persist-credentials: false
    - uses: actions/setup-go@v6
      with:
        go-version: 1.26.x
        check-latest: true
        # What is published is built from source, and not from what another run left in a cache.
        cache: false
    - run: hack/release.sh "$GITHUB_REF_NAME"
      env:
        GITHUB_TOKEN: ${{ github.token }}
