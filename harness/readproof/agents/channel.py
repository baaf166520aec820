"""The byte streams to an agent, whether it is a process, a container or a TCP peer."""

import asyncio
from abc import ABC, abstractmethod
from pathlib import Path

from readproof.values import redact

MAX_LINE_BYTES = 16 * 2**20
MAX_LOG_BYTES = 16 * 2**20
_TAIL_BYTES = 16 * 2**10


class AgentLog:
    """What an agent writes to stderr: the start of it in a file, the latest of it in memory."""

    def __init__(self, path: Path | None = None) -> None:
        self._path = path
        self._written = 0
        self._tail = b""

    def write(self, chunk: bytes) -> None:
        self._tail = (self._tail + chunk)[-_TAIL_BYTES:]
        if self._path and self._written < MAX_LOG_BYTES:
            self._written += len(chunk)
            try:
                with self._path.open("ab") as file:
                    file.write(redact(chunk.decode(errors="replace")).encode())
            except OSError:  # The journal reports a full disk; a log must not blame the agent for it.
                self._path = None

    def begin_case(self) -> None:
        self._tail = b""

    def tail(self) -> str:
        return redact(self._tail.decode(errors="replace"))


class Channel(ABC):
    reader: asyncio.StreamReader

    @abstractmethod
    def write(self, line: bytes) -> None: ...

    @abstractmethod
    async def ending(self) -> str:
        """Once the stream has ended: how, as in "exited with code 1"."""

    @abstractmethod
    async def close(self, grace: float) -> None:
        """End the agent and all that it started, giving it `grace` seconds to leave by itself."""

    def scratch_folder(self, name: str) -> str:
        return f"/tmp/readproof/{name}"


class Launcher(ABC):
    @abstractmethod
    async def launch(self, log: AgentLog) -> Channel:
        """Start a fresh agent. Raises `OSError` or `BrokenError` if that cannot be done."""
