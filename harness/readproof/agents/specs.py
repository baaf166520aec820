"""What `--agent` names: a built-in, a folder with a manifest, NAME=COMMAND or NAME=tcp://HOST:PORT."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from readproof.agents.building import build
from readproof.agents.channel import Launcher
from readproof.agents.manifest import MANIFEST_NAMES, Manifest, agent_environment, read_manifest
from readproof.agents.process import ProcessLauncher
from readproof.agents.tcp import TcpLauncher
from readproof.errors import UsageError, suggest
from readproof.files.digests import digest
from readproof.resources import AGENTS
from readproof.system import split_command

PARTNER = "python"
"""The sample that a lone agent is paired with."""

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
        """A hash of what the prepared agent is made from; empty if there is nothing to hash."""
        if self.manifest and self.manifest.sources:
            return digest([self.manifest.source_digest(), self.manifest.output_digest()])
        return ""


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


def parse_spec(text: str) -> AgentSpec:
    if text.lower() in built_in_names():
        return _from_manifest(text.lower(), AGENTS / text.lower() / MANIFEST_NAMES[0])
    if named := re.fullmatch(r"(\w[\w-]*)=(.*)", text, re.DOTALL):
        return AgentSpec(named[1], text, _launcher(named[2]))
    for path in (*(Path(text) / name for name in MANIFEST_NAMES), Path(text)):
        if path.is_file():
            return _from_manifest(text, path)
    if Path(text).is_dir():
        raise UsageError(f"the folder {text} has no agent.yaml", "`readproof new-agent` writes one")
    raise UsageError(f"unknown agent '{text}'", f"{_SPEC_FORMS}; {suggest(text, built_in_names())}")


def _from_manifest(text: str, path: Path) -> AgentSpec:
    manifest = read_manifest(path)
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
        raise UsageError(f"the command '{target}' cannot be read: {error}") from None
    if not command:
        raise UsageError("an agent's command is empty", _SPEC_FORMS)
    return ProcessLauncher(command, agent_environment())
