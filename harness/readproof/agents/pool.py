"""Long-lived agents: started on first use, restarted when they break, given up on if they keep breaking."""

import asyncio
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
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
        self.activity = activity
        self._start_seconds = START_SECONDS * max(timeout_scale, 0.1)
        self._logs = logs
        self._sessions: dict[str, Session] = {}
        self._errors_in_a_row: Counter[str] = Counter()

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

    def take_over(self, started: StartedAgents) -> None:
        """Uses the processes that answered `hello`, which saves starting them again."""
        self._sessions, started.sessions = started.sessions, {}
        for name, session in self._sessions.items():
            if path := self._log_path(name):
                session.log.move_to(path)

    def _log_path(self, name: str) -> Path | None:
        return self._logs / f"{name}.agent.log" if self._logs else None

    async def _start(self, name: str) -> None:
        launcher, log = self._launchers[name], AgentLog(self._log_path(name))
        self._sessions[name] = await Session.start(name, launcher, log, self.activity, self._start_seconds)

    async def end_case(self, sessions: Iterable[Session]) -> None:
        for session in sessions:
            if session.failure:
                self._errors_in_a_row[session.name] += 1
                await self.end([session.name])
            else:
                self._errors_in_a_row[session.name] = 0

    async def end(self, names: Collection[str]) -> None:
        sessions = [self._sessions.pop(name) for name in names if name in self._sessions]
        await asyncio.gather(*(session.close() for session in sessions))

    async def close(self) -> None:
        await self.end(self._launchers)
