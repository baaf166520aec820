#!/usr/bin/env bash
# Builds stand-ins for the official base images, for a machine that reaches no image registry:
# readproof-base:debian, :python, :node and :go. Needs root, debootstrap and micromamba.
# They hold this machine's certificates and mirror settings, so do not publish them.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'wait; rm -rf --one-file-system "$work"' EXIT

is_missing() { ! docker image inspect "readproof-base:$1" >/dev/null 2>&1; }

# Runs a step quietly, and shows its last words if it fails.
step() {
  "${@:2}" >"$work/$1.log" 2>&1 || { tail -n 20 "$work/$1.log"; echo "error: the $1 step failed"; return 3; } >&2
}

bootstrap() {
  local root=$work/debian settings=() name
  # The tree is thrown away after a crash, so dpkg need not sync each file.
  mkdir -p "$root/etc/dpkg/dpkg.cfg.d"
  printf '%s\n' force-unsafe-io path-exclude=/usr/share/{doc,info,locale,man}/* >"$root/etc/dpkg/dpkg.cfg.d/slim"
  debootstrap --variant=minbase bookworm "$root" ${DEBIAN_MIRROR:+"$DEBIAN_MIRROR"} || return
  rm -rf "$root"/var/{cache/apt/archives/*.deb,lib/apt/lists/*} "$root"/usr/share/{doc,info,locale,man}/*
  printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$root/usr/sbin/policy-rc.d"
  {
    apt-config dump | grep -E '^Acquire::(Check-|https?::Proxy)'
    printf '%s\n' 'Acquire::Languages "none";' 'Dir::Cache::pkgcache "";' 'Dir::Cache::srcpkgcache "";'
    echo 'DPkg::Post-Invoke {"rm -f /var/cache/apt/archives/*.deb";};'
  } >"$root/etc/apt/apt.conf.d/stand-in"
  cp "${SSL_CERT_FILE:-/etc/ssl/certs/ca-certificates.crt}" "$root/etc/build-ca.pem"
  for name in PIP_INDEX_URL PIP_DEFAULT_TIMEOUT; do
    [ -z "${!name:-}" ] || settings+=(--change "ENV $name=${!name}")
  done
  tar -C "$root" -c . | docker import "${settings[@]}" --change 'ENV PIP_CERT=/etc/build-ca.pem' \
    --change 'ENV PATH=/opt/tool/bin:/usr/local/bin:/usr/sbin:/usr/bin' - readproof-base:debian
}

# Debian's Node and Go are too old.
fetch() {
  local tool=$work/$1/tool
  micromamba create --yes --quiet --prefix "$tool" --channel conda-forge "$2" || return
  rm -rf "$tool"/{conda-meta,include,share,lib/node_modules,lib/*.a,go/{api,doc,misc,test}}
  find "$tool" \( -name testdata -o -name '*_test.go' \) -prune -exec rm -rf {} +
}

layer() {
  mkdir -p "$work/$1"
  cp "$here/stand-in-$1.Dockerfile" "$work/$1/Dockerfile"
  docker build --force-rm --tag "readproof-base:$1" "$work/$1"
}

wait_for_all() {
  local job
  for job in "${jobs[@]}"; do wait "$job"; done
  jobs=()
}

jobs=()
if is_missing debian; then
  step debootstrap bootstrap &
  jobs+=($!)
fi
if is_missing node; then step fetch-node fetch node 'nodejs>=22.18'; fi
if is_missing go; then step fetch-go fetch go go-nocgo; fi
wait_for_all
for base in python node go; do
  if is_missing $base; then
    step $base layer $base &
    jobs+=($!)
  fi
done
wait_for_all
