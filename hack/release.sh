#!/usr/bin/env bash
# Publishes the checkout as a release: hack/release.sh TAG [login] [image] [chart] [archives]
# With no step named, it does all four. If one fails, run it again: it replaces what it had published.
# GITHUB_REPOSITORY is OWNER/REPO. GITHUB_ACTOR and GITHUB_TOKEN log in to REGISTRY, which is ghcr.io unless set.
set -euo pipefail
cd "$(dirname "$0")/.."

refuse() {
  echo "$1" >&2
  exit 2
}

step_login() {
  : "${GITHUB_ACTOR:?set it to the user who pushes}" "${GITHUB_TOKEN:?set it to the token of that user}"
  hack/tools.sh ko helm
  .tools/bin/ko login "$registry" --username "$GITHUB_ACTOR" --password-stdin <<<"$GITHUB_TOKEN"
  .tools/bin/helm registry login "$registry" --username "$GITHUB_ACTOR" --password-stdin <<<"$GITHUB_TOKEN"
}

step_image() {
  make image REPO="$image" VERSION="$tag"
}

# Pushes a copy of the chart whose default image is this release's, so that it installs with no values.
step_chart() {
  hack/tools.sh helm
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  cp -R charts/upkeep "$work"

  local values=$work/upkeep/values.yaml placeholder='^  repository: upkeep$'
  grep -q "$placeholder" "$values" || refuse "charts/upkeep/values.yaml has no line that matches '$placeholder'"
  sed -i "s|$placeholder|  repository: $image|" "$values"

  # A chart's version has no v. Its appVersion keeps the v, because that is the default tag of the image.
  local version=${tag#v}
  .tools/bin/helm package "$work/upkeep" --version "$version" --app-version "$tag" --destination "$work"
  .tools/bin/helm push "$work/upkeep-$version.tgz" "oci://$image/charts"
}

step_archives() {
  hack/tools.sh goreleaser
  # One commit may have two tags, such as a candidate's and the final one, so GoReleaser is told which is meant.
  GORELEASER_CURRENT_TAG=$tag .tools/bin/goreleaser release --clean
}

tag=${1:-}
# This is a semantic version without the +build part, which an image's tag cannot hold.
number='(0|[1-9][0-9]*)'
label="($number|[0-9]*[A-Za-z-][0-9A-Za-z-]*)"
if ! [[ $tag =~ ^v$number\.$number\.$number(-$label(\.$label)*)?$ ]]; then
  refuse "the tag must look like v1.2.3 or v1.2.3-rc.1, not '$tag'"
fi
shift

repository=${GITHUB_REPOSITORY:-}
if ! [[ $repository =~ ^[A-Za-z0-9_-]+/[A-Za-z0-9._-]+$ ]]; then
  refuse "GITHUB_REPOSITORY must look like owner/name, not '$repository'"
fi
registry=${REGISTRY:-ghcr.io}
# GitHub allows capitals in a name, and registries do not.
image=$registry/${repository,,}

# The release's page comes last, so that it never announces an image or a chart that is not there.
[ $# -gt 0 ] || set -- login image chart archives
for step in "$@"; do
  declare -F "step_$step" >/dev/null || refuse "a step must be login, image, chart or archives, not '$step'"
done
for step in "$@"; do
  "step_$step"
done
