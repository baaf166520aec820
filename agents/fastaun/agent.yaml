name: fastaun
description: The published Python SDK for AUN, unmodified, in an environment of its own.
version: "0.5.25"
build:
  - ["{python}", -m, venv, "{build}/venv"]
  - ["{build}/venv/{bin}/python", -m, pip, install, --quiet, "fastaun=={version}"]
command: ["{build}/venv/{bin}/python", agent.py]
processes: 16
sources: [agent.py]
outputs: ["venv/**/site-packages/aun_core/**/*.py"]
known_failures: known-failures.yaml
