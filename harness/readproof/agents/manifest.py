"""agent.yaml: how to build and start an agent, and what it is made from."""

import json
import os
import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePath

from readproof.errors import UsageError
from readproof.files.commands import Command as Command
from readproof.files.commands import read_command
from readproof.files.digests import digest, file_digests, matches_anything
from readproof.files.document import Document
from readproof.files.schema import load_schema
from readproof.resources import AGENTS, TOOLS, cache_folder
from readproof.system import VENV_BIN
from readproof.values import JsonObject

MANIFEST_NAMES = ("agent.yaml", "agent.yml")
_VERSION = re.compile(r"(?<!\$)\{version\}")
"""After a dollar sign, it is a shell's variable."""


@dataclass(frozen=True)
class Need:
    run: Command
    remedy: str
    at_least: str = ""


@dataclass(frozen=True)
class Manifest:
    path: Path
    name: str
    description: str
    command: Command
    build: tuple[Command, ...]
    env: Mapping[str, str]
    needs: tuple[Need, ...]
    sources: tuple[str, ...]
    env_inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    known_failures: Path | None
    image: str
    context: Path
    processes: int | None
    version: str

    @property
    def folder(self) -> Path:
        return self.path.parent

    @property
    def is_built_in(self) -> bool:
        return self.folder.parent == AGENTS

    @property
    def build_folder(self) -> Path:
        """Where builds go. The agent's own folder may be read-only."""
        return cache_folder() / "agents" / f"{self.name}-{digest([str(self.folder), sys.prefix])[:8]}"

    def expand(self, command: Command) -> list[str]:
        places = {"dir": self.folder, "build": self.build_folder, "python": sys.executable, "bin": VENV_BIN}
        return [re.sub(r"\{(dir|build|python|bin)\}", lambda name: str(places[name[1]]), w) for w in command]

    def environment(self) -> dict[str, str]:
        return agent_environment() | dict(zip(self.env, self.expand(tuple(self.env.values())), strict=True))

    def source_digest(self) -> str:
        files = [file_digests(self.folder, pattern) for pattern in self.sources]
        variables = {name: os.environ.get(name) for name in self.env_inputs}
        return digest([self.command, self.build, dict(self.env), files, variables, self.version])


def agent_environment() -> dict[str, str]:
    """The harness's environment, with the toolchains that `make setup` fetched first on the path."""
    path = [str(TOOLS)] if TOOLS.is_dir() else []
    return {**os.environ, "PATH": os.pathsep.join([*path, os.environ.get("PATH", os.defpath)])}


def _for_version(document: Document, asked: str) -> JsonObject:
    """The manifest with `{version}` filled in. A version that was asked for becomes part of the name."""
    written, name = document.value, document.value["name"]
    version = asked or written.get("version", "")
    used = {key: written[key] for key in written if key not in ("description", "version")}
    if not _VERSION.search(text := json.dumps(used)):
        if asked:
            hint = "write {version} where its `build`, `command`, `env` or `image` chooses the SDK"
            raise UsageError(
                f"{name} cannot be run at version {asked}: its manifest has no {{version}}", hint
            )
        return dict(written)
    if not version:
        hint = 'end --agent in @VERSION, or give the manifest a default, as in `version: "1.2.0"`'
        raise UsageError(f"{name} needs a version, since its manifest has {{version}}", hint)
    filled = json.loads(_VERSION.sub(version, text))
    return {**written, **filled, "version": version, "name": f"{name}@{asked}" if asked else name}


def read_manifest(path: Path, version: str = "") -> Manifest:
    document = Document(path.resolve())
    document.validate(load_schema("schemas/manifest"), document.value)
    written = _for_version(document, version)
    folder = document.path.parent

    for key in ("sources", "outputs"):
        for index, pattern in enumerate(written.get(key, ())):
            if any("**" in part and part != "**" for part in PurePath(pattern).parts):
                raise document.error((key, index), f"in '{pattern}', ** must stand alone", "write **/*.py")
    for index, pattern in enumerate(written.get("sources", ())):
        # A misspelt source would let --resume reuse results after the real file changed.
        if not matches_anything(folder, pattern):
            raise document.error(("sources", index), f"'{pattern}' matches no file")
    return Manifest(
        path=document.path,
        name=written["name"],
        description=written.get("description", ""),
        command=read_command(document, written.get("command", []), ("command",)),
        build=tuple(
            read_command(document, step, ("build", index))
            for index, step in enumerate(written.get("build", ()))
        ),
        env=written.get("env", {}),
        needs=tuple(
            Need(read_command(document, need["run"], ("needs",)), need["remedy"], need.get("at_least", ""))
            for need in written.get("needs", ())
        ),
        sources=tuple(written.get("sources", ())),
        env_inputs=tuple(written.get("env_inputs", ())),
        outputs=tuple(written.get("outputs", ())),
        known_failures=folder / written["known_failures"] if "known_failures" in written else None,
        image=written.get("image", ""),
        context=(folder / written.get("context", ".")).resolve(),
        processes=written.get("processes"),
        version=written.get("version", ""),
    )
