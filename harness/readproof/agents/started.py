"""Agents that stay up after their greeting, so that a run need not start them twice."""

import asyncio
from dataclasses import dataclass, field

from readproof.activity import ActivitySignal
from readproof.agents.session import Session
from readproof.system import new_event_loop


@dataclass
class StartedAgents:
    """Sessions belong to an event loop, so whoever takes them over runs on this one."""

    runner: asyncio.Runner = field(default_factory=lambda: asyncio.Runner(loop_factory=new_event_loop))
    activity: ActivitySignal = field(default_factory=ActivitySignal)
    sessions: dict[str, Session] = field(default_factory=dict)

    def close(self) -> None:
        """Ends those that nobody took."""
        try:
            for session in self.sessions.values():
                self.runner.run(session.close())
        finally:
            self.runner.close()
