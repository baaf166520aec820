"""A worker that runs cases with a fault or a variation grafted on."""

import sys
from collections.abc import Mapping
from contextlib import nullcontext
from functools import partial

import msgspec

from readproof.agents.channel import Launcher
from readproof.agents.manifest import agent_environment
from readproof.agents.process import ProcessLauncher
from readproof.agents.protocol import Hello
from readproof.agents.session import START_SECONDS, Session
from readproof.catalogue.model import CaseInstance
from readproof.engine.results import Result
from readproof.engine.server import ServerUnderTest
from readproof.faults.library import Graft, address_of
from readproof.profiles import start_profile
from readproof.resources import FIXTURES
from readproof.runs.scheduling.worker import Settings, Worker

FAULTY = "faulty"
"""The name of the python sample when something is grafted onto it."""
FAULTY_COMMAND = (sys.executable, str(FIXTURES / "faults" / "faulty_agent.py"))


class GraftingWorker:
    def __init__(self, launchers: Mapping[str, Launcher], server: ServerUnderTest | None = None) -> None:
        launchers = {**launchers, FAULTY: ProcessLauncher(FAULTY_COMMAND, agent_environment())}
        settings = Settings(before_case=self._brief, server=server)
        self._worker = Worker(launchers, partial(start_profile, server=server), settings)
        self._on_client = ""

    def run(self, instance: CaseInstance, graft: Graft | None, timeout_scale: float) -> Result:
        is_on_reference = graft is not None and graft.is_on_server
        self._on_client = address_of(graft) if graft and not is_on_reference else ""
        with graft.applied() if graft and is_on_reference else nullcontext():
            return self._worker.run(instance, timeout_scale)

    async def _brief(self, session: Session) -> None:
        if session.name == FAULTY:
            reply = await session.ask("graft", START_SECONDS, name=self._on_client)
            session.hello = msgspec.convert(reply.result, Hello)

    def close(self) -> None:
        self._worker.close()
