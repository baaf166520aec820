PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(CURDIR)/.tools/bin:$(PATH)

.PHONY: run test lint faults bench images compose setup

run: setup  ## The whole catalogue with every agent; FLAGS are passed on
	.venv/bin/readproof run $(FLAGS)

test: setup  ## The harness's own tests
	.venv/bin/pytest -n 2 $(FLAGS)

lint: setup
	scripts/fetch-toolchains.sh lint
	scripts/lint.sh

setup: .venv/installed
	@scripts/fetch-toolchains.sh

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --editable '.[dev]'
	touch $@
