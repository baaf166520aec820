format: 1
name: kite
description: A manifest with every key of format 1.
needs:
  - {run: ["{python}", --version], at_least: "3.11", remedy: install Python}
build:
  - ["{python}", -c, "import shutil, sys; shutil.copy('agent.yaml', sys.argv[1])", "{build}"]
command: "'{python}' '{dir}/agent.py'"
env: {KITE_HOME: "{build}"}
sources: [.]
outputs: ["*.yaml"]
known_failures: ../../known-failures.yaml
image: kite:1
context: ..
