"""`readproof new-agent`: a sample agent under a new name, with its sample client in the SDK's place."""

import re
import shutil
from pathlib import Path

from readproof.agents.manifest import MANIFEST_NAMES
from readproof.errors import UsageError
from readproof.files.writing import writing
from readproof.resources import AGENTS, shown_path

ADAPTERS = {
    "python": "aun_adapter.py",
    "typescript": "aun_adapter.ts",
    "javascript": "adapter.js",
    "go": "adapter.go",
}

_MANIFEST_ENDINGS = {
    "python": """\
build:  # Add your SDK to requirements.txt.
  - ["{python}", -m, venv, "{build}/venv"]
  - ["{build}/venv/{bin}/python", -m, pip, install, --quiet, -r, requirements.txt]
command: ["{build}/venv/{bin}/python", agent.py]
""",
    "typescript": """\
build:  # Put what builds your SDK here, such as [npm, ci].
  - [node, aun_adapter.ts]
command: [node, agent.ts]
""",
    "javascript": """\
build:  # Put what bundles your SDK as an ES module here, such as [npm, run, build].
  - [node, --check, launcher.mjs]
command: [node, launcher.mjs]
""",
}


def write_agent(language: str, folder: Path) -> Path:
    """Returns the adapter's path."""
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise UsageError(f"{shown_path(folder)} is not an empty folder", "name a new one")
    name = re.sub(r"[^\w-]+", "-", folder.resolve().name).strip("-") or "sdk"
    with writing(folder):
        ignore = shutil.ignore_patterns("arkret*", "__pycache__")
        shutil.copytree(
            AGENTS / language, folder, ignore=ignore, dirs_exist_ok=True, copy_function=shutil.copyfile
        )
        for path in filter(Path.is_file, folder.iterdir()):
            text = path.read_text("utf-8").replace(f"readproof-sample-{language}", name)
            path.write_text(
                _own_manifest(text, name, language) if path.name in MANIFEST_NAMES else text, "utf-8"
            )
    return folder / ADAPTERS[language]


def _own_manifest(sample: str, name: str, language: str) -> str:
    replaced = "name|description" + "|command" * (language in _MANIFEST_ENDINGS)
    kept = re.sub(rf"^({replaced}):.*\n", "", sample, flags=re.MULTILINE)
    description = f"It runs readproof's sample client until {ADAPTERS[language]} is pointed at an SDK."
    return f'name: "{name}"\ndescription: {description}\n{kept}{_MANIFEST_ENDINGS.get(language, "")}'
