PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(CURDIR)/.tools/bin:$(PATH)

.PHONY: run sweep test lowest lint faults served served-faults windows bench images stand-ins compose setup

run: setup  ## The whole catalogue with every agent; FLAGS are passed on
	.venv/bin/readproof run -n auto $(FLAGS)

sweep: setup  ## The sweep of the python sample, which must find nothing
	.venv/bin/readproof sweep --agent python -n auto $(FLAGS)

test: setup  ## The harness's own tests
	scripts/fetch-toolchains.sh test
	.venv/bin/pytest -n 3 $(FLAGS)

lowest: setup  ## A short run on the oldest dependencies that pyproject.toml allows
	scripts/lowest.sh

lint: setup
	scripts/fetch-toolchains.sh lint
	scripts/lint.sh

faults: setup  ## Seeded faults and legal variations
	.venv/bin/readproof faults $(FLAGS)

served: setup  ## The AUN catalogue against `readproof serve`
	scripts/served.sh $(FLAGS)

served-faults: setup  ## The AUN server's faults, in another process and with late events
	.venv/bin/readproof faults --served $(FLAGS)

windows: .venv/installed  ## The tests for Windows, under Wine; FLAGS go to pytest
	scripts/windows.sh -m pytest -v tests/windows $(FLAGS)

bench: setup
	.venv/bin/python benchmarks/bench.py $(FLAGS)

images: setup  ## Every agent's image; on stand-in bases if the official ones cannot be pulled
	docker image inspect readproof-base:debian >/dev/null 2>&1 || docker pull -q debian:bookworm-slim; \
	  docker image inspect debian:bookworm-slim >/dev/null 2>&1 || docker/stand-ins.sh
	.venv/bin/readproof agents --docker $(patsubst agents/%/agent.yaml,--agent %,$(wildcard agents/*/agent.yaml))

stand-ins:
	docker/stand-ins.sh

compose:  ## The Compose file; FLAGS go to the runner, and OVERRIDE names more Compose files
	READPROOF_FLAGS="$(or $(FLAGS),$(READPROOF_FLAGS))" scripts/compose.sh $(OVERRIDE)

setup: .venv/installed
	@scripts/fetch-toolchains.sh

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --editable '.[dev]'
	.venv/bin/python -m compileall -q harness
	touch $@
