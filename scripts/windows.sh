#!/usr/bin/env bash
# Runs Python for Windows under Wine, with these arguments. The first run installs it in .venv/windows.
# Needs Debian 12 on x86-64, micromamba, and root if Wine is missing.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
home=$root/.venv/windows
wine=/usr/lib/wine/wine64
export WINEPREFIX=$home/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe=' LC_ALL=C.UTF-8
unset PYTHONDONTWRITEBYTECODE # Every process would compile all that it imports.

install_wine() {
  # Without its preloader, Wine fails to start about one process in 5,000.
  if [ ! -x $wine-preloader ] || ! command -v x86_64-w64-mingw32-ld >/dev/null; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install --yes -qq --no-install-recommends \
      wine64 wine64-preloader binutils-mingw-w64-x86-64 >/dev/null
  fi
  $wine winecfg -v win10 2>/dev/null
  # Wheels that are built with Rust import this function, which Wine 8 has only under another name.
  echo 'EXPORTS ProcessPrng=advapi32.SystemFunction036' >"$home/random.def"
  x86_64-w64-mingw32-ld --shared --entry 0 "$home/random.def" \
    -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll"
}

install_python() {
  # Python 3.12 asks WMI for the platform, which crashes Wine 8.
  micromamba create --yes --quiet --prefix "$home/python" --platform win-64 --channel conda-forge python=3.11 >/dev/null
}

if [ ! -f "$home/installed" ]; then
  echo "installing Wine and Python for Windows"
  mkdir -p "$home"
  install_python </dev/null &
  install_wine </dev/null
  wait $!
fi
if [ ! "$home/installed" -nt "$root/pyproject.toml" ]; then
  "$root/.venv/bin/uv" pip install --quiet --python "$root/.venv/bin/python" --python-platform windows \
    --python-version 3.11 --target "$home/python/Lib/site-packages" --editable "$root" hypothesis
  touch "$home/installed"
fi

# Wine's Python cannot start on a stream that is a plain file, so it gets pipes.
: | (
  # A process that a failed test left would hold the pipe open for ever. This ends those of our prefix.
  trap '/usr/lib/wine/wineserver64 --kill || true' EXIT
  $wine "$home/python/python.exe" "$@"
) 2>&1 | cat
