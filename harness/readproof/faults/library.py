"""The faults and variations in fixtures/faults, and a worker that runs cases with one of them grafted on."""

import sys
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cache, partial
from importlib import import_module
from typing import Literal, Protocol

import msgspec

from readproof.agents.channel import Launcher
from readproof.agents.manifest import agent_environment
from readproof.agents.process import ProcessLauncher
from readproof.agents.protocol import Hello
from readproof.agents.session import START_SECONDS, Session
from readproof.catalogue.model import CaseInstance
from readproof.engine.results import Result
from readproof.engine.server import ServerUnderTest
from readproof.engine.worker import Settings, Worker
from readproof.errors import UsageError, suggest
from readproof.profiles import start_profile
from readproof.resources import FIXTURES

FAULTY = "faulty"
"""The name of the python sample when something is grafted onto it."""
FAULTY_COMMAND = (sys.executable, str(FIXTURES / "faults" / "faulty_agent.py"))


class Graft(Protocol):
    name: str
    breaks: str
    kind: Literal["clients", "references", "variations"]

    def applied(self) -> AbstractContextManager[None]: ...


@cache
def library() -> Mapping[str, Graft]:
    sys.path.append(str(FIXTURES / "faults"))
    grafts: Mapping[str, Graft] = import_module("grafting").load("clients", "references", "variations")
    return grafts


def graft_named(name: str) -> Graft:
    if name not in library():
        raise UsageError(f"there is no fault '{name}'", suggest(name, library()))
    return library()[name]


@dataclass
class GraftingWorker:
    launchers: Mapping[str, Launcher]
    server: ServerUnderTest | None = None

    def __post_init__(self) -> None:
        faulty = ProcessLauncher(FAULTY_COMMAND, agent_environment())
        settings = Settings(before_case=self._brief, server=self.server)
        self._worker = Worker(
            {**self.launchers, FAULTY: faulty}, partial(start_profile, server=self.server), settings
        )
        self._on_client = ""

    def run(self, instance: CaseInstance, graft: Graft | None, timeout_scale: float) -> Result:
        is_on_reference = graft is not None and graft.kind == "references"
        self._on_client = graft.name if graft and not is_on_reference else ""
        with graft.applied() if graft and is_on_reference else nullcontext():
            return self._worker.run(instance, timeout_scale=timeout_scale)

    async def _brief(self, session: Session) -> None:
        if session.name == FAULTY:
            reply = await session.ask("graft", START_SECONDS, name=self._on_client)
            session.hello = msgspec.convert(reply.result, Hello)

    def close(self) -> None:
        self._worker.close()
