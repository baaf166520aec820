#!/usr/bin/env bash
# Fetches what the sample agents need and PATH lacks; with `test` also Rust, and with `lint` the linters too.
# Programs from conda-forge go to .tools. Debian's packages are installed only for root.
# What cannot be fetched is left out, and `readproof agents` then says what is missing.
set -uo pipefail
cd "$(dirname "$0")/.."
tools=$PWD/.tools
PATH=$tools/bin:$PATH

has() { command -v "$1" >/dev/null; }

# at_least VERSION COMMAND...
at_least() {
  local found
  found=$("${@:2}" 2>/dev/null | grep -oE '[0-9]+\.[0-9]+' | head -n 1)
  [ -n "$found" ] && [ "$(printf '%s\n' "$1" "$found" | sort -V | head -n 1)" = "$1" ]
}

conda=() debian=()
at_least 22.18 node --version || conda+=('nodejs>=22.18')
at_least 1.22 go version || conda+=(go-nocgo)
[ $# = 0 ] || at_least 1.85 cargo --version || conda+=('rust>=1.85')
has "${READPROOF_CHROMIUM:-chromium}" || debian+=(chromium)
[ -d /usr/share/gocode/src/github.com/gorilla/websocket ] || debian+=(golang-github-gorilla-websocket-dev)
if [ "${1:-}" = lint ]; then
  [ -x "$tools/bin/tsc" ] || conda+=(typescript 'nodejs>=22.18')
  has biome || conda+=(biome)
  has actionlint || conda+=(actionlint)
fi

if [ ${#conda[@]} -gt 0 ] && has micromamba; then
  echo "fetching ${conda[*]}"
  [ -d "$tools/conda-meta" ] && verb=install || verb=create
  micromamba "$verb" --yes --quiet --prefix "$tools" --channel conda-forge "${conda[@]}" >/dev/null &
fi
if [ ${#debian[@]} -gt 0 ] && has apt-get && [ "$(id -u)" = 0 ]; then
  echo "installing ${debian[*]}"
  apt-get update -qq 2>/dev/null
  DEBIAN_FRONTEND=noninteractive apt-get install --yes -qq --no-install-recommends "${debian[@]}" >/dev/null
fi
wait

# Node's type definitions, for tsc: from npm, or else out of Debian's own nodejs package.
if [ "${1:-}" = lint ] && [ ! -d "$tools/types/node" ]; then
  unpacked=$(mktemp -d)
  version=$(apt-cache madison nodejs 2>/dev/null | awk '/dfsg/ {print $3; exit}')
  if [ -n "$version" ] && (cd "$unpacked" && apt-get download -qq "nodejs=$version" 2>/dev/null); then
    dpkg-deb --extract "$unpacked"/nodejs_*.deb "$unpacked"
    cp -rL "$unpacked/usr/share/nodejs/@types" "$tools/types"
  else
    npm install --silent --prefix "$unpacked" @types/node@18.16 && cp -r "$unpacked/node_modules/@types" "$tools/types"
  fi
  rm -rf "$unpacked"
fi
exit 0
