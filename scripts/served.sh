#!/usr/bin/env bash
# Runs the AUN catalogue against `readproof serve`, in its own process and with late events.
set -euo pipefail
folder=$(mktemp -d)
readproof serve --quiet --event-delay 100 --manifest "$folder/server.yaml" >/dev/null &
server=$!
trap 'kill $server; rm -rf "$folder"' EXIT
until [ -f "$folder/server.yaml" ]; do kill -0 $server; sleep 0.1; done

readproof run --server "$folder" "$@"
