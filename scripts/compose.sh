#!/usr/bin/env bash
# Runs the Compose file, with any override files given, and removes its containers, network and volume.
set -euo pipefail
cd "$(dirname "$0")/.."

if docker compose version >/dev/null 2>&1; then compose=(docker compose); else compose=(docker-compose); fi
for file in docker-compose.cross-sdk.yml "$@"; do compose+=(-f "$file"); done
for base in python node go debian; do
  variable=READPROOF_$(echo $base | tr a-z A-Z)_BASE
  if [ -z "${!variable:-}" ] && docker image inspect readproof-base:$base >/dev/null 2>&1; then
    export "$variable=readproof-base:$base"
  fi
done

finish() {
  # The agents' stderr would drown the runner's output, so it goes to a file.
  local logs=${READPROOF_REPORTS:-reports}/logs
  if [ -d "$logs" ]; then "${compose[@]}" logs --no-color >"$logs/compose.log" || true; fi
  "${compose[@]}" down --volumes --timeout 1
}

trap finish EXIT
"${compose[@]}" build --quiet
"${compose[@]}" up --abort-on-container-exit --exit-code-from cross-sdk-runner cross-sdk-runner
