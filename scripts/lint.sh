#!/usr/bin/env bash
# Every linter and type checker. `make lint` fetches them and puts them on PATH.
set -euxo pipefail
cd "$(dirname "$0")/.."

ruff check .
ruff format --check .
mypy harness agents/python
mypy --platform win32 --cache-dir .mypy_cache/win32 harness agents/python
mypy agents/fastaun
MYPYPATH=benchmarks mypy benchmarks
lint-imports

actionlint
biome ci --error-on-warnings
CONDA_PREFIX=$PWD/.tools tsc

if command -v rustfmt >/dev/null; then cargo fmt --check --manifest-path agents/rust/Cargo.toml; fi

test -z "$(gofmt -l agents/go agents/upstream)"
build=$(mktemp -d)
trap 'rm -rf "$build"' EXIT
(cd agents/go && go run ./build "$build" && GOWORK=$(ls "$build/go.work" || echo off) go vet ./...)
