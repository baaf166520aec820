#!/usr/bin/env bash
# Installs the oldest direct dependencies that pyproject.toml allows, and uses each of them once.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"

uv venv --quiet --python "$root/.venv/bin/python" venv
uv pip install --quiet --python venv --resolution lowest-direct --editable "$root"
export PATH=$folder/venv/bin:$PATH READPROOF_CACHE=$folder/cache

readproof run --help >/dev/null
readproof run --agent python --phase contract -k "one-call or advance-is or receipt-is" -n 2 --allure
ls reports/allure-results/*-result.json >/dev/null
readproof explore --agent python --seed 1 --budget 2
python -c "import readproof.containers.images, readproof.containers.network"
