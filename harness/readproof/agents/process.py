"""Agents as child processes."""

import asyncio
import atexit
import contextlib
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from readproof.agents.channel import MAX_LINE_BYTES, AgentLog, Channel, Launcher
from readproof.redaction import hide_settings
from readproof.system import ProcessTree, runnable, starting_child

_LAST_WORDS_SECONDS = 2.0

_running: set[ProcessTree] = set()


@atexit.register
def _kill_leftovers() -> None:
    """A second signal can cut the orderly clean-up short, and a hung agent never notices that we left."""
    for tree in _running:
        tree.kill()


@dataclass(frozen=True)
class ProcessLauncher(Launcher):
    command: Sequence[str]
    env: Mapping[str, str]
    folder: Path | None = None

    def __post_init__(self) -> None:
        hide_settings(self.command, self.env)

    async def launch(self, log: AgentLog) -> Channel:
        loop, line = asyncio.get_running_loop(), runnable(self.command, self.folder, self.env)
        channel = partial(_ProcessChannel, log)
        with starting_child() as options:
            options |= {"env": self.env, "cwd": self.folder}
            if isinstance(line, str):
                return (await loop.subprocess_shell(channel, line, **options))[1]
            return (await loop.subprocess_exec(channel, *line, **options))[1]


class _ProcessChannel(Channel, asyncio.SubprocessProtocol):
    """It is a protocol because `Process.wait` would also wait for children that hold the pipes open."""

    _transport: Any

    def __init__(self, log: AgentLog) -> None:
        self.reader = asyncio.StreamReader(MAX_LINE_BYTES)
        self._log = log
        self._exited = asyncio.Event()
        self._drained = asyncio.Event()
        self._scratch = tempfile.TemporaryDirectory(prefix="readproof-", ignore_cleanup_errors=True)

    def connection_made(self, transport: Any) -> None:
        self._transport = transport
        self._tree = ProcessTree(transport.get_pid())
        _running.add(self._tree)
        self.reader.set_transport(transport.get_pipe_transport(1))

    def pipe_data_received(self, fd: int, data: bytes | str) -> None:
        assert not isinstance(data, str)
        (self.reader.feed_data if fd == 1 else self._log.write)(bytes(data))  # Windows gives a bytearray.

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if fd == 1:
            self.reader.feed_eof()
        elif fd == 2:
            self._drained.set()

    def process_exited(self) -> None:
        self._tree.kill()
        _running.discard(self._tree)
        self._exited.set()

    def write(self, line: bytes) -> None:
        if not (stdin := self._transport.get_pipe_transport(0)).is_closing():
            stdin.write(line)

    async def ending(self) -> str:
        await _within(_LAST_WORDS_SECONDS, self._exited, self._drained)
        code = self._transport.get_returncode()
        if code is None:
            return "closed its stdout"
        return f"was killed by signal {-code}" if code < 0 else f"exited with code {code}"

    async def close(self, grace: float) -> None:
        try:
            self._transport.get_pipe_transport(0).close()
            await _within(grace, self._exited)
        finally:
            if not self._exited.is_set():
                self._tree.kill()
                await _within(_LAST_WORDS_SECONDS, self._exited, self._drained)
            self._transport.close()
            self._scratch.cleanup()

    def scratch_folder(self, name: str) -> str:
        return str(Path(self._scratch.name) / name)


async def _within(seconds: float, *events: asyncio.Event) -> None:
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            for event in events:
                await event.wait()
