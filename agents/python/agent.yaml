name: python
description: readproof's own sample client in Python. It is not an upstream SDK.
command: ["{python}", agent.py]
sources: ["**/*.py", requirements.txt]
