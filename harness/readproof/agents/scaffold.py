"""`readproof new-agent`: a sample agent under a new name, around the sample client or an upstream SDK."""

import re
import shutil
from pathlib import Path
from typing import NamedTuple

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

_UPSTREAM = AGENTS / "upstream"
"""Adapters for AUN's own SDKs. Each has the name of the sample's adapter that it replaces."""

ARKRET_ADAPTERS = {"python": "arkret_adapter.py", "typescript": "arkret_adapter.ts"}

_UNUSED = {
    "aun": r'^( *(\*\()?"(arkret_wire_2|\w+_policy)"|aiohttp|rfc8785).*\n',
    "arkret": r'^websockets.*\n|\s*"(handler_calls|heartbeat|registration|retry_delay|short_connections'
    r'|inherited_policy)",?',
}
"""What an agent of each profile leaves out of a sample's features and requirements."""


class _VectorAgent(NamedTuple):
    adapter: str
    others: tuple[str, ...]
    """Patterns for the sample's other files that it needs."""
    manifest_ending: str


VECTOR_AGENTS = {
    "python": _VectorAgent(
        "arkret_functions.py",
        ("arkret_vectors_agent.py", "error_kinds.py", "arkret_client/rules/*.py"),
        'command: ["{python}", agent.py]\n',
    ),
    "typescript": _VectorAgent(
        "arkret_functions.ts",
        ("arkret_vectors_agent.ts", "protocol.ts", "package.json", "arkret/rules/*.ts"),
        "command: [node, agent.ts]\n",
    ),
    "rust": _VectorAgent(
        "src/arkret_functions.rs",
        ("*.toml", "src/main.rs", "src/rules/*.rs"),
        """\
needs:
  - {run: [cargo, --version], at_least: "1.85", remedy: install Rust 1.85 or later}
build:  # Add your SDK to Cargo.toml.
  - [cargo, build, --target-dir, "{build}"]
command: ["{build}/debug/agent"]
""",
    ),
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
  - [node, {adapter}]
command: [node, agent.ts]
""",
    "javascript": """\
build:  # Put what bundles your SDK as an ES module here, such as [npm, run, build].
  - [node, --check, launcher.mjs]
command: [node, launcher.mjs]
""",
}


def write_agent(language: str, folder: Path, upstream: bool = False, profile: str = "aun") -> Path:
    """Returns the adapter's path."""
    name = _name_for(folder)
    adapter = (ADAPTERS if profile == "aun" else ARKRET_ADAPTERS)[language]
    if upstream and not (_UPSTREAM / adapter).is_file():
        raise UsageError(
            f"there is no upstream adapter for {language}", "AUN's Python SDK is built in: --agent fastaun"
        )
    description = f"It runs readproof's sample client until {adapter} is pointed at an SDK."
    left_out = ["__pycache__", *(["arkret*"] if profile == "aun" else ["aun*", "arkret_[fv]*"])]
    if upstream:
        description = "It runs the SDK from AUN's own repository."
        left_out.append("aun")  # This folder holds the sample client.
    with writing(folder):
        ignore = shutil.ignore_patterns(*left_out)
        shutil.copytree(
            AGENTS / language, folder, ignore=ignore, dirs_exist_ok=True, copy_function=shutil.copyfile
        )
        if upstream:
            shutil.copyfile(_UPSTREAM / adapter, folder / adapter)
        for path in filter(Path.is_file, folder.iterdir()):
            text = re.sub(_UNUSED[profile], "", path.read_text("utf-8"), flags=re.MULTILINE)
            text = text.replace(f"readproof-sample-{language}", name)
            if path.name in MANIFEST_NAMES:
                text = _own_manifest(text, name, description, language).replace("{adapter}", adapter)
            path.write_text(text, "utf-8")
    return folder / adapter


def write_vector_agent(language: str, folder: Path) -> Path:
    """Returns the adapter's path. The sample's rules stand in the SDK's place."""
    name = _name_for(folder)
    sample, (adapter, others, ending) = AGENTS / language, VECTOR_AGENTS[language]
    description = f"It runs readproof's sample rules until {adapter} is pointed at an SDK."
    with writing(folder):
        for source in (file for pattern in (adapter, *others) for file in sample.glob(pattern)):
            copy = folder / source.relative_to(sample).with_name(source.name.removeprefix("arkret_vectors_"))
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_text(source.read_text("utf-8").replace(f"readproof-sample-{language}", name), "utf-8")
        manifest = f'name: "{name}"\ndescription: {description}\n{ending}'
        (folder / MANIFEST_NAMES[0]).write_text(manifest, "utf-8")
    return folder / adapter


def _name_for(folder: Path) -> str:
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise UsageError(f"{shown_path(folder)} is not an empty folder", "name a new one")
    return re.sub(r"[^\w-]+", "-", folder.resolve().name).strip("-") or "sdk"


def _own_manifest(sample: str, name: str, description: str, language: str) -> str:
    replaced = "name|description|processes" + "|command" * (language in _MANIFEST_ENDINGS)
    kept = re.sub(rf"^({replaced}):.*\n", "", sample, flags=re.MULTILINE)
    return f'name: "{name}"\ndescription: {description}\n{kept}{_MANIFEST_ENDINGS.get(language, "")}'
