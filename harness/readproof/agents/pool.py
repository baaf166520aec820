"""Long-lived agents: started on first use, restarted when they break, given up on if they keep breaking."""

import asyncio
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from copy import copy
from pathlib import Path

from readproof.activity import ActivitySignal
from readproof.agents.channel import AgentLog, Launcher
from readproof.agents.protocol import AgentError
from readproof.agents.session import START_SECONDS, Session
from readproof.agents.started import StartedAgents

MAX_ERRORS_IN_A_ROW = 3


class AgentPool:
    def __init__(
        self,
        launchers: Mapping[str, Launcher],
        activity: ActivitySignal,
        timeout_scale: float,
        logs: Path | None,
    ) -> None:
        self._launchers = launchers
        self._activity = activity
        self._start_seconds = START_SECONDS * max(timeout_scale, 0.1)
        self._logs = logs
        self._sessions: dict[str, Session] = {}
        self._errors_in_a_row: Counter[str] = Counter()

    def sibling(self, activity: ActivitySignal) -> "AgentPool":
        """Other processes of the same agents. Both pools give up on an agent together."""
        pool = copy(self)
        pool._activity, pool._sessions = activity, {}
        return pool

    def has_given_up_on(self, name: str) -> bool:
        return self._errors_in_a_row[name] >= MAX_ERRORS_IN_A_ROW

    async def session(self, name: str) -> Session:
        if name not in self._sessions:
            try:
                await self._start(name)
            except AgentError:
                self._errors_in_a_row[name] += 1
                raise
        return self._sessions[name]

    async def start_ahead(self, names: Collection[str], started: StartedAgents) -> None:
        """An agent that fails here is tried again by its first case, which then carries the error."""
        for name in started.sessions.keys() & names:
            self._sessions[name] = session = started.sessions.pop(name)
            if path := self._log_path(name):
                session.log.move_to(path)
        starting = (self._start(name) for name in names if name not in self._sessions)
        await asyncio.gather(*starting, started.end_sessions(), return_exceptions=True)

    def _log_path(self, name: str) -> Path | None:
        return self._logs / f"{name}.agent.log" if self._logs else None

    async def _start(self, name: str) -> None:
        launcher, log = self._launchers[name], AgentLog(self._log_path(name))
        self._sessions[name] = await Session.start(name, launcher, log, self._activity, self._start_seconds)

    async def end_case(self, sessions: Iterable[Session]) -> None:
        for session in sessions:
            if session.failure:
                self._errors_in_a_row[session.name] += 1
                await self._sessions.pop(session.name).close()
            else:
                self._errors_in_a_row[session.name] = 0

    async def close(self) -> None:
        sessions, self._sessions = self._sessions, {}
        await asyncio.gather(*(session.close() for session in sessions.values()))
