name: python
description: readproof's own sample client in Python. It is not an upstream SDK.
command: ["{python}", agent.py]
processes: 8
sources: ["**/*.py", requirements.txt]
