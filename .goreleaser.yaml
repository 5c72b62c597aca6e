# The command line's part of a release: archives, checksums and a krew manifest. hack/release.sh runs this last.
# GitHub sets GITHUB_REPOSITORY. Its placeholder lets make lint and make snapshot work anywhere else.
version: 2
project_name: upkeep
# GoReleaser empties this folder, so it is apart from what make dist writes.
dist: dist/release

builds:
- main: ./cmd/upkeep
  goos: [linux, darwin, windows]
  goarch: [amd64, arm64]
  env: [CGO_ENABLED=0]
  flags: [-trimpath]
  tags: [grpcnotrace]
  ldflags: ["-s -w -X upkeep.dev/upkeep/internal/cli.version=v{{ .Version }}"]
  mod_timestamp: "{{ .CommitTimestamp }}"

archives:
- formats: [tar.gz]
  format_overrides:
  - {goos: windows, formats: [zip]}
  files: [LICENSE, README.md, CHANGELOG.md]

checksum:
  name_template: checksums.txt

# krew links the binary as kubectl-upkeep, which is how kubectl finds "kubectl upkeep".
krews:
- name: upkeep
  homepage: https://github.com/{{ envOrDefault "GITHUB_REPOSITORY" "OWNER/REPO" }}
  short_description: Plan and inspect Upkeep's scheduled chores
  description: |
    Upkeep scales workloads on a schedule, cleans up finished Jobs, and makes
    and prunes backups. This plugin shows what a policy will do and what it has
    done, validates policies, and wakes or restores workloads.
  # The manifest is one of the release's assets, and goes to no index.
  skip_upload: true

changelog:
  sort: asc

release:
  github:
    owner: '{{ envOrDefault "GITHUB_REPOSITORY" "OWNER/REPO" | dir }}'
    name: '{{ envOrDefault "GITHUB_REPOSITORY" "OWNER/REPO" | base }}'
  prerelease: auto
  # This lets a release that failed halfway be run again.
  replace_existing_artifacts: true
  extra_files:
  - glob: dist/release/krew/upkeep.yaml
