PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(CURDIR)/.tools/bin:$(PATH)

.PHONY: run test lint setup

run: setup  ## The whole catalogue with every agent; FLAGS are passed on
	.venv/bin/readproof run $(FLAGS)

test: setup  ## The harness's own tests
	.venv/bin/pytest -n 2 $(FLAGS)

lint: setup
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy harness agents/python
	.venv/bin/mypy agents/fastaun
	.venv/bin/lint-imports

setup: .venv/installed

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --editable '.[dev]'
	touch $@
