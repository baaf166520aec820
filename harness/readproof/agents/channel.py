"""The byte streams to an agent, whether it is a process, a container or a TCP peer."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path

from readproof.redaction import StreamRedactor, secrets_in

MAX_LINE_BYTES = 16 * 2**20
MAX_LOG_BYTES = 16 * 2**20
_TAIL_CHARACTERS = 16 * 2**10


class AgentLog:
    """What an agent writes to stderr: the start of it in a file, the latest of it in memory."""

    def __init__(self, path: Path | None = None) -> None:
        self._path = path
        self._written = 0
        self._tail = ""
        self._redactor = StreamRedactor()
        self.on_lines: Callable[[str], object] | None = None
        """Hears the lines as they come, with their secrets redacted."""

    def move_to(self, path: Path) -> None:
        """Keep a file from now on, beginning with what is in memory."""
        self._path = path
        self._append(self._tail)

    def hide_secrets_of(self, request: str) -> None:
        """The agent is given these secrets, and may log them with no name."""
        self._redactor.learn(secrets_in(request))

    def write(self, chunk: bytes) -> None:
        if not (lines := self._redactor.feed(chunk)):
            return
        self._tail = (self._tail + lines)[-_TAIL_CHARACTERS:]
        self._append(lines)
        if self.on_lines:
            self.on_lines(lines)

    def _append(self, lines: str) -> None:
        if lines and self._path and self._written < MAX_LOG_BYTES:
            try:
                with self._path.open("ab") as file:
                    self._written += file.write(lines.encode())
            except OSError:  # The journal reports a full disk; a log must not blame the agent for it.
                self._path = None

    def end(self) -> None:
        """Keep the agent's last words, even if they have no newline."""
        if self._redactor.unfinished():
            self.write(b"\n")

    def begin_case(self) -> None:
        self._tail = ""

    def tail(self) -> str:
        return (self._tail + self._redactor.unfinished())[-_TAIL_CHARACTERS:]


class Channel(ABC):
    reader: asyncio.StreamReader

    @abstractmethod
    def write(self, line: bytes) -> None: ...

    @abstractmethod
    async def ending(self) -> str:
        """Says how the stream ended, as in "exited with code 1"."""

    @abstractmethod
    async def close(self, grace: float) -> None:
        """End the agent and all that it started, giving it `grace` seconds to exit by itself."""

    def scratch_folder(self, name: str) -> str:
        return f"/tmp/readproof/{name}"


class Launcher(ABC):
    @abstractmethod
    async def launch(self, log: AgentLog) -> Channel:
        """Start a fresh agent. Raises `OSError` or `BrokenError` if that cannot be done."""
