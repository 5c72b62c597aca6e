#!/usr/bin/env bash
# Refreshes the chart's copies of the manifests. Helm cannot read a file outside a chart, so the chart holds copies.
set -euo pipefail
cd "$(dirname "$0")/.."

files=charts/upkeep/files

# Copies the folder $1 to $files/$2, without the files that only kustomize or Go reads.
copy() {
  local source=$1 target=$files/$2 path
  [ -d "$source" ] || return 0
  find "$source" -type f ! -name kustomization.yaml ! -name kustomizeconfig.yaml ! -name '*.go' -printf '%P\n' |
    while IFS= read -r path; do
      install -D -m 644 "$source/$path" "$target/$path"
    done
}

rm -rf "$files"
copy config/crd crd
copy config/rbac rbac
copy config/admission admission
copy config/gitops/v1 gitops
copy config/monitoring monitoring
copy config/kinds kinds
copy config/spread/base spread
copy config/spread/triggers spread-triggers
copy triggers triggers
install -D -m 644 config/standalone/account.yaml "$files/standalone/account.yaml"
