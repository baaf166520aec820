"""What `--agent` names: a built-in or a folder, at any @VERSION; NAME=COMMAND; NAME=tcp://HOST:PORT."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from readproof.agents.building import build, output_digest
from readproof.agents.channel import Launcher
from readproof.agents.manifest import MANIFEST_NAMES, Manifest, agent_environment, read_manifest
from readproof.agents.process import ProcessLauncher
from readproof.agents.protocol import AgentError
from readproof.agents.tcp import TcpLauncher
from readproof.errors import UsageError, suggest
from readproof.files.digests import digest, file_digest, is_file
from readproof.resources import AGENTS
from readproof.system import split_command
from readproof.values import redact

PARTNER = "python"
"""The sample that a lone agent is paired with."""

BUILT_IN = "builtin:"
"""Before a built-in's name, this tells it from a folder of the same name."""

_RESERVED_NAME = "wire"
_SPEC_FORMS = "give a built-in name, a folder with agent.yaml, NAME=COMMAND or NAME=tcp://HOST:PORT"


@dataclass(frozen=True)
class AgentSpec:
    name: str
    text: str
    """What `--agent` takes to name this agent."""
    launcher: Launcher
    manifest: Manifest | None = None

    def prepare(self, announce: Callable[[str], None]) -> None:
        if self.manifest:
            build(self.manifest, announce)

    def fingerprint(self) -> str:
        """A hash of all that can be known of the prepared agent."""
        try:
            if self.manifest:
                return digest([self.manifest.source_digest(), output_digest(self.manifest)])
            if isinstance(self.launcher, ProcessLauncher):
                program_and_script = filter(is_file, self.launcher.command[:2])
                return digest([redact(self.text), [file_digest(Path(each)) for each in program_and_script]])
        except OSError as error:
            raise AgentError(self.name, f"cannot be read: {error.filename}: {error.strerror}") from None
        return "tcp"  # Shards that run side by side each need a port of their own.

    @property
    def processes(self) -> int | None:
        """How many of its processes can run side by side, if its manifest says."""
        return self.manifest.processes if self.manifest else None

    @property
    def lists_its_sources(self) -> bool:
        return bool(self.manifest and self.manifest.sources)


def built_in_names() -> list[str]:
    """The partner comes first: it is the quickest to show that the harness itself works."""
    names = (path.parent.name for path in AGENTS.glob(f"*/{MANIFEST_NAMES[0]}"))
    return sorted(names, key=lambda name: (name != PARTNER, name))


def parse_specs(texts: Sequence[str]) -> list[AgentSpec]:
    specs: dict[str, AgentSpec] = {}
    for spec in map(parse_spec, texts):
        if spec.name == _RESERVED_NAME:
            raise UsageError(f"'{_RESERVED_NAME}' is the harness's own raw client", "choose another name")
        if specs.setdefault(spec.name, spec).text != spec.text:
            raise UsageError(f"two agents are named '{spec.name}'", "each needs a name of its own")
    return list(specs.values())


def split_version(text: str) -> tuple[str, str]:
    """NAME and VERSION of `NAME@VERSION`. The version is empty if there is none."""
    found = re.fullmatch(r"(.+)@([A-Za-z0-9][A-Za-z0-9_.+-]{0,63})", text, re.DOTALL)
    return (found[1], found[2]) if found else (text, "")


def unversioned(name: str) -> str:
    return split_version(name)[0]


def refuse_ambiguity(text: str) -> None:
    """A user who means the folder ./python must not be given our sample's verdict."""
    if (name := unversioned(text).lower()) not in built_in_names():
        return
    for folder in (path for path in Path().iterdir() if path.name.lower() == name):
        if folder.resolve() != AGENTS / name and any((folder / each).is_file() for each in MANIFEST_NAMES):
            cause = f"the agent '{text}' is ambiguous: it is both a built-in and a folder here"
            raise UsageError(cause, f"write ./{folder} for the folder, or {BUILT_IN}{name} for ours")


def parse_spec(text: str) -> AgentSpec:
    # A folder's own name may hold an @.
    place, version = (text, "") if os.path.exists(text) else split_version(text)  # noqa: PTH110
    if (built_in := place.lower().removeprefix(BUILT_IN)) in built_in_names():
        return _from_manifest(
            place.lower() + text[len(place) :], AGENTS / built_in / MANIFEST_NAMES[0], version
        )
    if named := re.fullmatch(r"(\w[\w-]*)=(.*)", text, re.DOTALL):
        return AgentSpec(named[1], text, _launcher(named[2]))
    for path in (*(Path(place) / name for name in MANIFEST_NAMES), Path(place)):
        if is_file(path):
            return _from_manifest(text, path, version)
    if os.path.isdir(place):  # noqa: PTH112
        raise UsageError(f"the folder {place} has no agent.yaml", "`readproof new-agent` writes one")
    if misnamed := re.match(r"([^=/\\]+)=", text):
        raise UsageError(f"'{misnamed[1]}' cannot name an agent", "use letters, digits, - and _")
    before, at, after = place.partition("@")
    if at and (before.lower() in built_in_names() or os.path.isdir(before)):  # noqa: PTH112
        raise UsageError(f"'{redact(after)}' is no version", "use up to 64 letters, digits and . + - _")
    raise UsageError(f"unknown agent '{redact(text)}'", f"{_SPEC_FORMS}; {suggest(place, built_in_names())}")


def _from_manifest(text: str, path: Path, version: str) -> AgentSpec:
    manifest = read_manifest(path, version)
    launcher = ProcessLauncher(manifest.expand(manifest.command), manifest.environment(), manifest.folder)
    return AgentSpec(manifest.name, text, launcher, manifest)


def _launcher(target: str) -> Launcher:
    if target.lower().startswith("tcp://"):
        address = re.fullmatch(r"\[?(.+?)\]?:(\d{1,5})/?", target[len("tcp://") :])
        if not address or int(address[2]) > 65535:
            raise UsageError(f"'{target}' is not tcp://HOST:PORT")
        return TcpLauncher(address[1], int(address[2]))
    try:
        command = split_command(target)
    except ValueError as error:
        raise UsageError(f"an agent's command cannot be read: {error}") from None
    if not command:
        raise UsageError("an agent's command is empty", _SPEC_FORMS)
    return ProcessLauncher(command, agent_environment())
