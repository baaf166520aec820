"""`readproof new-agent`: a sample agent under a new name, around the sample client or an upstream SDK."""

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

_UPSTREAM = AGENTS / "upstream"
"""Adapters for AUN's own SDKs. Each has the name of the sample's adapter that it replaces."""

_FOR_ARKRET = re.compile(r'^( *(\*\()?"(arkret_wire_2|\w+_policy)"|aiohttp|rfc8785).*\n', re.MULTILINE)
"""The lines of a sample's features and requirements that an AUN agent has no use for."""

_VECTOR_AGENTS = {
    "python": (".py", "{python}", "arkret_client/rules", ("error_kinds.py",)),
    "typescript": (".ts", "node", "arkret/rules", ("protocol.ts", "package.json")),
}
"""Each language's file ending, its runtime, the sample's rules, and the other files that they need."""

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


def write_agent(language: str, folder: Path, upstream: bool = False) -> Path:
    """Returns the adapter's path."""
    name = _name_for(folder)
    adapter = ADAPTERS[language]
    if upstream and not (_UPSTREAM / adapter).is_file():
        raise UsageError(
            f"there is no upstream adapter for {language}", "AUN's Python SDK is built in: --agent fastaun"
        )
    description = f"It runs readproof's sample client until {adapter} is pointed at an SDK."
    left_out = ["arkret*", "__pycache__"]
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
            text = _FOR_ARKRET.sub("", path.read_text("utf-8")).replace(f"readproof-sample-{language}", name)
            if path.name in MANIFEST_NAMES:
                text = _own_manifest(text, name, description, language)
            path.write_text(text, "utf-8")
    return folder / adapter


def write_vector_agent(language: str, folder: Path) -> Path:
    """Returns the adapter's path. The sample's rules stand in the SDK's place."""
    name = _name_for(folder)
    if language not in _VECTOR_AGENTS:
        raise UsageError(
            f"there is no vector agent in {language}", f"choose from: {', '.join(_VECTOR_AGENTS)}"
        )
    suffix, runtime, rules, others = _VECTOR_AGENTS[language]
    sample, adapter = AGENTS / language, f"arkret_functions{suffix}"
    agent = (sample / f"arkret_vectors_agent{suffix}").read_text("utf-8")
    manifest = (
        f'name: "{name}"\n'
        f"description: It runs readproof's sample rules until {adapter} is pointed at an SDK.\n"
        f'command: ["{runtime}", agent{suffix}]\n'
    )
    with writing(folder):
        ignore = shutil.ignore_patterns("__pycache__")
        shutil.copytree(sample / rules, folder / rules, ignore=ignore, copy_function=shutil.copyfile)
        for file in (adapter, *others):
            shutil.copyfile(sample / file, folder / file)
        (folder / f"agent{suffix}").write_text(agent.replace(f"readproof-sample-{language}", name), "utf-8")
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
