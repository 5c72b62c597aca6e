#!/usr/bin/env bash
# Applies one of the installs with your image: config/deploy.sh knative|eventing|standalone IMAGE [spread] [pings-only]
set -euo pipefail

install=${1:-} image=${2:-} config=$(cd "$(dirname "$0")" && pwd)
case $install in
  knative | eventing | standalone) ;;
  *) echo "the install must be knative, eventing or standalone, not '$install'" >&2; exit 2 ;;
esac
if ! [[ $image =~ ^[A-Za-z0-9][A-Za-z0-9._/:@-]*$ ]]; then
  echo "IMAGE must be an image reference, such as the one that make image prints, not '$image'" >&2
  exit 2
fi
components=
read -ra options <<<"${*:3}"
for option in "${options[@]}"; do
  case $option in
    spread) components+="../spread/$install, " ;;
    pings-only) components+="../pings-only, " ;;
    *) echo "the options are spread and pings-only, not '$option'" >&2; exit 2 ;;
  esac
done

for version in v1 v1beta1; do
  if [[ $(kubectl get --raw "/apis/admissionregistration.k8s.io/$version" 2>/dev/null) == *'"MutatingAdmissionPolicy"'* ]]; then
    components+="../gitops/$version, "
    break
  fi
done

# Beside the installs, because kustomize takes relative paths only.
overlay=$(mktemp -d "$config/.overlay.XXXXXX")
trap 'rm -rf "$overlay"' EXIT
cat >"$overlay/kustomization.yaml" <<EOF
resources: [../$install]
components: [$components]
images: [{name: upkeep, newName: "$image"}]
EOF
kubectl apply -k "$overlay"
