name: python
description: readproof's own sample client in Python. It is not an upstream SDK.
sample: true
command: ["{python}", agent.py]
sources: ["**/*.py"]
