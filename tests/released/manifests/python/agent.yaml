name: "scaffold-py"
description: It runs readproof's sample client until aun_adapter.py is pointed at an SDK.
sources: ["**/*.py", requirements.txt]
build:  # Add your SDK to requirements.txt.
  - ["{python}", -m, venv, "{build}/venv"]
  - ["{build}/venv/{bin}/python", -m, pip, install, --quiet, -r, requirements.txt]
command: ["{build}/venv/{bin}/python", agent.py]
