#!/usr/bin/env bash
# Puts the named programs in .tools/bin: from PATH; else from conda-forge, where micromamba exists
# (promtool from Debian's packages, where apt-get does); else from each project's own release, checked against its checksum.
set -euo pipefail

kubernetes=${UPKEEP_TEST_KUBERNETES:-1.34.3} etcd=3.6.4 lint=2.12.2 ko=0.18.1 helm=4.2.0
prometheus=3.5.0 goreleaser=2.11.2 actionlint=1.7.12
# Another version of Kubernetes has a folder of its own.
tools=$(cd "$(dirname "$0")/.." && pwd)/.tools${UPKEEP_TEST_KUBERNETES:+/$UPKEEP_TEST_KUBERNETES}
mkdir -p "$tools/bin"

case $(uname -m) in
  x86_64) arch=amd64 ;;
  aarch64 | arm64) arch=arm64 ;;
  *) arch=$(uname -m) ;;
esac

from_path() {
  local found
  [ -z "${UPKEEP_TEST_KUBERNETES:-}" ] || return 1
  [ "$1" != helm ] || helm version --short 2>/dev/null | grep -q '^v4' || return 1
  found=$(command -v "$1") && [ "$found" != "$tools/bin/$1" ] && ln -sf "$found" "$tools/bin/$1"
}

from_conda() {
  command -v micromamba >/dev/null || return 1
  local package
  case $1 in
    kube-*) package=kubernetes-server=$kubernetes ;;
    kubectl) package=kubernetes-client=$kubernetes ;;
    golangci-lint) package=golangci-lint=$lint ;;
    helm) package=kubernetes-helm=4 ;;
    initdb) package=postgresql=17 ;;
    promtool) return 1 ;; # conda-forge's prometheus holds only the server.
    *) package=$1 ;;
  esac
  local prefix=$tools/conda/${package%=*}
  [ -x "$prefix/bin/$1" ] || micromamba create -q -y -p "$prefix" --override-channels -c conda-forge "$package" >&2 || return 1
  [ -x "$prefix/bin/$1" ] && ln -sf "$prefix/bin/$1" "$tools/bin/$1"
}

# Unpacks the package without installing it, which needs no root and starts no server. apt checks its signature.
from_debian() (
  [ "$1" = promtool ] && command -v apt-get >/dev/null || exit 1
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  cd "$work" && mkdir -p lists/partial cache || exit 1
  apt=(apt-get -qq -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work/cache" -o "APT::Sandbox::User=$(id -un)")
  "${apt[@]}" update >&2 || exit 1
  # Before Debian 13, promtool is part of the server's package.
  "${apt[@]}" download promtool 2>/dev/null || "${apt[@]}" download prometheus || exit 1
  dpkg-deb --extract ./*.deb unpacked && install -m 755 unpacked/usr/bin/promtool "$tools/bin/promtool"
)

# Debian keeps PostgreSQL's server off the PATH.
from_installed_postgres() {
  [ "$1" = initdb ] || return 1
  local found=(/usr/lib/postgresql/*/bin/initdb)
  [ -x "${found[-1]}" ] && ln -sf "${found[-1]}" "$tools/bin/initdb"
}

get() {
  if command -v curl >/dev/null; then curl -fsSL --retry 2 "$1"; else wget -qO- "$1"; fi
}

# Prints where a project on GitHub keeps the files of one version.
github() {
  echo "https://github.com/$1/releases/download/v$2"
}

from_release() {
  local url sums work
  case $1 in
    kube*)
      url=https://dl.k8s.io/release/v$kubernetes/bin/linux/$arch/$1
      sums=$url.sha256 ;;
    etcd)
      url=$(github etcd-io/etcd $etcd)/etcd-v$etcd-linux-$arch.tar.gz
      sums=${url%/*}/SHA256SUMS ;;
    golangci-lint)
      url=$(github golangci/golangci-lint $lint)/golangci-lint-$lint-linux-$arch.tar.gz
      sums=${url%/*}/golangci-lint-$lint-checksums.txt ;;
    helm)
      url=https://get.helm.sh/helm-v$helm-linux-$arch.tar.gz
      sums=$url.sha256sum ;;
    ko)
      url=$(github ko-build/ko $ko)/ko_${ko}_Linux_${arch/amd64/x86_64}.tar.gz
      sums=${url%/*}/checksums.txt ;;
    promtool)
      url=$(github prometheus/prometheus $prometheus)/prometheus-$prometheus.linux-$arch.tar.gz
      sums=${url%/*}/sha256sums.txt ;;
    goreleaser)
      url=$(github goreleaser/goreleaser $goreleaser)/goreleaser_Linux_${arch/amd64/x86_64}.tar.gz
      sums=${url%/*}/checksums.txt ;;
    actionlint)
      url=$(github rhysd/actionlint $actionlint)/actionlint_${actionlint}_linux_$arch.tar.gz
      sums=${url%/*}/actionlint_${actionlint}_checksums.txt ;;
    *) return 1 ;;
  esac
  work=$(mktemp -d "$tools/download.XXXXXX")
  local file=${url##*/} want
  get "$url" >"$work/$file" && want=$(get "$sums" | awk -v f="$file" 'NF == 1 || $2 == f { print $1 }') || { rm -rf "$work"; return 1; }
  if [ "$(sha256sum <"$work/$file" | cut -d' ' -f1)" != "$want" ]; then
    echo "$url does not match its published checksum" >&2
    rm -rf "$work"
    return 1
  fi
  case $file in *.tar.gz) tar -xzf "$work/$file" -C "$work" ;; esac
  install -m 755 "$(find "$work" -type f -name "$1")" "$tools/bin/$1" && rm -rf "$work"
}

for program in "$@"; do
  [ -x "$tools/bin/$program" ] && continue
  rm -f "$tools/bin/$program"
  { from_path "$program" || from_installed_postgres "$program"; } && continue
  echo "getting $program" >&2
  from_conda "$program" || from_debian "$program" || from_release "$program" ||
    { echo "could not get $program; install it on PATH" >&2; exit 1; }
done
